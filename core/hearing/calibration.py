"""How the listeners' evidence becomes a chance, and which fit each set of listeners gets."""

import math
import os
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from huggingface_hub import constants
from typing_extensions import NotRequired, TypedDict

from core import records
from core.chances import sigmoid
from core.errors import InputError
from core.models.adapters import LISTENER
from core.models.listeners import kind_of
from core.records.hear import Fit, Panel

KIND = "hear_calibration"
SHIPPED = Path(__file__).with_name("calibrations")
GUIDE = "yamnet"  # it hears every moment cheaply, so it listens first
COSTLY = "whisper"  # it is asked only about the sounds that the guide leaves between the cuts


class SoundCalibration(TypedDict):
    """What `calibrate hear` fits."""

    listener: str
    """The first listener that heard every sentence."""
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


@dataclass(frozen=True)
class Features:
    """What a fit weighs for one sound, by name. `detail` is empty unless a sibling of the sound is heard."""

    there: Mapping[str, float]
    detail: Mapping[str, float]

    def chances(self, fit: Fit) -> tuple[float, float]:
        """That something like it is there, and then that it is this and not its sibling."""
        is_contested = self.detail and "detail" in fit
        return _logistic(self.there, weights_of(fit)), _logistic(self.detail, fit["detail"]) if is_contested else 1.0

    def chance(self, fit: Fit) -> float:
        return math.prod(self.chances(fit))


def weights_of(fit: Fit) -> dict[str, float]:
    """Those of the first chance, by feature."""
    named = {"luck": fit["luck"], "faint": fit["faint"], "intercept": fit["intercept"]}
    return fit["weights"] | named | fit.get("terms", {})


def offset_of(kind: str) -> str:
    """The feature that is 1 if this listener was asked. It lets a fit do without the listener."""
    return f"{kind} listened"


def _logistic(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sigmoid(sum(weights.get(name, 0.0) * value for name, value in features.items()))


def panel_for(listeners: Sequence[str], own: SoundCalibration | None = None) -> Panel | None:
    """The user's fit if all of its listeners are here, or else a shipped one. None if no listener has a fit."""
    firsts = {kind_of(spec): spec for spec in reversed(listeners)}
    if own and "fit" in own and set(own["fit"]["weights"]) <= set(firsts):
        fit = own["fit"]
        members = [spec if spec in listeners else firsts[kind_of(spec)] for spec in own["listeners"]]
        if GUIDE in fit["weights"] and "detail" not in fit:  # it is from before details were checked
            fit = {**fit, "detail": shipped_fit()["detail"]}
    elif GUIDE in firsts:
        fit = shipped_fit() if COSTLY in listeners else _without(shipped_fit(), COSTLY)
        members = [firsts[GUIDE], COSTLY]
    elif COSTLY in listeners:
        fit = shipped_fit(COSTLY)
        members = [COSTLY]
    else:
        return None
    weighed = [spec for spec in listeners if spec in members]
    return Panel(listeners=weighed, unfitted=[spec for spec in listeners if spec not in members], fit=fit)


def _without(fit: Fit, kind: str) -> Fit:
    for weights in (fit["weights"], fit["terms"], fit["detail"]):
        for name in (kind, offset_of(kind)):
            weights.pop(name, None)
    return fit


def shipped_fit(name: str = f"{COSTLY}-{GUIDE}") -> Fit:
    return deepcopy(_shipped(name))


@cache
def _shipped(name: str) -> Fit:
    return read_calibration(SHIPPED / f"{name}.json")["fit"]


def kept_file() -> Path:
    """Where `calibrate hear` keeps a fit to ESC-10, which is then used whenever its listeners are chosen."""
    usual = Path(constants.HF_ASSETS_CACHE, "second-opinion", "esc-10-panel.json")
    return Path(os.environ.get("SECOND_OPINION_PANEL") or usual)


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
