"""What a video or sound file holds, which of its tracks a player would play, and that track's sound."""

import mimetypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition, Stream

from core.errors import InputError
from core.media.ffmpeg import GUARDS
from core.media.limits import MAX_FILE_MB, MAX_MINUTES
from core.media.sound import Sound

PLAYLISTS = (b"#extm3u", b"ffconcat", b"[playlist]", b"<?xml", b"<mpd")  # how HLS, concat, PLS and DASH begin
UNSTATED = ("aac", "ac3", "eac3", "amr")  # formats whose length FFmpeg only guesses, from the bit rate


@dataclass
class Track:
    """One stream of a file. Times are a player's, in seconds."""

    index: int
    codec: str
    starts: list[float] = field(default_factory=list)
    end: float = 0.0


@dataclass(frozen=True)
class Contents:
    """The tracks that are played. `missing` is how many seconds the file lacks of the length that it states."""

    format: str
    video: Track | None
    audio: Track | None
    audio_tracks: list[int]
    missing: float


@contextmanager
def opened(file: Path) -> Iterator[InputContainer]:
    try:
        with av.open(f"file:{file}", container_options=dict(GUARDS), metadata_errors="replace") as container:
            yield container
    except av.FFmpegError as error:
        raise InputError(_refusal(file)) from error


def _refusal(file: Path) -> str:
    with file.open("rb") as stream:
        is_playlist = stream.read(64).lstrip(b"\xef\xbb\xbf").lower().startswith(PLAYLISTS)
    if is_playlist:
        return f"{file.name} is a playlist, not a video or sound file. Give the file that it names."
    if str(mimetypes.guess_type(file)[0]).startswith("image/"):
        return f"{file.name} is a picture, and has no sound. Check it with Dentist."
    return f"{file.name} is not a video or sound file, or it is damaged or cut short."


def zero_of(container: InputContainer) -> float:
    """Return the time stamp at which a player's clock starts."""
    return (container.start_time or 0) / av.time_base


def contents_of(file: Path) -> Contents:
    """Time every packet, since a browser's recording states no length and a cut-off file a false one."""
    with opened(file) as container:
        pictures = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
        sounds = list(container.streams.audio)
        preferred = [stream for stream in sounds if stream.disposition & Disposition.default]
        video = _track(pictures[0]) if pictures else None
        audio = _track((preferred or sounds)[0]) if sounds else None
        end = _time_packets(file, container, [track for track in (video, audio) if track])
        missing = max(0.0, _stated_seconds(file, container, end) - end)
        video = video if video and video.starts else None
        audio = audio if audio and audio.starts else None
        if not (video or audio):
            raise InputError(f"{file.name} is damaged or cut short.")
        return Contents(container.format.name, video, audio, [stream.index for stream in sounds], missing)


def _track(stream: Stream) -> Track:
    return Track(stream.index, stream.codec_context.codec.canonical_name if stream.codec_context else "")


def _time_packets(file: Path, container: InputContainer, played: list[Track]) -> float:
    """Fill in the tracks' times, and return where the longest track of any kind ends."""
    tracks = {track.index: track for track in played}
    zero = zero_of(container)
    longest = 0.0
    for packet in container.demux():
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is None or packet.time_base is None:
            continue
        tick = float(packet.time_base)
        start = round(stamp * tick - zero, 6)
        end = start + (packet.duration or 0) * tick
        longest = max(longest, end)
        track = tracks.get(packet.stream.index)
        if track and start >= 0:
            track.starts.append(start)
            track.end = max(track.end, end)
            if end > MAX_MINUTES * 60 + 1:
                raise InputError(f"{file.name} is longer than the limit of {MAX_MINUTES} minutes.")
    return longest


def _stated_seconds(file: Path, container: InputContainer, read: float) -> float:
    with file.open("rb") as stream:
        header = stream.read(8)
    if header.startswith(b"RIFF"):  # WAV and AVI state their size, and FFmpeg shortens their length to fit the file
        size = int.from_bytes(header[4:], "little")
        is_placeholder = size > MAX_FILE_MB * 2**20  # as in a file that was written to a pipe
        return read if is_placeholder else read * size / file.stat().st_size
    is_bare_mp3 = container.format.name == "mp3" and not container.start_time
    if container.format.name in UNSTATED or is_bare_mp3:
        return read
    return (container.duration or 0) / av.time_base - max(0.0, zero_of(container))


MAX_RATE = 48_000  # Hz; no model listens above this
GAP_SECONDS = 0.1  # a jump in the time stamps that is silence, and not rounding
SPARE_SECONDS = 2  # a decoder may give a little more than the packets' times promise


class _Tape:
    """Frames written one after another, with silence wherever their times leave a gap."""

    def __init__(self, first: av.AudioFrame, seconds: float) -> None:
        self.rate = min(first.sample_rate, MAX_RATE)
        self.width = first.layout.nb_channels
        self.rows = np.zeros((min(self.width, 2), round(seconds * self.rate)), np.float32)
        self.length = 0
        self._layout = first.layout
        self._form: tuple[str, str, int] | None = None
        self._converter = av.AudioResampler()

    def add(self, start: float, frame: av.AudioFrame) -> None:
        form = (frame.format.name, frame.layout.name, frame.sample_rate)
        if form != self._form:  # a broadcast may change its form midway
            self._form = form
            self._converter = av.AudioResampler("flt", self._layout, self.rate)
        if start - self.length / self.rate > GAP_SECONDS:
            self.length = min(round(start * self.rate), self.rows.shape[1])
        self._write(self._converter.resample(frame))

    def finish(self) -> Sound:
        self._write(self._converter.resample(None))
        rows = self.rows[:, : self.length]
        for row in rows:
            row[~np.isfinite(row)] = 0
        return Sound(rows, self.rate, self.width)

    def _write(self, frames: list[av.AudioFrame]) -> None:
        for frame in frames:
            room = self.rows.shape[1] - self.length
            samples = frame.to_ndarray().reshape(-1, self.width)[:room]
            place = slice(self.length, self.length + len(samples))
            self.rows[0, place] = samples[:, 0]
            if self.width > 1:
                self.rows[1, place] = samples[:, 1:].mean(axis=1)
            self.length = place.stop


def read_sound(file: Path, track: Track) -> tuple[Sound | None, float]:
    """Return the track's sound, at a player's times, and how many seconds of it could not be decoded."""
    tape = None
    lost = 0.0
    with opened(file) as container:
        zero = zero_of(container)
        for packet in container.demux(container.streams[track.index]):
            try:
                frames = [frame for frame in packet.decode() if isinstance(frame, av.AudioFrame)]
            except av.FFmpegError:
                lost += float((packet.duration or 0) * (packet.time_base or 0))
                continue
            for frame in frames:
                tape = tape or _Tape(frame, track.end + SPARE_SECONDS)
                tape.add((frame.time or 0) - zero, frame)
    return (tape.finish(), lost) if tape else (None, track.end)
