"""What a detector saw of each named object. It abstains on a name that it was never trained on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from PIL.Image import Image

from core.english.classes import read_classes
from core.models.roles import Box, Detector

KINDS = Path(__file__).with_name("kinds.txt")
LEAST_SCORE = 0.001  # scores nearer than this to 0 or 1 say no more


@dataclass(frozen=True)
class Sighting:
    """The detector's evidence for one name."""

    label: str
    """The class that it looked for, such as "dog" for a pug."""
    boxes: list[Box]
    """Those at or over its cut."""
    log_odds: float
    """Of its best box, less those of its cut, so that detectors share a scale."""


def sightings(detector: Detector, image: Image, names: Sequence[str]) -> dict[str, Sighting]:
    """For those of the names that the detector knows."""
    labels = {name: label for name in names if (label := label_for(name, detector.classes))}
    wanted = sorted(set(labels.values()))
    if not wanted:
        return {}
    found = dict(zip(wanted, detector.find(image, wanted), strict=True))
    return {name: _sighting(label, found[label], detector.cut) for name, label in labels.items()}


def label_for(name: str, classes: Sequence[str] | None) -> str | None:
    """The class that a name, or else its longest known ending, is a kind of: a "city bus" is a bus.

    Nearness in meaning will not do: it takes a bathroom for a toilet, and then denies the bathroom.
    """
    if classes is None:
        return name
    words = name.split()
    for first in range(len(words)):
        ending = " ".join(words[first:])
        if ending in classes:
            return ending
        if kind := _kinds().get(ending):
            return kind if kind in classes else None
    return None


def _sighting(label: str, boxes: list[Box], cut: float) -> Sighting:
    best = max((box["score"] for box in boxes), default=0.0)
    return Sighting(label, [box for box in boxes if box["score"] >= cut], _logit(best) - _logit(cut))


def _logit(score: float) -> float:
    score = max(LEAST_SCORE, min(1 - LEAST_SCORE, score))
    return math.log(score / (1 - score))


@cache
def _kinds() -> dict[str, str]:
    return read_classes(KINDS)
