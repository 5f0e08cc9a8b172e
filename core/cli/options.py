"""From parsed options to settings."""

from argparse import Namespace
from pathlib import Path

from core import ImageSettings, SoundSettings
from core.errors import InputError
from core.evaluation.datasets import Dataset
from core.hearing.calibration import Calibration
from core.models import defaults


def sound_settings(arguments: Namespace) -> SoundSettings:
    listeners, thresholds = arguments.listener, {}
    if arguments.calibration:
        fitted = Calibration.read(arguments.calibration)
        if arguments.head or (listeners and fitted.listener not in listeners):
            raise InputError(f"This threshold was fitted for {fitted.listener} without a head, and fits nothing else.")
        listeners, thresholds = listeners or [fitted.listener], {fitted.listener: fitted.threshold}
    if arguments.threshold is not None:
        if len(listeners) != 1:
            raise InputError("Each listener has its own scale, so --threshold needs exactly one --listener.")
        thresholds = {listeners[0]: arguments.threshold}
    return SoundSettings(
        describer=arguments.describer or defaults.describer(),
        listeners=tuple(listeners),
        head=arguments.head,
        thresholds=thresholds,
        control=arguments.control,
        max_new_tokens=arguments.max_new_tokens,
        seed=arguments.seed,
    )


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
