"""Either method over rows: the jobs that benchmarks build on, and the batch that checks answers."""

import base64
import hashlib
import inspect
import json
from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from pathlib import Path
from types import CodeType
from typing import cast

from PIL.Image import Image

from core import records
from core.batch import layouts
from core.batch.jobs import Job, R, every_row_failed, progress_bar
from core.batch.summary import Summary
from core.batch.truth import is_right
from core.dentist import check as dentist
from core.dentist import record as dentist_record
from core.errors import InputError
from core.hearing import check as hearing
from core.hearing import record as hearing_record
from core.media.image import read_image
from core.models.specs import Function, is_served
from core.options import ImageSettings, Settings, SoundSettings, options_of
from core.records import Figures, RowFields
from core.records.dentist import ImageRecord
from core.records.hear import SoundRecord
from core.records.methods import answer_of, corrected_of
from core.records.saved import CHECKS, Record, from_json, json_values
from core.rows import Folder, Row, read_rows, rows_from
from core.steps import folded

ROWS_AT_ONCE = 8  # with an endpoint; a local model runs one at a time
SOUND_FILES = ("media", "soundtrack")
CAPTIONED = {"media": "", "image": "Describe this image."}  # the question that a caption answers


@dataclass(frozen=True)
class Progress:
    """How far a batch has come. The rows that `failed` are among those that are `done`."""

    done: int
    failed: int
    total: int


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
        """The batch of a file of answers, in any layout that is known, or of rows that are given as dictionaries.

        Args:
            source: The file, or the rows.
            settings: How each row is checked. With none, the defaults of the method whose files the rows name.
            answer_column: The column to check, in place of the one that the layout shows.
            media_dir: Where the files are, if not beside the rows.
            questions: A file of questions, which is joined to the rows by id.
            within: A folder that no path of a row may leave.
        """
        media = _media_column(settings) if settings else ""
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
        """The batch with `value` in each row that leaves this cell empty."""
        rows = [replace(row, cells=row.cells | {column: row.cells.get(column) or value}) for row in self.rows]
        return replace(self, rows=rows)

    def with_captions(self, file: Path) -> "Batch":
        """The batch with one more row for each of people's captions of its files, as a control."""
        from core.report.answers import PEOPLE  # slow to import

        media = _media_column(self.settings)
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
                        "question": CAPTIONED[media],
                        "answer": caption,
                        "model": PEOPLE,
                    }
                    rows.append(replace(match, number=len(rows) + 1, cells=cells))
        if len(rows) == len(self.rows):
            what = "clip" if media == "media" else media
            raise InputError(f"{file.name} has no caption of any {what} in {rows[0].file.name}.")
        return replace(self, rows=rows)

    def run(self, out: Path) -> Generator[Progress, None, None]:
        """Check the rows that `out` lacks. Closing the generator stops the batch, and keeps the finished rows."""
        failed = 0
        with closing(self._lines(out)) as lines:
            yield Progress(0, 0, len(self.rows))
            for done, line in enumerate(lines, 1):
                failed += "error" in line
                yield Progress(done, failed, len(self.rows))

    def finish(self, out: Path) -> None:
        """Run to the end, with a bar that shows the progress."""
        with closing(self._lines(out)) as lines:
            deque(progress_bar(lines, len(self.rows)), maxlen=0)

    def summary(self, out: Path) -> Figures:
        """The figures of the rows that are saved in `out`. If every one failed, the first error is raised."""
        numbers = {row.number for row in self.rows}
        summary = Summary()
        failures = []
        for line in json_values(out):
            if line["row"] not in numbers:
                continue
            if "error" in line:
                failures.append({"error": line["error"], "bad_input": line.get("bad_input")})
            else:
                summary.add(from_json(line, f"Row {line['row']} of {out.name}"))
        if failures and not summary.files:
            raise every_row_failed(failures[0])
        return {"rows": len(summary.files) + len(failures), "failed": len(failures), **summary.figures()}

    def _lines(self, out: Path) -> Generator[Mapping[str, object], None, None]:
        settings = self.settings
        if isinstance(settings, SoundSettings):
            heard = sound_job(
                lambda row: _heard(row, settings), ("media", "answer", "question", "soundtrack"), settings
            )
            return replace(heard, complete=_scored).lines(self.rows, out)
        seen = image_job(lambda row: _seen(row, settings), ("image", "question", "answer"), settings)
        rows = [_unpacked(row, out.with_name(f"{out.stem}-images")) for row in self.rows]
        return replace(seen, complete=_scored).lines(rows, out)


def sound_job(work: Callable[[Row], R], columns: Sequence[str], settings: SoundSettings, **options: object) -> Job[R]:
    """A job that checks sounds with `settings`. `options` are whatever else decides its records."""
    settled = hearing.settled(settings)
    return Job(
        kind="hear",
        work=work,
        columns=columns,
        options=_as_saved(settled, options),
        untouched=_untouched(settings, options),
        files=lambda row: {name: row.path(name) for name in SOUND_FILES if name in columns and row.get(name)},
        reopen=_reopened,
        workers=_workers(settled.describer),
    )


def image_job(
    work: Callable[[Row], R],
    columns: Sequence[str],
    settings: ImageSettings,
    *,
    image: Callable[[Row], Path] = lambda row: row.path("image"),
    **options: object,
) -> Job[R]:
    """A job that treats answers with `settings`. `image` finds a row's file, and `options` are as for sound."""
    settled = dentist.settled(settings)
    return Job(
        kind="dentist",
        work=work,
        columns=columns,
        options=_as_saved(settled, options),
        untouched=_untouched(settings, options),
        files=lambda row: {"image": image(row)},
        reopen=_reopened,
        shortfall=lambda record: shortfall(cast(ImageRecord, record)) if "outcome" in record else "",
        workers=_workers(settled.model, str(settled.reviewer)),
    )


def shortfall(record: ImageRecord) -> str:
    """Why the answer could not be checked, if empty or unreadable replies are the cause. Another try may do better."""
    if record["outcome"] != "not_checked":
        return ""
    if record["stop"] == "unreadable":
        return "Nothing could be checked, as the reviewer's reply could not be read. Try another --reviewer."
    for round_ in record["rounds"]:
        if round_["reasoning"] == "" or any(check["verdict"] == "unreadable" for check in round_["checks"]):
            return "Nothing could be checked, as the model's replies were empty or could not be read."
    return ""


def tally(rows: Sequence[Row], done: Sequence[Mapping[str, object]]) -> dict[str, object]:
    """Rows that failed are in no figure, so every summary says how many there were."""
    return {"rows": len(rows), "failed": len(rows) - len(done)}


def _media_column(settings: Settings) -> str:
    return "media" if isinstance(settings, SoundSettings) else "image"


def _with_inline_image(cells: Mapping[str, object]) -> Mapping[str, object]:
    image = cells.get("image") if isinstance(cells, Mapping) else None
    if not isinstance(image, Image):
        return cells
    buffer = BytesIO()
    read_image(image).save(buffer, "PNG")
    return {**cells, "image": f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"}


def _unpacked(row: Row, folder: Path) -> Row:
    """A row that holds its image gets a file for it, which a report can then show."""
    cell = row.cells.get("image", "")
    if not layouts.is_inline(cell):
        return row
    try:
        content = base64.b64decode(cell.rpartition(",")[2])
    except ValueError:
        return replace(row, cells=row.cells | {"image": ""}, fault="its image is neither a file's name nor base64")
    suffix = ".png" if content.startswith(b"\x89PNG") else ".jpg"
    file = folder.absolute() / f"{hashlib.sha256(content).hexdigest()[:16]}{suffix}"
    if not file.exists():
        folder.mkdir(parents=True, exist_ok=True)
        records.write(file, content)
    return replace(row, cells=row.cells | {"image": file.name}, folder=Folder(file.parent))


def _scored(line: RowFields) -> RowFields:
    """The line with whether its answer is right, before and after. Its truth may have been edited since."""
    line.pop("right", None)
    truth = line["columns"].get("truth")
    if truth and "error" not in line:
        record = cast(Record, line)
        before = is_right(answer_of(record), truth, record["question"])
        if before is not None:
            after = is_right(corrected_of(record) or "", truth, record["question"])
            line["right"] = {"original": before, "final": bool(after)}
    return line


def _heard(row: Row, settings: SoundSettings) -> SoundRecord:
    soundtrack = row.path("soundtrack") if row.get("soundtrack") else None
    steps = hearing.check(row.path("media"), row.get("answer"), settings, row.get("question"), soundtrack)
    return folded(steps, hearing_record.fold)


def _seen(row: Row, settings: ImageSettings) -> ImageRecord:
    steps = dentist.check(row.path("image"), row.text("question"), row.get("answer"), settings)
    return folded(steps, dentist_record.fold)


def _as_saved(settings: Settings, others: Mapping[str, object]) -> dict[str, object]:
    """Each option as JSON gives it back. A file or a function goes by its content too, which may change."""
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


def _untouched(settings: Settings, others: Mapping[str, object]) -> list[str]:
    usual = type(settings)()
    declared = [name for name in options_of(type(settings)) if getattr(settings, name) == getattr(usual, name)]
    return declared + [name for name, value in others.items() if not value]


def _reopened(saved: Mapping[str, object], name: str) -> object:
    """A benchmark may save something other than the record of a check, which is taken as it is."""
    if saved.get("kind") in CHECKS and "input" in saved:
        return from_json(saved, name)
    return saved


def _workers(*models: str) -> int:
    """A user's function may not be safe to call from several threads."""
    if any(isinstance(model, Function) for model in models):
        return 1
    return ROWS_AT_ONCE if any(map(is_served, models)) else 1
