"""The commands that run one check."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import TypeVar

from core.batch.checks import shortfall
from core.cli import terminal
from core.cli.options import settings_of
from core.cli.terminal import Output
from core.dentist import check as dentist_check
from core.dentist import record as dentist_record
from core.hearing import check as hearing_check
from core.hearing import record as hearing_record
from core.options import ImageSettings, SoundSettings
from core.render.terminal import image_lines, sound_lines
from core.steps import Loading, unfolding

Step = TypeVar("Step")
Record = TypeVar("Record")


def hear(arguments: Namespace) -> Output:
    settings = settings_of(SoundSettings, arguments)
    steps = hearing_check.check(arguments.media, arguments.answer, settings, arguments.question, arguments.soundtrack)
    record = _follow(steps, hearing_record.fold)
    return Output(record, sound_lines(record), record.get("error", ""))


def dentist(arguments: Namespace) -> Output:
    steps = dentist_check.check(
        arguments.image, arguments.question, arguments.answer, settings_of(ImageSettings, arguments)
    )
    record = _follow(steps, dentist_record.fold)
    return Output(record, image_lines(record), record.get("error") or shortfall(record))


def _follow(steps: Iterator[Step], fold: Callable[[Record | None, Step], Record]) -> Record:
    """The record that the steps add up to. Someone who is watching is told what they are waiting for."""
    for step, record in unfolding(steps, fold):  # noqa: B007
        if isinstance(step, Loading) and sys.stderr.isatty():
            terminal.say(f"Loading {step.spec}…", sys.stderr)
    return record
