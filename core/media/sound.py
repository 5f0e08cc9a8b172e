"""A soundtrack, and the fixed windows in which listeners hear it."""

import io
import math
from dataclasses import dataclass

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike, NDArray

from core.errors import InputError
from core.media.limits import MAX_MINUTES

Samples = NDArray[np.float32]

SILENCE = 10 ** (-70 / 20)  # peak level, -70 dBFS: above 16-bit dither, below anything recorded on purpose
AUDIBLE = 10 ** (-25 / 20)  # of the peak of a window
CANCELLED = 1 / 20  # of the louder channel's peak
MOST_CHANNELS = 64
RATES = range(1000, 768_001)  # Hz


@dataclass(frozen=True, eq=False)
class Sound:
    """Samples in [-1, 1], shaped (row, sample), at `rate` Hz.

    There are at most two rows, so that memory is bounded: the first channel, which Video-LLaMA hears alone, and the
    mean of the others. `width` is how many channels there were, if there are two rows.
    """

    channels: Samples
    rate: int
    width: int = 2

    @property
    def seconds(self) -> float:
        return float(self.channels.shape[1] / self.rate)

    @property
    def is_silent(self) -> bool:
        return all(map(is_silent, self.channels))

    def mono(self, rate: int) -> Samples:
        """Return the mean of the channels, at `rate` Hz."""
        mixed: Samples = self.channels[0]
        if len(self.channels) > 1:
            shares = np.array([1, self.width - 1], np.float32) / self.width
            mixed = np.einsum("r,rs->s", shares, self.channels)
            loudest: Samples = max(self.channels, key=peak)
            if peak(mixed) < CANCELLED * peak(loudest):  # opposite phases cancel, though a person hears them
                mixed = loudest
        return mixed if rate == self.rate else soxr.resample(mixed, self.rate, rate)

    def to_wav(self, rate: int) -> bytes:
        buffer = io.BytesIO()
        soundfile.write(buffer, self.mono(rate), rate, format="WAV", subtype="PCM_16")
        return buffer.getvalue()

    def outline(self, points: int) -> list[float]:
        """Return the peak level in each of `points` equal stretches, for drawing a waveform."""
        stretches = np.array_split(self.channels, points, axis=1)
        return [round(max(map(peak, stretch)), 3) for stretch in stretches]


def from_array(array: ArrayLike, rate: float) -> Sound:
    """Read a sound from an array: mono, or with its channels along the shorter axis. Whole numbers are PCM."""
    given = np.asarray(array)
    if given.dtype.kind not in "fiu" or given.ndim not in (1, 2) or not given.size:
        raise InputError("The sound must be an array of samples, with one axis or two.")
    if round(rate) not in RATES:
        raise InputError(f"The rate must be from {RATES[0]:,} to {RATES[-1]:,} Hz.")
    channels = np.atleast_2d(given)
    if channels.shape[0] > channels.shape[1]:
        channels = channels.T
    if len(channels) > MOST_CHANNELS:
        raise InputError(f"The sound has more than the limit of {MOST_CHANNELS} channels.")
    if channels.shape[1] / rate > MAX_MINUTES * 60 + 1:
        raise InputError(f"The sound is longer than the limit of {MAX_MINUTES} minutes.")
    rows = [channels[0]] if len(channels) == 1 else [channels[0], channels[1:].mean(axis=0, dtype=np.float32)]
    samples = np.nan_to_num(np.array(rows, np.float32), posinf=0, neginf=0)
    if given.dtype.kind != "f":
        levels = np.iinfo(given.dtype if given.dtype.itemsize <= 4 else np.int16)  # a list of Python's own integers
        half = (levels.max - levels.min + 1) / 2
        samples = ((samples - levels.min) / half - 1).astype(np.float32)
    return Sound(samples, round(rate), len(channels))


def peak(samples: Samples) -> float:
    """Return half the swing from lowest to highest, since a constant offset makes no sound."""
    return float(np.ptp(samples)) / 2 if samples.size else 0.0


def is_silent(samples: Samples) -> bool:
    return peak(samples) < SILENCE


def audible_part(samples: Samples) -> tuple[int, int]:
    """Return where the samples first and last come near their peak."""
    loud = np.flatnonzero(np.abs(samples - samples.mean()) >= AUDIBLE * peak(samples))
    return int(loud[0]), int(loud[-1]) + 1


def windows(samples: int, length: int) -> list[slice]:
    """Return evenly spaced windows of `length` samples that cover everything and overlap by about half."""
    count = 1 + max(0, math.ceil((samples - length) / (length / 2)))
    starts = np.linspace(0, max(0, samples - length), count).round().astype(int)
    return [slice(int(start), min(samples, int(start) + length)) for start in starts]
