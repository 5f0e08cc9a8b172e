"""Make what a paper takes from a report: its tables, its chart, a figure of chosen rows, and a paragraph of method."""

import re
import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import dropwhile, groupby, islice
from pathlib import Path

from core.english.sentences import listed
from core.errors import InputError
from core.media.image import photo_url, read_image
from core.models import defaults
from core.models.roles import ModelInfo
from core.records import METHOD
from core.records.methods import METHODS, Method, Record
from core.render.marks import Mark, marks_of
from core.render.wording import short_name
from core.report.answers import Answer, checked, records_of
from core.report.groups import Group
from core.report.media import LONE_PHOTO_SIDE, files_of
from core.report.study import Study
from core.report.tables import differences_csv, latex_tables, table_csv
from core.report.templating import blanked, label, render

LINE_LENGTH = 68  # characters of an answer, in a figure
PANELS = {
    "Answers hallucinated, corrected by the audit": {"corrected": "corrected"},
    "Answers, as the checker calls them": {"hallucinated": "answers_flagged", "cannot_tell": "answers_undecided"},
    "Claims, as the checker calls them": {"hallucinated": "claims_flagged", "cannot_tell": "claims_undecided"},
    "Coverage of what is clearly there": {"coverage": "coverage"},
}
"""Each panel has a title, and the rate that each of its series draws."""
AXES = {5: 1, 10: 2, 20: 5, 30: 10, 40: 10, 50: 10, 60: 20, 80: 20, 100: 25}
"""An axis may end at each of these percentages, with that step between its ticks."""
OPTIONAL_FILES = {
    "differences.csv": b"first,second,shared_files,",
    "chart.svg": b'<path class="interval" d="M',
    "figure.svg": b'<text class="answer" y="',
}
"""Not every report has these files. Each is known for ours by a piece of its text."""


def table_files(study: Study) -> dict[str, str]:
    """Return the files of the tables and the chart, by name."""
    files = {"table.csv": table_csv(study), "table.tex": latex_tables(study)}
    if study.gaps:
        files["differences.csv"] = differences_csv(study)
    if study.rated:
        files["chart.svg"] = render("slide.svg", plots=plots_of(study, study.rated))
    return files


def paper_files(study: Study, rows: Iterable[int]) -> dict[str, str]:
    """Return all the files for a paper, by name. `rows` are the numbers of those to draw in the figure."""
    files = table_files(study) | {"method.txt": _method(study)}
    if examples := [_example(answer) for row in dict.fromkeys(rows) for answer in _numbered(study, row)]:
        files["figure.svg"] = render("figure.svg", examples=examples)
    return files


def remove_stale(folder: Path, written: Collection[Path]) -> None:
    """Delete what an earlier report wrote in the folder and this one did not. A user's file of the same name stays."""
    for name, sign in OPTIONAL_FILES.items():
        file = folder / name
        if file not in written and file.is_file() and sign in file.read_bytes():
            file.unlink()


def plots_of(study: Study, groups: Sequence[Group]) -> list[dict[str, object]]:
    """Return the chart's panels that are not empty. In each, a band is a group's name and its rates by series."""
    plots: list[dict[str, object]] = []
    for title, keys in PANELS.items():
        bands = {
            group.name: {series: study.table[group][key] for series, key in keys.items()}
            for group in groups
            if set(keys.values()) <= study.table[group].keys()
        }
        if bands:
            highest = max(rate.estimate["high"] or 0 for bars in bands.values() for rate in bars.values())
            end = min(end for end in AXES if end >= 100 * highest)
            plots.append({"title": title, "series": keys, "ticks": range(0, end + 1, AXES[end]), "bands": bands})
    return plots


def checkers_of(study: Study) -> dict[Method, str]:
    """Name the models whose evidence gave each method's verdicts, with the cuts if they had any."""
    checkers = {}
    for kind, method in METHODS.items():
        records = [record for record in records_of(study.answers) if record["kind"] == kind]
        if names := dict.fromkeys(_name(info) for record in records for info in _checking_models(record)):
            checkers[method] = listed(list(names)) + "".join(dict.fromkeys(map(_cuts, records)))
    return checkers


def _method(study: Study) -> str:
    """Say in one paragraph what was checked, by what, and how the figures were made."""
    text = render(
        "method.txt",
        study=study,
        records=records_of(study.answers),
        current=sum(record.get("method") == METHOD for record in records_of(study.answers)),
        checkers=checkers_of(study),
        revisions={group: _revisions(_authors(group.checked)) for group in study.groups},
    )
    return " ".join(blanked(text).split()) + "\n"


def _checking_models(record: Record) -> list[ModelInfo]:
    infos = {info["spec"]: info for info in record["models"].values() if info["spec"] != defaults.QUICK}
    specs = list(infos)
    match record:
        case {"models": {"judge": {"spec": str(spec)}}} | {"panel": None, "listener": str(spec)}:
            specs = [spec]
        case {"panel": {"listeners": list(listeners)}}:
            specs = listeners
    return [infos.get(spec, {"spec": spec}) for spec in specs]


def _cuts(record: Record) -> str:
    panel = record["panel"] if record["kind"] == "hear" else None
    return ", at cuts of {:g} and {:g}".format(*panel["fit"]["cuts"]) if panel else ""


def _name(info: ModelInfo) -> str:
    """Name a model by its repository if it has one, with its revision and, if it is the judge, its prompt's version."""
    repository = info.get("model") or info["spec"].removeprefix("hf:")
    name = (repository if "/" in repository else short_name(info["spec"])) + _revisions([info])
    return f"the judge {name}, on version {info['prompt_version']} of our prompt" if "prompt_version" in info else name


def _authors(answers: Sequence[Answer]) -> list[ModelInfo]:
    """Return the models that wrote the answers, where we ran those."""
    return [
        info for one in records_of(answers) for info in one["models"].values() if info["spec"] == one["answered_by"]
    ]


def _revisions(models: Iterable[ModelInfo]) -> str:
    """List revisions in brackets. A commit is shortened as Git does it, and a server's name for a model is not."""
    revisions = (info.get("revision") for info in models)
    known = dict.fromkeys(one[:7] if re.fullmatch("[0-9a-f]{40,}", one) else one for one in revisions if one)
    return f" (revision {', '.join(known)})" if known else ""


def _numbered(study: Study, row: int) -> list[Answer]:
    """Find the answers with a row's number. Several files of results may each have one, and a lone record is row 1."""
    matches = [answer for answer in checked(study.answers) if answer.entry.get("row", 1) == row]
    if not matches:
        raise InputError(f"--figure asks for row {row}, and these results have no such row that was checked.")
    return matches


def _example(answer: Answer) -> dict[str, object]:
    """Prepare a row of the figure. Its `aspect` is its photo's height over its width."""
    assert answer.record
    marks = marks_of(answer.record)
    example = {"answer": answer, "marks": marks, "lines": list(_wrapped(answer, marks)), "photo": ""}
    if answer.method.player != "image":
        return example
    file = files_of(answer).media
    if file is None:
        raise InputError(f"The figure needs {label(answer.media)}, which moved or changed after the check.")
    photo = read_image(file)
    return example | {"photo": photo_url(photo, LONE_PHOTO_SIDE), "aspect": photo.height / photo.width}


def _wrapped(answer: Answer, marks: Sequence[Mark]) -> Iterator[list[tuple[str, str]]]:
    """Yield an answer's lines, as runs of text that each come with the state of their mark, or with none.

    Where marks overlap, the worst shows. What is not the answer, such as thinking, is left out.
    """
    text = blanked(answer.text)
    states = dict.fromkeys(range(len(text)), "")
    for mark in sorted(marks, key=lambda mark: -mark.rank):
        states |= {place: mark.state for span in mark.spans for place in range(*span)}
    places = iter(answer.places)
    for line in textwrap.wrap("".join(text[place] for place in answer.places), LINE_LENGTH, drop_whitespace=False):
        words = dropwhile(lambda place: text[place] == " ", islice(places, len(line)))
        yield [("".join(text[place] for place in run), state) for state, run in groupby(words, states.__getitem__)]
