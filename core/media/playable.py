"""This module puts a clip in a form that browsers play, with the very sound that the listeners hear."""

from dataclasses import dataclass
from pathlib import Path

from core.errors import InputError
from core.media import ffmpeg
from core.media.tracks import Contents, contents_of

# What Chrome, Firefox and Safari all play, by FFmpeg's names for containers and codecs.
PLAYED = {
    "mov,mp4,m4a,3gp,3g2,mj2": {"h264", "aac", "mp3"},
    "matroska,webm": {"vp8", "vp9", "opus", "vorbis"},
    "wav": {"pcm_s16le"},
    "mp3": {"mp3"},
    "flac": {"flac"},
}
SMALL = "scale=iw*sar:ih,scale='min(iw,640)':'min(ih,640)':force_original_aspect_ratio=decrease:force_divisible_by=2"
PICTURE = ["-vf", SMALL, "-pix_fmt", "yuv420p", "-fpsmax", "30", "-c:v", "libx264", "-preset", "veryfast"]
SOUND = ["-af", "aresample=48000:async=1:first_pts=0", "-ac", "2", "-c:a", "aac"]  # gaps stay, as silence


@dataclass(frozen=True)
class Playable:
    """This is a file for a `<video>` or an `<audio>` element."""

    file: Path
    has_picture: bool


def playable(media: Path, soundtrack: Path | None, copy: Path) -> Playable:
    """Return the clip itself if a browser would play it rightly, or else an MP4 that is written to `copy`."""
    picture = contents_of(media)
    if soundtrack is None and _plays_as_it_is(media, picture):
        return Playable(media, bool(picture.video))

    sound = contents_of(soundtrack) if soundtrack else picture
    if soundtrack and not sound.audio:
        raise InputError(f"{soundtrack.name} has no sound track to use.")
    files = [media, soundtrack] if soundtrack else [media]
    options = []
    if picture.video:
        options += ["-map", f"0:{picture.video.index}", *_picture_options(picture)]
    if sound.audio:
        options += ["-map", f"{len(files) - 1}:{sound.audio.index}", *SOUND]
    ffmpeg.run(files, [*options, "-movflags", "+faststart", "-f", "mp4", "-y", f"file:{copy}"])
    return Playable(copy, bool(picture.video))


def _picture_options(contents: Contents) -> list[str]:
    """Copy the picture where that is enough. It takes no time, but AVI lacks the time stamps for it."""
    is_played = contents.video and contents.video.codec == "h264" and contents.format in PLAYED
    return ["-c:v", "copy"] if is_played else PICTURE


def _plays_as_it_is(file: Path, contents: Contents) -> bool:
    """Return whether all browsers play it alike. They differ over several sound tracks, and over Matroska."""
    if "matroska" in contents.format and file.suffix.lower() != ".webm":
        return False
    codecs = {track.codec for track in (contents.video, contents.audio) if track}
    return len(contents.audio_tracks) <= 1 and codecs <= PLAYED.get(contents.format, set())
