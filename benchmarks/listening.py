"""Judging sentences, and how its cost grows with the length of the sound."""

from collections import deque
from collections.abc import Iterator
from functools import partial

import numpy as np
import psutil

from benchmarks.baselines import one_pass
from benchmarks.timing import row, seconds
from core.hearing.claims import claims_of
from core.hearing.evidence import audible_windows, measure
from core.media.clip import open_clip
from core.media.sound import Sound
from core.models import shelf
from core.models.whisper import Whisper
from demo.examples import SOUNDS

SENTENCES = [
    "I hear drums playing.",
    "A man is speaking in the background.",
    "There is the sound of a dog growling.",
    "I can also hear a kettle whistling.",
    "A crowd is applauding.",
]
LENGTHS = (30, 60, 150, 300)  # seconds

_dice = np.random.default_rng(0)


def judging(repeats: int) -> Iterator[str]:
    """The baseline scores only the five claims. The product also scores whole sentences, priors and its vocabulary."""
    whisper = shelf.get("listener", "whisper")
    _judge(whisper, _sound(1))
    plain, tuned = [], []
    for sound in [_sound(30) for _ in range(repeats)]:
        whisper._priors.clear()
        tuned.append(seconds(partial(_judge, whisper, sound)))
        plain.append(seconds(partial(_judge_in_passes, whisper, sound)))
    yield row("Judge five sentences against 30 s of sound", plain, tuned)


def growth(_repeats: int) -> Iterator[str]:
    whisper = shelf.get("listener", "whisper")
    _judge(whisper, _sound(1))
    yield "\n| Sound | Listening | For each second of sound | Memory afterwards |\n|---|---|---|---|"
    for length in LENGTHS:
        time = seconds(partial(_judge, whisper, _sound(length)))
        gigabytes = psutil.Process().memory_info().rss / 1e9
        yield f"| {length} s | {time:.1f} s | {time / length:.2f} s | {gigabytes:.2f} GB |"


def _sound(length: int) -> Sound:
    """An example's drums, under faint noise that makes every window new to the cache."""
    drums = open_clip(SOUNDS[0].file).sound
    assert drums
    samples = np.resize(drums.mono(Whisper.rate), (1, length * Whisper.rate))
    return Sound((samples + _dice.normal(0, 1e-4, samples.shape)).astype(np.float32), Whisper.rate)


def _judge(whisper: Whisper, sound: Sound) -> None:
    deque(measure(whisper, sound, SENTENCES))


def _judge_in_passes(whisper: Whisper, sound: Sound) -> None:
    for _, window in audible_windows(whisper, sound):
        for claim in (claim for sentence in SENTENCES for claim in claims_of(sentence)):
            one_pass(whisper, window, claim.phrase)
