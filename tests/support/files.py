"""Make small sound, video and row files."""

import csv
import json
import subprocess

import numpy as np
import soundfile
from moviepy.config import FFMPEG_BINARY

RATE = 16_000
PITCHES = {"dog barking": 400, "violin playing": 900, "rain falling": 1500, "cat meowing": 2300}


def tone(sound, seconds, rate=RATE):
    return (0.3 * np.sin(2 * np.pi * PITCHES[sound] * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def silence(seconds, rate=RATE):
    return np.zeros(round(seconds * rate), np.float32)


def wav(file, *parts, rate=RATE):
    soundfile.write(file, np.concatenate(parts), rate)
    return file


def ffmpeg(*words, **options):
    return subprocess.run([FFMPEG_BINARY, "-v", "error", "-y", *map(str, words)], check=True, **options)


def video(file, sound=None, *options):
    picture = ["-f", "lavfi", "-i", f"testsrc=s=96x64:r=5:d={2 if sound is None else len(sound) / RATE}"]
    track = [] if sound is None else ["-i", wav(file.with_name("track.wav"), sound)]
    ffmpeg(*picture, *track, "-pix_fmt", "yuv420p", *options, f"file:{file}")
    return file


def table(file, *rows, **dialect):
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return file


def json_lines(file, *rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return file


def results(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
