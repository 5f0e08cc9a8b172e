"""Calibration files, the user's own and the shipped ones, and the fit that each set of listeners gets."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from typing_extensions import NotRequired, TypedDict

from core import records
from core.errors import InputError
from core.models.adapters import LISTENER
from core.models.listeners import kind_of
from core.records.hear import Fit, Panel

KIND = "hear_calibration"
SHIPPED = Path(__file__).with_name("calibrations")
GUIDE = "yamnet"  # it hears every moment cheaply, so it listens first
STAND_IN = "whisper"  # whose weight is shared out among listeners of windows that have none of their own


class SoundCalibration(TypedDict):
    """What `calibrate hear` fits."""

    listener: str
    """The first listener that ran."""
    threshold: float
    """That listener's own, in its unit."""
    sentences: int
    """How many labelled sentences were used."""
    balanced_accuracy: float
    """Of that threshold, on those sentences."""
    listeners: NotRequired[list[str]]
    """All that ran. Without this and `fit`, the threshold decides alone."""
    fit: NotRequired[Fit]
    """For their panel."""


def read_calibration(path: str | Path) -> SoundCalibration:
    calibration = records.read(path, KIND, SoundCalibration)
    if fit := calibration.get("fit"):
        kinds = set(map(kind_of, calibration.get("listeners", [])))
        if not (kinds and kinds == set(fit["weights"]) <= set(LISTENER.loaders) and _are_cuts(fit["cuts"])):
            raise InputError(f"{Path(path).name} is damaged: its fit does not match its listeners, or has no two cuts.")
    return calibration


def require_cuts(cuts: Sequence[float]) -> None:
    if not _are_cuts(cuts):
        raise InputError("The cuts are two chances from 0 to 1, the lower one first.")


def _are_cuts(cuts: Sequence[float]) -> bool:
    return len(cuts) == 2 and 0 <= cuts[0] <= cuts[1] <= 1


def panel_for(listeners: Sequence[str], own: SoundCalibration | None = None) -> Panel:
    """The user's fit if it was made for these listeners, or else a shipped one. Each kind is weighed once."""
    firsts: dict[str, str] = {}
    for spec in listeners:
        firsts.setdefault(kind_of(spec), spec)
    members = list(firsts.values())
    if own and "fit" in own and set(own["fit"]["weights"]) == set(firsts):
        return Panel(listeners=members, unfitted=[], fit=own["fit"])

    by_windows = [spec for spec in members if kind_of(spec) != GUIDE]
    fit = _shipped(frozenset(STAND_IN if spec in by_windows else kind_of(spec) for spec in members))
    weights = {}
    for kind, spec in firsts.items():
        weights[kind] = fit["weights"][STAND_IN] / len(by_windows) if spec in by_windows else fit["weights"][kind]
    unfitted = [spec for spec in by_windows if spec != STAND_IN]
    return Panel(listeners=members, unfitted=unfitted, fit={**fit, "weights": weights, "cuts": list(fit["cuts"])})


@cache
def _shipped(kinds: frozenset[str]) -> Fit:
    return read_calibration(SHIPPED / f"{'-'.join(sorted(kinds))}.json")["fit"]
