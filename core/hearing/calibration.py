"""The files that hold a panel's fit, the names of its features, and which fit each set of listeners gets."""

import math
import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from huggingface_hub import constants
from typing_extensions import TypedDict

from core import records
from core.errors import InputError
from core.fits import Features, Fit, chance
from core.models.adapters import LISTENERS
from core.models.roles import kind_of
from core.records.hear import Panel
from core.records.migrations import migrated_sound_calibration

KIND = "hear_calibration"
SHIPPED = Path(__file__).with_name("calibrations")
YAMNET = "yamnet"  # it hears every moment cheaply, so it listens first
WHISPER = "whisper"  # it is slow, so it is asked only about the sounds that YAMNet leaves open

# The names of features. A listener's score goes by its kind, and these take that kind in their braces.
LISTENED = "{} listened"  # 1 if it was asked, which lets a fit do without it
MARGIN = "{} margin"  # by how much it puts the sound ahead of a sibling
COMPARED = "{} compared"  # 1 if it gave such a margin
SIBLING = "sibling"  # 1 in the contest with a sibling, which gives that its own intercept


class SoundCalibration(TypedDict):
    """What `calibrate hear` fits."""

    listener: str
    """The first listener that heard every sentence."""
    threshold: float
    """That listener's own threshold, in its unit."""
    sentences: int
    """How many labelled sentences were used."""
    balanced_accuracy: float
    """The balanced accuracy of that threshold, on those sentences."""
    listeners: list[str]
    """All the listeners that ran."""
    fit: Fit | None
    """The fit of their panel. With none, the threshold decides alone."""


def chance_of(weights: Mapping[str, float], parts: Sequence[Features]) -> float:
    """Return the chance that something like a sound is there, times any that it is this and not its sibling."""
    return math.prod(chance(weights, part) for part in parts)


def panel_for(listeners: Sequence[str], own: SoundCalibration | None = None) -> Panel | None:
    """Choose the user's fit if all of its listeners are here, or else a shipped one. None if no listener has a fit."""
    firsts = {kind_of(spec): spec for spec in reversed(listeners)}
    if own and own["fit"] and set(map(kind_of, own["listeners"])) <= set(firsts):
        fit = own["fit"]
        members = [spec if spec in listeners else firsts[kind_of(spec)] for spec in own["listeners"]]
    elif YAMNET in firsts:
        fit = shipped_fit()
        members = [firsts[YAMNET], WHISPER]
    elif WHISPER in listeners:
        fit = shipped_fit(WHISPER)
        members = [WHISPER]
    else:
        return None
    weighed = [spec for spec in listeners if spec in members]
    return Panel(listeners=weighed, unfitted=[spec for spec in listeners if spec not in members], fit=fit)


@cache
def shipped_fit(name: str = f"{WHISPER}-{YAMNET}") -> Fit:
    fit: Fit = records.read_json(SHIPPED / f"{name}.json")["fit"]
    return fit


def kept_file() -> Path:
    """Return where `calibrate hear` keeps a fit to ESC-10, which is then used whenever its listeners are chosen."""
    usual = Path(constants.HF_ASSETS_CACHE, "second-opinion", "esc-10-panel.json")
    return Path(os.environ.get("SECOND_OPINION_PANEL") or usual)


def read_calibration(path: str | Path) -> SoundCalibration:
    calibration = records.read(path, KIND, SoundCalibration, migrated_sound_calibration)
    if fit := calibration["fit"]:
        kinds = set(map(kind_of, calibration["listeners"]))
        if not (kinds and kinds <= fit["weights"].keys() & LISTENERS.keys() and _are_cuts(fit["cuts"])):
            raise InputError(f"{Path(path).name} is damaged: its fit does not match its listeners, or has no two cuts.")
    return calibration


def require_cuts(cuts: Sequence[float]) -> None:
    if not _are_cuts(cuts):
        raise InputError("The cuts are two chances from 0 to 1, the lower one first.")


def _are_cuts(cuts: Sequence[float]) -> bool:
    return len(cuts) == 2 and 0 <= cuts[0] <= cuts[1] <= 1
