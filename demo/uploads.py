"""Where uploads are kept, and for how long.

Gradio's own sweeper knows only the files of the running process, so its uploads outlive a restart.
"""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile

from gradio import route_utils
from gradio.utils import get_upload_folder

from core.threads import in_background

NAME = "second-opinion"
KEEP_SECONDS = 3600
SWEEP_SECONDS = 60


def look_after() -> None:
    """Call this before the page is built. It sweeps now, and from then on in the background."""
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


def sweep(folder: Path) -> None:
    """Delete whatever would be past its hour by the next sweep."""
    deadline = time.time() - KEEP_SECONDS + SWEEP_SECONDS
    for path in sorted(folder.rglob("*"), reverse=True):  # a folder comes after its files
        with suppress(OSError):  # it is in use, or gone, or a folder that still holds something
            if path.is_dir():
                _remove_if_idle(path)
            elif path.stat().st_mtime < deadline:
                path.unlink()


def expire_with(copy: Path, sources: Iterable[Path]) -> None:
    """A copy of uploads lasts no longer than the oldest of them."""
    times = [source.stat().st_mtime for source in sources if source.is_relative_to(get_upload_folder())]
    if times:
        os.utime(copy, (min(times), min(times)))


def _keep_sweeping(folder: Path) -> None:
    while True:
        time.sleep(SWEEP_SECONDS)
        sweep(folder)


def _remove_if_idle(folder: Path) -> None:
    """A new folder is empty until its upload is moved in."""
    if folder.stat().st_mtime < time.time() - SWEEP_SECONDS:
        folder.rmdir()
