"""A check of sound by a judge. The listeners are heard beside it, and move no verdict."""

from collections.abc import Generator
from copy import deepcopy
from dataclasses import dataclass, replace
from time import perf_counter

import numpy as np

from core.claims import combined, findings, scores
from core.english.edits import edited
from core.english.sentences import Span
from core.errors import InputError
from core.hearing.claims import Statement
from core.hearing.vocabulary import Reading
from core.judge.judgement import Judgement
from core.judge.quotes import overlaps
from core.judge.request import Inquiry
from core.media.clip import Clip
from core.media.sound import Sound
from core.models import defaults, registry
from core.models.adapters import JUDGE, LISTENERS
from core.models.roles import ModelInfo, kind_of
from core.models.specs import is_served
from core.options import SoundSettings
from core.records.hear import Result, SoundRecord
from core.steps import Loading, Noted

SERVED_SECONDS = 300  # the most sound that an endpoint is sent: 13 MB, where some servers take no request over 20
SILENCE = Sound(np.zeros((1, 16_000), np.float32), 16_000)  # stands for a missing sound track


@dataclass(frozen=True)
class Judged:
    """A step: what the judge has decided so far."""

    judge: ModelInfo
    judgement: Judgement
    seconds: float
    doing = "The judge is listening"


def decide(
    spec: str, clip: Clip, question: str, answer: str, is_own_answer: bool
) -> Generator[Judged | Loading | Noted, None, Reading]:
    """Have the judge decide the answer. Return its whole sentences, as CLAP is given them for the paper's rule."""
    judge = yield from registry.fetch(JUDGE, spec)
    sound = clip.sound or SILENCE
    inquiry = Inquiry(judge, replace(clip, sound=sound), question, is_own_answer)
    limit = SERVED_SECONDS if is_served(spec) else judge.info.get("seconds_heard")
    if limit and round(sound.seconds) > limit:
        opening = replace(sound, channels=sound.channels[:, : round(limit * sound.rate)])
        inquiry = replace(inquiry, media=replace(clip, sound=opening), seconds_heard=limit)
        yield Noted(f"The judge hears only the first {limit:g} s. The rest is unheard, so nothing is called false.")
    start = perf_counter()
    for judgement in inquiry.decide(answer):
        yield Judged(inquiry.info, judgement, perf_counter() - start)
    yield from map(Noted, judgement.notes)
    statements = [Statement(Span(one["text"], *one["span"])) for one in judgement.sentences]
    return Reading(statements, {}, round(clip.seconds, 2))


def with_clap(settings: SoundSettings) -> SoundSettings:
    """Return a judged check's settings, whose listeners are a CLAP and those that the user named."""
    JUDGE.parse(str(settings.judge))
    if settings.head or settings.calibration or settings.thresholds or settings.cuts:
        raise InputError("A judge decides alone, so it takes no head, calibration, threshold or cuts.")
    named = list(dict.fromkeys(settings.listeners))
    return replace(settings, listeners=tuple(named if any(map(is_clap, named)) else [defaults.CLAP, *named]))


def is_clap(spec: str) -> bool:
    return LISTENERS[kind_of(spec)].is_cosine


def with_judgement(record: SoundRecord, step: Judged) -> SoundRecord:
    """Return the record with the judge's claims as its own."""
    judgement = step.judgement
    return {
        **record,
        **scores(judgement.sentences),
        "sentences": judgement.sentences,
        "verdict": combined(sentence["verdict"] for sentence in judgement.sentences),
        "asides": judgement.asides,
        "edits": judgement.edits,
        "corrected": edited(record["answer"], judgement.edits),
        "models": {**record["models"], "judge": step.judge},
        "seconds": {**record["seconds"], "check": round(step.seconds, 3)},
    }


def with_listener(record: SoundRecord, spec: str, result: Result) -> SoundRecord:
    """Return the record with a listener's times and its dissent added to the judge's claims on the same words."""
    sentences = deepcopy(record["sentences"])
    for own in findings(result["sentences"]):
        place = Span(own["claim"]["wording"], *own["claim"]["span"])
        for finding in (one for one in findings(sentences) if overlaps(one, place)):
            if own.get("start") is not None and finding.get("start") is None:
                finding["start"], finding["end"] = own["start"], own["end"]
            if own["verdict"] not in (finding["verdict"], "cannot_tell"):
                stance = "bears out" if own["verdict"] == "supported" else "disputes"
                finding["reason"] += f" {LISTENERS[kind_of(spec)].name} {stance} “{place.text}”."
    return {**record, "sentences": sentences}
