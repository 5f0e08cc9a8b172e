"""The options of a check of sound, and the files that they name."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import InputError
from core.hearing.calibration import Calibration, read_calibration
from core.hearing.judgement import require_cuts
from core.hearing.record import Options
from core.models import defaults
from core.models.adapters import DESCRIBER, LISTENER
from core.models.roles import Decoding

if TYPE_CHECKING:
    from core.hearing.head import Head


@dataclass(frozen=True, kw_only=True)
class SoundSettings:
    """How `check_sound` runs.

    Args:
        describer: Writes the answer when none is given: `video-llama`, `hf:NAME` or `openai:MODEL`.
        listeners: Any of `ms-clap`, `laion-clap`, `yamnet[:FILE]` and `whisper`. With none, those of the head or
            the calibration are used, or else the defaults.
        head: A file from `second-opinion train`. Its listener then decides alone.
        thresholds: By listener, in its own unit. The first listener that has one decides alone.
        control: Whether to ask the describer again over a silent track.
        max_new_tokens: The longest answer.
        seed: With one the answer is sampled, and without one it is greedy.
        calibration: A file from `second-opinion calibrate hear`.
        cuts: The chance under which a sound is absent, and that from which it is present, in place of the fitted ones.
    """

    describer: str = field(default_factory=defaults.describer)
    listeners: Sequence[str] = ()
    head: str | Path | None = None
    thresholds: Mapping[str, float] = field(default_factory=dict)
    control: bool = False
    max_new_tokens: int = Decoding.max_new_tokens
    seed: int | None = None
    calibration: str | Path | None = None
    cuts: Sequence[float] | None = None


@dataclass(frozen=True)
class Plan:
    """Settings that are known to go together, with their listeners named and their files read."""

    settings: SoundSettings
    head: "Head | None" = None
    calibration: Calibration | None = None

    @property
    def thresholds(self) -> dict[str, float]:
        fitted = {self.calibration["listener"]: self.calibration["threshold"]} if self.calibration else {}
        return {**fitted, **self.settings.thresholds}

    @property
    def deciders(self) -> list[str]:
        """The listeners that decide alone if they run, the foremost first."""
        if self.head:
            return [self.head.listener]
        has_panel = self.calibration and "fit" in self.calibration
        chosen = self.settings.thresholds if has_panel else self.thresholds
        return [listener for listener in self.settings.listeners if listener in chosen]

    @property
    def options(self) -> Options:
        settings = self.settings
        return Options(
            describer=settings.describer,
            listeners=list(settings.listeners),
            head=self.head.card if self.head else None,
            thresholds=self.thresholds,
            control=settings.control,
            max_new_tokens=settings.max_new_tokens,
            seed=settings.seed,
            calibration=Path(settings.calibration).name if settings.calibration else None,
            cuts=list(settings.cuts) if settings.cuts else None,
        )


def settled(settings: SoundSettings) -> SoundSettings:
    """The settings with their listeners named, once they are known to go together."""
    return plan_for(settings).settings


def plan_for(settings: SoundSettings) -> Plan:
    DESCRIBER.parse(settings.describer)
    listeners = list(dict.fromkeys(settings.listeners))
    for listener in listeners:
        LISTENER.parse(listener)
    if not all(map(math.isfinite, settings.thresholds.values())):
        raise InputError("A threshold must be a number.")
    if settings.head and settings.calibration:
        raise InputError("A calibration is fitted without a head, and cannot be used with one.")

    head = None
    calibration = None
    if settings.head:
        from core.hearing.head import Head  # imports torch

        head = Head.read(settings.head)
        listeners = _including([head.listener], listeners, "This head was trained")
    elif settings.calibration:
        calibration = read_calibration(settings.calibration)
        fitted_for = calibration.get("listeners") or [calibration["listener"]]
        listeners = _including(fitted_for, listeners, "This calibration was fitted")
    plan = Plan(replace(settings, listeners=tuple(listeners or defaults.LISTENERS)), head, calibration)

    if settings.cuts is not None:
        require_cuts(settings.cuts)
        if plan.deciders:
            raise InputError("Cuts are the panel's. With a head or a threshold, one listener decides alone.")
    return plan


def _including(needed: Sequence[str], chosen: Sequence[str], made: str) -> list[str]:
    """The listeners that a file was made for, and then any others."""
    names = ", ".join(needed)
    if chosen and not set(needed) <= set(chosen):
        raise InputError(f"{made} for {names}, and cannot be used with {', '.join(chosen)}.")
    if not chosen and any(":" in spec for spec in needed):  # a file must not choose what gets downloaded or opened
        raise InputError(f"{made} for {names}. Name that listener to use it.")
    for spec in needed:
        LISTENER.parse(spec)
    return list(dict.fromkeys([*needed, *chosen]))
