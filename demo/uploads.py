"""This module keeps a visitor's files for a while, and shows or plays them in the page.

Gradio's own sweeper knows only the files of the running process, so its uploads outlive a restart.
"""

import base64
import os
import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache, partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import quote

from gradio import route_utils
from gradio.utils import get_upload_folder

from core import records
from core.errors import InputError
from core.media.image import read_image, to_jpeg
from core.media.playable import playable
from core.threads import in_background
from demo.markup import render

NAME = "second-opinion"
KEEP_SECONDS = 3600
BATCH_DAYS = 7  # since it was last opened
SWEEP_SECONDS = 60
PREVIEW_SIDE = 720  # pixels
JPEG = "data:image/jpeg;base64,"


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
    """Return a folder beside the uploads, from which Gradio serves nothing."""
    return Path(get_upload_folder()).with_name(f"{NAME}-batches")


def lent(file: Path) -> str:
    """Copy a batch's file among the uploads, from where a browser can play it."""
    copy = Path(get_upload_folder()) / f"{secrets.token_hex(16)}{file.suffix}"
    return str(shutil.copyfile(file, copy))


def sweep(folder: Path) -> None:
    """Delete whatever would be past its hour by the next sweep, and the batches that are past their days."""
    deadline = time.time() - KEEP_SECONDS + SWEEP_SECONDS
    for path in sorted(folder.rglob("*"), reverse=True):  # a folder comes after its files
        with suppress(OSError):  # it is in use, or gone, or a folder that still holds something
            changed = path.stat().st_mtime
            if path.is_dir() and changed < time.time() - SWEEP_SECONDS:  # a new one is empty until its upload is in
                path.rmdir()
            elif changed < deadline:
                path.unlink()
    for batch in batches_folder().glob("*"):
        with suppress(OSError):
            if batch.stat().st_mtime < time.time() - timedelta(days=BATCH_DAYS).total_seconds():
                shutil.rmtree(batch)


def expire_with(copy: Path, sources: Iterable[Path]) -> None:
    """Make a copy of uploads last no longer than the oldest of them."""
    times = [source.stat().st_mtime for source in sources if source.is_relative_to(get_upload_folder())]
    if times:
        os.utime(copy, (min(times), min(times)))


def player(media: str | None, soundtrack: str | None) -> str:
    """Draw a player. A bad file gets none, and what is wrong with it is said when it is checked."""
    if not media:
        return ""
    files = [Path(file) for file in (media, soundtrack) if file]
    copy = Path(get_upload_folder()) / f"{secrets.token_hex(16)}.mp4"
    try:
        clip = playable(Path(media), Path(soundtrack) if soundtrack else None, copy)
    except InputError:
        return ""
    if clip.file == copy:
        expire_with(copy, files)
    url = f"gradio_api/file={quote(clip.file.as_posix())}"
    return render("player", url=url, has_picture=clip.has_picture, digest=digest(soundtrack or media))


def picture(image: str | None) -> str:
    """Draw the image as the model will see it."""
    return render("picture", url=thumbnail(image, PREVIEW_SIDE))


def thumbnail(image: str | None, side: int) -> str | None:
    try:
        jpeg = to_jpeg(read_image(image), side)
    except InputError:
        return None
    return JPEG + base64.b64encode(jpeg).decode()


@lru_cache(256)  # Gradio files an upload under a hash of its content, so a path never changes its meaning
def digest(file: str | None) -> str | None:
    """Return the SHA-256 by which a record knows its input."""
    if not (file and Path(file).is_file()):
        return None
    return records.fingerprint(Path(file))["sha256"]


def _keep_sweeping(folder: Path) -> None:
    while True:
        time.sleep(SWEEP_SECONDS)
        sweep(folder)
