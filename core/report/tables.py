"""Give a study's figures to programs: as JSON, and as CSV files of its groups, differences and claims."""

from core.intervals import UNKNOWN
from core.records import Figures
from core.render.wording import wording_of
from core.report.answers import exported, measured_chance, subject_of
from core.report.groups import Group
from core.report.study import Study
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
ENDS = ("", "_low", "_high")
ANSWER_COLUMNS = ("group", "model", "file", "row", "media", "question", "answer", "answer_verdict")
CLAIM_COLUMNS = ("claim", "subject", "kind", "verdict", "chance_true", "guess", "start", "end", "reason")
ANALYSIS_COLUMNS = ("type", "heard_instead", "disputed_by")


def headings_of(study: Study) -> dict[str, str]:
    """Return the headings of the table's columns that are not empty."""
    return {key: heading for key, heading in HEADINGS.items() if any(key in rates for rates in study.table.values())}


def figures(study: Study) -> Figures:
    """Return all the figures, however few the rows."""
    differences = [
        {"groups": [gap.first.name, gap.second.name], "shared_files": gap.files, "flagged": gap.flagged}
        | ({"corrected": gap.corrected or UNKNOWN} if study.is_audited else {})
        for gap in study.gaps
    ]
    groups = [_group_figures(study, group) for group in study.groups]
    return {"by": study.column, "groups": groups, "differences": differences, "cautions": study.cautions}


def table_csv(study: Study) -> str:
    """Return a row for each group. A small group's rates have no intervals."""
    keys = headings_of(study)
    rows = []
    for group, rates in study.table.items():
        row = [
            group.name,
            len(group.checked),
            group.rates["claims_flagged"].total,
            len(group.stimuli),
            group.audit["labels"],
        ]
        for key in keys:
            value, low, high = (rates[key].estimate if key in rates else UNKNOWN).values()
            row += [value, None, None] if group.is_small else [value, low, high]
        rows.append(row)
    return to_csv(
        [study.column, "answers", "claims", "files", "labels", *(key + end for key in keys for end in ENDS)], rows
    )


def differences_csv(study: Study) -> str:
    header = ["first", "second", "shared_files", *(key + end for key in ("flagged", "corrected") for end in ENDS)]
    rows = (
        [gap.first.name, gap.second.name, gap.files, *gap.flagged.values(), *(gap.corrected or UNKNOWN).values()]
        for gap in study.gaps
    )
    return to_csv(header, rows)


def claims_csv(study: Study) -> str:
    """Return a row for each claim. The user's columns come last, and one that shares our name is headed `row.NAME`."""
    ours = [*ANSWER_COLUMNS, *CLAIM_COLUMNS, *ANALYSIS_COLUMNS]
    theirs = list(dict.fromkeys(name for answer in study.answers for name in answer.columns))
    rows = []
    for group in study.groups:
        for answer in group.members:
            source = [group.name, answer.author, answer.source and answer.source.name, answer.entry.get("row")]
            whole = [*source, answer.media, answer.question, answer.text, exported(answer.verdict)]
            for place, finding in enumerate(answer.findings):
                claim = finding["claim"]
                named = [finding.get("question") or wording_of(claim), subject_of(finding), claim["kind"]]
                judged = [exported(finding["verdict"]), measured_chance(finding), str(claim["hedged"]).lower()]
                evidence = [finding.get(field) for field in ("start", "end", "reason", "type", "instead")]
                rows.append(
                    [*whole, *named, *judged, *evidence, answer.disputes.get(place), *map(answer.columns.get, theirs)]
                )
    return to_csv([*ours, *(f"row.{name}" if name in ours else name for name in theirs)], rows)


def _group_figures(study: Study, group: Group) -> Figures:
    rates = study.table[group]
    answers = _verdict_figures(group, "answers") | {"disputed": group.disputed}
    found: dict[str, object] = {
        "name": group.name,
        "rows": len(group.members),
        "failed": group.verdicts["failed"],
        "claims": _verdict_figures(group, "claims") | {"disputed": sum(len(one.disputes) for one in group.checked)},
        "answers": answers,
        "invented": {subject: invented for subject, invented, _ in group.inventions},
        "types": group.types,
        "confusions": group.confusions,
    }
    if study.is_audited:
        answers["corrected"] = group.corrected.estimate if group.corrected else UNKNOWN
        found["audit"] = {**group.audit, "labels_to_halve": group.corrected and group.corrected.labels_to_halve}
    for name, key in {"people": "people_flagged", "coverage": "coverage"}.items():
        if key in rates:
            found[name] = rates[key].figures
    if "accuracy_before" in rates:
        found["accuracy"] = {
            "before": rates["accuracy_before"].figures,
            "after": rates["accuracy_after"].figures,
            "mended": group.corrections["fixed"],
            "broken": group.corrections["broken"],
        }
    return found


def _verdict_figures(group: Group, unit: str) -> dict[str, object]:
    flagged, undecided = group.rates[f"{unit}_flagged"], group.rates[f"{unit}_undecided"]
    return {"total": flagged.total, "hallucinated": flagged.figures, "undecided": undecided.figures}
