"""From parsed options to settings. An option that was not given keeps the default that its settings declare."""

from argparse import Namespace
from dataclasses import fields, replace
from pathlib import Path
from typing import TypeVar

from core.dentist.check import ImageSettings
from core.errors import InputError
from core.evaluation.datasets import Dataset
from core.hearing.check import SoundSettings

Settings = TypeVar("Settings", SoundSettings, ImageSettings)


def sound_settings(arguments: Namespace) -> SoundSettings:
    settings = _settings(SoundSettings, arguments)
    if "threshold" not in arguments:
        return settings
    if len(settings.listeners) != 1 or settings.calibration:
        raise InputError("Each listener has its own scale, so --threshold needs one --listener and no --calibration.")
    return replace(settings, thresholds={settings.listeners[0]: arguments.threshold})


def image_settings(arguments: Namespace) -> ImageSettings:
    return _settings(ImageSettings, arguments)


def dataset(arguments: Namespace, out: Path | None = None) -> Dataset:
    return Dataset(arguments.rows, arguments.images, arguments.where, arguments.metadata, arguments.limit, out)


def destination(arguments: Namespace) -> Path:
    """Make sure of `--out` before the work, not after it."""
    out: Path = arguments.out
    if out.is_dir() or out.resolve() == arguments.rows.resolve():
        raise InputError(f"--out must name a file of its own, and {out.name or out} is a folder or the input.")
    out.parent.mkdir(parents=True, exist_ok=True)
    return out


def _settings(kind: type[Settings], arguments: Namespace) -> Settings:
    """An empty option, as an unset variable of the shell gives, counts as not given."""
    given = {name: value for name, value in vars(arguments).items() if value != ""}
    return kind(**{field.name: given[field.name] for field in fields(kind) if field.name in given})
