"""The chosen file, as the page shows or plays it. What is wrong with a bad one is said when it is checked."""

import base64
import secrets
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from gradio.utils import get_upload_folder

from core import records
from core.errors import InputError
from core.media.image import read_image, to_jpeg
from core.media.playable import playable
from demo import uploads
from demo.render import render

PREVIEW_SIDE = 720  # pixels


def player(media: str | None, soundtrack: str | None) -> str:
    if not media:
        return ""
    files = [Path(file) for file in (media, soundtrack) if file]
    copy = Path(get_upload_folder()) / f"{secrets.token_hex(16)}.mp4"
    try:
        clip = playable(Path(media), Path(soundtrack) if soundtrack else None, copy)
    except InputError:
        return ""
    if clip.file == copy:
        uploads.expire_with(copy, files)
    url = f"gradio_api/file={quote(clip.file.as_posix())}"
    return render("player.html", url=url, has_picture=clip.has_picture, digest=digest(soundtrack or media))


def picture(image: str | None) -> str:
    """The image as the model will see it."""
    return render("picture.html", url=thumbnail(image, PREVIEW_SIDE))


def thumbnail(image: str | None, side: int) -> str | None:
    try:
        jpeg = to_jpeg(read_image(image), side)
    except InputError:
        return None
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


@lru_cache(256)  # Gradio files an upload under a hash of its content, so a path never changes its meaning
def digest(file: str | None) -> str | None:
    """The SHA-256 by which a record knows its input."""
    if not (file and Path(file).is_file()):
        return None
    return records.fingerprint(Path(file))["sha256"]
