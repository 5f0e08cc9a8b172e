"""What a listener that hears every moment measures: YAMNet.

A phrase's level in a frame is the mean chance of the listener's classes, weighted by how near each is to it in meaning.
"""

from collections.abc import Sequence

import numpy as np

from core.hearing.evidence import Reading, traces
from core.hearing.windows import audible_windows
from core.media.sound import Sound
from core.models.roles import EventListener, Matrix
from core.records.hear import Evidence, Heard, Peak

SHARPNESS = 13.0  # of the softmax over a phrase's cosines with the classes
FLOOR = 1 / 2048  # added to a level before its logarithm; YAMNet's chances come in steps of 1/256
FRAMES_AVERAGED = 3  # one loud frame is often a slip
WINDOW_SECONDS = 10.0  # by which the scores are stored, as Whisper's are
HALF = 0.5  # of its best level, down to which a sound is taken to last
CLASSES_SHOWN = 5
LEAST_CHANCE = 0.1  # of a class that is shown
CLEAR_CHANCE = 0.2  # of one that is more than a guess; not fitted
NO_SOUNDS = ("silence", "inside", "outside")  # classes for a gap, or for a place


def measure(listener: EventListener, sound: Sound | None, reading: Reading) -> Evidence:
    windows = audible_windows(sound, listener.rate, WINDOW_SECONDS)
    phrases = reading.phrases
    sentences = [statement.span.text for statement in reading.statements]
    evidence = Evidence(spans=[window.span for window in windows], phrases={}, sentences={}, head={}, transcript=None)
    if sound is None or not windows:
        return evidence

    chances = _smoothed(listener.listen(sound.mono(listener.rate)))
    weights = np.exp(SHARPNESS * listener.likeness([*phrases, *sentences]))
    levels = chances @ (weights / weights.sum(axis=1, keepdims=True)).T
    scores = np.log(_by_window(levels, evidence["spans"], listener) + FLOOR)
    evidence["phrases"] = traces(phrases, scores[:, : len(phrases)])
    evidence["sentences"] = traces(sentences, scores[:, len(phrases) :])
    evidence["peaks"] = {
        phrase: _peak(levels[:, phrases.index(phrase)], listener, sound.seconds) for phrase in reading.claimed
    }
    evidence["classes"] = _strongest(chances, listener, sound.seconds)
    return evidence


def _smoothed(chances: Matrix) -> Matrix:
    """The running mean over time."""
    padded = np.pad(chances, ((FRAMES_AVERAGED // 2,) * 2, (0, 0)), mode="edge")
    mean: Matrix = np.lib.stride_tricks.sliding_window_view(padded, FRAMES_AVERAGED, axis=0).mean(axis=-1)
    return mean


def _by_window(levels: Matrix, spans: Sequence[Sequence[float]], listener: EventListener) -> Matrix:
    """The best level among the frames that overlap each span."""
    starts = np.arange(len(levels)) * listener.hop_seconds
    ends = starts + listener.frame_seconds
    return np.stack([levels[(starts <= end) & (ends >= start)].max(axis=0, initial=0) for start, end in spans])


def _peak(levels: Matrix, listener: EventListener, seconds: float) -> Peak:
    """The timeline holds square roots, so that a quiet sound shows beside a loud one."""
    start, end = _stretch(levels, listener, seconds)
    return Peak(start=start, end=end, timeline=np.sqrt(levels).astype(float).round(2).tolist())


def _stretch(levels: Matrix, listener: EventListener, seconds: float) -> tuple[float, float]:
    """The seconds around the best frame in which the level stays high."""
    best = int(levels.argmax())
    low = np.flatnonzero(levels < HALF * levels[best])
    first = int(low[low < best].max(initial=-1)) + 1
    last = int(low[low > best].min(initial=len(levels))) - 1
    end = min(last * listener.hop_seconds + listener.frame_seconds, seconds)
    return first * listener.hop_seconds, round(end, 2)


def _strongest(chances: Matrix, listener: EventListener, seconds: float) -> list[Heard]:
    best = chances.max(axis=0)
    heard: list[Heard] = []
    for number in np.argsort(-best, kind="stable"):
        name = listener.classes[number].lower().partition(", ")[0]
        if best[number] < LEAST_CHANCE or len(heard) == CLASSES_SHOWN:
            break
        if name not in NO_SOUNDS:
            start, end = _stretch(chances[:, number], listener, seconds)
            chance = round(float(best[number]), 2)
            heard.append(Heard(wording=name, score=chance, start=start, end=end, clear=chance >= CLEAR_CHANCE))
    return heard
