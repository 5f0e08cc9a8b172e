"""The pitch of a voice, by autocorrelation, with steady background noise taken out first."""

from itertools import pairwise
from statistics import median

import numpy as np
import soxr

from core.media.sound import Samples
from core.models.roles import Matrix

RATE = 4000  # Hz
FRAME = 200  # samples: 50 ms, which is three periods of the lowest voice
HOP = 40
FREQUENCIES = np.arange(72, 1500, 8)  # Hz, where a voice's harmonics stand out
PERIODS = np.arange(1 / 500, 1 / 70, 1 / 16_000)  # seconds; finer than a sample, as a child's is only a few long
NOISE_QUANTILE = 0.3  # of each frequency over time
NOISE_FRAMES = 256  # at most, for that quantile; neighbours are much alike
COMPRESSION = 1.4  # the power of the spectrum; under 2, one loud harmonic does not decide
LEAST_CLARITY = 0.45  # of the autocorrelation's peak
LEAST_ENERGY = 0.01  # of that of the loud frames
MOST_JUMP = 0.08  # in the logarithm of the pitch, from one frame to the next
LEAST_FRAMES = 6

# So few frequencies and periods are needed that a product of matrices beats a Fourier transform.
_PHASES = 2 * np.pi * np.outer(np.arange(FRAME) / RATE, FREQUENCIES)
_TAPER = np.hanning(FRAME)
TAPERED_COSINES, TAPERED_SINES = ((_TAPER[:, None] * wave(_PHASES)).astype(np.float32) for wave in (np.cos, np.sin))
BY_PERIOD = np.cos(2 * np.pi * np.outer(FREQUENCIES, PERIODS)).astype(np.float32)
_DECAY = np.fft.irfft(np.abs(np.fft.rfft(_TAPER, 4 * FRAME)) ** COMPRESSION)
TAPER_DECAY = np.interp(PERIODS * RATE, np.arange(len(_DECAY)), _DECAY / _DECAY[0]).astype(np.float32)


def voiced(samples: Samples, rate: int) -> list[tuple[float, float, float]]:
    """Return the start and length in seconds, and the median pitch in Hz, of each unbroken run of clear pitch."""
    sound = soxr.resample(samples, rate, RATE)
    if len(sound) < FRAME:
        return []
    frames = np.lib.stride_tricks.sliding_window_view(sound, FRAME)[::HOP]
    centred = frames - frames.mean(axis=1, keepdims=True)
    spectra = np.sqrt(np.square(centred @ TAPERED_COSINES) + np.square(centred @ TAPERED_SINES))
    sampled = np.sort(spectra[:: 1 + len(spectra) // NOISE_FRAMES], axis=0)
    spectra = (spectra - sampled[int(NOISE_QUANTILE * len(sampled))]).clip(0)

    # Half of the taper's own decay is left in, which favours the true period over its multiples.
    clarity = _autocorrelation(spectra) / np.sqrt(TAPER_DECAY)
    is_peak = (clarity[:, 1:-1] >= clarity[:, :-2]) & (clarity[:, 1:-1] >= clarity[:, 2:])
    peaks = clarity[:, 1:-1] * is_peak
    pitches = 1 / PERIODS[1:-1][peaks.argmax(axis=1)]
    energies = np.square(spectra).sum(axis=1)
    is_clear = (peaks.max(axis=1) > LEAST_CLARITY) & (energies > LEAST_ENERGY * np.percentile(energies, 95))

    goes_on = is_clear[1:] & is_clear[:-1] & (np.abs(np.diff(np.log(pitches))) <= MOST_JUMP)
    edges = np.flatnonzero(np.r_[True, ~goes_on, True]).tolist()
    runs = [(first, pitches[first:stop]) for first, stop in pairwise(edges) if stop - first >= LEAST_FRAMES]
    return [(first * HOP / RATE, len(run) * HOP / RATE, median(run.tolist())) for first, run in runs]


def _autocorrelation(spectra: Matrix) -> Matrix:
    powers = spectra**COMPRESSION
    normalised: Matrix = powers @ BY_PERIOD / (powers.sum(axis=1, keepdims=True) + 1e-12)
    return normalised
