"""The pitch of a voice, by autocorrelation, with steady background noise taken out first."""

import numpy as np
import soxr
from scipy import fft

from core.media.sound import Samples
from core.models.roles import Matrix

RATE = 8000  # Hz
FRAME = 400  # samples: 50 ms, which is three periods of the lowest voice
HOP = 80
BINS = 1024
BAND = (70, 1500)  # Hz, where a voice's harmonics stand out
LAG_RATE = 2 * RATE  # lags are interpolated, since a child's period is only a few samples
LAGS = np.arange(LAG_RATE // 500, LAG_RATE // 70)
NOISE_PERCENTILE = 30  # of each frequency over time
COMPRESSION = 1.4  # the power of the spectrum; under 2, one loud harmonic does not decide
LEAST_CLARITY = 0.45  # of the autocorrelation's peak
LEAST_ENERGY = 0.01  # of that of the loud frames
MOST_JUMP = 0.08  # in the logarithm of the pitch, from one frame to the next
LEAST_FRAMES = 6


def voiced(samples: Samples, rate: int) -> list[tuple[float, float, float]]:
    """The start and length in seconds, and the median pitch in Hz, of each unbroken run of clear pitch."""
    sound = soxr.resample(samples, rate, RATE)
    if len(sound) < FRAME:
        return []
    frames = np.lib.stride_tricks.sliding_window_view(sound, FRAME)[::HOP]
    taper = np.hanning(FRAME).astype(np.float32)
    spectra = np.abs(fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * taper, BINS))
    frequencies = fft.rfftfreq(BINS, 1 / RATE)
    spectra = (spectra - np.percentile(spectra, NOISE_PERCENTILE, axis=0).astype(np.float32)).clip(0)
    spectra *= (frequencies > BAND[0]) & (frequencies < BAND[1])

    # Half of the taper's own decay is left in, which favours the true period over its multiples.
    clarity = _autocorrelation(spectra) / np.sqrt(_autocorrelation(np.abs(fft.rfft(taper, BINS))[None]))
    is_peak = (clarity[:, 1:-1] >= clarity[:, :-2]) & (clarity[:, 1:-1] >= clarity[:, 2:])
    peaks = clarity[:, 1:-1] * is_peak
    pitches = LAG_RATE / LAGS[1:-1][peaks.argmax(axis=1)]
    energies = np.square(spectra).sum(axis=1)
    is_clear = (peaks.max(axis=1) > LEAST_CLARITY) & (energies > LEAST_ENERGY * np.percentile(energies, 95))

    goes_on = is_clear[1:] & is_clear[:-1] & (np.abs(np.diff(np.log(pitches))) <= MOST_JUMP)
    runs = [run for run in np.split(np.arange(len(pitches)), np.flatnonzero(~goes_on) + 1) if len(run) >= LEAST_FRAMES]
    return [(int(run[0]) * HOP / RATE, len(run) * HOP / RATE, float(np.median(pitches[run]))) for run in runs]


def _autocorrelation(spectra: Matrix) -> Matrix:
    lagged = fft.irfft(spectra**COMPRESSION, BINS * LAG_RATE // RATE)
    normalised: Matrix = lagged[:, LAGS] / (lagged[:, :1] + 1e-12)
    return normalised
