"""Media that is inside a row. It is saved as the row is read, so that only its name is held in memory."""

import base64
import hashlib
import re
from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import filetype
from PIL.Image import Image

from core import records
from core.media.image import read_image
from core.rows import Row

# A shorter run may be a hash, or one line of base64 that was wrapped.
BASE64 = re.compile(r"(?:data:[\w/+.;=-]{0,80},)?([A-Za-z0-9+/]{80,})=*")
MATCHERS = (*filetype.image_matchers, *filetype.video_matchers, *filetype.audio_matchers)


def folder_beside(results: Path) -> Path:
    return results.absolute().with_name(f"{results.stem}-media")


def unpacked(row: Row, folder: Path) -> Row:
    """Return the row with the name of a file in `folder` in place of each image, sound or video that it holds."""

    def saved(found: re.Match[str]) -> str:
        with suppress(ValueError):  # of text that only looks like base64
            content = base64.b64decode(f"{found[1]}==")
            if kind := filetype.match(content, MATCHERS):
                file = folder / f"{hashlib.sha256(content).hexdigest()[:16]}.{kind.extension}"
                if not file.exists():
                    folder.mkdir(parents=True, exist_ok=True)
                    records.write(file, content)
                return file.name
        return found[0]

    return row.with_cells(**{column: BASE64.sub(saved, cell) for column, cell in row.cells.items()})


def with_images_as_bytes(fields: object) -> object:
    """Return a row that a program gave, with each PIL image as the bytes of a PNG."""
    if isinstance(fields, Mapping):
        return {name: with_images_as_bytes(field) for name, field in fields.items()}
    if isinstance(fields, list):
        return list(map(with_images_as_bytes, fields))
    if isinstance(fields, Image):
        buffer = BytesIO()
        read_image(fields).save(buffer, "PNG")
        return buffer.getvalue()
    return fields
