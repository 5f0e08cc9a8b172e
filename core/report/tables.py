"""A study's figures for programs and papers: as JSON, as CSV files, and as LaTeX that needs only booktabs."""

import textwrap
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from anyascii import anyascii
from pylatexenc.latexencode import unicode_to_latex

from core.intervals import UNKNOWN, Estimate, numbers
from core.records import Figures
from core.records.methods import corrected_of
from core.render.wording import WORDS, wording_of
from core.report.answers import Answer, measured_chance, subject_of
from core.report.groups import Group
from core.report.study import Study
from core.report.templating import blanked, mean
from core.rows import to_csv

TABLES = {
    "Answers": {
        "corrected": "Hallucinated, corrected by the audit",
        "answers_flagged": "Called hallucinated",
        "people_flagged": "People’s captions called so",
        "answers_undecided": "In doubt or not checked",
        "mean_score": "Mean score",
        "mean_length": "Mean length in words",
    },
    "Claims": {
        "claims_flagged": "Claims called hallucinated",
        "claims_undecided": "Claims in doubt or not checked",
        "mean_share_checked": "Mean share checked",
        "coverage": "Coverage",
        "accuracy_before": "Accuracy as given",
        "accuracy_after": "Accuracy once corrected",
    },
}
ENDS = ("", "_low", "_high")
ROW_COLUMNS = ("group", "model", "file", "row", "media", "question", "answer")
CLAIM_COLUMNS = ("claim", "subject", "kind", "verdict", "chance_true", "guess", "start", "end", "reason")
ANALYSIS_COLUMNS = ("type", "heard_instead", "disputed_by")

HEADING_LENGTH = 12  # characters on a line
PREAMBLE = """% Needs \\usepackage{booktabs}. Shares are in percent, with 95% intervals.
% The share in doubt or not checked is the undecided share.
"""


def tables_of(study: Study) -> dict[str, dict[str, str]]:
    """Return each table's headings, without those of columns that are empty."""
    filled = {key for group, rates in study.table.items() for key in (*rates, *group.means)}
    return {title: {key: headings[key] for key in headings if key in filled} for title, headings in TABLES.items()}


def figures(study: Study) -> Figures:
    """Return all the figures, however few the rows."""
    differences = [
        {"groups": [gap.first, gap.second], "shared_files": gap.files, "flagged": gap.flagged}
        | ({"corrected": gap.corrected or UNKNOWN} if study.audit else {})
        for gap in study.gaps
    ]
    groups = [_group_figures(study, group) for group in study.groups]
    changes = [
        {"groups": list(names)} | {change: len(found) for change, found in pairs.items()}
        for names, pairs in study.pairings.items()
    ]
    found: dict[str, object] = {"by": study.column, "groups": groups, "differences": differences, "changes": changes}
    if study.audit:
        unlabelled = study.audit.unlabelled(study.answers).items()
        found["label_next"] = {model: [one.entry.get("row") for one in answers] for model, answers in unlabelled}
    return found | {"cautions": study.cautions}


def table_csv(study: Study) -> str:
    """Return a row for each group. A rate that rests on too few has no interval."""
    keys = [key for headings in tables_of(study).values() for key in headings]
    means = [key for key in keys if key.startswith("mean_")]
    shares = [key for key in keys if key not in means]
    rows = []
    for group, rates in study.table.items():
        row: list[object] = [
            group.name,
            len(group.checked),
            group.rates["claims_flagged"].total,
            len(group.stimuli),
            group.audit["labels"],
        ]
        for key in shares:
            value, low, high = (rates[key].estimate if key in rates else UNKNOWN).values()
            row += [value, None, None] if key in rates and group.is_too_few(rates[key]) else [value, low, high]
        rows.append([*row, *map(group.means.get, means)])
    sizes = ["answers", "claims", "files", "labels"]
    return to_csv([study.column, *sizes, *(key + end for key in shares for end in ENDS), *means], rows)


def differences_csv(study: Study) -> str:
    header = ["first", "second", "shared_files", *(key + end for key in ("flagged", "corrected") for end in ENDS)]
    rows = (
        [gap.first, gap.second, gap.files, *gap.flagged.values(), *(gap.corrected or UNKNOWN).values()]
        for gap in study.gaps
    )
    return to_csv(header, rows)


def answers_csv(study: Study) -> str:
    """Return a row for each answer, in the order given, with its score and how many of its claims have each verdict."""
    counts = [word.lower().replace(" ", "_") for word in WORDS.values()]
    rows = []
    for answer in study.answers:
        corrected = corrected_of(answer.record) if answer.record else None
        cells = [WORDS[answer.state].lower(), *answer.measures.values(), *(answer.tally[state] for state in WORDS)]
        rows.append((answer, [*cells, corrected, answer.entry.get("error")]))
    columns = ["verdict", *study.answers[0].measures, *(f"claims_{count}" for count in counts), "corrected", "error"]
    return _rows_csv(study, columns, rows)


def claims_csv(study: Study) -> str:
    """Return a row for each claim, by group."""
    rows = []
    for answer in study.group_of:
        for place, finding in enumerate(answer.findings):
            claim = finding["claim"]
            named = [finding.get("question") or wording_of(claim), subject_of(finding), claim["kind"]]
            judged = [_exported(finding["verdict"]), measured_chance(finding), str(claim["hedged"]).lower()]
            evidence = [finding.get(field) for field in ("start", "end", "reason", "type", "instead")]
            rows.append((answer, [_exported(answer.verdict), *named, *judged, *evidence, answer.disputes.get(place)]))
    return _rows_csv(study, ["answer_verdict", *CLAIM_COLUMNS, *ANALYSIS_COLUMNS], rows)


def latex_tables(study: Study) -> str:
    """Return the tables that the report's page shows. A comment gives each name that had to be respelled."""
    tables = [_groups(study, headings) for headings in tables_of(study).values()]
    lines = []
    for gap in study.gaps:
        estimates = [gap.flagged, gap.corrected] if study.audit else [gap.flagged]
        name = _escaped(f"{gap.first} minus {gap.second}, {gap.basis}")
        lines.append([name, *(" ".join(_typeset(estimate)) for estimate in estimates)])
    if lines:
        tables.append(_tabular(["Difference in answers", "Called hallucinated", "Corrected"][: len(lines[0])], lines))
    names = (blanked(group.name) for group in study.groups)
    respelled = "".join(f"% {_latin(name)} stands for {name}\n" for name in names if _latin(name) != name)
    return PREAMBLE + respelled + "{\\small\\setlength{\\tabcolsep}{4pt}%\n" + "\n\\bigskip\n\n".join(tables) + "}\n"


def _rows_csv(study: Study, columns: Sequence[str], rows: Iterable[tuple[Answer, Sequence[object]]]) -> str:
    """Put each answer's row before its cells, and the user's columns last. One with our name is headed `row.NAME`."""
    ours = [*ROW_COLUMNS, *columns]
    theirs = list(dict.fromkeys(name for answer in study.answers for name in answer.columns))
    lines = []
    for answer, cells in rows:
        place = [study.group_of[answer].name, answer.author, answer.file, answer.entry.get("row")]
        lines.append([*place, answer.media, answer.question, answer.text, *cells, *map(answer.columns.get, theirs)])
    return to_csv([*ours, *(f"row.{name}" if name in ours else name for name in theirs)], lines)


def _exported(verdict: str) -> str:
    return "undecided" if verdict == "cannot_tell" else verdict


def _group_figures(study: Study, group: Group) -> Figures:
    rates = study.table[group]
    answers = _verdict_figures(group, "answers") | {"disputed": group.disputed}
    found: dict[str, object] = {
        "name": group.name,
        "rows": len(group.members),
        "failed": group.verdicts["failed"],
        "claims": _verdict_figures(group, "claims") | {"disputed": sum(len(one.disputes) for one in group.checked)},
        "answers": answers,
        **group.means,
        "invented": {subject: invented for subject, invented, _ in group.inventions},
        "types": group.types,
        "confusions": group.confusions,
    }
    if study.audit:
        answers["corrected"] = group.corrected.estimate if group.corrected else UNKNOWN
        checker = {name: rate.figures for name, rate in group.checker_rates.items()}
        found["audit"] = {
            **group.audit,
            **checker,
            "labels_to_halve": group.corrected and group.corrected.labels_to_halve,
        }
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


def _groups(study: Study, headings: Mapping[str, str]) -> str:
    """Set a table of the groups. Intervals stand under their values, so that it fits a page."""
    lines = []
    for group, rates in study.table.items():
        cells = []
        for key in headings:
            if key in group.means:
                cells.append((f"${mean(group.means[key], key)}$".replace("%", ""), ""))
            elif key in rates and group.is_too_few(rates[key]):
                cells.append((f"{rates[key].count} of {rates[key].total}", ""))
            else:
                cells.append(_typeset(rates[key].estimate if key in rates else None))
        lines.append([_escaped(group.name), f"{len(group.checked):,}", *(value for value, _ in cells)])
        if not group.is_small:
            lines.append(["", "", *(interval for _, interval in cells)])
    return _tabular([_escaped(study.column.capitalize()), "Answers", *map(_stacked, headings.values())], lines)


def _tabular(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """Set a table. The braces keep a name that begins with a bracket or a star out of the line break before it."""
    first, *rest = (f"{{{name}}} & {' & '.join(cells)} \\\\" for name, *cells in (header, *lines))
    opening = f"\\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
    return "\n".join([opening, "\\toprule", first, "\\midrule", *rest, "\\bottomrule", "\\end{tabular}", ""])


def _stacked(heading: str) -> str:
    return "\\shortstack[r]{" + "\\\\".join(textwrap.wrap(heading, HEADING_LENGTH, break_long_words=False)) + "}"


def _typeset(estimate: Estimate | None) -> tuple[str, str]:
    """Return the value, and its interval."""
    if estimate is None:
        return "--", ""
    value, low, high = (100 * number for number in numbers(estimate))
    return f"${value:.1f}$", f"{{\\scriptsize $[{low:.1f}, {high:.1f}]$}}"


def _escaped(text: str) -> str:
    return str(unicode_to_latex(_latin(blanked(text))))


def _latin(text: str) -> str:
    """Transliterate all but Western letters, since other scripts stop LaTeX, or vanish from its page."""
    return "".join(
        letter if letter <= "ÿ" and unicodedata.normalize("NFD", letter)[0].isascii() else anyascii(letter)
        for letter in text
    )
