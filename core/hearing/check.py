"""Get an answer to "What do you hear?", and have each listener judge it."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from core import records
from core.english.sentences import sentences
from core.errors import InputError, ModelError
from core.hearing.calibration import Calibration
from core.hearing.control import also_claimed
from core.hearing.evidence import measure
from core.hearing.result import result_of
from core.hearing.steps import Answering, AnsweringMuted, Finished, Judged, ListenerFailed, Started, Step
from core.media.clip import Clip, open_clip
from core.media.limits import require_short
from core.media.sound import is_silent
from core.models import defaults, shelf
from core.models.deaf import DeafDescriber
from core.models.roles import Decoding, Describer, Reply
from core.records import Record

if TYPE_CHECKING:
    from core.hearing.head import Head

QUESTION = "What do you hear?"
WAVEFORM_POINTS = 240


@dataclass(frozen=True, kw_only=True)
class SoundSettings:
    """With no `listeners`, the head's own is used, or else the defaults. `control` asks again without sound."""

    describer: str = field(default_factory=defaults.describer)
    listeners: Sequence[str] = ()
    head: str | Path | None = None
    thresholds: Mapping[str, float] = field(default_factory=dict)
    control: bool = False
    max_new_tokens: int = Decoding.max_new_tokens
    seed: int | None = None


def check(media: str | Path | None, answer: str, settings: SoundSettings) -> Iterator[Step]:
    """Check `answer`, or the describer's own if that is empty."""
    answer = require_short(answer, "answer")
    listeners, head = listeners_for(settings)
    if settings.control and (answer or shelf.parse("describer", settings.describer)[0] == shelf.VISION):
        raise InputError('"Did it listen?" needs an answer written by a describer that can hear.')
    clip = open_clip(media)
    chosen = {"listeners": listeners, "head": head and head.card, "thresholds": dict(settings.thresholds)}
    yield Started(_facts(clip), QUESTION, records.plain(settings) | chosen)

    decoding, describer = Decoding(settings.max_new_tokens, settings.seed), None
    if answer:
        yield Answering(Reply(answer))
    else:
        describer = yield from _describer(settings.describer, clip)
        answer = yield from _describe(describer, clip, decoding)
    yield from _listen(clip, answer, listeners, head, settings.thresholds)
    if settings.control and describer and clip.sound:
        for reply in describer.describe(clip.muted(), QUESTION, decoding):
            yield AnsweringMuted(reply, also_claimed(answer, reply.text))
    yield Finished()


def listeners_for(settings: SoundSettings) -> tuple[list[str], "Head | None"]:
    listeners = list(dict.fromkeys(settings.listeners))
    for listener in listeners:
        shelf.parse("listener", listener)
    if not settings.head:
        return listeners or list(defaults.LISTENERS), None
    from core.hearing.head import Head  # imports torch

    head = Head.read(settings.head)
    if listeners and head.listener not in listeners:
        raise InputError(f"This head was trained for {head.listener}, and cannot be used with {listeners[0]}.")
    if not listeners and ":" in head.listener:  # a file must not choose what gets downloaded or opened
        raise InputError(f"This head was trained for {head.listener}. Name that listener to use it.")
    return [head.listener, *(listener for listener in listeners if listener != head.listener)], head


def calibrated(settings: SoundSettings, file: str | Path) -> SoundSettings:
    """The settings with the threshold that `calibrate hear` saved in `file`."""
    fitted = Calibration.read(file)
    listeners = settings.listeners or (fitted.listener,)
    if settings.head or fitted.listener not in listeners:
        raise InputError(f"This threshold was fitted for {fitted.listener} without a head, and fits nothing else.")
    return replace(settings, listeners=listeners, thresholds={fitted.listener: fitted.threshold})


def _facts(clip: Clip) -> Record:
    sound = clip.sound
    return records.fingerprint(clip.file) | {
        "seconds": round(sound.seconds if sound else len(clip.frame_times) / clip.fps, 2),
        "sound": "none" if sound is None else "silent" if is_silent(sound.channels) else "audible",
        "waveform": list(sound.outline(WAVEFORM_POINTS)) if sound else [],
    }


def _describer(spec: str, clip: Clip) -> Generator[Step, None, Describer]:
    is_deaf = shelf.parse("describer", spec)[0] == shelf.VISION
    if is_deaf and not clip.frame_times:
        raise InputError(f"{clip.file.name} has no picture, and this describer cannot hear. Type an answer to check.")
    model = yield from shelf.fetch("describer", spec)
    return DeafDescriber(model) if is_deaf else model


def _describe(describer: Describer, clip: Clip, decoding: Decoding) -> Generator[Step, None, str]:
    start, reply = perf_counter(), Reply("")
    yield Answering(reply, describer.card | {"hears": describer.hears})
    for reply in describer.describe(clip, QUESTION, decoding):
        yield Answering(reply, describer.card | {"hears": describer.hears}, perf_counter() - start)
    if not reply.text:
        raise ModelError("The describer's reply was empty, so there is nothing to check.")
    return reply.text


def _listen(
    clip: Clip, answer: str, listeners: Sequence[str], head: "Head | None", thresholds: Mapping[str, float]
) -> Iterator[Step]:
    """A listener that fails says why, and the others still answer."""
    texts, errors = [span.text for span in sentences(answer)], []
    for name in listeners:
        try:
            listener = yield from shelf.fetch("listener", name, beside=listeners)
            start = perf_counter()
            evidence = yield from measure(listener, clip.sound, texts, head if head and head.listener == name else None)
        except ModelError as error:
            errors.append(error)
            yield ListenerFailed(name, str(error))
        else:
            yield Judged(listener.card, result_of(answer, name, evidence, thresholds.get(name)), perf_counter() - start)
    if len(errors) == len(listeners):
        raise errors[0]
