"""What a detector saw of each named object. It abstains on a name that it was never trained on."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from PIL.Image import Image

from core.english.classes import read_classes
from core.models.neighbours import nearest_classes
from core.models.roles import Box, Detector, Encoder

KINDS = Path(__file__).with_name("kinds.txt")
NEAR = 0.75  # the cosine from which a name goes with its nearest neighbour in that file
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


@dataclass(frozen=True)
class Lookout:
    """A detector, and the encoder with which it tells what a name is a kind of."""

    detector: Detector
    encoder: Encoder

    def sightings(self, image: Image, names: list[str]) -> dict[str, Sighting]:
        """For those of the names that the detector knows."""
        labels = self._labels(names)
        wanted = sorted(set(labels.values()))
        if not wanted:
            return {}
        found = dict(zip(wanted, self.detector.find(image, wanted), strict=True))
        return {name: self._sighting(label, found[label]) for name, label in labels.items()}

    def _labels(self, names: list[str]) -> dict[str, str]:
        classes = self.detector.classes
        if classes is None:
            return {name: name for name in names}
        examples = _kinds() | {label: label for label in classes}
        nearest = nearest_classes(self.encoder, examples, names, NEAR)
        return {name: label for name, label in zip(names, nearest, strict=True) if label and label in classes}

    def _sighting(self, label: str, boxes: list[Box]) -> Sighting:
        cut = self.detector.cut
        best = max((box["score"] for box in boxes), default=0.0)
        return Sighting(label, [box for box in boxes if box["score"] >= cut], _logit(best) - _logit(cut))


def _logit(score: float) -> float:
    score = max(LEAST_SCORE, min(1 - LEAST_SCORE, score))
    return math.log(score / (1 - score))


@cache
def _kinds() -> dict[str, str]:
    return read_classes(KINDS)
