"""The report's figures outside its page: as lines for a terminal, as JSON, and as a CSV of the claims."""

from collections.abc import Sequence

from core.claims import Finding
from core.records import Figures
from core.render.report.answers import Answer, chance_true, exported, subject_of
from core.render.report.groups import Group, Share
from core.render.wording import counted, wording_of
from core.rows import to_csv

MOST_LINES = 12
ANSWER_COLUMNS = ("group", "model", "file", "row", "media", "question", "answer", "answer_verdict")
CLAIM_COLUMNS = ("claim", "subject", "kind", "verdict", "chance_true", "guess", "start", "end", "reason")


def lines(groups: Sequence[Group]) -> list[str]:
    shown = [_line(group) for group in groups[:MOST_LINES]]
    if len(groups) > MOST_LINES:
        shown.append(f"The report has {counted(len(groups) - MOST_LINES, 'more group')}.")
    return ["Hallucinated, with 95% intervals:", *shown]


def figures(group: Group) -> Figures:
    found: dict[str, object] = {"name": group.name, "rows": len(group.members), "failed": group.count("failed")}
    for unit, shares in {"claims": group.claims, "answers": group.answers}.items():
        parts = {exported(verdict): {"count": share.part, **share.estimate} for verdict, share in shares.items()}
        found[unit] = {"total": shares["hallucinated"].whole, **parts}
    found["invented"] = {invention.subject: invention.invented for invention in group.inventions}
    return found


def claims_csv(groups: Sequence[Group]) -> str:
    """The user's own columns come last. One that shares a name with ours is headed `row.NAME`."""
    ours = [*ANSWER_COLUMNS, *CLAIM_COLUMNS]
    members = [(group, answer) for group in groups for answer in group.members]
    theirs = list(dict.fromkeys(name for _, answer in members for name in answer.columns))
    rows = (
        [group.name, *_answer_cells(answer), *_claim_cells(finding), *map(answer.columns.get, theirs)]
        for group, answer in members
        for finding in answer.findings
    )
    return to_csv([*ours, *(f"row.{name}" if name in ours else name for name in theirs)], rows)


def percent(share: float) -> str:
    """In whole percent, but a share that is nearly none or nearly all is not rounded to either."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{share:.1%}"
    return f"{share:.0%}"


def _line(group: Group) -> str:
    claims = _share_text(group.claims["hallucinated"], "claim")
    answers = _share_text(group.answers["hallucinated"], "answer")
    return f"  {group.name}: {claims}, {answers}"


def _share_text(share: Share, noun: str) -> str:
    low = share.estimate["low"]
    high = share.estimate["high"]
    if low is None or high is None:
        return f"no {noun}s"
    return f"{percent(share.part / share.whole)} of {counted(share.whole, noun)} ({percent(low)} to {percent(high)})"


def _answer_cells(answer: Answer) -> list[object]:
    place = [answer.source and answer.source.name, answer.entry.get("row")]
    return [answer.author, *place, answer.media, answer.question, answer.text, exported(answer.verdict)]


def _claim_cells(finding: Finding) -> list[object]:
    claim = finding["claim"]
    named = [finding.get("question") or wording_of(claim), subject_of(finding), claim["kind"]]
    judged = [exported(finding["verdict"]), chance_true(finding), str(claim["hedged"]).lower()]
    return [*named, *judged, finding.get("start"), finding.get("end"), finding["reason"]]
