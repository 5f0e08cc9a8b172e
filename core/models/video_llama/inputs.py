"""Frames and sound, prepared exactly as the original does. Its listeners' input is prepared differently."""

from fractions import Fraction

import numpy as np
import torch
from torch.nn import functional
from torchaudio.compliance import kaldi
from torchaudio.functional import resample
from transformers.utils.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from core.media.clip import Clip
from core.media.sound import Sound

FRAMES = 8
SCALING = "scale=224:224:flags=bilinear"  # bit for bit what decord delivers; FFmpeg's default is bicubic

RATE = 16_000  # Hz
EXCERPTS = 8
EXCERPT_SECONDS = 2
MEL_BINS = 128
MEL_FRAMES = 204
MEL_FRAME_SAMPLES = 400
MEL_MEAN = -4.268
MEL_STD = 9.138


def frame_indices(total: int) -> list[int]:
    count = min(FRAMES, total)
    return [number * total // count for number in range(count)]


def pixels(clip: Clip) -> torch.Tensor:
    """Return normalised frames, shaped (frame, colour, 224, 224)."""
    frames = torch.from_numpy(np.array(clip.frames(frame_indices(len(clip.frame_times)), SCALING)))
    return ((frames / 255 - torch.tensor(OPENAI_CLIP_MEAN)) / torch.tensor(OPENAI_CLIP_STD)).permute(0, 3, 1, 2)


def waveform(sound: Sound) -> torch.Tensor:
    """Return a copy of every channel at 16 kHz, at least one mel frame long."""
    track = resample(torch.tensor(sound.channels), sound.rate, RATE)
    return functional.pad(track, (0, max(0, MEL_FRAME_SAMPLES - track.shape[1])))


def excerpt_bounds(samples: int) -> list[tuple[int, int]]:
    """Return where each excerpt starts and ends. As in the original code, none reaches the end of a long track."""
    spacing = Fraction(max(samples / RATE - EXCERPT_SECONDS, 0)) / EXCERPTS
    starts = [spacing * number for number in range(EXCERPTS)]
    return [(int(start * RATE), min(samples, int((start + EXCERPT_SECONDS) * RATE))) for start in starts]


def excerpts(track: torch.Tensor) -> list[torch.Tensor]:
    centred = []
    for start, end in excerpt_bounds(track.shape[1]):
        track[:, start:end] -= track[:, start:end].mean()  # in place, so overlapping excerpts affect one another
        centred.append(track[:, start:end].clone())
    return centred


def spectrograms(sound: Sound) -> torch.Tensor:
    """Return normalised log-mel spectrograms of channel 0, shaped (excerpt, 1, 128, 204)."""
    mels = torch.stack(
        [
            kaldi.fbank(excerpt, channel=0, htk_compat=True, window_type="hanning", num_mel_bins=MEL_BINS).T
            for excerpt in excerpts(waveform(sound))
        ]
    )
    return (functional.pad(mels, (0, MEL_FRAMES - mels.shape[2]))[:, None] - MEL_MEAN) / MEL_STD
