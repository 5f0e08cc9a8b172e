"""Report on saved records: one run with its picture or sound, or groups of answers side by side. No model runs."""

import html
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path, PureWindowsPath

from core import records
from core.errors import InputError
from core.records.methods import Record
from core.records.saved import holds_probes
from core.render.html import SCRIPT, result_html
from core.render.marks import marks_of
from core.render.wording import headline
from core.report.answers import Answer, checked, records_of, worst_first
from core.report.audit import read_sheet
from core.report.media import EMBED_MB, Gallery, files_of, gallery_of, linked, showpiece
from core.report.paper import checkers_of, paper_files, plots_of, remove_stale, table_files
from core.report.probes import ProbeResults
from core.report.reading import Saved, items_of, read_answers
from core.report.study import Study, columns_of, study_of
from core.report.tables import ROW_COLUMNS, answers_csv, claims_csv, figures, tables_of
from core.report.templating import MOST_GROUPS, document, render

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
    "study_of",
    "write_report",
]

ROWS_SCRIPT = files(__package__).joinpath("templates", "rows.js").read_text("utf-8")
LONGEST_STEM = 60  # characters; a file's name may have 255 bytes


@dataclass(frozen=True, repr=False)
class Report:
    """A report has a few lines of `text`, all its `figures`, and the `path` of its page, which a notebook shows."""

    text: str
    figures: records.Figures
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
    """Write one self-contained page, and beside it a CSV of the answers and one of the claims.

    Args:
        saved: Files of results, or records, in files or in memory. One record alone gives the report of that run.
        out: The page. By default it is named after the run's input, or else after the first file.
        by: The column whose cells make the groups. The default is "model", the author of each answer.
        embed_mb: The size past which media are linked, and not embedded.
        audit: A sample from `second-opinion audit` that a person has labelled, to correct the rates.
        cuts: Two chances at which to judge the claims again.
        paper_dir: A folder for the tables as CSV and LaTeX, the chart, the figure and a paragraph of method.
        figure: The numbers of the rows to draw in that figure.
    """
    items = items_of(saved)
    if items and isinstance(items[0], Path) and holds_probes(items[0]):
        if audit or cuts or paper_dir or figure or by not in (None, "model"):
            raise InputError(f"{items[0].name} holds probes, which take no --audit, --by, --cuts or --paper-dir.")
        return _probes_report(items, _page_path(out or f"{items[0].stem}-report.html"))
    if figure and not paper_dir:
        raise InputError("--figure needs --paper-dir, the folder in which to draw it.")
    answers = read_answers(items, cuts, whole=figure)
    study = study_of(answers, by, read_sheet(audit, answers) if audit else None, cuts)
    for_paper = {Path(paper_dir, name): text for name, text in paper_files(study, figure).items()} if paper_dir else {}

    first = answers[0]
    if first.record and len(answers) == 1 and "row" not in first.record:
        out = _page_path(out or report_name(first.record))
        page = single_page(first.record, *files_of(first), out.parent, embed_mb)
        text = headline(first.record) + "\n"
    else:
        out = _page_path(out or (f"{first.source.stem}-report.html" if first.source else "report.html"))
        gallery = gallery_of(worst_first(study.answers), out.parent, embed_mb)
        page = comparison(study, gallery, out.stem)
        text = render("summary.txt", study=study, checkers=checkers_of(study), gallery=gallery, sheet=audit)
    answers_file, claims_file = (out.with_name(f"{out.stem}-{name}.csv") for name in ("answers", "claims"))
    contents = {out: page, answers_file: answers_csv(study), claims_file: claims_csv(study), **for_paper}
    # A user's own rows may well be called NAME-answers.csv.
    is_theirs = answers_file.is_file() and ",".join(ROW_COLUMNS).encode() not in answers_file.read_bytes()
    _write(contents, [answers_file if is_theirs else None, audit, *{answer.source for answer in answers}])

    text += f"Wrote {out}, {answers_file} and {claims_file}."
    written: dict[str, object] = {"report": str(out), "answers": str(answers_file), "claims": str(claims_file)}
    if paper_dir:
        remove_stale(Path(paper_dir), for_paper)
        text += f"\nWrote {', '.join(file.name for file in for_paper)} in {paper_dir}."
        written["paper"] = list(map(str, for_paper))
    return Report(text, records.summary(**written, **figures(study)), out)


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


def _probes_report(files: Sequence[Path], out: Path) -> Report:
    results = ProbeResults.read(files)
    _write({out: document("probes.html", results=results)}, files)
    return Report("\n".join([*results.lines(), f"Wrote {out}."]), results.figures(report=str(out)), out)


def _page_path(out: str | Path) -> Path:
    if Path(out).is_dir() or Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError("--out must name a file that ends in .html.")
    return Path(out)


def _write(contents: Mapping[Path, str], protected: Iterable[str | Path | None]) -> None:
    """Write every file, or none if one of them is protected."""
    kept = {Path(file).resolve() for file in protected if file}
    if clashes := [file for file in contents if file.resolve() in kept]:
        raise InputError(
            f"The report would write over {clashes[0].name}, which is yours. Give the report another name."
        )
    for file, content in contents.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        records.write(file, content)
