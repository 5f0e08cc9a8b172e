"""Long sound: the time to judge it, and the memory to read it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.timing import row
from benchmarks.versions import EXAMPLES, HERE, PROBES, Plan, run
from core.media.clip import open_clip

RATE = 16_000  # Hz
JUDGED_SECONDS = 300
WIDE_RATE = 96_000  # Hz
WIDE_CHANNELS = 8
WIDE_MINUTES = 19


def listening(plan: Plan) -> Iterator[str]:
    """Time five sentences against long sound. The versions take turns."""
    warm_up = joined_examples(plan.scratch / "short.wav", 1)
    files = plan.sounds or [joined_examples(plan.scratch / "long.wav", JUDGED_SECONDS)]
    laps = []
    for file in files * plan.repeats:
        runs = [run(version, PROBES / "judge.py", warm_up, file, "yamnet", "whisper") for version in plan.versions]
        laps.append([float(done.printed) for done in runs])
    yield row("Judge five sentences against long sound", *zip(*laps, strict=True))


def reading(plan: Plan) -> Iterator[str]:
    file = _wide_tone(plan.scratch / "wide.flac")
    peak = run(HERE, PROBES / "read.py", file).peak_gb
    yield row(f"Peak memory to read {WIDE_MINUTES} minutes of 8 channels at 96 kHz", [peak], unit="GB")


def joined_examples(file: Path, seconds: int) -> Path:
    """Write speech and drums in turn, under faint noise that makes every window new to a listener's cache."""
    sounds = [open_clip(EXAMPLES / name).sound for name in ("launch.mp4", "cat_over_drums.mp4")]
    joined = np.concatenate([sound.mono(RATE) for sound in sounds if sound])
    noise = np.random.default_rng(seconds).normal(0, 1e-3, seconds * RATE)
    soundfile.write(file, np.resize(joined, len(noise)) + noise, RATE)
    return file


def _wide_tone(file: Path) -> Path:
    """Write a tone in the first of many channels. The rest are silent, so that the file is small."""
    second = np.zeros((WIDE_RATE, WIDE_CHANNELS), np.int16)
    second[:, 0] = 10_000 * np.sin(2 * np.pi * 440 * np.arange(WIDE_RATE) / WIDE_RATE)
    with soundfile.SoundFile(file, "w", WIDE_RATE, WIDE_CHANNELS, compression_level=0) as stream:
        for _ in range(WIDE_MINUTES * 60):
            stream.write(second)
    return file
