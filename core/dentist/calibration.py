"""Turn a model's log-odds of "yes", and a detector's score, into the chance that yes is right.

Small models say yes to most things, and to some more than others whatever the picture. So a user's question is also
put to a blank image, unless a detector can answer it. A claim in an answer never is: there the contrast only refuted
more true shirts and roads.
"""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from typing_extensions import TypedDict

from core import records
from core.errors import InputError
from core.models import defaults
from core.records.dentist import Calibration, Joint

KIND = "dentist_calibration"
SHIPPED = Path(__file__).with_name("calibrations") / "smolvlm2.json"
MIN_OF_EACH = 5  # labelled questions
SUREST = 5.0  # log-odds; a large model's run to 20, which would leave the detector no say


class LabelledQuestion(TypedDict):
    """A labelled yes-or-no question, as the witnesses saw it. Each number is a log-odds of yes."""

    is_yes: bool
    on_image: float
    on_blank: float
    by_detector: float | None
    """None if it does not know the object."""


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def for_claim(calibration: Calibration | None, on_image: float) -> float:
    """Calibrated log-odds. A model with no calibration is taken at its word."""
    if calibration is None:
        return on_image
    return calibration["claim_weight"] * on_image + calibration["claim_intercept"]


def for_question(calibration: Calibration, on_image: float, on_blank: float) -> float:
    return calibration["lean_weight"] * on_image + calibration["blank_weight"] * on_blank + calibration["intercept"]


def with_detector(joint: Joint, by_model: float, by_detector: float) -> float:
    return joint["model_weight"] * _bounded(by_model) + joint["detector_weight"] * by_detector + joint["intercept"]


def calibration_for(model: str, file: str | Path | None = None) -> Calibration | None:
    """The one in `file`, or else the shipped one, if it is this model's."""
    if file is None:
        return _shipped() if model == defaults.SMALL_VISION else None
    calibration = records.read(file, KIND, Calibration)
    if calibration["model"] != model:
        raise InputError(f"{Path(file).name} was fitted for {calibration['model']}, and cannot be used with {model}.")
    return calibration


def joint_for(calibration: Calibration | None, detector: str) -> Joint:
    """The weights that were fitted for this pair of witnesses, or else those of the default pair."""
    joint = calibration.get("joint") if calibration else None
    if joint and joint["detector"] == detector:
        return joint
    return _shipped()["joint"]


def require_both(labels: Sequence[bool]) -> None:
    if not _has_both(labels):
        raise InputError(f"Fitting needs at least {MIN_OF_EACH} questions labelled yes and {MIN_OF_EACH} labelled no.")


def fit(model: str, detector: str | None, examples: Sequence[LabelledQuestion]) -> Calibration:
    """Yes and no count equally, however many there are of each."""
    labels = [example["is_yes"] for example in examples]
    require_both(labels)
    lean_weight, blank_weight, intercept = _logistic([[one["on_image"], one["on_blank"]] for one in examples], labels)
    claim_weight, claim_intercept = _logistic([[one["on_image"]] for one in examples], labels)
    calibration = Calibration(
        model=model,
        lean_weight=lean_weight,
        blank_weight=blank_weight,
        intercept=intercept,
        claim_weight=claim_weight,
        claim_intercept=claim_intercept,
        questions=len(examples),
    )
    if detector and (joint := _fit_joint(calibration, detector, examples)):
        calibration["joint"] = joint
    return calibration


def _fit_joint(calibration: Calibration, detector: str, examples: Sequence[LabelledQuestion]) -> Joint | None:
    """None if the detector knew too few of the objects."""
    features = []
    labels = []
    for example in examples:
        if example["by_detector"] is not None:
            features.append([_bounded(for_claim(calibration, example["on_image"])), example["by_detector"]])
            labels.append(example["is_yes"])
    if not _has_both(labels):
        return None
    model_weight, detector_weight, intercept = _logistic(features, labels)
    return Joint(detector=detector, model_weight=model_weight, detector_weight=detector_weight, intercept=intercept)


def _logistic(features: Sequence[Sequence[float]], labels: Sequence[bool]) -> list[float]:
    """The weights, and then the intercept."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    fitted = LogisticRegression(class_weight="balanced").fit(features, labels)
    return [round(float(weight), 4) for weight in (*fitted.coef_[0], fitted.intercept_[0])]


def _has_both(labels: Sequence[bool]) -> bool:
    return min(labels.count(True), labels.count(False)) >= MIN_OF_EACH


def _bounded(log_odds: float) -> float:
    return max(-SUREST, min(SUREST, log_odds))


@cache
def _shipped() -> Calibration:
    calibration: Calibration = records.read_json(SHIPPED)
    return calibration
