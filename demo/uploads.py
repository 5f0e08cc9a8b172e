"""This module keeps a visitor's files for a while, and shows or plays them in the page.

Gradio's own sweeper knows only the files of the running process, so its uploads outlive a restart.
"""

import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import quote

from gradio import route_utils
from gradio.utils import get_upload_folder

from core import records
from core.errors import InputError
from core.media.image import photo_url, read_image, to_jpeg
from core.media.playable import Playable, playable
from core.threads import in_background
from demo.markup import render

NAME = "second-opinion"
KEEP_SECONDS = 3600
BATCH_DAYS = 7  # since it was last opened
SWEEP_SECONDS = 60
MAX_KEPT_MB = 20_480  # of all visitors' uploads and batches together
PREVIEW_SIDE = 720  # pixels


def start_sweeping() -> None:
    """Sweep now, and from then on in the background. Call this before the page is built."""
    folder = claim_folder()
    # Gradio receives an upload in the system's folder, and leaves it there if the visitor breaks off.
    vars(route_utils)["NamedTemporaryFile"] = partial(NamedTemporaryFile, dir=folder)
    sweep(folder)
    in_background(partial(_keep_sweeping, folder))


def claim_folder() -> Path:
    """Have Gradio use a subfolder that is ours alone, since other apps share its own."""
    folder = Path(get_upload_folder())
    if folder.name != NAME:
        folder /= NAME
    folder.mkdir(parents=True, exist_ok=True)
    os.environ["GRADIO_TEMP_DIR"] = str(folder)
    return folder


def batches_folder() -> Path:
    """Return the folder of all batches. As with uploads, a file is served only to one who knows its secret path."""
    return Path(get_upload_folder()) / "batches"


def require_room(size: int) -> None:
    """Refuse `size` more bytes if they would take all the files on the server past their one limit."""
    for file in Path(get_upload_folder()).rglob("*"):
        with suppress(OSError):  # it was just swept
            size += file.stat().st_size
    if size > MAX_KEPT_MB * 2**20:
        raise InputError(f"The files on this server would be larger than the limit of {MAX_KEPT_MB:,} MB. Try later.")


def sweep(folder: Path) -> None:
    """Delete whatever would be past its hour by the next sweep, and the batches that are past their days."""
    deadline = time.time() - KEEP_SECONDS + SWEEP_SECONDS
    uploaded = [path for path in folder.rglob("*") if not path.is_relative_to(batches_folder())]
    for path in sorted(uploaded, reverse=True):  # a folder comes after its files
        with suppress(OSError):  # it is in use, or gone, or a folder that still holds something
            changed = path.stat().st_mtime
            if path.is_dir() and changed < time.time() - SWEEP_SECONDS:  # a new one is empty until its upload is in
                path.rmdir()
            elif changed < deadline:
                path.unlink()
    for batch in batches_folder().glob("*"):
        with suppress(OSError):
            if batch.stat().st_mtime < time.time() - BATCH_DAYS * 24 * 3600:
                shutil.rmtree(batch)


def expire_with(copy: Path, sources: Iterable[Path]) -> None:
    """Make a copy of uploads last no longer than the oldest of them."""
    times = [source.stat().st_mtime for source in sources if source.is_relative_to(get_upload_folder())]
    if times:
        os.utime(copy, (min(times), min(times)))


def url_of(file: Path) -> str:
    return f"gradio_api/file={quote(file.as_posix())}"


def playable_clip(media: Path, soundtrack: Path | None, copies: Path) -> Playable:
    """Return a clip that browsers play. If it needs converting, that is done once, into `copies`."""
    copy = _copy_in(copies, media, soundtrack).with_suffix(".mp4")
    if not copy.exists():
        draft = copy.with_stem(secrets.token_hex(16))  # another request must not play half a copy
        clip = playable(media, soundtrack, draft)
        if clip.file != draft:
            return clip
        expire_with(draft.replace(copy), filter(None, (media, soundtrack)))
    return playable(copy, None, copy)


def jpeg_url(image: Path, copies: Path) -> str:
    copy = _copy_in(copies, image).with_suffix(".jpg")
    if not copy.exists():
        records.write(copy, to_jpeg(read_image(image), PREVIEW_SIDE))
    return url_of(copy)


def player(media: str | None, soundtrack: str | None) -> str:
    """Draw a player. A bad file gets none, and what is wrong with it is said when it is checked."""
    if not media:
        return ""
    try:
        clip = playable_clip(Path(media), Path(soundtrack) if soundtrack else None, Path(get_upload_folder()))
    except InputError:
        return ""
    return render("player", url=url_of(clip.file), has_picture=clip.has_picture, digest=digest(soundtrack or media))


def picture(image: str | None) -> str:
    """Draw the image as the model will see it."""
    return render("picture", url=thumbnail(image, PREVIEW_SIDE))


def thumbnail(image: str | None, side: int) -> str | None:
    with suppress(InputError):
        return photo_url(read_image(image), side)
    return None


@lru_cache(256)  # Gradio files an upload under a hash of its content, so a path never changes its meaning
def digest(file: str | None) -> str | None:
    """Return the SHA-256 by which a record knows its input."""
    if not (file and Path(file).is_file()):
        return None
    return records.fingerprint(Path(file))["sha256"]


def _copy_in(folder: Path, *sources: Path | None) -> Path:
    return folder / hashlib.sha256(repr(sources).encode()).hexdigest()


def _keep_sweeping(folder: Path) -> None:
    while True:
        time.sleep(SWEEP_SECONDS)
        sweep(folder)
