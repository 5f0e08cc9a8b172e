"""Reports as HTML. Every text goes through the templates, which escape it."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PureWindowsPath

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from core import __version__
from core.records.hear import TYPES
from core.records.methods import Record
from core.render.html import SCRIPT, STYLE, marked_answer, result_html
from core.render.marks import marks_of
from core.render.wording import WORDS, counted, headline, short_name
from core.report import tables
from core.report.answers import records_of, worst_first
from core.report.chart import blanked, label, plots_of
from core.report.groups import FEWEST, MOST_GROUPS, Study
from core.report.media import EMBED_MB, Gallery, InputFiles, data_url, showpiece

FOLDER = Path(__file__).with_name("templates")
LONGEST_STEM = 60  # characters; a file's name may have 255 bytes


def comparison(study: Study, gallery: Gallery | None, stem: str) -> str:
    """The page that compares groups. Without a `gallery`, it says that it has no media. `stem` names its downloads."""
    numbers = {answer: number for number, group in enumerate(study.groups) for answer in group.members}
    records = records_of(study.answers)
    questions = {record["question"] for record in records}
    previews = gallery.previews if gallery else {}
    plots = plots_of(study)
    return document(
        "comparison.html",
        script=SCRIPT + _asset("rows.js"),
        study=study,
        stem=stem,
        shared_question=questions.pop() if len(questions) == 1 else "",
        plots=plots,
        slide=drawing("slide.svg", plots=plots) if plots else "",
        sheet=tables.claims_csv(study),
        rows=[(answer, numbers[answer]) for answer in worst_first(study.answers)],
        key=_key(records),
        media_notes=media_notes(gallery),
        previews=previews,
        slots={stimulus: slot for slot, stimulus in enumerate(previews)},
        addresses=[{"picture": preview.picture, "sound": preview.sound} for preview in previews.values()],
    )


def drawing(template: str, **fields: object) -> str:
    """A file of SVG."""
    return TEMPLATES.get_template(template).render(**fields).strip() + "\n"


def single_page(record: Record, media: Path | None = None, soundtrack: Path | None = None) -> str:
    """One run's report, with the picture or clip in `media`, and the `soundtrack` that was put over it."""
    return single(record, InputFiles(media, soundtrack), None, EMBED_MB)


def single(record: Record, files: InputFiles, folder: Path | None, limit_mb: float) -> str:
    """One run's report. Media past the limit are linked from `folder`, or left out if that is not known."""
    address, note = showpiece(record, files, folder, limit_mb)
    return document("single.html", script=SCRIPT, record=record, result=result_html(record, address), note=note)


def report_name(record: Record) -> str:
    """The file name of one run's report, such as "coffee-report.html"."""
    stem = PureWindowsPath(record["input"]["name"]).stem
    plain = re.sub(r"[^\w-]+", "_", stem).strip("_-")[:LONGEST_STEM]
    return f"{plain or record['kind']}-report.html"


def notebook_cell(record: Record) -> str:
    """A record as a notebook draws it."""
    template = TEMPLATES.get_template("notebook.html")
    return template.render(style=STYLE, script=SCRIPT, record=record, headline=headline(record))


def media_notes(gallery: Gallery | None) -> list[str]:
    if gallery is None:
        return ["Photos and clips are not shown here. A batch's download has them, as does `second-opinion report`."]
    notes = []
    if gallery.linked:
        notes.append(
            f"Media are embedded up to {gallery.limit_mb:g} MB, worst rows first. The report links to "
            f"{counted(gallery.linked, 'other file')}, and shows those only while both stay where they are."
        )
    if gallery.left_out:
        notes.append(f"Not shown: {counted(gallery.left_out, 'file')} past the limit of {gallery.limit_mb:g} MB.")
    if gallery.missing:
        notes.append(
            f"Not shown: {counted(gallery.missing, 'file')} that moved or changed after the check. "
            "Make the report from the folder that holds the originals."
        )
    return notes


def _key(records: Sequence[Record]) -> Mapping[str, str]:
    """The marks that the rows use, by their names."""
    states = {mark.word: mark.state for record in records for mark in marks_of(record)}
    return dict(sorted(states.items(), key=lambda item: list(WORDS).index(item[1])))


def document(template: str, script: Markup, **fields: object) -> str:
    """The page's policy lets only this very script run, and nothing be fetched from a network."""
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return TEMPLATES.get_template(template).render(
        style=STYLE + _asset("report.css"),
        script=script,
        script_hash=f"sha256-{digest}",
        version=__version__,
        **fields,
    )


def _asset(name: str) -> Markup:
    return Markup((FOLDER / name).read_text(encoding="utf-8"))


def _download(text: str, media_type: str) -> str:
    return data_url(text.encode(errors="replace"), media_type)


TEMPLATES = Environment(
    loader=FileSystemLoader(FOLDER), autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
TEMPLATES.filters.update(counted=counted, percent=tables.percent, thousands="{:,}".format, download=_download)
TEMPLATES.filters.update(short=short_name, label=label, blanked=blanked)
TEMPLATES.globals.update(
    marked_answer=marked_answer, tables=tables, TYPES=TYPES, FEWEST=FEWEST, MOST_GROUPS=MOST_GROUPS
)
