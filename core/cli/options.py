"""From parsed options to settings."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from core import ImageSettings, SoundSettings
from core.errors import InputError
from core.evaluation.datasets import Dataset
from core.hearing.check import calibrated
from core.models import defaults


def sound_settings(arguments: Namespace) -> SoundSettings:
    settings = SoundSettings(
        describer=arguments.describer or defaults.describer(),
        listeners=tuple(arguments.listener),
        head=arguments.head,
        control=arguments.control,
        max_new_tokens=arguments.max_new_tokens,
        seed=arguments.seed,
    )
    if arguments.threshold is None:
        return calibrated(settings, arguments.calibration) if arguments.calibration else settings
    if len(settings.listeners) != 1 or arguments.calibration:
        raise InputError("Each listener has its own scale, so --threshold needs one --listener and no --calibration.")
    return replace(settings, thresholds={settings.listeners[0]: arguments.threshold})


def image_settings(arguments: Namespace) -> ImageSettings:
    names = ("reviewer", "detector", "calibration", "paper", "rounds", "branch", "max_new_tokens", "seed")
    return ImageSettings(
        model=arguments.model or defaults.model(), **{name: getattr(arguments, name) for name in names}
    )


def dataset(arguments: Namespace, out: Path | None = None) -> Dataset:
    return Dataset(arguments.rows, arguments.images, arguments.where, arguments.metadata, arguments.limit, out)


def destination(arguments: Namespace) -> Path:
    """Make sure of `--out` before the work, not after it."""
    out: Path = arguments.out
    if out.is_dir() or out.resolve() == arguments.rows.resolve():
        raise InputError(f"--out must name a file of its own, and {out.name or out} is a folder or the input.")
    out.parent.mkdir(parents=True, exist_ok=True)
    return out
