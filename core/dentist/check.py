"""Get an answer to a question about an image, and treat it."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any, cast

from PIL.Image import Image

from core import records
from core.claims import Sentence, left_unchecked
from core.dentist.calibration import calibration_for
from core.dentist.cases import JudgedCase, ReviewedCase
from core.dentist.loop import Case, treat
from core.dentist.panel import STEP_BY_STEP, YES_OR_NO, Panel
from core.dentist.record import Answering, Finished, Ready, Split, Step, empty_record
from core.dentist.reviewers import PromptedReviewer, QuickReviewer
from core.english.reader import PlainAnswer, read
from core.english.sentences import end_of_whole_sentences, sentences
from core.errors import InputError, ModelError
from core.judge.request import Inquiry
from core.media.image import digest, read_image
from core.media.limits import require_short
from core.models import defaults, registry
from core.models.adapters import ENCODER, JUDGE, MODEL, REVIEWER, WITNESSES
from core.models.roles import Detector, Reply, Subject, View
from core.models.specs import has_weights, is_same_model
from core.options import DEFAULT_WITNESS, ImageSettings, decoding_of
from core.records.dentist import Options
from core.steps import Noted, Started

TRUSTED = "The model's own yes or no decides, unless two other witnesses contradict it."


def settled(settings: ImageSettings) -> ImageSettings:
    """Name the reviewer and the witnesses in the settings, once those are known to go together."""
    reviewer = settings.reviewer or defaults.reviewer(settings.paper)
    specs = witness_specs(settings)
    MODEL.parse(settings.model)
    if settings.judge:
        JUDGE.parse(settings.judge)
        if settings.paper or settings.calibration or settings.branch != "auto":
            raise InputError("A judge decides in its own way, so it takes no calibration, branch or published method.")
    if reviewer != defaults.QUICK:
        REVIEWER.parse(reviewer)
    if settings.paper and (reviewer == defaults.QUICK or any(specs.values()) or settings.calibration):
        raise InputError(
            "The published method needs a language model as reviewer, and takes no detector, VQA model or calibration."
        )
    if settings.paper and settings.mark_only:
        raise InputError("The published method finds faults only by revising, so it cannot just mark them.")
    calibration_for(settings.model, settings.calibration)
    options: dict[str, Any] = {name: spec for name, spec in specs.items() if hasattr(settings, name)}
    return replace(settings, reviewer=reviewer, **options)


def witness_specs(settings: ImageSettings) -> dict[str, str | None]:
    """Name the model that plays each witness, or None for a witness that is turned off."""
    specs = {}
    for name, witness in WITNESSES.items():
        spec = getattr(settings, name, DEFAULT_WITNESS)
        if spec == DEFAULT_WITNESS:
            spec = None if settings.paper or settings.judge else witness.default
        specs[name] = None if spec == defaults.NONE else spec or None
        if specs[name]:
            witness.role.parse(spec)
    return specs


def check(source: str | Path | Image | None, question: str, answer: str, settings: ImageSettings) -> Iterator[Step]:
    """Treat `answer`, or the model's own if that is empty."""
    case = yield from prepare(source, question, answer, settings)
    yield from run(case, settings)


def prepare(
    source: str | Path | Image | None, question: str, answer: str, settings: ImageSettings
) -> Generator[Step, None, Case]:
    """Take the steps before the loop: accept the inputs, load the models, and get and read the answer."""
    question = require_short(question, "question")
    answer = require_short(answer, "answer")
    image = read_image(source)
    settings = settled(settings)
    if not question:
        raise InputError("Type a question about the image.")
    calibration = None if settings.paper else calibration_for(settings.model, settings.calibration)
    yield Started(empty_record(_fingerprint(source, image), question, _recorded(settings)))
    if settings.judge:
        return (yield from _judged(image, question, answer, settings.judge, settings))

    model = yield from registry.fetch(MODEL, settings.model)
    witnesses = yield from _witnesses(settings)
    chat = None
    if settings.reviewer == defaults.QUICK:
        registry.release(REVIEWER)
        yield from registry.fetch(ENCODER, defaults.ENCODER)
    else:
        chat = yield from registry.fetch(REVIEWER, str(settings.reviewer))

    is_trusted = not (has_weights(settings.model) or calibration or settings.paper)
    if is_trusted and witnesses:
        yield Noted(TRUSTED)
    panel = Panel(model, image, decoding_of(settings), calibration, witnesses, settings.paper, is_trusted)
    follows_steps = not answer or is_trusted or settings.paper

    yield Answering(Reply(answer), records.TYPED if answer else settings.model, 0.0)
    answer = answer or (yield from _answer(panel.interview.view, question, settings))
    plain = read(answer, question)
    yield Split(_sentences(plain), list(plain.asides))

    reviewer = PromptedReviewer(chat, settings.paper) if chat else QuickReviewer(registry.encoder(), panel.briefly)
    return ReviewedCase(question, answer, reviewer, panel, settings.mark_only, follows_steps)


def run(case: Case, settings: ImageSettings) -> Iterator[Step]:
    """Take the loop's steps, timed, and with the models that made them."""
    yield case.ready()
    start = perf_counter()
    for step in treat(case, settings.rounds, settings.branch):
        if isinstance(step, Finished):
            yield case.ready()
            step = replace(step, seconds=perf_counter() - start)
        yield step


def _judged(
    image: Image, question: str, answer: str, spec: str, settings: ImageSettings
) -> Generator[Step, None, Case]:
    """Load the judge and any witness that is named. The model under test is loaded only to write the answer."""
    is_own_answer = not answer and is_same_model(spec, settings.model)
    inquiry = Inquiry((yield from registry.fetch(JUDGE, spec)), image, question, is_own_answer)
    witnesses = yield from _witnesses(settings)
    yield Answering(Reply(answer), records.TYPED if answer else settings.model, 0.0)
    if not answer:
        model = yield from registry.fetch(MODEL, settings.model)
        answer = yield from _answer(model.look(image), question, settings)
        yield Ready({"model": model.info}, None)
    return JudgedCase(answer, image, inquiry, witnesses, settings.mark_only)


def _recorded(settings: ImageSettings) -> Options:
    calibration = Path(settings.calibration).name if settings.calibration else None
    return cast(Options, vars(settings) | {"calibration": calibration, "prompts": [STEP_BY_STEP, YES_OR_NO]})


def _fingerprint(source: str | Path | Image | None, image: Image) -> records.Fingerprint:
    if isinstance(source, str | Path):
        return records.fingerprint(Path(source))
    return records.Fingerprint(name="image", sha256=digest(image))


def _witnesses(settings: ImageSettings) -> Generator[Step, None, dict[str, Subject | Detector]]:
    """Load the witnesses. One that cannot load costs a note, and not the check."""
    loaded = {}
    for name, spec in witness_specs(settings).items():
        witness = WITNESSES[name]
        try:
            if spec is None:
                registry.release(witness.role)
            elif model := (yield from registry.fetch(witness.role, spec)):
                loaded[name] = model
        except ModelError as error:
            yield Noted(f"{error} The check went on without {witness.called}.")
    return loaded


def _answer(view: View, question: str, settings: ImageSettings) -> Generator[Step, None, str]:
    start = perf_counter()
    reply = Reply("")
    for reply in view.answer(question, decoding_of(settings)):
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
        unread = Sentence(text=part.span.text, span=[part.span.start, part.span.end], verdict="no_claim", claims=[])
        found.append(left_unchecked(unread, part.reason))
    return sorted(found, key=lambda sentence: sentence["span"])
