"""Decode a sound track at a player's times, in memory that does not grow with its rate or its channels."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from av import AudioFrame

from core.media.sound import Samples, Sound
from core.media.tracks import Track, opened, zero_of

MAX_RATE = 48_000  # Hz; no model listens above this
GAP_SECONDS = 0.1  # a jump in the time stamps that is silence, and not rounding
SPARE_SECONDS = 2  # a decoder may give a little more than the packets' times promise


class _Frames:
    """The frames of a track that can be decoded. `lost` adds up the seconds that cannot."""

    def __init__(self, file: Path, track: Track) -> None:
        self.file = file
        self.track = track
        self.lost = 0.0

    def __iter__(self) -> Iterator[tuple[float, AudioFrame]]:
        with opened(self.file) as container:
            zero = zero_of(container)
            for packet in container.demux(container.streams[self.track.index]):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    self.lost += float((packet.duration or 0) * (packet.time_base or 0))
                    continue
                for frame in frames:
                    if isinstance(frame, AudioFrame):
                        yield (frame.time or 0) - zero, frame


class _Tape:
    """Frames written one after another, with silence wherever their times leave a gap."""

    def __init__(self, first: AudioFrame, seconds: float) -> None:
        self.rate = min(first.sample_rate, MAX_RATE)
        self.width = first.layout.nb_channels
        self.rows = np.zeros((min(self.width, 2), round(seconds * self.rate)), np.float32)
        self.length = 0
        self._layout = first.layout
        self._form: tuple[str, str, int] | None = None
        self._converter = av.AudioResampler()

    def add(self, start: float, frame: AudioFrame) -> None:
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        if form != self._form:  # a broadcast may change its form midway
            self._form = form
            self._converter = av.AudioResampler("flt", self._layout, self.rate)
        if start - self.length / self.rate > GAP_SECONDS:
            self.length = min(round(start * self.rate), self.rows.shape[1])
        self._write(self._converter.resample(frame))

    def finish(self) -> Sound:
        self._write(self._converter.resample(None))
        return Sound(self.rows[:, : self.length], self.rate, self.width)

    def _write(self, frames: list[AudioFrame]) -> None:
        for frame in frames:
            room = self.rows.shape[1] - self.length
            samples: Samples = np.nan_to_num(frame.to_ndarray().reshape(-1, self.width)[:room], posinf=0, neginf=0)
            place = slice(self.length, self.length + len(samples))
            self.rows[0, place] = samples[:, 0]
            if self.width > 1:
                self.rows[1, place] = samples[:, 1:].mean(axis=1)
            self.length = place.stop


def read_sound(file: Path, track: Track) -> tuple[Sound | None, float]:
    """The track's sound, and how many seconds of it could not be decoded."""
    frames = _Frames(file, track)
    tape = None
    for start, frame in frames:
        tape = tape or _Tape(frame, track.end + SPARE_SECONDS)
        tape.add(start, frame)
    if tape is None:
        return None, track.end
    return tape.finish(), frames.lost
