"""Get an answer to a question about an image, and treat it."""

import hashlib
from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import TypeVar, cast, get_args

from PIL.Image import Image

from core import records
from core.claims import Sentence
from core.dentist.calibration import calibration_for
from core.dentist.loop import Case, treat
from core.dentist.prompted import PromptedReviewer
from core.dentist.quick import QuickReviewer
from core.dentist.record import Answering, Finished, Ready, Split, Started, Step
from core.dentist.reviewer import Reviewer
from core.dentist.witness import STEP_BY_STEP, YES_OR_NO, Witness
from core.english.reader import PlainAnswer, read
from core.english.sentences import end_of_whole_sentences, sentences
from core.errors import InputError, ModelError
from core.media.image import read_image
from core.media.limits import require_short
from core.models import defaults, registry
from core.models.adapters import DETECTOR, ENCODER, MODEL, REVIEWER, VQA, Role
from core.models.roles import Decoding, Model, Reply
from core.options import DEFAULT_DETECTOR, MAX_ROUNDS, ImageSettings
from core.records.dentist import Branch, Options
from core.steps import Noted

M = TypeVar("M")


def settled(settings: ImageSettings) -> ImageSettings:
    """The settings with their reviewer and witnesses named, once they are known to go together."""
    reviewer = settings.reviewer or defaults.reviewer(settings.paper)
    detector = _witness(DETECTOR, settings.detector, None if settings.paper else defaults.DETECTOR)
    vqa = _witness(VQA, settings.vqa, None if settings.paper else defaults.VQA)
    MODEL.parse(settings.model)
    if reviewer != defaults.QUICK:
        REVIEWER.parse(reviewer)
    if settings.paper and (reviewer == defaults.QUICK or detector or vqa or settings.calibration):
        raise InputError(
            "The published method needs a language model as reviewer, and takes no detector, VQA model or calibration."
        )
    if settings.paper and settings.mark_only:
        raise InputError("The published method finds faults only by revising, so it cannot just mark them.")
    if not 1 <= settings.rounds <= MAX_ROUNDS or settings.branch not in get_args(Branch):
        raise InputError(f"Rounds go from 1 to {MAX_ROUNDS}, and the branches are {', '.join(get_args(Branch))}.")
    calibration_for(settings.model, settings.calibration)
    return replace(settings, reviewer=reviewer, detector=detector, vqa=vqa)


def check(source: str | Path | Image | None, question: str, answer: str, settings: ImageSettings) -> Iterator[Step]:
    """Treat `answer`, or the model's own if that is empty."""
    case = yield from prepare(source, question, answer, settings)
    yield from run(case, settings)


def prepare(
    source: str | Path | Image | None, question: str, answer: str, settings: ImageSettings
) -> Generator[Step, None, Case]:
    """The steps before the loop: accept the inputs, load the models, and get and read the answer."""
    question = require_short(question, "question")
    answer = require_short(answer, "answer")
    image = read_image(source)
    settings = settled(settings)
    if not question:
        raise InputError("Type a question about the image.")
    calibration = None if settings.paper else calibration_for(settings.model, settings.calibration)
    yield Started(_fingerprint(source, image), question, _recorded(settings))

    model = yield from registry.fetch(MODEL, settings.model)
    detector = yield from _optional(DETECTOR, settings.detector, "a detector")
    vqa = yield from _optional(VQA, settings.vqa, "a second model")
    chat = None
    if settings.reviewer == defaults.QUICK:
        registry.release(REVIEWER)
        yield from registry.fetch(ENCODER, defaults.ENCODER)
    else:
        chat = yield from registry.fetch(REVIEWER, str(settings.reviewer))

    start = perf_counter()
    yield Answering(Reply(answer), records.TYPED if answer else settings.model, 0.0)
    decoding = Decoding(settings.max_new_tokens, settings.seed)
    witness = Witness(model, image, decoding, calibration, detector, face_value=settings.paper, vqa=vqa)
    if not answer:
        answer = yield from _answer(witness, question, settings, start)

    plain = read(answer, question)
    yield Split(_sentences(plain), list(plain.asides))

    reviewer: Reviewer
    if chat:
        reviewer = PromptedReviewer(chat, settings.paper)
    else:
        reviewer = QuickReviewer(registry.encoder(), witness.briefly).ready_for(question, plain.text)
    return Case(question, answer, reviewer, witness, settings.mark_only)


def run(case: Case, settings: ImageSettings) -> Iterator[Step]:
    """The loop's steps, timed, and with the models that made them."""
    yield _ready(case)
    start = perf_counter()
    for step in treat(case, settings.rounds, settings.branch):
        if isinstance(step, Finished):
            yield _ready(case)
            step = replace(step, seconds=perf_counter() - start)
        yield step


def _recorded(settings: ImageSettings) -> Options:
    calibration = Path(settings.calibration).name if settings.calibration else None
    return cast(Options, vars(settings) | {"calibration": calibration, "prompts": [STEP_BY_STEP, YES_OR_NO]})


def _witness(role: Role[object], spec: str | None, usual: str | None) -> str | None:
    if spec == DEFAULT_DETECTOR:
        return usual
    if not spec or spec == defaults.NO_DETECTOR:
        return None
    role.parse(spec)
    return spec


def _fingerprint(source: str | Path | Image | None, image: Image) -> records.Fingerprint:
    if isinstance(source, str | Path):
        return records.fingerprint(Path(source))
    return records.Fingerprint(name="image", sha256=hashlib.sha256(image.tobytes()).hexdigest())


def _optional(role: Role[M], spec: str | None, name: str) -> Generator[Step, None, M | None]:
    """A witness that cannot load costs a note, and not the check."""
    if spec is None:
        registry.release(role)
        return None
    try:
        return (yield from registry.fetch(role, spec))
    except ModelError as error:
        yield Noted(f"{error} The check went on without {name}.")
        return None


def _answer(witness: Witness, question: str, settings: ImageSettings, start: float) -> Generator[Step, None, str]:
    reply = Reply("")
    for reply in witness.view.answer(question, witness.decoding):
        yield Answering(reply, settings.model, perf_counter() - start)
    if not reply.text:
        raise ModelError("The model's reply was empty, so there is nothing to check.")
    # A model that the user chose is under study, so its words stay exactly as it wrote them.
    is_default = settings.model == defaults.model() and not settings.paper
    if reply.cut_off and is_default and (end := end_of_whole_sentences(reply.text)):
        reply = replace(reply, text=reply.text[:end])
        yield Answering(reply, settings.model, perf_counter() - start)
    return reply.text


def _sentences(answer: PlainAnswer) -> list[Sentence]:
    found = [
        Sentence(text=span.text, span=answer.span(span.start, span.end), verdict="no_claim", claims=[])
        for span in sentences(answer.text)
    ]
    for part in answer.unread:
        unread = Sentence(text=part.span.text, span=[part.span.start, part.span.end], verdict="cannot_tell", claims=[])
        found.append({**unread, "unchecked": True, "reason": part.reason})
    return sorted(found, key=lambda sentence: sentence["span"])


def _ready(case: Case) -> Ready:
    witness = case.witness
    roles: dict[str, Model | None] = {
        "model": witness.model,
        "reviewer": case.reviewer,
        "detector": witness.detector,
        "vqa": witness.vqa,
    }
    infos = {role: model.info for role, model in roles.items() if model}
    return Ready(infos, witness.calibration)
