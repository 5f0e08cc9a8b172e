"""The details of a sound that is heard: whose voice it is like, and whether it comes in the order that is claimed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.claims import Verdict
from core.records.hear import Peak, Voice

SEGMENT_SECONDS = 10  # a voice need only fill its share of one such segment, since others may speak elsewhere
LEAST_VOICED = 0.15  # seconds of clear pitch in a segment, from which a voice can be heard
ENOUGH_VOICED = 0.4  # seconds in all, from which a voice can be ruled out
HEARD_SHARE = 0.3  # of the voiced time, in the voice's usual range
MISSING_SHARE = 0.15  # of it, in the voice's widest range
HIGHEST_SPEECH = 330  # Hz; a higher pitch under speech is more often a whistle, an animal or a cry
CHILD_CHANCE = 0.3  # of the listener's own class for a child's speech, from which a high voice is taken for a child's

PLACED = 0.5  # of a timeline's best value, from which a sound is placed there
BLUR_SECONDS = 1.5  # by which frames and their smoothing stretch a sound


@dataclass(frozen=True)
class Register:
    """Pitches in Hz, set on 69 clips of speech. The usual ranges leave gaps, in which pitch abstains."""

    usual: tuple[int, int]
    widest: tuple[int, int]
    sounds: str


REGISTERS: dict[Voice, Register] = {
    "man": Register((70, 155), (70, 180), "as low as most men's"),
    "woman": Register((180, 275), (160, 500), "as high as most women's"),
    "child": Register((255, HIGHEST_SPEECH), (200, 500), "as high as most children's"),
    "girl": Register((180, HIGHEST_SPEECH), (160, 500), "as high as most girls'"),  # who may be a child or a woman
}

Moments = NDArray[np.float64]
"""The seconds at which a sound is clearly heard."""
Runs = NDArray[np.float64]
"""A row for each run of clear pitch: its start and length in seconds, its pitch, and the chance of a child."""


@dataclass(frozen=True)
class Doubt:
    """Why a sound that is heard gets no tick. `reason` has no full stop."""

    verdict: Verdict
    reason: str
    instead: str = ""


def runs_in(voiced: Sequence[Sequence[float]], during: tuple[float, float] | None) -> Runs:
    runs = np.array(voiced, float).reshape(-1, 4)
    start, end = during or (0, np.inf)
    inside: Runs = runs[(runs[:, 0] >= start) & (runs[:, 0] < end) & (runs[:, 2] <= HIGHEST_SPEECH)]
    return inside


def spoken_by(voice: Voice, runs: Runs) -> Runs:
    """The runs in which that voice is heard."""
    is_usual = _within(runs, REGISTERS[voice].usual)
    is_childlike = (runs[:, 3] >= CHILD_CHANCE) & _within(runs, REGISTERS["child"].widest)
    if voice == "child":
        is_usual |= is_childlike
    elif voice == "woman":
        is_usual &= ~is_childlike
    is_heard = np.zeros(len(runs), bool)
    for segment in _segments(runs):
        seconds = runs[segment & is_usual, 1].sum()
        if seconds >= max(LEAST_VOICED, HEARD_SHARE * runs[segment, 1].sum()):
            is_heard |= segment & is_usual
    return runs[is_heard]


def described(voice: Voice, runs: Runs) -> str:
    """Pitch says how a voice sounds, and not who speaks, so it is worded that way."""
    return f"{REGISTERS[voice].sounds} ({_pitch_of(runs)})"


def _pitch_of(runs: Runs) -> str:
    return f"{np.median(np.repeat(runs[:, 2], (runs[:, 1] * 100).round().astype(int))):.0f} Hz"


def doubt_about(voice: Voice, runs: Runs) -> Doubt:
    """For a voice that is not heard."""
    if runs[:, 1].sum() < ENOUGH_VOICED:
        return Doubt("cannot_tell", f"Speech is heard, but its pitch is too unclear to say if it is like a {voice}'s")
    could_be = _within(runs, REGISTERS[voice].widest)
    may_be_there = any(runs[one & could_be, 1].sum() > MISSING_SHARE * runs[one, 1].sum() for one in _segments(runs))
    may_be_there |= runs[_within(runs, REGISTERS[voice].usual), 1].sum() >= ENOUGH_VOICED  # beside a louder speaker
    other = next((other for other in REGISTERS if len(spoken_by(other, runs))), None)
    if may_be_there or not other:
        return Doubt(
            "cannot_tell", f"Speech is heard, but its pitch of {_pitch_of(runs)} may or may not be a {voice}'s"
        )
    reason = f"Speech is heard, but in a voice {described(other, runs)}"
    return Doubt("hallucinated", reason, instead="a low voice" if other == "man" else "a high voice")


def moments_of(peak: Peak | None, seconds: float) -> Moments:
    if not peak:
        return np.empty(0)
    timeline = np.array(peak["timeline"])
    return (np.flatnonzero(timeline >= PLACED * timeline.max()) + 0.5) * seconds / len(timeline)


def doubt_about_order(earlier: Moments, later: Moments) -> Doubt | None:
    """An order holds if the later sound is heard after the earlier one has begun, even if it is also heard before."""
    if not (len(earlier) and len(later)):
        return Doubt("cannot_tell", "It is heard, but its order was not checked")
    lead = later.mean() - earlier.mean()
    if lead > 0 or later.max() - earlier.min() > BLUR_SECONDS:
        return None
    if lead < -BLUR_SECONDS:
        return Doubt("hallucinated", "It is heard, but before the sound that it is said to follow")
    return Doubt("cannot_tell", "It is heard, but too close to the sound before it to tell their order")


def clock(seconds: float) -> str:
    return "{}:{:02}".format(*divmod(round(seconds), 60))


def _within(runs: Runs, pitches: tuple[int, int]) -> NDArray[np.bool_]:
    return (runs[:, 2] >= pitches[0]) & (runs[:, 2] <= pitches[1])


def _segments(runs: Runs) -> list[NDArray[np.bool_]]:
    numbers = runs[:, 0] // SEGMENT_SECONDS
    return [numbers == number for number in np.unique(numbers)]
