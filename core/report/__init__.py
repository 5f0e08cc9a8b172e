"""Reports of saved records: one run with its picture or sound, or groups of answers side by side. No model runs."""

import html
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from core import records
from core.errors import InputError
from core.records import FailedRow, Figures
from core.records.methods import Record
from core.records.probe import holds_probes
from core.records.saved import from_json, is_failed_row, is_record, iter_saved
from core.render.wording import headline
from core.report import pages, probes, tables
from core.report.answers import Answer, answers_in, at_cuts, checked, trimmed, worst_first
from core.report.audit import Labels, read_sample, with_labels
from core.report.groups import Study, column_named, columns_of
from core.report.media import EMBED_MB, files_of, gallery_of
from core.report.pages import report_name, single_page
from core.report.paper import paper_files
from core.report.references import with_disputes

__all__ = [
    "EMBED_MB",
    "Answer",
    "Report",
    "columns_of",
    "comparison_page",
    "files_of",
    "read_answers",
    "report_name",
    "single_page",
    "write_report",
]

Saved = str | Path | Record | Iterable[str | Path | Record | FailedRow]


@dataclass(frozen=True, repr=False)
class Report:
    """What a report found, and where it was written. In a notebook it shows its page."""

    text: str
    """A few lines for a terminal."""
    figures: Figures
    """The same for a program, with every group."""
    path: Path

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        page = html.escape(self.path.read_text("utf-8"))
        return f'<iframe srcdoc="{page}" title="Report" style="width: 100%; height: 720px; border: 0"></iframe>'


def write_report(
    saved: Saved,
    out: str | Path | None = None,
    by: str | None = None,
    embed_mb: float = EMBED_MB,
    *,
    audit: str | Path | None = None,
    cuts: Sequence[float] | None = None,
    paper_dir: str | Path | None = None,
    figure: Collection[int] = (),
) -> Report:
    """Write one self-contained page, and beside it a CSV of the claims.

    Args:
        saved: InputFiles of results, or records, in files or in memory. One record alone gives the report of that run.
        out: The page. By default it is named after the run's input, or else after the first file.
        by: The column whose cells make the groups. The default is "model", the author of each answer.
        embed_mb: The size past which media are linked, and not embedded.
        audit: A sample from `second-opinion audit` that a person has labelled, to correct the rates.
        cuts: Two chances at which to judge the claims again.
        paper_dir: A folder for the tables as CSV and LaTeX, the chart, the figure and a paragraph of method.
        figure: The numbers of the rows to draw in that figure.
    """
    items = _items(saved)
    head = list(islice(items, 1))
    if head and isinstance(head[0], Path) and holds_probes(head[0]):
        if audit or cuts or paper_dir or figure or by not in (None, "model"):
            raise InputError(f"{head[0].name} holds probes, which take no --audit, --by, --cuts or --paper-dir.")
        return _probes_report([*head, *items], out)
    if figure and not paper_dir:
        raise InputError("--figure needs --paper-dir, the folder in which to draw it.")
    answers = read_answers(chain(head, items), cuts, whole=figure)
    study = _study(answers, by, read_sample(audit, answers)[1] if audit else None, cuts)
    first = answers[0]
    run = first.record if len(answers) == 1 and "row" not in first.entry else None
    for_paper = paper_files(study, _chosen(study.answers, figure)) if paper_dir else {}

    stem = f"{first.source.stem}-report" if first.source else "report"
    out = Path(out or (report_name(run) if run else f"{stem}.html"))
    sheet = out.with_name(f"{out.stem}-claims.csv")
    extras = {Path(paper_dir or "") / name: content for name, content in for_paper.items()}
    _require_writable(out, [sheet, *extras], [audit, *{answer.source for answer in answers}])
    if run:
        page = pages.single(run, files_of(first), out.parent, embed_mb)
        lines = [headline(run)]
    else:
        gallery = gallery_of(worst_first(study.answers), out.parent, embed_mb)
        page = pages.comparison(study, gallery, out.stem)
        lines = [*tables.lines(study), *study.cautions, *pages.media_notes(gallery)]
    for file, content in {out: page, sheet: tables.claims_csv(study), **extras}.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        records.write(file, content)

    lines.append(f"Wrote {out} and {sheet}.")
    written: dict[str, object] = {"report": str(out), "claims": str(sheet)}
    if extras:
        lines.append(f"Wrote {', '.join(for_paper)} in {paper_dir}.")
        written["paper"] = list(map(str, extras))
    return Report("\n".join(lines), records.summary(**written, **tables.figures(study)), out)


def comparison_page(
    answers: Sequence[Answer], by: str | None = None, labels: Labels | None = None, within: Path | None = None
) -> str:
    """The comparison of answers that a visitor sent. Whatever paths they name, it opens no file outside `within`."""
    study = _study(answers, by, labels or None)
    gallery = gallery_of(worst_first(study.answers), None, EMBED_MB, within) if within else None
    return pages.comparison(study, gallery, "report")


def read_answers(saved: Saved, cuts: Sequence[float] | None = None, whole: Collection[int] = ()) -> list[Answer]:
    """Read one record at a time, and keep only what a report shows, unless it is no row or its number is in `whole`."""

    def prepared(entry: Record | FailedRow) -> Record | FailedRow:
        if not is_record(entry):
            return entry
        record = at_cuts(entry, cuts) if cuts else entry
        return record if "row" not in record or record["row"] in whole else trimmed(record)

    answers = answers_in((prepared(entry), source) for entry, source in _entries(saved))
    if not answers:
        raise InputError("There is no record to report on.")
    return answers


def _items(saved: Saved) -> Iterator[Any]:
    """Each file, as a path, or record. A file that is named twice counts once."""
    seen = set()
    for item in [saved] if isinstance(saved, str | Path | dict) else saved:
        if not isinstance(item, str | Path):
            yield item
        elif (file := Path(item)).resolve() not in seen:
            seen.add(file.resolve())
            yield file


def _entries(saved: Saved) -> Iterator[tuple[Record | FailedRow, Path | None]]:
    """Each with the file that holds it."""
    for number, item in enumerate(_items(saved), 1):
        if isinstance(item, Path):
            yield from ((entry, item) for entry in iter_saved(item))
        else:
            yield item if is_failed_row(item) else from_json(item, f"Record {number}"), None


def _probes_report(files: Sequence[Path], out: str | Path | None) -> Report:
    page = Path(out or f"{files[0].stem}-report.html")
    _require_writable(page, [], files)
    page.parent.mkdir(parents=True, exist_ok=True)
    return Report(*probes.write(files, page), page)


def _study(
    answers: Sequence[Answer], by: str | None, labels: Labels | None, cuts: Sequence[float] | None = None
) -> Study:
    labelled = with_labels(with_disputes(answers), labels or {})
    return Study(labelled, column_named(by, answers), is_audited=labels is not None, cuts=cuts)


def _chosen(answers: Sequence[Answer], rows: Iterable[int]) -> list[Answer]:
    """In the order given. Several files of results may each have a row of one number; a lone record is row 1."""
    chosen = []
    for row in dict.fromkeys(rows):
        matches = [answer for answer in checked(answers) if answer.entry.get("row", 1) == row]
        if not matches:
            raise InputError(f"--figure asks for row {row}, and these results have no such row that was checked.")
        chosen += matches
    return chosen


def _require_writable(page: Path, others: Sequence[Path], inputs: Iterable[str | Path | None]) -> None:
    if page.is_dir() or page.suffix.lower() not in (".html", ".htm"):
        raise InputError("--out must name a file that ends in .html.")
    kept = {Path(file).resolve() for file in inputs if file}
    for file in (page, *others):
        if file.resolve() in kept:
            raise InputError(f"The report would write over {file.name}, which is an input. Give it another name.")
