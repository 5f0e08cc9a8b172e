"""The fits that turn the witnesses' log-odds of "yes" into the chance that yes is right.

Small models say yes to most things, and to some more than others whatever the picture. So where the model is the only
witness to a user's question, that is also put to a blank image. A claim in an answer never is: there the contrast only
refuted more true shirts and roads.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from core import fits, records
from core.errors import InputError
from core.models import defaults
from core.records.dentist import Calibration
from core.records.migrations import migrated_image_calibration

KIND = "dentist_calibration"
SHIPPED = Path(__file__).with_name("calibrations") / "smolvlm2.json"
SUREST = 5.0  # logits; a large model's run to 20, which would leave the detector no say


def calibration_for(model: str, file: str | Path | None = None) -> Calibration | None:
    """Open the calibration in `file`, or else give the shipped one, if it is this model's."""
    if file is None:
        return shipped() if model == defaults.SMALL_VISION else None
    calibration = records.read(file, KIND, Calibration, migrated_image_calibration)
    if calibration["model"] != model:
        raise InputError(f"{Path(file).name} was fitted for {calibration['model']}, and cannot be used with {model}.")
    return calibration


@cache
def shipped() -> Calibration:
    calibration: Calibration = records.read_json(SHIPPED)
    return calibration


def for_claim(calibration: Calibration | None, on_image: float) -> float:
    """Calibrate the model's logit. A model with no calibration is taken at its word."""
    return fits.logit(calibration["fits"]["claim"]["weights"], {"on_image": on_image}) if calibration else on_image


def fit_for(calibration: Calibration | None, topic: str, specs: Mapping[str, str]) -> fits.Fit | None:
    """Choose the fit that joins the model to the witnesses that spoke, whose `specs` are given by name.

    It is the one that was fitted for these very witnesses, or else that of the default ones.
    """
    if calibration:
        own = [name for name in specs if calibration["witnesses"].get(name) == specs[name]]
        has_all = set(own) >= specs.keys() & shipped()["witnesses"].keys()
        if has_all and (fit := calibration["fits"].get(fit_name(topic, own))):
            return fit
    return shipped()["fits"].get(fit_name(topic, specs.keys() & shipped()["witnesses"].keys()))


def fit_name(topic: str, witnesses: Iterable[str]) -> str:
    return f"{topic}: {', '.join(sorted(witnesses))}"


def bounded(logit: float) -> float:
    return max(-SUREST, min(SUREST, logit))
