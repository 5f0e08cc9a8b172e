"""The commands that run a check, on one answer or on many rows."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from core import records
from core.batch.checks import Batch, shortfall, with_captions
from core.cli import terminal
from core.cli.options import destination, settings_of
from core.cli.terminal import Output
from core.dentist import check as dentist_check
from core.dentist import record as dentist_record
from core.hearing import check as hearing_check
from core.hearing import record as hearing_record
from core.media.limits import require_file
from core.options import ImageSettings, SoundSettings
from core.records import Figures
from core.render.terminal import lines
from core.rows import Row, read_rows
from core.steps import Loading, unfolding

Step = TypeVar("Step")
Record = TypeVar("Record")


def hear(arguments: Namespace) -> Output:
    settings = settings_of(SoundSettings, arguments)
    steps = hearing_check.check(arguments.media, arguments.answer, settings, arguments.question, arguments.soundtrack)
    record = _follow(steps, hearing_record.fold)
    return Output(record, lines(record), record.get("error", ""))


def dentist(arguments: Namespace) -> Output:
    settings = settings_of(ImageSettings, arguments)
    steps = dentist_check.check(arguments.image, arguments.question, arguments.answer, settings)
    record = _follow(steps, dentist_record.fold)
    return Output(record, lines(record), record.get("error") or shortfall(record))


def batch_hear(arguments: Namespace) -> Figures:
    batch = Batch.read(arguments.rows, settings_of(SoundSettings, arguments))
    rows = list(batch.rows)
    if arguments.question:
        rows = _filled(rows, "question", arguments.question)
    if arguments.soundtrack:
        rows = _filled(rows, "soundtrack", str(require_file(arguments.soundtrack, "a soundtrack")))
    if arguments.captions:
        rows = with_captions(rows, read_rows(arguments.captions, "media", "captions"))
    return _finish(replace(batch, rows=rows), arguments)


def batch_dentist(arguments: Namespace) -> Figures:
    return _finish(Batch.read(arguments.rows, settings_of(ImageSettings, arguments)), arguments)


def _follow(steps: Iterator[Step], fold: Callable[[Record | None, Step], Record]) -> Record:
    """The record that the steps add up to. Someone who is watching is told what they are waiting for."""
    for step, record in unfolding(steps, fold):  # noqa: B007
        if isinstance(step, Loading) and sys.stderr.isatty():
            terminal.say(f"Loading {step.spec}…", sys.stderr)
    return record


def _filled(rows: list[Row], column: str, value: str) -> list[Row]:
    """An option stands for the cell of each row that leaves it empty."""
    return [replace(row, cells=row.cells | {column: row.cells.get(column) or value}) for row in rows]


def _finish(batch: Batch, arguments: Namespace) -> Figures:
    out = destination(arguments)
    try:
        batch.finish(out)
    except KeyboardInterrupt:
        terminal.say(f"\nStopped. The finished rows are in {out}, and the same command does the rest.", sys.stderr)
        raise
    figures = batch.summary(out)
    if figures["failed"]:
        terminal.say(f"Each failed row has its `error` in {out}. The same command tries them again.", sys.stderr)
    return records.summary(**figures)
