"""The commands that run a check, on one answer or on many rows."""

import sys
from argparse import Namespace
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import TypeVar

from core import records
from core.batch.checks import Batch, shortfall
from core.batch.jobs import Progress, finish
from core.cli import terminal
from core.cli.options import destination, settings_of
from core.cli.terminal import Output
from core.dentist import check as dentist_check
from core.dentist import record as dentist_record
from core.hearing import check as hearing_check
from core.hearing import record as hearing_record
from core.media.limits import require_file
from core.options import ImageSettings, Settings, SoundSettings
from core.records import Figures
from core.render.terminal import lines
from core.steps import Loading, unfolding

Step = TypeVar("Step")
Record = TypeVar("Record")


def hear(arguments: Namespace) -> Output:
    settings = settings_of(SoundSettings, arguments)
    steps = hearing_check.check(arguments.media, arguments.answer, settings, arguments.question, arguments.soundtrack)
    record = _follow(steps, hearing_record.fold)
    return Output(record, lines(record, arguments.verbose), record.get("error", ""))


def dentist(arguments: Namespace) -> Output:
    settings = settings_of(ImageSettings, arguments)
    steps = dentist_check.check(arguments.image, arguments.question, arguments.answer, settings)
    record = _follow(steps, dentist_record.fold)
    return Output(record, lines(record, arguments.verbose), record.get("error") or shortfall(record))


def batch_hear(arguments: Namespace) -> Figures:
    batch = _read(arguments, settings_of(SoundSettings, arguments))
    if arguments.question:
        batch = batch.filled("question", arguments.question)
    if arguments.soundtrack:
        batch = batch.filled("soundtrack", str(require_file(arguments.soundtrack, "a soundtrack")))
    return _finish(batch, arguments)


def batch_dentist(arguments: Namespace) -> Figures:
    return _finish(_read(arguments, settings_of(ImageSettings, arguments)), arguments)


def run_to_end(steps: Generator[Progress, None, None], out: Path) -> Progress:
    """Run a batch or a probe. Someone who stops it is told how to go on."""
    try:
        return finish(steps)
    except KeyboardInterrupt:
        terminal.say(f"\nStopped. The finished rows are in {out}, and the same command does the rest.", sys.stderr)
        raise


def _follow(steps: Iterator[Step], fold: Callable[[Record | None, Step], Record]) -> Record:
    """Return the record that the steps add up to. Someone who is watching is told what they are waiting for."""
    for step, record in unfolding(steps, fold):  # noqa: B007
        if isinstance(step, Loading) and sys.stderr.isatty():
            terminal.say(f"Loading {step.spec}…", sys.stderr)
    return record


def _read(arguments: Namespace, settings: Settings) -> Batch:
    return Batch.read(
        arguments.rows,
        settings,
        answer_column=arguments.answer_column,
        out=destination(arguments),
        run_name=arguments.run_name,
        media_column=arguments.media_column,
        media_dir=arguments.media_dir,
        questions=arguments.questions,
    )


def _finish(batch: Batch, arguments: Namespace) -> Figures:
    out = arguments.out
    if arguments.captions:
        batch = batch.with_captions(arguments.captions)
    terminal.say(batch.note)
    sys.stdout.flush()  # before the progress bar, where both go to one log
    last = run_to_end(batch.run(out), out)
    figures = batch.summary(out)
    if figures["failed"]:
        terminal.say(f"Each failed row has its `error` in {out}. The same command tries them again.", sys.stderr)
    return records.summary(**figures, reused=last.reused, **last.spent)
