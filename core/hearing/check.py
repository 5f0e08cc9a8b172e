"""Get an answer to a question about a clip, and have the listeners judge it."""

from collections.abc import Generator, Iterator, Sequence
from time import perf_counter
from typing import TYPE_CHECKING

from core.errors import InputError, ModelError
from core.hearing.claims import Statement, read_answer
from core.hearing.control import repeats
from core.hearing.evidence import Reading
from core.hearing.inputs import Media, opened
from core.hearing.listening import listen
from core.hearing.record import Control
from core.hearing.settings import SoundSettings, plan_for, settled
from core.hearing.steps import (
    Answering,
    AnsweringMuted,
    Finished,
    Noted,
    Read,
    Started,
    Step,
)
from core.hearing.targets import targets_for
from core.media.clip import Clip
from core.media.limits import require_short
from core.models import defaults, shelf
from core.models.adapters import DESCRIBER, ENCODER
from core.models.roles import Decoding, Describer, Reply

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

    tagger = yield from _tagger()
    reading = yield from _read(answer, question, tagger)
    yield from listen(clip.sound, reading, plan)

    if settings.control and describer and clip.sound:
        if describer.card.get("hears"):  # a server is known to be deaf only once it has refused the sound
            yield from _control(describer.describe(clip.muted(), question, decoding), question, reading, tagger)
        else:
            yield Noted(CANNOT_CONTROL)
    yield Finished()


def _tagger() -> Generator[Step, None, "Tagger"]:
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
    heard = describer.card.get("seconds_heard")
    if heard and clip.seconds > heard:
        yield Noted(f"The describer hears only the first {heard:g} s of the clip. The listeners judge all of it.")
    return reply.text


def _read(answer: str, question: str, tagger: "Tagger") -> Generator[Step, None, Reading]:
    start = perf_counter()
    statements = read_answer(answer, tagger, question)
    targets = targets_for([claim for statement in statements for claim in statement.sounds], tagger.encoder)
    yield Read(targets, _declines(statements), perf_counter() - start)
    return Reading(answer, statements, targets)


def _control(replies: Iterator[Reply], question: str, reading: Reading, tagger: "Tagger") -> Iterator[Step]:
    reply = Reply("")
    for reply in replies:
        yield AnsweringMuted(Control(answer=reply.text, cut_off=reply.cut_off, claims=[]))
    claims = repeats(reading.statements, read_answer(reply.text, tagger, question))
    yield AnsweringMuted(Control(answer=reply.text, cut_off=reply.cut_off, claims=claims))


def _declines(statements: Sequence[Statement]) -> bool:
    refuses = any(statement.topic == "refusal" for statement in statements)
    return refuses and not any(statement.claims for statement in statements)
