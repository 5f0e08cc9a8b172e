"""What a paper takes from a report: its tables as CSV and LaTeX, its chart, a figure of chosen rows, and the method."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, groupby, islice

from pylatexenc.latexencode import unicode_to_latex

from core import __version__
from core.errors import InputError
from core.intervals import UNKNOWN, Estimate, numbers
from core.media.image import read_image, to_jpeg
from core.records.methods import Record, answer_of
from core.render.marks import Mark, marks_of
from core.render.wording import WORDS, counted, short_name
from core.report import pages
from core.report.answers import Answer, checked, inputs_of, records_of
from core.report.chart import blanked, label, plots_of
from core.report.groups import MEDIA, Study, judges_of
from core.report.media import LONE_PHOTO_SIDE, data_url, files_of
from core.report.rates import Share
from core.report.tables import HEADINGS, Rate, basis, table
from core.rows import to_csv

ENDS = ("", "_low", "_high")
HEADING_LENGTH = 13  # characters on a line, in LaTeX
LINE_LENGTH = 68  # characters of an answer, in a figure
METHODS = {
    "hear": "Each claimed sound was checked against the soundtrack (after Nishimura et al., 2024)",
    "dentist": "Each answer was checked against its image by Dentist (Chang et al., 2024)",
}


@dataclass(frozen=True)
class Exhibit:
    """A row of the figure."""

    answer: Answer
    lines: Sequence[Sequence[tuple[str, str]]]
    """Its text, wrapped, in runs that each come with the state of their mark, or with none."""
    marks: Sequence[Mark]
    photo: str = ""
    """As a data URL."""
    aspect: float = 0.0
    """The photo's height over its width."""


def paper_files(study: Study, chosen: Sequence[Answer]) -> dict[str, str]:
    """The content of each, by its name."""
    files = {"table.csv": _table_csv(study), "table.tex": _latex(study), "method.txt": method(study) + "\n"}
    if study.gaps:
        files["differences.csv"] = _differences_csv(study)
    if study.rated:
        files["chart.svg"] = pages.drawing("slide.svg", plots=plots_of(study))
    if chosen:
        files["figure.svg"] = pages.drawing("figure.svg", exhibits=list(map(_exhibit, chosen)), WORDS=WORDS)
    return files


def method(study: Study) -> str:
    """One paragraph that says what was checked, by what, and how the figures were made."""
    answers = checked(study.answers)
    sizes = [
        f"{group.name}{_revisions(_authors(group.checked))}, {counted(len(group.checked), 'answer')} "
        f"about {counted(len(group.stimuli), 'file')}"
        for group in study.groups
    ]
    sentences = [f"We checked {counted(len(answers), 'answer')} with Second Opinion {__version__}: {'; '.join(sizes)}."]
    for kind in MEDIA:
        if records := [record for record in records_of(answers) if record["kind"] == kind and judges_of(record)]:
            sentences.append(f"{METHODS[kind]}, with {_checker(records)}.")
    sentences.append("An answer is flagged if the checker finds any of its claims false.")
    if study.cuts:
        sentences.append("Claims were judged again at cuts of {:g} and {:g}.".format(*study.cuts))
    if failed := len(study.answers) - len(answers):
        sentences.append(f"We left out {counted(failed, 'row')} that could not be checked.")
    sentences.append("Intervals are 95% Wilson intervals, widened by the design effect of answers that share a file.")
    if audited := [group for group in study.groups if group.corrected]:
        labels = "; ".join(f"{group.name}, {group.agreement.total():,}" for group in audited)
        agreed = sum(group.agreement["agreed"] for group in audited)
        total = sum(group.agreement.total() for group in audited)
        sentences += [
            f"A random sample of the answers was labelled ({labels}), and the checker agreed with {agreed:,} of the "
            f"{total:,} labels.",
            "Corrected rates combine the labels with the checker's verdicts on all answers, by prediction-powered "
            "inference (PPI++; Angelopoulos et al., 2023), with intervals on the effective number of labels.",
        ]
    else:
        sentences.append("The rates are the checker's own, and are not corrected for its errors.")
    if study.gaps:
        files = "" if any(gap.files is None for gap in study.gaps) else " are over the files that two groups share, and"
        sentences.append(f"Differences{files} have Newcombe's intervals for paired shares.")
    return blanked(" ".join(sentences))


def _checker(records: Sequence[Record]) -> str:
    """Each model that gave evidence, by its repository if it has one, and the cuts if a panel had any."""
    judges = []
    cuts = []
    for record in records:
        infos = {info["spec"]: info for info in record["models"].values()}
        for spec in judges_of(record):
            info = infos.get(spec, {"spec": spec})
            name = info.get("model") or spec.removeprefix("hf:")
            judges.append((name if "/" in name else short_name(spec)) + _revisions([info.get("revision")]))
        match record:
            case {"panel": {"fit": {"cuts": [low, high]}}}:
                cuts.append(f"at cuts of {low:g} and {high:g}")
    *others, last = dict.fromkeys(judges)
    named = f"{', '.join(others)} and {last}" if others else last
    return ", ".join([named, " or ".join(dict.fromkeys(cuts))]) if cuts else named


def _authors(answers: Sequence[Answer]) -> Iterator[str | None]:
    """The revisions of the models that wrote them, where we ran those."""
    for record in records_of(answers):
        yield from (
            info.get("revision") for info in record["models"].values() if info["spec"] == record.get("answered_by")
        )


def _revisions(revisions: Iterable[str | None]) -> str:
    """A commit is shortened as Git does it, and a server's name for a model is not."""
    known = dict.fromkeys(one[:7] if re.fullmatch("[0-9a-f]{40,}", one) else one for one in revisions if one)
    return f" (revision {', '.join(known)})" if known else ""


def _table_csv(study: Study) -> str:
    keys, rows = table(study)
    lines = []
    for group, cells in rows.items():
        figures = []
        for key in keys:
            value, low, high = (cells[key].estimate if key in cells else UNKNOWN).values()
            figures += [value, None, None] if group.is_small else [value, low, high]
        sizes = [len(group.checked), group.claims["hallucinated"].whole, len(group.stimuli), group.agreement.total()]
        lines.append([group.name, *sizes, *figures])
    header = [study.column, "answers", "claims", "files", "labels", *(key + end for key in keys for end in ENDS)]
    return to_csv(header, lines)


def _differences_csv(study: Study) -> str:
    header = ["first", "second", "shared_files", *(key + end for key in ("flagged", "corrected") for end in ENDS)]
    lines = (
        [gap.first.name, gap.second.name, gap.files, *gap.flagged.values(), *(gap.corrected or UNKNOWN).values()]
        for gap in study.gaps
    )
    return to_csv(header, lines)


def _latex(study: Study) -> str:
    """So that the table fits a page, intervals stand under their values, and undecided shares are left to the CSV."""
    keys, rows = table(study)
    keys = [key for key in keys if not key.endswith("undecided")]
    lines = []
    for group, rates in rows.items():
        cells = [_cell(rates.get(key), group.is_small) for key in keys]
        lines.append([_escaped(group.name), f"{len(group.checked):,}", *(value for value, _ in cells)])
        if not group.is_small:
            lines.append(["", "", *(interval for _, interval in cells)])
    header = [_escaped(study.column.capitalize()), "Answers", *(_stacked(HEADINGS[key]) for key in keys)]
    text = "% Needs \\usepackage{booktabs}. Shares are in percent, with 95% intervals.\n" + _tabular(header, lines)
    if not study.gaps:
        return text

    lines = []
    for gap in study.gaps:
        estimates = [gap.flagged, gap.corrected] if study.is_audited else [gap.flagged]
        name = _escaped(f"{gap.first.name} minus {gap.second.name}, {basis(gap)}")
        lines.append([name, *(" ".join(_typeset(estimate)) for estimate in estimates)])
    header = ["Difference in answers", "Flagged", "Corrected"][: len(lines[0])]
    return f"{text}\n\\bigskip\n\n{_tabular(header, lines)}"


def _tabular(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """The braces keep a name that begins with a bracket or a star from being read as part of the line break."""
    first, *rest = (f"{{{name}}} & {' & '.join(cells)} \\\\" for name, *cells in (header, *lines))
    opening = f"\\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}"
    return "\n".join([opening, "\\toprule", first, "\\midrule", *rest, "\\bottomrule", "\\end{tabular}", ""])


def _stacked(heading: str) -> str:
    return "\\shortstack[r]{" + "\\\\".join(textwrap.wrap(heading, HEADING_LENGTH)) + "}"


def _cell(rate: Rate | None, is_small: bool) -> tuple[str, str]:
    if is_small and isinstance(rate, Share):
        return f"{rate.part} of {rate.whole}", ""
    return _typeset(rate.estimate if rate else None)


def _typeset(estimate: Estimate | None) -> tuple[str, str]:
    """The value, and its interval."""
    if estimate is None:
        return "--", ""
    value, low, high = (100 * number for number in numbers(estimate))
    return f"${value:.1f}$", f"{{\\scriptsize $[{low:.1f}, {high:.1f}]$}}"


def _escaped(text: str) -> str:
    return str(unicode_to_latex(blanked(text), unknown_char_warning=False))


def _exhibit(answer: Answer) -> Exhibit:
    assert answer.record
    marks = marks_of(answer.record)
    lines = list(_wrapped(answer.record, marks))
    if "image" not in inputs_of(answer.record):
        return Exhibit(answer, lines, marks)
    file = files_of(answer).media
    if file is None:
        raise InputError(f"The figure needs {label(answer.media)}, which moved or changed after the check.")
    photo = read_image(file)
    address = data_url(to_jpeg(photo, LONE_PHOTO_SIDE), "image/jpeg")
    return Exhibit(answer, lines, marks, address, photo.height / photo.width)


def _wrapped(record: Record, marks: Sequence[Mark]) -> Iterator[list[tuple[str, str]]]:
    """Where marks overlap, the worst shows. What is not the answer, such as thinking, is left out."""
    text = blanked(answer_of(record))
    states = dict.fromkeys(range(len(text)), "")
    for mark in sorted(marks, key=lambda mark: -mark.rank):
        states |= {place: mark.state for span in mark.spans for place in range(*span)}
    hidden = {place for aside in record.get("asides", []) for place in range(*aside["span"])}
    shown = [place for place in range(len(text)) if place not in hidden]
    places = iter(shown)
    for line in textwrap.wrap("".join(text[place] for place in shown), LINE_LENGTH, drop_whitespace=False):
        words = dropwhile(lambda place: text[place] == " ", islice(places, len(line)))
        yield [("".join(text[place] for place in run), state) for state, run in groupby(words, states.__getitem__)]
