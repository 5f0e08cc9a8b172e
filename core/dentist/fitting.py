"""Fit a model's calibration, and each witness's weight beside it, to labelled rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from PIL.Image import Image
from typing_extensions import TypedDict

from core import fits
from core.dentist import calibration, existence, kinds, reviewers
from core.dentist.check import witness_specs
from core.dentist.kinds.reply import YesOrNo
from core.dentist.kinds.thing import Thing
from core.dentist.panel import MODEL, Panel
from core.dentist.sub_questions import SubQuestion
from core.english.answers import yes_or_no
from core.english.reader import read
from core.errors import InputError, ModelError
from core.models import adapters, registry
from core.options import DESCRIBE, ImageSettings
from core.records.dentist import Calibration
from core.rows import Row

MIN_OF_EACH = 5  # labelled questions


@dataclass(frozen=True)
class Labelled:
    """A sub-question whose right answer is known."""

    asked: SubQuestion
    is_yes: bool


class Answered(TypedDict):
    """A labelled sub-question, with the logit of yes from the model and from each witness that spoke."""

    topic: str
    is_yes: bool
    logits: dict[str, float]
    on_blank: float | None
    """The model's logit for a blank image. It is None for a claim in an answer."""


def labelled(row: Row, question: str) -> list[Labelled]:
    """List the sub-questions that a row settles.

    The row is a yes-or-no question with its label, a true caption with a false twin, or an audited answer.
    """
    if row.get("true"):
        true, false = _claims(DESCRIBE, row.text("true")), _claims(DESCRIBE, row.text("false"))
        changed = [asked for asked in false if asked.key not in {one.key for one in true}]
        things = [asked for asked in changed if isinstance(asked, Thing)]
        # A wrong object makes its clause wrong too. Otherwise the fault is known only if one question has it.
        wrong = changed if len(things) == 1 or len(changed) == 1 else []
        # The right answer to a true claim's question is the claim's own side, and to a false one's the other.
        return [Labelled(asked, (asked in true) == asked.claims_yes) for asked in (*true, *wrong)]
    if "hallucinated" not in row.cells:
        is_yes = row.flag("label" if row.get("label") else "answer")
        return [Labelled(YesOrNo(question, existence.sought(question)), is_yes)]
    if not row.get("hallucinated"):
        return []
    claims = _claims(question, read(row.text("answer"), question).text)
    if row.flag("hallucinated"):
        return [Labelled(asked, not asked.claims_yes) for asked in claims if len(claims) == 1]
    return [Labelled(asked, bool(asked.claims_yes)) for asked in claims]


def require_both(questions: Sequence[Labelled]) -> None:
    if not _has_both([one.is_yes for one in questions]):
        raise InputError(f"Fitting needs at least {MIN_OF_EACH} questions labelled yes and {MIN_OF_EACH} labelled no.")


def examples(image: Image, questions: Sequence[Labelled], settings: ImageSettings) -> list[Answered]:
    """Put labelled sub-questions about one image to the model and the witnesses."""
    specs = witness_specs(settings)
    witnesses = {name: registry.get(adapters.WITNESSES[name].role, spec) for name, spec in specs.items() if spec}
    panel = Panel(registry.get(adapters.MODEL, settings.model), image, witnesses=witnesses)
    panel.prepare([one.asked.text for one in questions])
    answered = []
    for one in questions:
        asked = one.asked
        if panel.interview.weigh([asked.text])[0].logit is None:
            raise ModelError(f"{settings.model} gave no log-probabilities for yes and no, so there is nothing to fit.")
        on_blank = panel.blank.weigh([asked.text])[0].logit if isinstance(asked, YesOrNo) else None
        logits = panel.logits(asked.text, asked.sought)
        topic = "object" if asked.sought else "clause"
        answered.append(Answered(topic=topic, is_yes=one.is_yes, logits=logits, on_blank=on_blank))
    return answered


def fit(settings: ImageSettings, answered: Sequence[Answered]) -> Calibration:
    """Fit the model alone, on the users' questions if there are enough, and then beside each set of witnesses."""
    asked = [one for one in answered if one["on_blank"] is not None]
    if not _has_both([one["is_yes"] for one in asked]):
        asked = list(answered)
    on_image = [{"on_image": one["logits"][MODEL]} for one in asked]
    with_blank = [own | {"on_blank": one["on_blank"] or 0.0} for own, one in zip(on_image, asked, strict=True)]
    fitted = Calibration(
        model=settings.model,
        witnesses={name: spec for name, spec in witness_specs(settings).items() if spec},
        questions=len(answered),
        fits={"claim": _fit(on_image, asked), "question": _fit(with_blank, asked, "question")},
    )
    fitted["fits"] |= dict(_with_witnesses(fitted, answered))
    return fitted


def baselines(image: Image, question: str, settings: ImageSettings) -> dict[str, bool | None]:
    """Give what the model says when it is told to answer yes or no, and what its calibration makes of that."""
    fitted = calibration.calibration_for(settings.model, settings.calibration)
    panel = Panel(registry.get(adapters.MODEL, settings.model), image, calibration=fitted)
    testimony = panel.weigh_against_blank(question)
    said = {"told_to_answer_yes_or_no": yes_or_no(panel.interview.weigh([question])[0].text)}
    if fitted:
        said["calibrated_cut"] = None if testimony.logit is None else testimony.logit >= 0
    return said


def _with_witnesses(fitted: Calibration, answered: Sequence[Answered]) -> Iterator[tuple[str, fits.Fit]]:
    """Prefer the questions on which just those witnesses spoke: the models deny more of what no detector knows."""
    names = list(fitted["witnesses"])
    sets = [{MODEL, *chosen} for size in range(len(names)) for chosen in combinations(names, size + 1)]
    for topic in dict.fromkeys(one["topic"] for one in answered):
        for speakers in sets:
            own = [one for one in answered if one["topic"] == topic and speakers <= one["logits"].keys()]
            exact = [one for one in own if speakers == one["logits"].keys()]
            own = exact if _has_both([one["is_yes"] for one in exact]) else own
            if _has_both([one["is_yes"] for one in own]):
                features = [_features(fitted, one, speakers) for one in own]
                yield calibration.fit_name(topic, speakers - {MODEL}), _fit(features, own)


def _features(fitted: Calibration, answered: Answered, speakers: set[str]) -> dict[str, float]:
    features = {name: logit for name, logit in answered["logits"].items() if name in speakers}
    return features | {MODEL: calibration.bounded(calibration.for_claim(fitted, features[MODEL]))}


def _fit(features: Sequence[fits.Features], answered: Sequence[Answered], cuts_of: str = "claim") -> fits.Fit:
    """The cuts were set on whole answers, so a fit to single questions keeps the shipped ones."""
    weights = fits.fit_weights(
        [fits.Example([own], one["is_yes"]) for own, one in zip(features, answered, strict=True)]
    )
    return fits.Fit(weights=weights, cuts=calibration.shipped()["fits"][cuts_of]["cuts"])


def _claims(question: str, answer: str) -> list[SubQuestion]:
    found = kinds.find(reviewers.parsed(registry.encoder(), question, answer))
    return [asked for asked in found if asked.can_be_batched and not asked.is_hedged]


def _has_both(labels: Sequence[bool]) -> bool:
    return min(labels.count(True), labels.count(False)) >= MIN_OF_EACH
