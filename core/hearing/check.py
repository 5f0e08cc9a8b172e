"""Get an answer to a question about a clip, and have the listeners judge it."""

import hashlib
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from core.claims import Claim
from core.errors import InputError, ModelError
from core.hearing.claims import Statement, read_answer, same_sound
from core.hearing.evidence import Reading
from core.hearing.listening import listen
from core.hearing.record import Answering, AnsweringMuted, Finished, Read, Started, Step
from core.hearing.settings import plan_for, settled
from core.hearing.targets import targets_for
from core.media.clip import Clip, open_clip
from core.media.limits import require_short
from core.media.sound import Sound
from core.models import defaults, registry
from core.models.adapters import DESCRIBER, ENCODER
from core.models.roles import Decoding, Describer, Reply
from core.options import SoundSettings
from core.records import Fingerprint, fingerprint
from core.records.hear import Control, Repeat, SoundInput
from core.steps import Noted

Media = str | Path | Sound
WAVEFORM_POINTS = 240
IN_MEMORY = "array"  # the name of a sound that came from no file


@dataclass(frozen=True)
class Opened:
    """A clip, over the other soundtrack if there is one."""

    clip: Clip
    input: SoundInput
    soundtrack: Fingerprint | None


def opened(media: Media | None, soundtrack: Media | None) -> Opened:
    clip, source = _open(media)
    swapped = None
    if soundtrack:
        other, swapped = _open(soundtrack)
        clip = clip.over(other)
    facts = SoundInput(**source, seconds=round(clip.seconds, 2), sound="none", waveform=[])
    if clip.sound:
        facts["sound"] = "silent" if clip.sound.is_silent else "audible"
        facts["waveform"] = clip.sound.outline(WAVEFORM_POINTS)
    return Opened(clip, facts, swapped)


def _open(media: Media | None) -> tuple[Clip, Fingerprint]:
    if isinstance(media, Sound):
        digest = hashlib.sha256(media.channels.tobytes()).hexdigest()
        return Clip(Path(IN_MEMORY), media), Fingerprint(name=IN_MEMORY, sha256=digest)
    clip = open_clip(media)
    return clip, fingerprint(clip.file)


if TYPE_CHECKING:
    from core.hearing.tagger.network import Tagger

__all__ = ["QUESTION", "check", "settled"]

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
        describer = yield from registry.fetch(DESCRIBER, settings.describer)
        if settings.control and not describer.info.get("hears"):
            raise InputError(CANNOT_CONTROL)
        answer = yield from _describe(describer, clip, question, decoding)

    tagger = yield from _tagger()
    reading = yield from _read(answer, question, tagger)
    yield from listen(clip.sound, reading, plan)

    if settings.control and describer and clip.sound:
        if describer.info.get("hears"):  # a server is known to be deaf only once it has refused the sound
            yield from _control(describer.describe(clip.muted(), question, decoding), question, reading, tagger)
        else:
            yield Noted(CANNOT_CONTROL)
    yield Finished()


def _tagger() -> Generator[Step, None, "Tagger"]:
    encoder = yield from registry.fetch(ENCODER, defaults.ENCODER)
    from core.hearing.tagger.network import Tagger  # imports torch

    return Tagger(encoder)


def _describe(describer: Describer, clip: Clip, question: str, decoding: Decoding) -> Generator[Step, None, str]:
    start = perf_counter()
    reply = Reply("")
    yield Answering(reply, describer.info)
    for reply in describer.describe(clip, question, decoding):
        yield Answering(reply, describer.info, perf_counter() - start)
    if not reply.text:
        raise ModelError("The describer's reply was empty, so there is nothing to check.")
    yield Answering(reply, describer.info, perf_counter() - start)  # a server's info is whole only now
    heard = describer.info.get("seconds_heard")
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


def repeats(answer: Sequence[Statement], without_sound: Sequence[Statement]) -> list[Repeat]:
    """For each sound that `answer` asserts, whether the other answer asserts it too."""
    others = _asserted(without_sound)
    return [
        Repeat(wording=claim["wording"], also_without_sound=any(same_sound(claim, other) for other in others))
        for claim in _asserted(answer)
    ]


def _asserted(statements: Sequence[Statement]) -> list[Claim]:
    claims = (claim for statement in statements for claim in statement.claims)
    return [claim for claim in claims if claim["kind"] != "silence" and not claim["negated"]]
