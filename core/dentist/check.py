"""Get an answer to a question about an image, and treat it."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter
from typing import Any, get_args

from core import records
from core.dentist.calibration import calibration_for
from core.dentist.loop import Branch, Case, treat
from core.dentist.prompted import PromptedReviewer
from core.dentist.reviewer import Reviewer
from core.dentist.steps import Answering, Finished, Ready, Started, Step
from core.dentist.witness import STEP_BY_STEP, YES_OR_NO, Witness
from core.errors import InputError, ModelError
from core.media.image import read_image
from core.media.limits import require_short
from core.models import defaults, shelf
from core.models.roles import Decoding, Reply

MAX_ROUNDS = 10


@dataclass(frozen=True, kw_only=True)
class ImageSettings:
    """With no `reviewer`, it follows the hardware and `paper`. With no `calibration`, a shipped one is looked for."""

    model: str = field(default_factory=defaults.model)
    reviewer: str | None = None
    detector: str | None = None
    calibration: str | Path | None = None
    paper: bool = False
    rounds: int = 3
    branch: Branch = "auto"
    max_new_tokens: int = Decoding.max_new_tokens
    seed: int | None = None


def settled(settings: ImageSettings) -> ImageSettings:
    """The settings with their reviewer named, once they are known to go together."""
    reviewer = settings.reviewer or defaults.reviewer(settings.paper)
    shelf.parse("model", settings.model)
    if reviewer != "quick":
        shelf.parse("reviewer", reviewer)
    if settings.detector:
        shelf.parse("detector", settings.detector)
    if settings.paper and (reviewer == "quick" or settings.detector or settings.calibration):
        raise InputError(
            "The published method needs a language model as reviewer, and takes no detector or calibration."
        )
    if not 1 <= settings.rounds <= MAX_ROUNDS or settings.branch not in get_args(Branch):
        raise InputError(f"Rounds go from 1 to {MAX_ROUNDS}, and the branches are {', '.join(get_args(Branch))}.")
    calibration_for(settings.model, settings.calibration)
    return replace(settings, reviewer=reviewer)


def check(path: str | Path | None, question: str, answer: str, settings: ImageSettings) -> Iterator[Step]:
    """Treat `answer`, or the model's own if that is empty."""
    question, answer = require_short(question, "question"), require_short(answer, "answer")
    image, settings = read_image(path), settled(settings)
    if not question:
        raise InputError("Type a question about the image.")
    calibration = None if settings.paper else calibration_for(settings.model, settings.calibration)
    named = {
        "calibration": settings.calibration and Path(settings.calibration).name,
        "prompts": [STEP_BY_STEP, YES_OR_NO],
    }
    yield Started(records.fingerprint(Path(str(path))), question, records.plain(settings) | named)

    model = yield from shelf.fetch("model", settings.model)
    chat = yield from _reviewing_model(str(settings.reviewer))
    shelf.release("detector", keep=[str(settings.detector)])
    detector = (yield from shelf.fetch("detector", settings.detector)) if settings.detector else None

    start, decoding = perf_counter(), Decoding(settings.max_new_tokens, settings.seed)
    yield Answering(Reply(answer), "user" if answer else settings.model, 0.0)
    witness = Witness(model, image, model.look(image), decoding, calibration, detector, face_value=settings.paper)
    answer = yield from _answer(witness, question, answer, start)
    reviewer = _reviewer(chat, settings, witness)

    def ready() -> Ready:
        roles = {"model": model, "reviewer": reviewer, "detector": detector}
        return Ready({role: one.card for role, one in roles.items() if one}, records.plain(calibration))

    yield ready()
    start = perf_counter()
    for step in treat(Case(question, answer, reviewer, witness), settings.rounds, settings.branch):
        if isinstance(step, Finished):
            yield ready()
            step = replace(step, seconds=perf_counter() - start)
        yield step


def _reviewing_model(spec: str) -> Generator[Step, None, Any]:
    if spec != "quick":
        return (yield from shelf.fetch("reviewer", spec))
    shelf.release("reviewer")
    return (yield from shelf.fetch("encoder", defaults.ENCODER))


def _reviewer(model: Any, settings: ImageSettings, witness: Witness) -> Reviewer:
    if settings.reviewer != "quick":
        return PromptedReviewer(model, settings.paper)
    from core.dentist.quick.reviewer import QuickReviewer  # imports scikit-learn

    return QuickReviewer(model.card, witness.briefly)


def _answer(witness: Witness, question: str, given: str, start: float) -> Generator[Step, None, str]:
    text, by = "", "user" if given else witness.model.card["spec"]
    for reply in [Reply(given)] if given else witness.view.answer(question, witness.decoding):
        text = reply.text
        yield Answering(reply, by, perf_counter() - start)
    if not text:
        raise ModelError("The model's reply was empty, so there is nothing to check.")
    return text
