"""What a video or sound file holds, and which of its tracks a player would play."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from core.errors import InputError
from core.media.ffmpeg import GUARDS
from core.media.limits import MAX_FILE_MB, MAX_MINUTES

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
        raise InputError(f"{file.name} is not a video or sound file, or it is damaged or cut short.") from error


def zero_of(container: InputContainer) -> float:
    """The time stamp at which a player's clock starts."""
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
        start = round(float(stamp * packet.time_base) - zero, 6)
        end = start + float((packet.duration or 0) * packet.time_base)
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
