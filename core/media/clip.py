"""Video and sound files: what they hold, their soundtrack, and chosen frames."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

from core.errors import InputError
from core.media import ffmpeg
from core.media.limits import MAX_MINUTES, require_file
from core.media.sound import Sound

MAX_RATE = 48_000  # Hz; no model listens above this, and studio rates would quadruple the memory
FRAME_BOX = 768  # pixels; frames are shrunk to fit
AS_DISPLAYED = f"scale=iw*sar:ih,scale='min(iw,{FRAME_BOX})':'min(ih,{FRAME_BOX})':force_original_aspect_ratio=decrease"
SEEK_MARGIN = 0.0005  # seconds; rounding must not carry a seek past its frame
SHORTFALL = 0.9  # a file that holds less than this share of its stated length was cut short


@dataclass(frozen=True, eq=False)
class Clip:
    """A video or sound file. `sound` is None without a sound track, and `frame_times` empty without a picture."""

    file: Path
    sound: Sound | None
    frame_times: tuple[float, ...]
    fps: float

    def frames(self, indices: Iterable[int], scaling: str = AS_DISPLAYED) -> list[Image.Image]:
        """Decode just these frames, upright, through the FFmpeg filter `scaling`."""
        output = ["-map", "0:V:0", "-frames:v", "1", "-vf", scaling, "-pix_fmt", "rgb24", "-fps_mode", "passthrough"]
        return [self._frame(self.frame_times[index] - SEEK_MARGIN, output) for index in indices]

    def spread(self, count: int) -> list[Image.Image]:
        """Up to `count` frames, from the middles of equal stretches of the video."""
        total = len(self.frame_times)
        return self.frames(sorted({int((part + 0.5) * total / count) for part in range(count)})) if total else []

    def muted(self) -> "Clip":
        """The same pictures over a soundtrack of zeros."""
        return replace(self, sound=self.sound.zeroed() if self.sound else None)

    def _frame(self, time: float, output: list[str]) -> Image.Image:
        as_bitmap = [*output, "-c:v", "ppm", "-f", "image2pipe"]
        data, _ = ffmpeg.run(self.file, as_bitmap, start=time)
        if not data:  # a stream without an index can seek past its last key frame: decode from the start
            data, _ = ffmpeg.run(self.file, ["-ss", f"{max(time, 0):.6f}", *as_bitmap])
        if not data:
            raise InputError(f"The picture in {self.file.name} is damaged or cut short.")
        return Image.open(io.BytesIO(data)).convert("RGB")


@dataclass(frozen=True)
class _Track:
    header: dict[str, str]
    starts: list[float]
    end: float


def open_clip(path: str | Path | None) -> Clip:
    """Read the soundtrack and the list of frames. No frame is decoded."""
    file = require_file(path, "a video or sound file")
    tracks = _tracks(file)
    sound = _read_sound(file, tracks["audio"]) if "audio" in tracks else None
    if video := tracks.get("video"):
        return Clip(file, sound, tuple(video.starts), len(video.starts) / max(video.end - video.starts[0], 1e-3))
    return Clip(file, sound, (), 0.0)


def _tracks(file: Path) -> dict[str, _Track]:
    """Time every packet, since a browser's recording states no length and a cut-off file a false one."""
    limit = MAX_MINUTES * 60
    copy = ["-map", "0:V:0?", "-map", "0:a:0?", "-c", "copy", "-t", str(limit + 5), "-f", "framecrc"]
    data, log = ffmpeg.run(file, copy)
    tracks = {track.header["media_type"]: track for track in _parse_listing(data.decode()) if track.starts}
    end = max((track.end for track in tracks.values()), default=0.0)
    if end > limit + 1:
        raise InputError(f"{file.name} is longer than the limit of {MAX_MINUTES} minutes.")
    if not tracks or end + 0.5 < SHORTFALL * _stated_seconds(log) or re.search(r"\] .*partial file", log):
        raise InputError(f"{file.name} is damaged or cut short.")
    return tracks


def _parse_listing(listing: str) -> list[_Track]:
    tracks = []
    for stream in re.findall(r"^#tb (\d+):", listing, re.MULTILINE):
        header = dict(re.findall(rf"^#(\w+) {stream}: (.*)$", listing, re.MULTILINE))
        tick = float(Fraction(header["tb"]))
        packets = re.findall(rf"^{stream}, *-?\d+, *(\d+), *(\d+),", listing, re.MULTILINE)  # not those before 0 s
        end = max((int(start) + int(length) for start, length in packets), default=0)
        tracks.append(_Track(header, sorted(int(start) * tick for start, _ in packets), end * tick))
    return tracks


def _stated_seconds(log: str) -> float:
    stated = re.search(r"^  Duration: (\d+):(\d+):([\d.]+), start: ([\d.]+)?", log, re.MULTILINE)
    if not stated or "Estimating duration from bitrate" in log:
        return 0.0
    hours, minutes, seconds, start = (float(part or 0) for part in stated.groups())
    return hours * 3600 + minutes * 60 + seconds - start


def _read_sound(file: Path, track: _Track) -> Sound | None:
    rate = min(int(track.header["sample_rate"]), MAX_RATE)
    data, _ = ffmpeg.run(file, ["-map", "0:a:0", "-ar", str(rate), "-c:a", "pcm_f32be", "-f", "au"])
    offset, _, _, _, channels = np.frombuffer(data, ">u4", count=5, offset=4)  # the AU header, which suits a pipe
    samples = np.nan_to_num(np.frombuffer(data, ">f4", offset=offset).astype(np.float32), copy=False)
    return Sound(samples.reshape(-1, channels).T, rate) if samples.size else None
