"""The commands that run one check."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import TypeVar

from core.cli import image_text, sound_text, terminal
from core.cli.options import image_settings, sound_settings
from core.cli.terminal import Output
from core.dentist import check as dentist_check
from core.dentist import steps as dentist_steps
from core.evaluation.shortfall import shortfall
from core.hearing import check as hearing_check
from core.hearing import steps as hearing_steps
from core.models.shelf import Loading

Step = TypeVar("Step")
Record = TypeVar("Record")


def hear(arguments: Namespace) -> Output:
    settings = sound_settings(arguments)
    steps = hearing_check.check(arguments.media, arguments.answer, settings, arguments.question, arguments.soundtrack)
    record = _follow(steps, hearing_steps.fold)
    return Output(record, sound_text.lines(record), record.get("error", ""))


def dentist(arguments: Namespace) -> Output:
    steps = dentist_check.check(arguments.image, arguments.question, arguments.answer, image_settings(arguments))
    record = _follow(steps, dentist_steps.fold)
    return Output(record, image_text.lines(record), record.get("error") or shortfall(record))


def _follow(steps: Iterator[Step], fold: Callable[[Record | None, Step], Record]) -> Record:
    """The record that the steps add up to. Someone who is watching is told what they are waiting for."""
    record = fold(None, next(steps))
    for step in steps:
        record = fold(record, step)
        if isinstance(step, Loading) and sys.stderr.isatty():
            terminal.say(f"Loading {step.spec}…", sys.stderr)
    return record
