"""Cut a soundtrack into windows, and choose the few on which a costly listener is spent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core.media.sound import Samples, Sound, audible_part, is_silent, windows
from core.records.hear import Peak

LONG_SECONDS = 30  # a shorter clip is heard whole by every listener
MOST_WINDOWS = 12  # of a longer one
NEARLY_AS_CLEAR = 0.7  # of a sound's best level; a window that is already chosen and reaches this will do
OVERHANG_SECONDS = 0.25  # a clip that is longer than a window by no more than this gets no second one


@dataclass(frozen=True, eq=False)
class Window:
    """A stretch of mono sound. `span` is the seconds between which it is audible."""

    span: list[float]
    samples: Samples


def audible_windows(sound: Sound | None, rate: int, seconds: float) -> list[Window]:
    """Overlapping windows that cover the sound, less the silent ones."""
    if sound is None:
        return []
    mono = sound.mono(rate)
    places = windows(len(mono), round(seconds * rate))
    if sound.seconds <= seconds + OVERHANG_SECONDS:
        places = places[:1]
    found = []
    for place in places:
        if not is_silent(mono[place]):
            span = [round((place.start + sample) / rate, 2) for sample in audible_part(mono[place])]
            found.append(Window(span, mono[place]))
    return found


def levels_in(spans: Sequence[Sequence[float]], peak: Peak, seconds: float) -> list[float]:
    """How clearly each span holds a sound: by its best moment, and then by how much of it the sound fills."""
    timeline = np.array(peak["timeline"])
    step = seconds / len(timeline)
    levels = []
    for start, end in spans:
        first = min(int(start / step), len(timeline) - 1)
        inside = timeline[first : max(first + 1, int(end / step))]
        levels.append(float(inside.max() + inside.mean()) / 2)
    return levels


def likeliest(candidates: Sequence[Window], peaks: Mapping[str, Peak], seconds: float) -> list[Window]:
    """For each sound, a window in which a cheaper listener found it likeliest. Sounds share windows where they can."""
    if seconds <= LONG_SECONDS or not candidates:
        return list(candidates)
    spans = [window.span for window in candidates]
    by_sound = [np.array(levels_in(spans, peak, seconds)) for peak in peaks.values()]
    chosen: list[int] = []
    for levels in sorted(by_sound, key=np.max, reverse=True):
        is_served = bool(chosen) and levels[chosen].max() >= NEARLY_AS_CLEAR * levels.max()
        if not is_served and len(chosen) < MOST_WINDOWS:
            chosen.append(int(levels.argmax()))
    return [candidates[number] for number in sorted(chosen) or [0]]
