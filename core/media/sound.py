"""A soundtrack, and the fixed windows in which listeners hear it."""

import io
import math
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]

SILENCE = 10 ** (-70 / 20)  # peak level, -70 dBFS: above 16-bit dither, below anything recorded on purpose
AUDIBLE = 10 ** (-25 / 20)  # of the peak of a window


@dataclass(frozen=True, eq=False)
class Sound:
    """Samples in [-1, 1], shaped (channels, samples), at `rate` Hz."""

    channels: Samples
    rate: int

    @property
    def seconds(self) -> float:
        return float(self.channels.shape[1] / self.rate)

    def mono(self, rate: int) -> Samples:
        """The mean of the channels, at `rate` Hz."""
        mixed: Samples = self.channels.mean(axis=0)
        loudest: Samples = max(self.channels, key=peak)
        if peak(mixed) < peak(loudest) / 20:  # channels in opposite phase cancel, though a person hears them
            mixed = loudest
        return mixed if rate == self.rate else soxr.resample(mixed, self.rate, rate)

    def zeroed(self) -> "Sound":
        return Sound(np.zeros_like(self.channels), self.rate)

    def to_wav(self, rate: int) -> bytes:
        buffer = io.BytesIO()
        soundfile.write(buffer, self.mono(rate), rate, format="WAV", subtype="PCM_16")
        return buffer.getvalue()

    def outline(self, points: int) -> tuple[float, ...]:
        """The peak level in each of `points` equal stretches, for drawing a waveform."""
        return tuple(round(peak(part), 3) for part in np.array_split(self.channels, points, axis=1))


def peak(samples: Samples) -> float:
    return float(np.abs(samples).max(initial=0))


def is_silent(samples: Samples) -> bool:
    return peak(samples) < SILENCE


def audible_part(samples: Samples) -> tuple[int, int]:
    """Where the samples first and last come near their peak."""
    loud = np.flatnonzero(np.abs(samples) >= AUDIBLE * peak(samples))
    return int(loud[0]), int(loud[-1]) + 1


def windows(samples: int, length: int) -> list[slice]:
    """Evenly spaced windows of `length` samples that cover everything and overlap by about half."""
    count = 1 + max(0, math.ceil((samples - length) / (length / 2)))
    starts = np.linspace(0, max(0, samples - length), count).round().astype(int)
    return [slice(int(start), min(samples, int(start) + length)) for start in starts]
