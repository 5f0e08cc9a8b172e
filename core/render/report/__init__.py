"""Reports of saved records: one run with its picture or sound, or groups of answers side by side. No model runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core import records
from core.errors import InputError
from core.records import FailedRow, Figures
from core.records.outcome import Record
from core.records.saved import read_saved
from core.render.report import pages, tables
from core.render.report.answers import Answer, answers_in, worst_first
from core.render.report.groups import cautions, column_named, columns_in, grouped
from core.render.report.media import EMBED_MB, files_of, gallery_of
from core.render.report.pages import report_name, single_page
from core.render.wording import headline

__all__ = ["EMBED_MB", "Report", "columns_of", "comparison_page", "report_name", "single_page", "write_report"]


@dataclass(frozen=True)
class Report:
    """What a report found, and where it was written."""

    text: str
    """A few lines for a terminal."""
    figures: Figures
    """The same for a program, with every group."""


def write_report(
    paths: Sequence[str | Path], out: Path | None = None, by: str | None = None, embed_mb: float = EMBED_MB
) -> Report:
    """Write one self-contained page, and beside it a CSV of the claims.

    Args:
        paths: Saved records and files of results. One record alone gives the report of that run.
        out: The page. By default it is named after the run's input, or else after the first file.
        by: The column whose cells make the groups. The default is "model", the author of each answer.
        embed_mb: The size past which media are linked, and not embedded.
    """
    files = list({Path(path).resolve(): Path(path) for path in paths}.values())  # one named twice counts once
    answers = answers_in((entry, file) for file in files for entry in read_saved(file))
    column = column_named(by, answers)
    groups = grouped(answers, column)
    run = _lone_run(answers)

    out = Path(out or (report_name(run) if run else f"{files[0].stem}-report.html"))
    sheet = _sheet_beside(out, files)
    if run:
        page = pages.single(run, files_of(run, files[0]), out.parent, embed_mb)
        lines = [headline(run)]
    else:
        gallery = gallery_of(worst_first(answers), out.parent, embed_mb)
        page = pages.comparison(answers, groups, column, gallery, out.stem)
        lines = [*tables.lines(groups), *cautions(groups), *pages.media_notes(gallery)]
    records.write(out, page)
    records.write(sheet, tables.claims_csv(groups))

    text = "\n".join([*lines, f"Wrote {out} and {sheet}."])
    figures = {"report": str(out), "claims": str(sheet), "by": column, "groups": list(map(tables.figures, groups))}
    return Report(text, records.summary(**figures, cautions=cautions(groups)))


def comparison_page(entries: Sequence[Record | FailedRow], by: str | None = None) -> str:
    """The comparison of entries that a visitor sent. It opens no file, whatever paths they name."""
    answers = _unplaced(entries)
    column = column_named(by, answers)
    return pages.comparison(answers, grouped(answers, column), column, None, "report")


def columns_of(entries: Sequence[Record | FailedRow]) -> list[str]:
    """What `by` may be for these entries, with the default first."""
    return columns_in(_unplaced(entries))


def _unplaced(entries: Sequence[Record | FailedRow]) -> list[Answer]:
    return answers_in((entry, None) for entry in entries)


def _lone_run(answers: Sequence[Answer]) -> Record | None:
    """The record, if there is just one and it is no row of a batch."""
    if len(answers) == 1 and "row" not in answers[0].entry:
        return answers[0].record
    return None


def _sheet_beside(out: Path, inputs: Sequence[Path]) -> Path:
    """The CSV's path, once `out` is known to be safe to write."""
    if out.is_dir() or out.suffix.lower() not in (".html", ".htm"):
        raise InputError("--out must name a file that ends in .html.")
    if out.resolve() in {file.resolve() for file in inputs}:
        raise InputError(f"--out must name a file of its own, and {out.name} is an input.")
    out.parent.mkdir(parents=True, exist_ok=True)
    return out.with_name(f"{out.stem}-claims.csv")
