"""Turn a model's lean towards "yes" into the chance that yes is right.

Small models say yes to most things, and to some more than others whatever the picture. So the chance is a logistic
function of the lean on the image and of the lean of the same question on a blank one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core import records
from core.errors import InputError

KIND = "dentist_calibration"
SHIPPED = Path(__file__).with_name("calibrations")
MIN_OF_EACH = 5  # labelled questions


@dataclass(frozen=True)
class Calibration:
    """`questions` is how many labelled questions it was fitted on."""

    model: str
    lean_weight: float
    blank_weight: float
    intercept: float
    questions: int

    def chance(self, lean: float, blank_lean: float) -> float:
        return sigmoid(self.lean_weight * lean + self.blank_weight * blank_lean + self.intercept)

    @classmethod
    def read(cls, path: str | Path) -> "Calibration":
        return records.typed(cls, records.read(path, KIND))

    def write(self, file: Path) -> None:
        records.write(file, records.to_json(records.new(KIND, **records.plain(self))))


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def calibration_for(model: str, file: str | Path | None = None) -> Calibration | None:
    """The one in `file`, or else the shipped one, if this model has one."""
    if file is None:
        return next((one for one in map(Calibration.read, SHIPPED.glob("*.json")) if one.model == model), None)
    calibration = Calibration.read(file)
    if calibration.model != model:
        raise InputError(f"{Path(file).name} was fitted for {calibration.model}, and cannot be used with {model}.")
    return calibration


def require_both(labels: Sequence[bool]) -> None:
    if min(sum(labels), len(labels) - sum(labels)) < MIN_OF_EACH:
        raise InputError(f"Fitting needs at least {MIN_OF_EACH} questions labelled yes and {MIN_OF_EACH} labelled no.")


def fit(model: str, leans: Sequence[tuple[float, float]], labels: Sequence[bool]) -> Calibration:
    """`leans` are pairs: on the image, and on a blank one. Yes and no count equally, however many there are of each."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    require_both(labels)
    fitted = LogisticRegression(class_weight="balanced").fit(leans, labels)
    lean, blank, intercept = (round(float(weight), 4) for weight in (*fitted.coef_[0], fitted.intercept_[0]))
    return Calibration(model, lean, blank, intercept, len(labels))
