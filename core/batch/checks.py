"""Either method over rows: the jobs that benchmarks build on, and the batch that checks answers."""

import json
from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from core import records
from core.batch.jobs import Job, R, every_row_failed, progress_bar
from core.batch.summary import Summary
from core.dentist import check as dentist
from core.dentist import record as dentist_record
from core.errors import InputError
from core.hearing import check as hearing
from core.hearing import record as hearing_record
from core.models import defaults
from core.options import ImageSettings, Settings, SoundSettings, options_of
from core.records import Figures
from core.records.dentist import ImageRecord
from core.records.hear import SoundRecord
from core.records.saved import KINDS, from_json, json_values
from core.rows import Row, read_rows
from core.steps import folded

ROWS_AT_ONCE = 8  # with an endpoint; a local model runs one at a time
SOUND_FILES = ("media", "soundtrack")
QUESTIONS = ("question", "query", "text")  # AMBER's name for the column, and POPE's, after our own
PEOPLE = "people"  # the author of a caption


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

    @classmethod
    def read(cls, file: Path, settings: Settings) -> "Batch":
        required = ("media",) if isinstance(settings, SoundSettings) else ("image", "|".join(QUESTIONS))
        return cls(read_rows(file, *required), settings)

    def run(self, out: Path) -> Generator[Progress, None, None]:
        """Check the rows that `out` lacks. Closing the generator stops the batch, and keeps the finished rows."""
        failed = 0
        with closing(self.job().lines(self.rows, out)) as lines:
            yield Progress(0, 0, len(self.rows))
            for done, line in enumerate(lines, 1):
                failed += "error" in line
                yield Progress(done, failed, len(self.rows))

    def finish(self, out: Path) -> None:
        """Run to the end, with a bar that shows the progress."""
        with closing(self.job().lines(self.rows, out)) as lines:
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

    def job(self) -> Job[SoundRecord] | Job[ImageRecord]:
        settings = self.settings
        if isinstance(settings, SoundSettings):
            columns = ("media", "answer", "question", "soundtrack")
            return sound_job(lambda row: _heard(row, settings), columns, settings)
        named = {column for row in self.rows for column in row.cells}
        question = next((column for column in QUESTIONS if column in named), "question")
        return image_job(lambda row: _seen(row, question, settings), ("image", question, "answer"), settings)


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


def with_captions(rows: Sequence[Row], captioned: Sequence[Row]) -> list[Row]:
    """The rows, and after them one for each of people's captions of their clips, as a control."""
    clips = {row.path("media").resolve(): row for row in rows if row.cells.get("media") and not row.fault}
    together = list(rows)
    for source in captioned:
        if row := clips.get(source.path("media").resolve()):
            for caption in dict.fromkeys(source.items("captions")):
                cells = {"media": row.cells["media"], "answer": caption, "model": PEOPLE}
                together.append(Row(len(together) + 1, cells, row.file))
    if len(together) == len(rows):
        raise InputError(f"{captioned[0].file.name} has no caption of any clip in {rows[0].file.name}.")
    return together


def tally(rows: Sequence[Row], done: Sequence[Mapping[str, object]]) -> dict[str, object]:
    """Rows that failed are in no figure, so every summary says how many there were."""
    return {"rows": len(rows), "failed": len(rows) - len(done)}


def _heard(row: Row, settings: SoundSettings) -> SoundRecord:
    soundtrack = row.path("soundtrack") if row.get("soundtrack") else None
    steps = hearing.check(row.path("media"), row.get("answer"), settings, row.get("question"), soundtrack)
    return folded(steps, hearing_record.fold)


def _seen(row: Row, question: str, settings: ImageSettings) -> ImageRecord:
    steps = dentist.check(row.path("image"), row.text(question), row.get("answer"), settings)
    return folded(steps, dentist_record.fold)


def _as_saved(settings: Settings, others: Mapping[str, object]) -> dict[str, object]:
    """Each option as JSON gives it back. A file goes by its content, which may change."""
    saved = {}
    for name, option in options_of(type(settings)).items():
        value = getattr(settings, name)
        saved[name] = records.fingerprint(Path(value)) if value and option.control == "file" else value
    return dict(json.loads(json.dumps(saved | dict(others))))


def _untouched(settings: Settings, others: Mapping[str, object]) -> list[str]:
    usual = type(settings)()
    declared = [name for name in options_of(type(settings)) if getattr(settings, name) == getattr(usual, name)]
    return declared + [name for name, value in others.items() if not value]


def _reopened(saved: Mapping[str, object], name: str) -> object:
    """A benchmark may save something other than the record of a check, which is taken as it is."""
    if saved.get("kind") in KINDS and "input" in saved:
        return from_json(saved, name)
    return saved


def _workers(*specs: str) -> int:
    return ROWS_AT_ONCE if any(map(defaults.is_served, specs)) else 1
