"""The options of a check of sound, and the files that they name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from core.errors import InputError
from core.hearing.calibration import SoundCalibration, kept_file, panel_for, read_calibration, require_cuts
from core.hearing.judged import with_clap
from core.models import defaults
from core.models.adapters import DESCRIBER, LISTENER
from core.options import SoundSettings
from core.records.hear import Panel, SoundOptions

if TYPE_CHECKING:
    from core.hearing.head import Head


@dataclass(frozen=True)
class Plan:
    """Settings that are known to go together, with their listeners named and their files read."""

    settings: SoundSettings
    head: "Head | None" = None
    calibration: SoundCalibration | None = None

    @property
    def thresholds(self) -> dict[str, float]:
        fitted = {self.calibration["listener"]: self.calibration["threshold"]} if self.calibration else {}
        return {**fitted, **self.settings.thresholds}

    @property
    def deciders(self) -> list[str]:
        """These listeners decide alone if they run, the foremost first."""
        if self.head:
            return [self.head.listener]
        has_panel = self.calibration and self.calibration["fit"]
        chosen = self.settings.thresholds if has_panel else self.thresholds
        return [listener for listener in self.settings.listeners if listener in chosen]

    def panel(self, working: Sequence[str]) -> Panel | None:
        """Return the panel of these listeners, or None if one of them decides alone."""
        return None if set(self.deciders) & set(working) else panel_for(working, self.calibration)

    @property
    def options(self) -> SoundOptions:
        settings = self.settings
        return SoundOptions(
            describer=settings.describer,
            listeners=list(settings.listeners),
            head=self.head.info if self.head else None,
            thresholds=self.thresholds,
            control=settings.control,
            max_new_tokens=settings.max_new_tokens,
            seed=settings.seed,
            calibration=Path(settings.calibration).name if settings.calibration else None,
            cuts=list(settings.cuts) if settings.cuts else None,
            judge=settings.judge,
        )


def plan_for(settings: SoundSettings) -> Plan:
    DESCRIBER.parse(settings.describer)
    listeners = list(dict.fromkeys(settings.listeners))
    for listener in listeners:
        LISTENER.parse(listener)
    if settings.judge:
        return Plan(with_clap(settings))
    if not all(map(math.isfinite, settings.thresholds.values())):
        raise InputError("A threshold must be a number.")
    if settings.head and settings.calibration:
        raise InputError("A calibration is fitted without a head, and cannot be used with one.")

    if not (settings.head or settings.calibration or settings.thresholds) and kept_file().is_file():
        is_for_these = set(read_calibration(kept_file())["listeners"]) <= set(listeners or defaults.LISTENERS)
        settings = replace(settings, calibration=kept_file() if is_for_these else None)
        listeners = listeners or list(defaults.LISTENERS)

    head = None
    calibration = None
    if settings.head:
        from core.hearing.head import Head

        head = Head.read(settings.head)
        listeners = _including([head.listener], listeners, "This head was trained")
    elif settings.calibration:
        calibration = read_calibration(settings.calibration)
        listeners = _including(calibration["listeners"], listeners, "This calibration was fitted")
    plan = Plan(replace(settings, listeners=tuple(listeners or defaults.LISTENERS)), head, calibration)

    if settings.cuts is not None:
        require_cuts(settings.cuts)
        if plan.deciders:
            raise InputError("Cuts are the panel's. With a head or a threshold, one listener decides alone.")
    return plan


def _including(needed: Sequence[str], chosen: Sequence[str], made: str) -> list[str]:
    """Return the listeners that a file was made for, and then any others."""
    names = ", ".join(needed)
    if chosen and not set(needed) <= set(chosen):
        raise InputError(f"{made} for {names}, and cannot be used with {', '.join(chosen)}.")
    if not chosen and any(":" in spec for spec in needed):  # a file must not choose what gets downloaded or opened
        raise InputError(f"{made} for {names}. Name that listener to use it.")
    for spec in needed:
        LISTENER.parse(spec)
    return list(dict.fromkeys([*needed, *chosen]))
