"""A video or sound file as a check uses it: its soundtrack, and chosen frames."""

import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from core.errors import InputError
from core.media import ffmpeg
from core.media.limits import require_file
from core.media.sound import Sound

FRAME_BOX = 768  # pixels; frames are shrunk to fit
AS_DISPLAYED = f"scale=iw*sar:ih,scale='min(iw,{FRAME_BOX})':'min(ih,{FRAME_BOX})':force_original_aspect_ratio=decrease"
SEEK_MARGIN = 0.0005  # seconds; rounding must not carry a seek past its frame
SLACK_SECONDS = 0.5  # by which an intact file may fall short of the length that it states
LEAST_SHARE = 0.9  # of a file, without which a verdict of "not there" would mean too little


@dataclass(frozen=True, eq=False)
class Clip:
    """An opened video or sound file.

    `sound` is None without a sound track, and `frame_times` is empty without a picture.
    `notes` are what the user should know of how the file was read.
    """

    file: Path
    sound: Sound | None
    frame_times: tuple[float, ...] = ()
    fps: float = 0.0
    notes: tuple[str, ...] = ()
    is_as_filed: bool = False
    """Whether its sound is that of its file."""

    @property
    def seconds(self) -> float:
        return self.sound.seconds if self.sound else len(self.frame_times) / self.fps

    def frames(self, indices: Iterable[int], scaling: str = AS_DISPLAYED) -> list[Image.Image]:
        """Decode just these frames, upright, through the FFmpeg filter `scaling`."""
        output = ["-map", "0:V:0", "-frames:v", "1", "-vf", scaling, "-pix_fmt", "rgb24", "-fps_mode", "passthrough"]
        return [self._frame(self.frame_times[index] - SEEK_MARGIN, output) for index in indices]

    def spread(self, count: int) -> list[Image.Image]:
        """Decode up to `count` frames, from the middles of equal stretches of the video."""
        total = len(self.frame_times)
        return self.frames(sorted({int((part + 0.5) * total / count) for part in range(count)})) if total else []

    def muted(self) -> "Clip":
        """Return the same pictures over a soundtrack of zeros."""
        silence = self.sound and replace(self.sound, channels=np.zeros_like(self.sound.channels))
        return replace(self, sound=silence, is_as_filed=not self.sound)

    def over(self, other: "Clip") -> "Clip":
        """Return the same pictures over another file's sound."""
        if other.sound is None:
            raise InputError(f"{other.file.name} has no sound track to use.")
        return replace(self, sound=other.sound, notes=other.notes, is_as_filed=False)

    def as_file(self, folder: Path) -> Path:
        """Return a file that holds just this clip: its own, or else one that is written into `folder`."""
        from core.media.playable import playable

        if self.is_as_filed or self.sound is None:
            return self.file
        sound = folder / "sound.wav"
        sound.write_bytes(self.sound.to_wav(self.sound.rate))
        return playable(self.file, sound, folder / "clip.mp4").file if self.frame_times else sound

    def _frame(self, time: float, output: list[str]) -> Image.Image:
        as_bitmap = [*output, "-c:v", "ppm", "-f", "image2pipe", "pipe:1"]
        data = ffmpeg.run([self.file], as_bitmap, start=time)
        if not data:  # a stream without an index can seek past its last key frame: decode from the start
            data = ffmpeg.run([self.file], ["-ss", f"{max(time, 0):.6f}", *as_bitmap])
        if not data:
            raise InputError(f"The picture in {self.file.name} is damaged or cut short.")
        return Image.open(io.BytesIO(data)).convert("RGB")


def open_clip(path: str | Path | None) -> Clip:
    """Read the soundtrack and the list of frames. No frame is decoded."""
    from core.media.tracks import contents_of, read_sound  # PyAV is slow to import, and Dentist has no use for it

    file = require_file(path, "a video or sound file")
    contents = contents_of(file)
    notes = []
    sound = None
    lost = 0.0
    if contents.audio:
        sound, lost = read_sound(file, contents.audio)
        if len(contents.audio_tracks) > 1:
            number = contents.audio_tracks.index(contents.audio.index) + 1
            total = len(contents.audio_tracks)
            notes.append(f"{file.name} has {total} sound tracks. Track {number} was heard, as in a player.")

    end = max(track.end for track in (contents.video, contents.audio) if track)
    if contents.missing + lost > SLACK_SECONDS:
        notes.append(_shortfall(file, read=max(0.0, end - lost), stated=end + contents.missing))
    if not contents.video:
        if sound is None:
            raise InputError(f"{file.name} is damaged or cut short.")
        return Clip(file, sound, notes=tuple(notes), is_as_filed=True)
    times = sorted(contents.video.starts)
    fps = len(times) / max(contents.video.end - times[0], 1e-3)
    return Clip(file, sound, tuple(times), fps, tuple(notes), is_as_filed=True)


def _shortfall(file: Path, read: float, stated: float) -> str:
    problem = f"{file.name} is damaged or cut short: only {read:.1f} of its {stated:.1f} s could be read."
    if read < LEAST_SHARE * stated:
        raise InputError(problem)
    return f"{problem} A sound may be in the rest."
