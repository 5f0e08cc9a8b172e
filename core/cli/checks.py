"""The commands that run a check: on the page, on one file, or on rows."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from pkgutil import resolve_name
from typing import TypeVar

from core import records
from core.cli import terminal
from core.cli.options import destination, image_settings, sound_settings
from core.dentist import check as dentist_check
from core.dentist import steps as dentist_steps
from core.evaluation import batches
from core.hearing import check as hearing_check
from core.hearing import steps as hearing_steps
from core.models.shelf import Loading
from core.records import Record
from core.rows import read_rows

Step = TypeVar("Step")


def serve(_: Namespace) -> None:
    """The page is named, not imported: nothing in `core` depends on it."""
    resolve_name("demo.server:serve")()


def hear(arguments: Namespace) -> Record:
    steps = hearing_check.check(arguments.media, arguments.answer, sound_settings(arguments))
    return _follow(steps, hearing_steps.fold)


def dentist(arguments: Namespace) -> Record:
    steps = dentist_check.check(arguments.image, arguments.question, arguments.answer, image_settings(arguments))
    return _follow(steps, dentist_steps.fold)


def batch_hear(arguments: Namespace) -> Record:
    rows = read_rows(arguments.rows, "media")
    return records.new("summary", **batches.hear(rows, destination(arguments), sound_settings(arguments)))


def batch_dentist(arguments: Namespace) -> Record:
    rows = read_rows(arguments.rows, "image", "question")
    return records.new("summary", **batches.dentist(rows, destination(arguments), image_settings(arguments)))


def _follow(steps: Iterator[Step], fold: Callable[[Record, Step], Record]) -> Record:
    record: Record = {}
    for step in steps:
        record = fold(record, step)
        if isinstance(step, Loading) and sys.stderr.isatty():
            terminal.say(f"Loading {step.spec}…", sys.stderr)
    return record
