"""Turn the witnesses' logits of "yes" into the chance that yes is right.

Small models say yes to most things, and to some more than others whatever the picture. So where the model is the only
witness to a user's question, that is also put to a blank image. A claim in an answer never is: there the contrast only
refuted more true shirts and roads.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from typing_extensions import TypedDict

from core import records
from core.errors import InputError
from core.models import defaults
from core.records.dentist import Calibration, Fusion, Fusions, Joint, Topic

KIND = "dentist_calibration"
SHIPPED = Path(__file__).with_name("calibrations") / "smolvlm2.json"
MIN_OF_EACH = 5  # labelled questions
SUREST = 5.0  # logits; a large model's run to 20, which would leave the detector no say


class LabelledQuestion(TypedDict):
    """A labelled yes-or-no question, as the witnesses saw it. Each number is a logit of yes."""

    is_yes: bool
    on_image: float
    on_blank: float | None
    """None for a claim in an answer."""
    by_detector: float | None
    """None if it does not know the object."""
    by_vqa: float | None
    is_about_object: bool
    """Whether it asks only if something is there."""


def for_claim(calibration: Calibration | None, on_image: float) -> float:
    """The calibrated logit. A model with no calibration is taken at its word."""
    if calibration is None:
        return on_image
    return calibration["claim_weight"] * on_image + calibration["claim_intercept"]


def for_question(calibration: Calibration, on_image: float, on_blank: float) -> float:
    return calibration["lean_weight"] * on_image + calibration["blank_weight"] * on_blank + calibration["intercept"]


def fused(
    calibration: Calibration | None,
    specs: tuple[str | None, str | None],
    topic: Topic,
    by_model: float,
    by_vqa: float | None,
    by_detector: float | None,
) -> float:
    """One logit from those of the witnesses that spoke. `specs` name the second model and the detector.

    The weights are those that were fitted for these very witnesses, or else those of the default ones.
    """
    vqa, detector = specs
    joint = calibration.get("joint") if calibration else None
    is_other_detector = by_detector is not None and not (joint and joint["detector"] == detector)
    own = _shipped() if calibration is None or is_other_detector else calibration
    if by_vqa is not None:
        fusions = own.get("fusions")
        if not (fusions and fusions["vqa"] == vqa and topic in fusions["topics"]):
            fusions = _shipped()["fusions"]
        fusion = fusions["topics"][topic]
        by_models = fusion["model_weight"] * _bounded(by_model) + fusion["vqa_weight"] * by_vqa
        return by_models + fusion["detector_weight"] * (by_detector or 0.0) + fusion["intercept"]
    if by_detector is not None:
        joint = own["joint"]
        return joint["model_weight"] * _bounded(by_model) + joint["detector_weight"] * by_detector + joint["intercept"]
    return by_model


def calibration_for(model: str, file: str | Path | None = None) -> Calibration | None:
    """The one in `file`, or else the shipped one, if it is this model's."""
    if file is None:
        return _shipped() if model == defaults.SMALL_VISION else None
    calibration = records.read(file, KIND, Calibration)
    if calibration["model"] != model:
        raise InputError(f"{Path(file).name} was fitted for {calibration['model']}, and cannot be used with {model}.")
    return calibration


def require_both(labels: Sequence[bool]) -> None:
    if not _has_both(labels):
        raise InputError(f"Fitting needs at least {MIN_OF_EACH} questions labelled yes and {MIN_OF_EACH} labelled no.")


def fit(model: str, vqa: str | None, detector: str | None, examples: Sequence[LabelledQuestion]) -> Calibration:
    """Yes and no count equally. Only the fusions go by claims in answers, if there are enough yes-or-no questions."""
    require_both([one["is_yes"] for one in examples])
    asked = [one for one in examples if one["on_blank"] is not None]
    if not _has_both([one["is_yes"] for one in asked]):
        asked = list(examples)
    labels = [one["is_yes"] for one in asked]
    lean_weight, blank_weight, intercept = _logistic(
        [[one["on_image"], one["on_blank"] or 0.0] for one in asked], labels
    )
    claim_weight, claim_intercept = _logistic([[one["on_image"]] for one in asked], labels)
    calibration = Calibration(
        model=model,
        lean_weight=lean_weight,
        blank_weight=blank_weight,
        intercept=intercept,
        claim_weight=claim_weight,
        claim_intercept=claim_intercept,
        questions=len(examples),
    )
    detected = [one for one in asked if one["by_detector"] is not None]
    if detector and (weights := _fit_witnesses(calibration, detected, "by_detector")):
        calibration["joint"] = Joint(
            detector=detector, model_weight=weights[0], detector_weight=weights[1], intercept=weights[2]
        )
    if vqa:
        calibration["fusions"] = Fusions(vqa=vqa, topics=dict(_fit_topics(calibration, examples)))
    return calibration


def _fit_topics(calibration: Calibration, examples: Sequence[LabelledQuestion]) -> Iterator[tuple[Topic, Fusion]]:
    """Both models deny more of the true things that a detector does not know, such as floors and streets."""
    chosen: dict[Topic, list[LabelledQuestion]] = {
        "object": [one for one in examples if one["is_about_object"] and one["by_detector"] is None],
        "detected_object": [one for one in examples if one["by_detector"] is not None],
        "clause": [one for one in examples if not one["is_about_object"]],
    }
    for topic, own in chosen.items():
        is_detected = topic == "detected_object"
        if weights := _fit_witnesses(calibration, own, *(("by_vqa", "by_detector") if is_detected else ("by_vqa",))):
            by_detector = weights[2] if is_detected else 0.0
            yield (
                topic,
                Fusion(
                    model_weight=weights[0], vqa_weight=weights[1], detector_weight=by_detector, intercept=weights[-1]
                ),
            )


def _fit_witnesses(
    calibration: Calibration, examples: Sequence[LabelledQuestion], *others: Literal["by_vqa", "by_detector"]
) -> list[float]:
    """The weights of the model and the `others`, and the intercept; nothing if there are too few examples."""
    labels = [one["is_yes"] for one in examples]
    features = [
        [_bounded(for_claim(calibration, one["on_image"])), *(one[other] or 0.0 for other in others)]
        for one in examples
    ]
    return _logistic(features, labels) if _has_both(labels) else []


def _logistic(features: Sequence[Sequence[float]], labels: Sequence[bool]) -> list[float]:
    """The weights, and then the intercept."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    fitted = LogisticRegression(class_weight="balanced").fit(features, labels)
    return [round(float(weight), 4) for weight in (*fitted.coef_[0], fitted.intercept_[0])]


def _has_both(labels: Sequence[bool]) -> bool:
    return min(labels.count(True), labels.count(False)) >= MIN_OF_EACH


def _bounded(logit: float) -> float:
    return max(-SUREST, min(SUREST, logit))


@cache
def _shipped() -> Calibration:
    calibration: Calibration = records.read_json(SHIPPED)
    return calibration
