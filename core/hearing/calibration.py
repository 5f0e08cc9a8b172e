"""A listener's threshold, fitted to labelled sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core import records
from core.errors import InputError

KIND = "hear_calibration"


@dataclass(frozen=True)
class Calibration:
    listener: str
    threshold: float
    sentences: int
    balanced_accuracy: float

    @classmethod
    def read(cls, path: str | Path) -> "Calibration":
        return records.typed(cls, records.read(path, KIND))

    def write(self, file: Path) -> None:
        records.write(file, records.to_json(records.new(KIND, **records.plain(self))))


def fit(listener: str, scores: Sequence[float], hallucinated: Sequence[bool]) -> Calibration:
    """The threshold with the best balanced accuracy, midway between two scores."""
    values, false = np.array(scores), np.array(hallucinated, dtype=bool)
    distinct = np.unique(values)
    if false.all() or not false.any() or len(distinct) < 2:
        raise InputError("Fitting needs both true and hallucinated sentences that claim a sound, over audible clips.")
    cuts = (distinct[1:] + distinct[:-1]) / 2
    accuracies = [((values[false] < cut).mean() + (values[~false] >= cut).mean()) / 2 for cut in cuts]
    best = int(np.argmax(accuracies))
    return Calibration(listener, round(float(cuts[best]), 5), len(values), round(float(accuracies[best]), 4))
