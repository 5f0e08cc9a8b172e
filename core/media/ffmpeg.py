"""The one place that runs FFmpeg."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from core.errors import InputError

# Self-contained formats only: a playlist (HLS, DASH, concat) would make FFmpeg open other files or addresses.
CONTAINERS = "mov,matroska,avi,asf,flv,mpeg,mpegts,ogg,gif,wav,w64,aiff,caf,au,flac,mp3,aac,ac3,eac3,amr,wv"
TIMEOUT_SECONDS = 300


def run(file: Path, output: Sequence[str], start: float = 0) -> tuple[bytes, str]:
    """Read `file` from `start` seconds on with the `output` options; return the data and FFmpeg's log."""
    from moviepy.config import FFMPEG_BINARY  # slow to import, and the page opens without it

    guards = ["-protocol_whitelist", "file", "-format_whitelist", CONTAINERS]
    seek = ["-ss", f"{start:.6f}"] if start > 0 else []
    command = [FFMPEG_BINARY, "-nostdin", "-hide_banner", *guards, *seek, "-i", f"file:{file}", *output, "pipe:1"]
    try:
        done = subprocess.run(command, capture_output=True, timeout=TIMEOUT_SECONDS, check=True)
    except subprocess.SubprocessError as error:
        raise InputError(f"{file.name} is not a video or sound file, or it is damaged or cut short.") from error
    return done.stdout, done.stderr.decode(errors="replace")
