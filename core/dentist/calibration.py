"""Turn a model's lean towards "yes" into the chance that yes is right.

Small models say yes to most things, and to some more than others whatever the picture. So for a user's question the
chance is a logistic function of the lean on the image and of the same question's lean on a blank one. For a claim in
an answer it is a function of the first lean alone: there the contrast only refuted more true shirts and roads.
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
# Log-odds held against a claim, since a model leans towards its own inventions. docs/dentist-figures.md has the choice.
CLAIM_DOUBT = 0.25


@dataclass(frozen=True)
class Calibration:
    """`questions` is how many labelled questions it was fitted on."""

    model: str
    lean_weight: float
    blank_weight: float
    intercept: float
    claim_weight: float
    claim_intercept: float
    questions: int

    def chance(self, lean: float, blank_lean: float | None = None) -> float:
        if blank_lean is None:
            return sigmoid(self.claim_weight * lean + self.claim_intercept)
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
    require_both(labels)
    lean, blank, intercept = _logistic(leans, labels)
    claim_weight, claim_intercept = _logistic([pair[:1] for pair in leans], labels)
    doubted = round(claim_intercept - CLAIM_DOUBT, 4)
    return Calibration(model, lean, blank, intercept, claim_weight, doubted, len(labels))


def _logistic(features: Sequence[Sequence[float]], labels: Sequence[bool]) -> list[float]:
    """The weights, and then the intercept."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    fitted = LogisticRegression(class_weight="balanced").fit(features, labels)
    return [round(float(weight), 4) for weight in (*fitted.coef_[0], fitted.intercept_[0])]
