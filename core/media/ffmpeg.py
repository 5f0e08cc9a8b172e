"""The one place that runs the FFmpeg program, which scales frames and makes previews."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from core.errors import InputError

# Self-contained formats only: a playlist (HLS, DASH, concat) would make FFmpeg open other files or addresses.
CONTAINERS = "mov,matroska,avi,asf,flv,mpeg,mpegts,ogg,gif,wav,w64,aiff,caf,au,flac,mp3,aac,ac3,eac3,amr,wv"
GUARDS = {"protocol_whitelist": "file", "format_whitelist": CONTAINERS}
TIMEOUT_SECONDS = 300


def run(files: Sequence[Path], output: Sequence[str], start: float = 0) -> bytes:
    """Read `files` from `start` seconds on, and return what the `output` options print."""
    from moviepy.config import FFMPEG_BINARY  # slow to import, and a typed answer needs no frame

    command = [FFMPEG_BINARY, "-nostdin", "-v", "error"]
    for file in files:
        for name, value in GUARDS.items():
            command += [f"-{name}", value]
        if start > 0:
            command += ["-ss", f"{start:.6f}"]
        command += ["-i", f"file:{file}"]
    try:
        return subprocess.run([*command, *output], capture_output=True, timeout=TIMEOUT_SECONDS, check=True).stdout
    except subprocess.SubprocessError as error:
        raise InputError(f"{files[0].name} is not a video or sound file, or it is damaged or cut short.") from error
