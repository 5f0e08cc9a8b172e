"""Get an answer to a question about a clip, and have the listeners judge it."""

from collections.abc import Generator, Iterator, Sequence
from time import perf_counter
from typing import TYPE_CHECKING

from core.errors import InputError, ModelError
from core.hearing import events, evidence
from core.hearing.calibration import panel_for
from core.hearing.claims import Statement, read_answer
from core.hearing.control import repeats
from core.hearing.evidence import Reading
from core.hearing.inputs import Media, opened
from core.hearing.profiles import hears_every_moment
from core.hearing.quotations import transcribed
from core.hearing.record import Control, Evidence, Peak
from core.hearing.result import result_of
from core.hearing.settings import Plan, SoundSettings, plan_for, settled
from core.hearing.steps import Answering, AnsweringMuted, Finished, Judged, ListenerFailed, Read, Started, Step, Weighed
from core.hearing.targets import targets_for
from core.hearing.windows import audible_windows, likeliest
from core.media.clip import Clip
from core.media.limits import require_short
from core.media.sound import Sound
from core.models import defaults, shelf
from core.models.adapters import DESCRIBER, ENCODER, LISTENER
from core.models.roles import Decoding, Describer, EventListener, Listener, Reply, Transcriber

if TYPE_CHECKING:
    from core.hearing.tagger.network import Tagger

__all__ = ["QUESTION", "SoundSettings", "check", "settled"]

QUESTION = "What do you hear?"
CANNOT_CONTROL = '"Did it listen?" needs an answer written by a describer that can hear.'


def check(
    media: Media | None, answer: str, settings: SoundSettings, question: str = "", soundtrack: Media | None = None
) -> Iterator[Step]:
    """Check `answer`, or the describer's own if that is empty."""
    answer = require_short(answer, "answer")
    question = require_short(question, "question") or QUESTION
    plan = plan_for(settings)
    if settings.control and answer:
        raise InputError(CANNOT_CONTROL)
    given = opened(media, soundtrack)
    clip = given.clip
    yield Started(given.input, question, plan.options, given.soundtrack, clip.notes)

    decoding = Decoding(settings.max_new_tokens, settings.seed)
    describer = None
    if answer:
        yield Answering(Reply(answer))
    else:
        describer = yield from shelf.fetch(DESCRIBER, settings.describer)
        if settings.control and not describer.card.get("hears"):
            raise InputError(CANNOT_CONTROL)
        answer = yield from _describe(describer, clip, question, decoding)

    tagger = yield from load_tagger()
    reading = yield from _read(answer, question, tagger)
    yield from _listen(clip.sound, reading, plan)

    if settings.control and describer and clip.sound:
        muted = Control(answer="", cut_off=False, claims=[])
        for reply in describer.describe(clip.muted(), question, decoding):
            muted = Control(answer=reply.text, cut_off=reply.cut_off, claims=[])
            yield AnsweringMuted(muted)
        claims = repeats(reading.statements, read_answer(muted["answer"], tagger, question))
        yield AnsweringMuted({**muted, "claims": claims})
    yield Finished()


def load_tagger() -> Generator[Step, None, "Tagger"]:
    encoder = yield from shelf.fetch(ENCODER, defaults.ENCODER)
    from core.hearing.tagger.network import Tagger  # imports torch

    return Tagger(encoder)


def _describe(describer: Describer, clip: Clip, question: str, decoding: Decoding) -> Generator[Step, None, str]:
    start = perf_counter()
    reply = Reply("")
    yield Answering(reply, describer.card)
    for reply in describer.describe(clip, question, decoding):
        yield Answering(reply, describer.card, perf_counter() - start)
    if not reply.text:
        raise ModelError("The describer's reply was empty, so there is nothing to check.")
    yield Answering(reply, describer.card, perf_counter() - start)  # a server's card is whole only now
    return reply.text


def _read(answer: str, question: str, tagger: "Tagger") -> Generator[Step, None, Reading]:
    start = perf_counter()
    statements = read_answer(answer, tagger, question)
    targets = targets_for([claim for statement in statements for claim in statement.sounds], tagger.encoder)
    yield Read(targets, _declines(statements), perf_counter() - start)
    return Reading(answer, statements, targets)


def _declines(statements: Sequence[Statement]) -> bool:
    refuses = any(statement.topic == "refusal" for statement in statements)
    return refuses and not any(statement.claims for statement in statements)


def _listen(sound: Sound | None, reading: Reading, plan: Plan) -> Iterator[Step]:
    """The cheap listener goes first, to tell the others where to listen. One that fails leaves the rest to answer."""
    listeners = plan.settings.listeners
    peaks: dict[str, Peak] | None = None
    errors = {}
    for spec in sorted(listeners, key=hears_every_moment, reverse=True):
        try:
            listener = yield from shelf.fetch(LISTENER, spec, beside=listeners)
            start = perf_counter()
            found = yield from _measure(listener, sound, reading, peaks, plan)
        except ModelError as error:
            errors[spec] = error
            yield ListenerFailed(spec, str(error))
            continue
        peaks = found.get("peaks", peaks)
        yield Judged(listener.card, result_of(reading, spec, found, plan.thresholds.get(spec)), perf_counter() - start)
    ran = [spec for spec in listeners if spec not in errors]
    if not ran:
        raise errors[listeners[0]]
    yield _weighed(ran, plan)


def _measure(
    listener: Listener, sound: Sound | None, reading: Reading, peaks: dict[str, Peak] | None, plan: Plan
) -> Generator[Step, None, Evidence]:
    spec = listener.card["spec"]
    if isinstance(listener, EventListener):
        yield evidence.Listening(spec, 0, 1)
        return events.measure(listener, sound, reading)
    windows = audible_windows(sound, listener.rate, listener.window_seconds)
    if sound and peaks is not None:
        windows = likeliest(windows, peaks, sound.seconds)
    head = plan.head if plan.head and plan.head.listener == spec else None
    found = yield from evidence.measure(listener, windows, reading, head)
    if reading.has_quotes and isinstance(listener, Transcriber):
        return (yield from transcribed(found, listener, spec, sound))
    return found


def _weighed(ran: Sequence[str], plan: Plan) -> Weighed:
    for listener in plan.deciders:
        if listener in ran:
            return Weighed(listener, None)
    panel = panel_for(ran, plan.calibration)
    notes: tuple[str, ...] = ()
    if plan.calibration and panel["fit"] != plan.calibration.get("fit"):
        notes = ("The calibration was not fitted for the listeners that ran, so the shipped one was used.",)
    if plan.settings.cuts:
        panel["fit"] = {**panel["fit"], "cuts": list(plan.settings.cuts)}
    return Weighed(ran[0], panel, notes)
