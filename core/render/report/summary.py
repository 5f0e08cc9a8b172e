"""The figures of each group, for a terminal and for a program."""

from collections.abc import Sequence

from core.records import Figures
from core.render.report.groups import Group, Share
from core.render.report.wording import counted, percent

MOST_LINES = 12


def lines(groups: Sequence[Group]) -> list[str]:
    shown = [_line(group) for group in groups[:MOST_LINES]]
    if len(groups) > MOST_LINES:
        shown.append(f"The report has {counted(len(groups) - MOST_LINES, 'more group')}.")
    return ["Hallucinated, with 95% intervals:", *shown]


def figures(group: Group) -> Figures:
    found: dict[str, object] = {"name": group.name, "rows": len(group.members), "failed": group.count("failed")}
    for unit, shares in {"claims": group.claims, "answers": group.answers}.items():
        found[unit] = {
            "total": shares.hallucinated.whole,
            "hallucinated": {"count": shares.hallucinated.part, **shares.hallucinated.estimate},
            "undecided": {"count": shares.undecided.part, **shares.undecided.estimate},
        }
    found["invented"] = {invention.subject: invention.invented for invention in group.inventions}
    return found


def _line(group: Group) -> str:
    claims = _share_text(group.claims.hallucinated, "claim")
    answers = _share_text(group.answers.hallucinated, "answer")
    return f"  {group.name}: {claims}, {answers}"


def _share_text(share: Share, noun: str) -> str:
    low = share.estimate["low"]
    high = share.estimate["high"]
    if low is None or high is None:
        return f"no {noun}s"
    return f"{percent(share.part / share.whole)} of {counted(share.whole, noun)} ({percent(low)} to {percent(high)})"
