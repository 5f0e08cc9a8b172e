"""Draw reports as HTML: the comparison of groups, one run, and a notebook's cell."""

import re
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path, PureWindowsPath

from core.records.methods import Record
from core.render.html import SCRIPT, result_html
from core.render.marks import marks_of
from core.render.wording import headline
from core.report.answers import Answer, checked, records_of, worst_first
from core.report.media import EMBED_MB, Gallery, gallery_of, linked, showpiece
from core.report.paper import checkers_of, plots_of, table_files
from core.report.study import Study
from core.report.tables import answers_csv, claims_csv, tables_of
from core.report.templating import MOST_GROUPS, document, render

ROWS_SCRIPT = files(__package__).joinpath("templates", "rows.js").read_text("utf-8")
LONGEST_STEM = 60  # characters; a file's name may have 255 bytes


def comparison_page(study: Study, within: Path | None = None, address: Callable[[Answer], str] | None = None) -> str:
    """Draw the comparison of answers that a visitor sent.

    Args:
        study: The answers, in groups.
        within: The folder whose media are embedded. Whatever paths the answers name, no file outside it is opened.
        address: Gives the URL of an answer's photo or clip, or "" if there is none. With it, nothing is embedded.
    """
    if within and not address:
        return comparison(study, gallery_of(worst_first(study.answers), None, EMBED_MB, within), "report")
    previews = {one.stimulus: linked(one, url) for one in checked(study.answers) if address and (url := address(one))}
    notes = [] if previews else ["Photos and clips are not shown, as none came with these results."]
    return comparison(study, Gallery(previews, notes), "report")


def comparison(study: Study, gallery: Gallery, stem: str) -> str:
    """Draw the page that compares groups. `stem` begins the names of its downloads."""
    records = records_of(study.answers)
    questions = {record["question"] for record in records}
    return document(
        "comparison.html",
        str(SCRIPT) + ROWS_SCRIPT,
        study=study,
        stem=stem,
        checkers=checkers_of(study),
        tables=tables_of(study),
        shared_question=questions.pop() if len(questions) == 1 else "",
        plots=plots_of(study, study.rated[:MOST_GROUPS]),
        files=table_files(study) | {"answers.csv": answers_csv(study), "claims.csv": claims_csv(study)},
        rows={answer: place for place, answer in enumerate(worst_first(study.answers))},
        states={mark.state for record in records for mark in marks_of(record)},
        gallery=gallery,
        slots={stimulus: slot for slot, stimulus in enumerate(gallery.previews)},
    )


def single_page(
    record: Record,
    media: Path | None = None,
    soundtrack: Path | None = None,
    folder: Path | None = None,
    limit_mb: float = EMBED_MB,
) -> str:
    """Draw one run's report.

    Args:
        record: The run.
        media: Its picture or clip.
        soundtrack: The sound that was put over the clip.
        folder: Where the page will be, from which media past the limit are linked. Without it, they are left out.
        limit_mb: The size past which media are not embedded.
    """
    address, note = showpiece(record, media, soundtrack, folder, limit_mb)
    return document("single.html", SCRIPT, record=record, result=result_html(record, address), note=note)


def report_name(record: Record) -> str:
    """Return the file name of one run's report, such as "coffee-report.html"."""
    stem = PureWindowsPath(record["input"]["name"]).stem
    plain = re.sub(r"[^\w-]+", "_", stem).strip("_-")[:LONGEST_STEM]
    return f"{plain or record['kind']}-report.html"


def notebook_cell(record: Record) -> str:
    """Draw a record for a notebook."""
    return render("notebook.html", script=SCRIPT, record=record, headline=headline(record))
