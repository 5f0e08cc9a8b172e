"""The details of a claimed sound: its time, its order, and whose voice it is like."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from core.claims import Claim, Finding, Type, Verdict
from core.english.times import clock
from core.hearing.pooled import Pooled
from core.hearing.vocabulary import Query
from core.records.hear import Voice

OVERRUN_SECONDS = 1.5  # by which a written time may pass the end of the clip
ELSEWHERE = 0.4  # of its timeline's best value; a sound that is no clearer at its claimed time is not there
PLACED = 0.5  # of that value, from which a sound is placed at a moment
BLUR_SECONDS = 1.5  # by which frames and their smoothing stretch a sound

SPEAKER_SECONDS = 10  # a voice need only fill its share of one such segment, since others may speak elsewhere
LEAST_VOICED = 0.15  # seconds of clear pitch in a segment, from which a voice can be heard
ENOUGH_VOICED = 0.4  # seconds in all, from which a voice can be ruled out
HEARD_SHARE = 0.35  # of the voiced time, in the voice's usual range
MISSING_SHARE = 0.15  # of it, in the voice's widest range
COVERING = 0.25  # the mean chance of other sound, from which pitch rules out no voice
HIGHEST_SPEECH = 330  # Hz; a higher pitch under speech is more often a whistle, an animal or a cry
CHILD_CHANCE = 0.3  # of the listener's own class for a child's speech, from which a high voice is taken for a child's
START, SECONDS, PITCH, CHILD = range(4)

Runs = NDArray[np.float64]
"""A row for each run of clear pitch, with those four columns."""


@dataclass(frozen=True)
class Register:
    """Pitches in Hz, set on 69 clips of speech. The usual ranges leave a gap, in which pitch abstains."""

    usual: tuple[int, int]
    widest: tuple[int, int]
    sounds: str


REGISTERS: dict[Voice, Register] = {
    "man": Register((70, 155), (70, 180), "as low as most men's"),
    "woman": Register((180, 275), (160, HIGHEST_SPEECH), "as high as most women's"),
    "child": Register((255, HIGHEST_SPEECH), (160, HIGHEST_SPEECH), "as high as most children's"),
    "girl": Register((180, HIGHEST_SPEECH), (160, HIGHEST_SPEECH), "as high as most girls'"),  # a child or a woman
}


@dataclass(frozen=True)
class Decision:
    """A verdict with its grounds. `reason` has no full stop, and `instead` is what is heard in the claim's place."""

    verdict: Verdict
    reason: str
    chance: float | None = None
    type: Type | None = None
    instead: str = ""
    unchecked: bool = False

    def write_to(self, finding: Finding) -> None:
        finding.update({"verdict": self.verdict, "reason": f"{self.reason}.", "chance": self.chance, "type": self.type})
        finding.pop("instead", None)
        if self.instead:
            finding["instead"] = self.instead
        if self.unchecked:
            finding.update({"unchecked": True, "reason": self.reason})


def not_checked(reason: str) -> Decision:
    """Decide nothing. `reason` is a short phrase."""
    return Decision("cannot_tell", reason, unchecked=True)


def on_details(pooled: Pooled, query: Query, presence: Decision, anywhere: Verdict) -> Iterator[Decision]:
    """Decide a sound's details, given whether it is there at its claimed time, and anywhere in the clip."""
    here = presence.verdict
    claim = query.claim
    peak = pooled.peaks.get(query.key)
    if max(claim.get("during") or [0]) > pooled.seconds + OVERRUN_SECONDS:
        yield Decision("hallucinated", f"The clip ends at {clock(pooled.seconds)}")
    elif here == "supported":
        if not query.during and (claim.get("during") or claim.get("part")):
            yield not_checked("only the yamnet listener can check a time")
        for decision in _on_voices(pooled, query):
            yield replace(decision, chance=presence.chance) if decision.verdict == "supported" else decision
    elif peak and anywhere == "supported":
        best = pooled.peaks[query.phrase]
        if here == "hallucinated" or max(peak["timeline"]) <= ELSEWHERE * max(best["timeline"]):
            when = f"from {clock(best['start'])} to {clock(best['end'])}"
            yield Decision("hallucinated", f"It is heard {when}, and not at that time")


def on_order(pooled: Pooled, earlier: Claim, later: Claim) -> Decision | None:
    """Check the order of two heard sounds. It holds if the later is heard at all after the earlier has begun."""
    before, after = (_moments(pooled, pooled.query(claim)) for claim in (earlier, later))
    if not (len(before) and len(after)):
        return Decision("cannot_tell", "It is heard, but its order was not checked")
    lead = after.mean() - before.mean()
    if lead > 0 or after.max() - before.min() > BLUR_SECONDS:
        return None
    if lead >= -BLUR_SECONDS or any(map(pooled.is_easily_missed, (earlier, later))):
        return Decision("cannot_tell", "It is heard, but it is not clear which of the two sounds comes first")
    return Decision("hallucinated", "It is heard, but before the sound that it is said to follow")


def _moments(pooled: Pooled, query: Query) -> NDArray[np.float64]:
    """Return the seconds at which a sound is clearly heard."""
    voices = pooled.target(query.claim).get("voices")
    if voices:
        return _spoken_by(voices[0], _pitch_runs(pooled, query))[:, START]
    if query.key not in pooled.peaks:
        return np.empty(0)
    timeline = np.array(pooled.peaks[query.key]["timeline"])
    return (np.flatnonzero(timeline >= PLACED * timeline.max()) + 0.5) * pooled.seconds / len(timeline)


# Voices. Pitch says how a voice sounds, and not who speaks, so the reasons are worded that way.


def _on_voices(pooled: Pooled, query: Query) -> Iterator[Decision]:
    runs = _pitch_runs(pooled, query)
    voices = pooled.target(query.claim).get("voices", [])
    spoken = {voice: _spoken_by(voice, runs) for voice in voices}
    for voice, own in spoken.items():
        if not pooled.peaks:
            yield not_checked("only the yamnet listener can check a voice")
        elif len(own):
            yield Decision("supported", f"Speech is heard, in a voice {REGISTERS[voice].sounds} ({_pitch(own)})")
        elif any(map(len, spoken.values())):  # the claim is half true
            yield Decision("cannot_tell", f"Speech is heard, but in no voice that is clearly like a {voice}'s")
        else:
            yield _on_unheard(voice, runs, pooled.peaks[query.key]["masking"])


def _on_unheard(voice: Voice, runs: Runs, masking: float) -> Decision:
    if masking >= COVERING:
        return Decision("cannot_tell", "Speech is heard, but other sound covers the voice too much to say whose it is")
    if runs[:, SECONDS].sum() < ENOUGH_VOICED:
        return Decision("cannot_tell", f"Speech is heard, but its pitch is too unclear to say if it is a {voice}'s")
    register = REGISTERS[voice]
    could_be = runs[:, SECONDS] * _within(runs, register.widest)
    has_a_share = any(could_be[one].sum() > MISSING_SHARE * runs[one, SECONDS].sum() for one in _segments(runs))
    may_be_drowned = runs[_within(runs, register.usual), SECONDS].sum() >= ENOUGH_VOICED
    other = next((other for other in REGISTERS if len(_spoken_by(other, runs))), None)
    if has_a_share or may_be_drowned or not other:
        return Decision("cannot_tell", f"Speech is heard, but {_pitch(runs)} may or may not be a {voice}'s pitch")
    reason = f"Speech is heard, but in a voice {REGISTERS[other].sounds} ({_pitch(runs)})"
    return Decision("hallucinated", reason, type="C", instead="a low voice" if other == "man" else "a high voice")


def _pitch_runs(pooled: Pooled, query: Query) -> Runs:
    voiced = next((evidence["voiced"] for evidence in pooled.evidence.values() if "voiced" in evidence), [])
    runs = np.array(voiced, float).reshape(-1, 4)
    start, end = query.during or (0, np.inf)
    inside: Runs = runs[(runs[:, START] >= start) & (runs[:, START] < end) & (runs[:, PITCH] <= HIGHEST_SPEECH)]
    return inside


def _spoken_by(voice: Voice, runs: Runs) -> Runs:
    """Return the runs in which a voice is heard."""
    is_usual = _within(runs, REGISTERS[voice].usual)
    is_childlike = (runs[:, CHILD] >= CHILD_CHANCE) & _within(runs, REGISTERS["girl"].usual)
    if voice == "child":
        is_usual |= is_childlike
    elif voice == "woman":
        is_usual &= ~is_childlike
    is_heard = np.zeros(len(runs), bool)
    for segment in _segments(runs):
        if runs[segment & is_usual, SECONDS].sum() >= max(LEAST_VOICED, HEARD_SHARE * runs[segment, SECONDS].sum()):
            is_heard |= segment & is_usual
    spoken: Runs = runs[is_heard]
    return spoken


def _pitch(runs: Runs) -> str:
    """Word the median pitch over time."""
    return f"{np.median(np.repeat(runs[:, PITCH], (runs[:, SECONDS] * 100).round().astype(int))):.0f} Hz"


def _within(runs: Runs, pitches: tuple[int, int]) -> NDArray[np.bool_]:
    return (runs[:, PITCH] >= pitches[0]) & (runs[:, PITCH] <= pitches[1])


def _segments(runs: Runs) -> list[NDArray[np.bool_]]:
    numbers = runs[:, START] // SPEAKER_SECONDS
    return [numbers == number for number in np.unique(numbers)]
