"""The report's figures as a table, as lines for a terminal and as JSON, and the CSV of its claims."""

from collections.abc import Iterator, Mapping

from core.claims import Finding, Verdict
from core.intervals import UNKNOWN, Estimate, numbers
from core.records import Figures
from core.render.wording import counted, wording_of
from core.report.answers import Answer, chance_true, exported, subject_of
from core.report.groups import FEWEST, MOST_GROUPS, Gap, Group, Study
from core.report.rates import Corrected, Share
from core.rows import to_csv

HEADINGS = {
    "corrected": "Answers hallucinated, corrected",
    "answers_flagged": "Answers flagged",
    "people_flagged": "People flagged, same files",
    "answers_undecided": "Answers undecided",
    "claims_flagged": "Claims flagged",
    "claims_undecided": "Claims undecided",
    "coverage": "Coverage",
    "accuracy_before": "Accuracy before",
    "accuracy_after": "Accuracy after",
}
ANSWER_COLUMNS = ("group", "model", "file", "row", "media", "question", "answer", "answer_verdict")
CLAIM_COLUMNS = ("claim", "subject", "kind", "verdict", "chance_true", "guess", "start", "end", "reason")
ANALYSIS_COLUMNS = ("type", "heard_instead", "disputed_by")

Rate = Share | Corrected


def rates_of(study: Study, group: Group) -> dict[str, Rate]:
    """Those that it has, by the keys of `HEADINGS`."""
    rates: list[Rate | None] = [
        group.corrected,
        group.answers["hallucinated"],
        study.control(group),
        group.answers["cannot_tell"],
        *group.claims.values(),
        group.coverage,
        group.accuracy.before if group.accuracy else None,
        group.accuracy.after if group.accuracy else None,
    ]
    named = zip(HEADINGS, rates, strict=True)
    return {key: rate for key, rate in named if rate and rate.estimate["value"] is not None}


def table(study: Study) -> tuple[list[str], dict[Group, dict[str, Rate]]]:
    """The keys of the columns that are not empty, and each group's cells."""
    rows = {group: rates_of(study, group) for group in study.groups}
    return [key for key in HEADINGS if any(key in cells for cells in rows.values())], rows


def lines(study: Study) -> Iterator[str]:
    shown = study.groups[:MOST_GROUPS]
    intervals = "with 95% intervals" if study.rated else f"in counts, as rates need {FEWEST} answers"
    yield f"Flagged by the checker, {intervals}:"
    for group in shown:
        claims = _share_text(group.claims["hallucinated"], "claim", group)
        answers = _share_text(group.answers["hallucinated"], "answer", group)
        yield f"  {group.name}: {claims}, {answers}"
        if asides := _asides(study, group):
            yield f"    {'; '.join(asides)}"
    if len(study.groups) > len(shown):
        yield f"The report has {counted(len(study.groups) - len(shown), 'more group')}."

    if any(group.corrected for group in shown):
        yield "Answers hallucinated, corrected by the audit:"
    for group in shown:
        if group.corrected:
            yield f"  {group.name}: {with_interval(group.corrected.estimate)}. {audit_text(group)}"

    if study.gaps:
        yield "Differences in the share of answers, in points:"
    for gap in study.gaps[:MOST_GROUPS]:
        corrected = f"corrected {points(gap.corrected)}, " if gap.corrected else ""
        yield f"  {gap.first.name} minus {gap.second.name}, {basis(gap)}: {corrected}flagged {points(gap.flagged)}"


def figures(study: Study) -> Figures:
    """All of them, however few the rows."""
    differences = [
        {"groups": [gap.first.name, gap.second.name], "shared_files": gap.files, "flagged": gap.flagged}
        | ({"corrected": gap.corrected or UNKNOWN} if study.is_audited else {})
        for gap in study.gaps
    ]
    groups = [_group_figures(study, group) for group in study.groups]
    return {"by": study.column, "groups": groups, "differences": differences, "cautions": study.cautions}


def claims_csv(study: Study) -> str:
    """The user's own columns come last. One that shares a name with ours is headed `row.NAME`."""
    ours = [*ANSWER_COLUMNS, *CLAIM_COLUMNS, *ANALYSIS_COLUMNS]
    theirs = list(dict.fromkeys(name for answer in study.answers for name in answer.columns))
    rows = (
        [group.name, *_answer_cells(answer), *_claim_cells(finding), answer.disputes.get(place)]
        + [answer.columns.get(name) for name in theirs]
        for group in study.groups
        for answer in group.members
        for place, finding in enumerate(answer.findings)
    )
    return to_csv([*ours, *(f"row.{name}" if name in ours else name for name in theirs)], rows)


def audit_text(group: Group) -> str:
    """How the checker and the person agreed, and what more labels would bring."""
    tally = group.agreement
    agreed = f"The checker agreed with {tally['agreed']:,} of {counted(tally.total(), 'label')}"
    text = f"{agreed}; it missed {tally['missed']:,} and wrongly flagged {tally['false_alarms']:,}."
    if not group.corrected:
        return text
    if more := group.corrected.labels_to_halve:
        return f"{text} About {counted(more, 'more label')} would halve the interval."
    return f"{text} Halving the interval would take more answers, not only more labels."


def remarks(group: Group) -> list[str]:
    """The counts that stand beside a group's rates."""
    notes = []
    if unclaimed := group.count("no_claim"):
        notes.append(f"{unclaimed:,} with nothing to check")
    if disputed := sum(answer.is_disputed for answer in group.checked):
        notes.append(f"{counted(disputed, 'flagged answer')} disputed")
    if group.accuracy:
        notes.append(f"{group.accuracy.mended:,} mended and {group.accuracy.broken:,} broken")
    return notes


def basis(gap: Gap) -> str:
    return "on different files" if gap.files is None else f"on {counted(gap.files, 'shared file')}"


def percent(share: float) -> str:
    """In whole percent, but a share that is nearly none or nearly all is not rounded to either."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{share:.1%}"
    return f"{share:.0%}"


def with_interval(estimate: Estimate) -> str:
    return "{} ({} to {})".format(*map(percent, numbers(estimate)))


def points(estimate: Estimate) -> str:
    """A difference of shares. It keeps a decimal, so that the side of zero on which an end lies is plain."""
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * number for number in numbers(estimate)))


def _share_text(share: Share, noun: str, group: Group) -> str:
    if not share.whole:
        return f"no {noun}s"
    if group.is_small:
        return f"{share.part:,} of {counted(share.whole, noun)}"
    value, low, high = map(percent, numbers(share.estimate))
    return f"{value} of {counted(share.whole, noun)} ({low} to {high})"


def _asides(study: Study, group: Group) -> list[str]:
    rates = rates_of(study, group)
    asides = []
    for key in ("people_flagged", "coverage", "accuracy_before", "accuracy_after"):
        if isinstance(share := rates.get(key), Share):
            figure = f"{share.part:,} of {share.whole:,}" if group.is_small else percent(share.value)
            asides.append(f"{HEADINGS[key].lower()}: {figure}")
    return [*asides, *remarks(group)]


def _group_figures(study: Study, group: Group) -> Figures:
    answers = _shares(group.answers) | {"disputed": sum(answer.is_disputed for answer in group.checked)}
    found: dict[str, object] = {"name": group.name, "rows": len(group.members), "failed": group.count("failed")}
    found["claims"] = _shares(group.claims) | {"disputed": sum(len(answer.disputes) for answer in group.checked)}
    found["answers"] = answers
    if study.is_audited:
        answers["corrected"] = group.corrected.estimate if group.corrected else UNKNOWN
        tally = {name: group.agreement[name] for name in ("agreed", "missed", "false_alarms")}
        more = group.corrected.labels_to_halve if group.corrected else None
        found["audit"] = {"labels": group.agreement.total(), **tally, "labels_to_halve": more}
    if control := study.control(group):
        found["people"] = _share(control)
    if group.coverage.whole:
        found["coverage"] = _share(group.coverage)
    if accuracy := group.accuracy:
        changes = {"mended": accuracy.mended, "broken": accuracy.broken}
        found["accuracy"] = {"before": _share(accuracy.before), "after": _share(accuracy.after), **changes}
    found["invented"] = {invention.subject: invention.invented for invention in group.inventions}
    found["types"] = {
        letter: {**_share(count.share), "nouns": count.nouns, "verbs": count.verbs}
        for letter, count in group.types.items()
    }
    found["confusions"] = [{"said": said, "heard": heard, "count": count} for said, heard, count in group.confusions]
    return found


def _shares(shares: Mapping[Verdict, Share]) -> dict[str, object]:
    parts = {exported(verdict): {"count": share.part, **share.estimate} for verdict, share in shares.items()}
    return {"total": shares["hallucinated"].whole, **parts}


def _share(share: Share) -> Figures:
    return {"count": share.part, "total": share.whole, **share.estimate}


def _answer_cells(answer: Answer) -> list[object]:
    place = [answer.source and answer.source.name, answer.entry.get("row")]
    return [answer.author, *place, answer.media, answer.question, answer.text, exported(answer.verdict)]


def _claim_cells(finding: Finding) -> list[object]:
    claim = finding["claim"]
    named = [finding.get("question") or wording_of(claim), subject_of(finding), claim["kind"]]
    judged = [exported(finding["verdict"]), chance_true(finding), str(claim["hedged"]).lower()]
    return [*named, *judged, *map(finding.get, ("start", "end", "reason", "type", "instead"))]
