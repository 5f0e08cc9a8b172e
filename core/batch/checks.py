"""Either method over rows: the job that benchmarks and probes build on, and the batch that checks answers."""

import base64
import hashlib
import inspect
import json
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from pathlib import Path
from types import CodeType
from typing import Any, cast

from PIL.Image import Image

from core import records
from core.batch import layouts
from core.batch.jobs import Job, Progress, R, every_row_failed, progress
from core.batch.summary import summarise
from core.batch.truth import is_right
from core.dentist import check as dentist
from core.dentist import record as dentist_record
from core.errors import InputError
from core.hearing import check as hearing
from core.hearing import record as hearing_record
from core.media.image import read_image
from core.models.specs import Function, is_served
from core.options import ImageSettings, Settings, SoundSettings, options_of
from core.records import PEOPLE, Figures, RowFields
from core.records.dentist import ImageRecord
from core.records.hear import SoundRecord
from core.records.methods import Record, answer_of, corrected_of
from core.records.saved import from_json, json_values
from core.rows import Folder, Row, read_rows, rows_from
from core.steps import folded

ROWS_AT_ONCE = 8  # with an endpoint; a local model runs one at a time
FILE_COLUMNS = ("image", "media", "soundtrack")


@dataclass(frozen=True)
class RowCheck:
    """How one method checks a row."""

    run: Callable[[Row, Any], Record]
    columns: Sequence[str]
    """The columns that it reads."""
    settled: Callable[[Any], Settings]
    """Returns the settings with every default named."""
    caption_question: str
    """The question that a person's caption is taken to answer."""


def check_sound_row(row: Row, settings: SoundSettings) -> SoundRecord:
    soundtrack = row.path("soundtrack") if row.get("soundtrack") else None
    steps = hearing.check(row.path("media"), row.get("answer"), settings, row.get("question"), soundtrack)
    return folded(steps, hearing_record.fold)


def check_image_row(row: Row, settings: ImageSettings) -> ImageRecord:
    steps = dentist.check(row.path("image"), row.text("question"), row.get("answer"), settings)
    return folded(steps, dentist_record.fold)


ROW_CHECKS = {
    "hear": RowCheck(check_sound_row, ("media", "answer", "question", "soundtrack"), hearing.settled, ""),
    "dentist": RowCheck(check_image_row, ("image", "question", "answer"), dentist.settled, "Describe this image."),
}


@dataclass(frozen=True)
class Batch:
    """Rows of answers, and the settings that check them. The type of the settings chooses the method."""

    rows: Sequence[Row]
    settings: Settings
    note: str = ""
    """Which columns of the file were taken."""

    @classmethod
    def read(
        cls,
        source: Path | Iterable[Mapping[str, object]],
        settings: Settings | None,
        *,
        answer_column: str = "",
        media_dir: Path | None = None,
        questions: Path | None = None,
        within: Path | None = None,
    ) -> "Batch":
        """Return the batch of a file of answers in any layout that is known, or of rows given as dictionaries.

        Args:
            source: The file, or the rows.
            settings: How each row is checked. With none, the defaults of the method whose files the rows name.
            answer_column: The column to check, in place of the one that the layout shows.
            media_dir: Where the files are, if not beside the rows.
            questions: A file of questions, which is joined to the rows by id.
            within: A folder that no path of a row may leave.
        """
        media = settings.method.media_column if settings else ""
        required = layouts.required(media, answer_column, bool(questions))
        if isinstance(source, Path):
            rows = read_rows(source, *required)
        else:
            rows = rows_from(map(_with_inline_image, source), Path.cwd() / "the list", *required)
        media = media or layouts.media_of(rows)
        settings = settings or (SoundSettings() if media == "media" else ImageSettings())
        if media_dir and not media_dir.is_dir():
            raise InputError(f"There is no folder called {media_dir.name}.")
        start = media_dir or (questions or rows[0].file).parent
        folder = Folder(start.absolute(), bool(media_dir or within), within)
        rows, note = layouts.standardised(rows, media, folder, answer_column, questions)
        return cls(rows, settings, note)

    def filled(self, column: str, value: str) -> "Batch":
        """Return the batch with `value` in each row that leaves this cell empty."""
        rows = [replace(row, cells=row.cells | {column: row.cells.get(column) or value}) for row in self.rows]
        return replace(self, rows=rows)

    def with_captions(self, file: Path) -> "Batch":
        """Return the batch with one more row for each of people's captions of its files, as a control."""
        method = self.settings.method
        media = method.media_column
        ours = {}
        for row in self.rows:
            with suppress(InputError):  # the row will fail in its turn
                ours[row.path(media).resolve()] = row
        rows = list(self.rows)
        for source in read_rows(file, media, "captions"):
            places = (source.path(media), replace(source, folder=self.rows[0].folder).path(media))
            if match := ours.get(places[0].resolve()) or ours.get(places[1].resolve()):
                for caption in dict.fromkeys(source.items("captions")):
                    cells = {
                        media: match.cells[media],
                        "question": ROW_CHECKS[method.kind].caption_question,
                        "answer": caption,
                        "model": PEOPLE,
                    }
                    rows.append(replace(match, number=len(rows) + 1, cells=cells))
        if len(rows) == len(self.rows):
            raise InputError(f"{file.name} has no caption of any {method.medium} in {rows[0].file.name}.")
        return replace(self, rows=rows)

    def run(self, out: Path) -> Generator[Progress, None, None]:
        """Check the rows that `out` lacks. Closing the generator stops the batch, and keeps the finished rows."""
        check = ROW_CHECKS[self.settings.method.kind]
        job = job_for(lambda row: check.run(row, self.settings), check.columns, self.settings)
        start = Progress(0, 0, len(self.rows))
        yield start
        yield from progress(job.lines([unpacked(row, out) for row in self.rows], out), start)

    def summary(self, out: Path) -> Figures:
        """Return the figures of the rows that are saved in `out`. If every one failed, the first error is raised."""
        numbers = {row.number for row in self.rows}
        failures = [line for line in json_values(out) if line["row"] in numbers and "error" in line]
        done = (line for line in json_values(out) if line["row"] in numbers and "error" not in line)
        figures = summarise((from_json(line, f"Row {line['row']} of {out.name}") for line in done), len(failures))
        if failures and figures["rows"] == len(failures):
            raise every_row_failed(failures[0])
        return figures


def job_for(work: Callable[[Row], R], columns: Sequence[str], settings: Settings, **options: object) -> Job[R]:
    """Return a job whose `work` reads `columns` and runs the models of `settings`, under any other `options`."""
    settled = ROW_CHECKS[settings.method.kind].settled(settings)
    return Job(
        kind=settings.method.kind,
        work=work,
        columns=columns,
        options=_as_saved(settled, options),
        files=lambda row: {name: row.path(name) for name in FILE_COLUMNS if name in columns and row.get(name)},
        shortfall=lambda record: shortfall(cast(ImageRecord, record)) if "outcome" in record else "",
        complete=_scored,
        workers=_workers(settled),
    )


sound_job = job_for


def shortfall(record: ImageRecord) -> str:
    """Return why the answer could not be checked, if the cause is a reply that another try may mend."""
    if record["outcome"] != "not_checked":
        return ""
    if record["stop"] == "unreadable":
        return "Nothing could be checked, as the reviewer's reply could not be read. Try another --reviewer."
    for round_ in record["rounds"]:
        unanswered = [check for check in round_["checks"] if check.get("question") and not check.get("answer")]
        if round_["reasoning"] == "" or unanswered:
            return "Nothing could be checked, as the model's replies were empty or could not be read."
    return ""


def tally(rows: Sequence[Row], done: Sequence[Mapping[str, object]]) -> dict[str, object]:
    """Return how a summary opens. Rows that failed are in no figure, so it says how many there were."""
    return {"rows": len(rows), "failed": len(rows) - len(done)}


def _with_inline_image(cells: Mapping[str, object]) -> Mapping[str, object]:
    image = cells.get("image") if isinstance(cells, Mapping) else None
    if not isinstance(image, Image):
        return cells
    buffer = BytesIO()
    read_image(image).save(buffer, "PNG")
    return {**cells, "image": f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"}


def unpacked(row: Row, out: Path) -> Row:
    """Return the row with any image that it holds saved beside the results, where a report can find it."""
    cell = row.cells.get("image", "")
    if not layouts.is_inline(cell):
        return row
    try:
        content = base64.b64decode(cell.rpartition(",")[2])
    except ValueError:
        return replace(row, cells=row.cells | {"image": ""}, fault="its image is neither a file's name nor base64")
    suffix = ".png" if content.startswith(b"\x89PNG") else ".jpg"
    file = out.absolute().with_name(f"{out.stem}-images") / f"{hashlib.sha256(content).hexdigest()[:16]}{suffix}"
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        records.write(file, content)
    return replace(row, cells=row.cells | {"image": file.name}, folder=Folder(file.parent))


def _scored(line: RowFields) -> RowFields:
    """Return the line with whether its answer is right, before and after. Its truth may have been edited since."""
    line.pop("right", None)
    truth = line["columns"].get("truth")
    if truth and "sentences" in line and "error" not in line:
        record = cast(Record, line)
        before = is_right(answer_of(record), truth, record["question"])
        if before is not None:
            after = is_right(corrected_of(record) or "", truth, record["question"])
            line["right"] = {"original": before, "final": bool(after)}
    return line


def _as_saved(settings: Settings, others: Mapping[str, object]) -> dict[str, object]:
    """Return each option as JSON gives it back. A file or a function goes by its content too, which may change."""
    saved = dict(others)
    for name, option in options_of(type(settings)).items():
        value = getattr(settings, name)
        saved[name] = records.fingerprint(Path(value)) if value and option.control == "file" else value
        if isinstance(value, Function):
            saved[f"{name}_code"] = hashlib.sha256(_definition(value.function).encode()).hexdigest()[:16]
    return dict(json.loads(json.dumps(saved)))


def _definition(part: object) -> str:
    """What tells a function from another of its name: its code, and the plain arguments that are bound to it."""
    match part:
        case partial():
            return _definition((part.func, part.args, *sorted(part.keywords.items())))
        case CodeType():
            return part.co_code.hex() + _definition(part.co_consts + part.co_names)
        case tuple():
            return repr(list(map(_definition, part)))
        case frozenset():
            return repr(sorted(map(_definition, part)))
        case str() | int() | float():
            return repr(part)
        case _ if callable(part):
            function = inspect.unwrap(part if inspect.isroutine(part) else type(part).__call__)
            return _definition((getattr(function, "__code__", None), getattr(function, "__defaults__", None)))
        case _:
            return ""


def _workers(settings: Settings) -> int:
    """Return how many rows run at once. A user's function may not be safe to call from several threads."""
    models = [getattr(settings, name) for name, option in options_of(type(settings)).items() if option.role]
    if any(isinstance(model, Function) for model in models):
        return 1
    return ROWS_AT_ONCE if any(is_served(str(model)) for model in models) else 1
