"""Settle the options of a check of sound, get an answer about the clip, and have the listeners check it."""

import hashlib
import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from core.errors import InputError, ModelError
from core.hearing import judged
from core.hearing.calibration import (
    LISTENED,
    WHISPER,
    YAMNET,
    SoundCalibration,
    kept_file,
    panel_for,
    read_calibration,
    require_cuts,
)
from core.hearing.claims import phrase_of, read_answer, same_sound, sound_of
from core.hearing.cover import vouched_words
from core.hearing.evidence import measure
from core.hearing.pooled import Pooled
from core.hearing.record import (
    ClaimsFound,
    Describing,
    DescribingMuted,
    Done,
    Listened,
    ListenerFailed,
    Step,
    Weighed,
    empty_record,
)
from core.hearing.vocabulary import Reading, targets_for
from core.media.clip import Clip, open_clip
from core.media.limits import require_short
from core.media.sound import Sound
from core.models import defaults, registry
from core.models.adapters import DESCRIBER, ENCODER, LISTENER
from core.models.roles import Decoding, Describer, EventListener, Reply, kind_of
from core.models.specs import is_same_model
from core.options import SoundSettings, decoding_of
from core.records import Fingerprint, fingerprint
from core.records.hear import Control, Evidence, Panel, Repeat, SoundInput, SoundOptions
from core.steps import Noted, Started

if TYPE_CHECKING:
    from core.hearing.head import Head

Media = str | Path | Sound

QUESTION = "What do you hear?"
CANNOT_CONTROL = '"Did it listen?" needs an answer written by a describer that can hear.'
WAVEFORM_POINTS = 240
IN_MEMORY = "array"  # the name of a sound that came from no file


def check(
    media: Media | None, answer: str, settings: SoundSettings, question: str = "", soundtrack: Media | None = None
) -> Iterator[Step]:
    """Check `answer`, or the describer's own if that is empty."""
    answer = require_short(answer, "answer")
    question = require_short(question, "question") or QUESTION
    plan = plan_for(settings)
    if settings.control and answer:
        raise InputError(CANNOT_CONTROL)
    clip, source = _open(media)
    swap = {}
    if soundtrack:
        other, swap["soundtrack"] = _open(soundtrack)
        clip = clip.over(other)
    yield Started({**empty_record(_input(clip, source), question, plan.options, clip.notes), **swap})

    describer = None
    if answer:
        yield Describing(Reply(answer))
    else:
        sight_will_do = bool(clip.frame_times) and not settings.control
        describer = yield from registry.fetch_describer(settings.describer, settings.bits, sight_will_do)
        if settings.control and not describer.info.get("hears"):
            raise InputError(CANNOT_CONTROL)
        answer = yield from _describe(describer, clip, question, decoding_of(settings))
    if settings.judge:
        is_own_answer = describer is not None and is_same_model(settings.judge, settings.describer)
        sentences = yield from judged.decide(settings.judge, clip, question, answer, is_own_answer)
        if all(map(judged.is_clap, plan.settings.listeners)) and not settings.control:
            yield from _listen(clip.sound, sentences, plan)
            yield Done()
            return

    yield from registry.fetch(ENCODER, defaults.ENCODER)
    reading = yield from _read(answer, question, plan, round(clip.seconds, 2))
    yield from _listen(clip.sound, reading, plan)

    if settings.control and describer and clip.sound:
        if describer.info.get("hears"):  # a server is known to be deaf only once it has refused the sound
            yield from _control(describer.describe(clip.muted(), question, decoding_of(settings)), answer, question)
        else:
            yield Noted(CANNOT_CONTROL)
    yield Done()


@dataclass(frozen=True)
class Plan:
    """Settings that are known to go together, with their listeners named and their files read."""

    settings: SoundSettings
    head: "Head | None" = None
    calibration: SoundCalibration | None = None

    @property
    def thresholds(self) -> dict[str, float]:
        fitted = {self.calibration["listener"]: self.calibration["threshold"]} if self.calibration else {}
        return {**fitted, **self.settings.thresholds}

    @property
    def deciders(self) -> list[str]:
        """These listeners decide alone if they run, the foremost first."""
        if self.head:
            return [self.head.listener]
        has_panel = self.calibration and self.calibration["fit"]
        chosen = self.settings.thresholds if has_panel else self.thresholds
        return [listener for listener in self.settings.listeners if listener in chosen]

    def panel(self, working: Sequence[str]) -> Panel | None:
        """Return the panel of these listeners, or None if one of them decides alone."""
        return None if set(self.deciders) & set(working) else panel_for(working, self.calibration)

    @property
    def options(self) -> SoundOptions:
        settings = self.settings
        return SoundOptions(
            describer=settings.describer,
            listeners=list(settings.listeners),
            head=self.head.info if self.head else None,
            thresholds=self.thresholds,
            control=settings.control,
            max_new_tokens=settings.max_new_tokens,
            seed=settings.seed,
            calibration=Path(settings.calibration).name if settings.calibration else None,
            cuts=list(settings.cuts) if settings.cuts else None,
            judge=settings.judge,
        )


def plan_for(settings: SoundSettings) -> Plan:
    DESCRIBER.parse(settings.describer)
    listeners = list(dict.fromkeys(settings.listeners))
    for listener in listeners:
        LISTENER.parse(listener)
    if settings.judge:
        return Plan(judged.with_clap(settings))
    if not all(map(math.isfinite, settings.thresholds.values())):
        raise InputError("A threshold must be a number.")
    if settings.head and settings.calibration:
        raise InputError("A calibration is fitted without a head, and cannot be used with one.")

    if not (settings.head or settings.calibration or settings.thresholds) and kept_file().is_file():
        is_for_these = set(read_calibration(kept_file())["listeners"]) <= set(listeners or defaults.LISTENERS)
        settings = replace(settings, calibration=kept_file() if is_for_these else None)
        listeners = listeners or list(defaults.LISTENERS)

    head = None
    calibration = None
    if settings.head:
        from core.hearing.head import Head

        head = Head.read(settings.head)
        listeners = _including([head.listener], listeners, "This head was trained")
    elif settings.calibration:
        calibration = read_calibration(settings.calibration)
        listeners = _including(calibration["listeners"], listeners, "This calibration was fitted")
    plan = Plan(replace(settings, listeners=tuple(listeners or defaults.LISTENERS)), head, calibration)

    if settings.cuts is not None:
        require_cuts(settings.cuts)
        if plan.deciders:
            raise InputError("Cuts are the panel's. With a head or a threshold, one listener decides alone.")
    return plan


def _open(media: Media | None) -> tuple[Clip, Fingerprint]:
    if isinstance(media, Sound):
        digest = hashlib.sha256(media.channels.tobytes()).hexdigest()
        return Clip(Path(IN_MEMORY), media), Fingerprint(name=IN_MEMORY, sha256=digest)
    clip = open_clip(media)
    return clip, fingerprint(clip.file)


def _input(clip: Clip, source: Fingerprint) -> SoundInput:
    facts = SoundInput(**source, seconds=round(clip.seconds, 2), sound="none", waveform=[])
    if clip.sound:
        facts["sound"] = "silent" if clip.sound.is_silent else "audible"
        facts["waveform"] = clip.sound.outline(WAVEFORM_POINTS)
    return facts


def _describe(describer: Describer, clip: Clip, question: str, decoding: Decoding) -> Generator[Step, None, str]:
    start = perf_counter()
    reply = Reply("")
    yield Describing(reply, describer.info)
    for reply in describer.describe(clip, question, decoding):
        yield Describing(reply, describer.info, perf_counter() - start)
    if not reply.text:
        raise ModelError("The describer's reply was empty, so there is nothing to check.")
    yield Describing(reply, describer.info, perf_counter() - start)  # a server's info is whole only now
    heard = describer.info.get("seconds_heard")
    if heard and clip.seconds > heard:
        yield Noted(f"The describer hears only the first {heard:g} s of the clip. The listeners check all of it.")
    return reply.text


def _read(text: str, question: str, plan: Plan, seconds: float) -> Generator[Step, None, Reading]:
    """Find the claims. YAMNet, if it listens, says which of their words it has a class for."""
    listeners = plan.settings.listeners
    yamnet = None
    for spec in (spec for spec in listeners if kind_of(spec) == YAMNET):
        with suppress(ModelError):  # which is reported when it is to listen
            yamnet = yield from registry.fetch(LISTENER, spec, beside=listeners)
    start = perf_counter()
    answer = read_answer(text, question)
    targets = targets_for([sound_of(mention) for mention in answer.mentions], registry.encoder())
    elapsed = perf_counter() - start  # which leaves out the entailment model, since that may have to load
    vouched = yield from vouched_words(answer.mentions, targets, yamnet if isinstance(yamnet, EventListener) else None)
    statements = answer.statements(vouched)
    targets = {phrase_of(claim): targets[phrase_of(claim)] for one in statements for claim in one.sounds}
    declines = any(one.is_refusal for one in statements) and not any(one.claims for one in statements)
    tags = {parse.span.text: parse.labels for parse in answer.parses}
    yield ClaimsFound(targets, declines, list(answer.plain.asides), tags, elapsed)
    return Reading(statements, targets, seconds)


def _listen(sound: Sound | None, reading: Reading, plan: Plan) -> Iterator[Step]:
    """Have each listener measure the claims. YAMNet goes first, and one that fails leaves the rest to answer."""
    listeners = plan.settings.listeners
    measured: dict[str, Evidence] = {}
    errors: dict[str, ModelError] = {}
    for spec in sorted(listeners, key=lambda spec: (kind_of(spec) != YAMNET, kind_of(spec) == WHISPER)):
        working = [listener for listener in listeners if listener not in errors]
        asked = _left_open(spec, reading, measured, plan.panel(working))
        if asked is not None and not (asked or reading.has_quotes):
            continue
        head = plan.head if plan.head and plan.head.listener == spec else None
        peaks = next((evidence["peaks"] for evidence in measured.values() if "peaks" in evidence), None)
        try:
            listener = yield from registry.fetch(LISTENER, spec, beside=listeners)
            start = perf_counter()
            evidence = yield from measure(
                listener, sound, reading if asked is None else reading.narrowed(asked), peaks, head
            )
        except ModelError as error:
            errors[spec] = error
            yield ListenerFailed(spec, str(error))
            continue
        if asked is not None:
            evidence["asked"] = sorted(asked)
        measured[spec] = evidence
        yield Listened(listener.info, listener.profile, evidence, reading.statements, perf_counter() - start)
    if plan.settings.judge:
        return
    if not measured:
        raise errors[listeners[0]]
    yield from _weigh([spec for spec in listeners if spec not in errors], measured, plan)


def _left_open(spec: str, reading: Reading, measured: Mapping[str, Evidence], panel: Panel | None) -> set[str] | None:
    """Return the phrases that Whisper is still needed for, or None if this listener must hear everything."""
    if not (panel and spec in panel["listeners"] and LISTENED.format(kind_of(spec)) in panel["fit"]["weights"]):
        return None
    first = {one: evidence for one, evidence in measured.items() if kind_of(one) == YAMNET}
    if kind_of(spec) != WHISPER or not first:
        return None
    return Pooled(first, reading.targets, reading.seconds).open_phrases(reading, panel["fit"])


def _weigh(working: Sequence[str], measured: Mapping[str, Evidence], plan: Plan) -> Iterator[Step]:
    deciders = [listener for listener in plan.deciders if listener in working]
    if plan.deciders and not deciders:
        yield Noted(f"{plan.deciders[0]} did not run, so its head or threshold was not used.")
    if plan.calibration and not plan.deciders and not set(plan.calibration["listeners"]) <= set(working):
        yield Noted("The calibration was not fitted for the listeners that ran, so it was not used.")
    panel = plan.panel(working)
    if not panel:
        if plan.settings.cuts:
            yield Noted("These listeners have no fit, so a threshold decides and the cuts were not used.")
        yield Weighed((deciders or working)[0], None)
        return
    panel["listeners"] = [spec for spec in panel["listeners"] if spec in measured]
    yield Weighed(next(spec for spec in measured if spec in panel["listeners"]), panel)


def _control(replies: Iterator[Reply], answer: str, question: str) -> Iterator[Step]:
    reply = Reply("")
    for reply in replies:
        yield DescribingMuted(Control(answer=reply.text, cut_off=reply.cut_off, claims=[]))
    muted = read_answer(reply.text, question).asserted
    claims = [
        Repeat(wording=claim["wording"], also_without_sound=any(same_sound(claim, other) for other in muted))
        for claim in read_answer(answer, question).asserted
    ]
    yield DescribingMuted(Control(answer=reply.text, cut_off=reply.cut_off, claims=claims))


def _including(needed: Sequence[str], chosen: Sequence[str], made: str) -> list[str]:
    """Return the listeners that a file was made for, and then any others."""
    names = ", ".join(needed)
    if chosen and not set(needed) <= set(chosen):
        raise InputError(f"{made} for {names}, and cannot be used with {', '.join(chosen)}.")
    if not chosen and any(":" in spec for spec in needed):  # a file must not choose what gets downloaded or opened
        raise InputError(f"{made} for {names}. Name that listener to use it.")
    for spec in needed:
        LISTENER.parse(spec)
    return list(dict.fromkeys([*needed, *chosen]))
