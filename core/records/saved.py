"""Open what was saved: one record, or a file of results. Each is validated here, once, and brought up to date."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TypeGuard

from core.errors import InputError
from core.media.limits import require_file
from core.records import FailedRow, require_format, validated
from core.records.dentist import ImageRecord
from core.records.hear import SoundRecord
from core.records.migrations import migrated_image, migrated_sound

Record = SoundRecord | ImageRecord

KINDS = ("hear", "dentist")
NOT_SPACE = re.compile(r"\S")


def read_saved(path: str | Path) -> list[Record | FailedRow]:
    """The records in a file, in its order, with the rows of a batch that gave none."""
    file = require_file(path, "a record or a file of results")
    values = list(_json_values(file))
    if not values:
        raise InputError(f"{file.name} holds no record.")
    if len(values) == 1:
        return [_entry(values[0], file.name)]
    return [_entry(value, f"Record {number} of {file.name}") for number, value in enumerate(values, 1)]


def from_json(value: object, name: str) -> Record:
    """A parsed JSON value as a record. `name` says in a message where it came from."""
    entry = _entry(value, name)
    if is_record(entry):
        return entry
    raise InputError(f"{name} holds a row that could not be checked. {entry['error']}")


def is_record(entry: Record | FailedRow) -> TypeGuard[Record]:
    return "bad_input" not in entry


def is_failed_row(entry: Record | FailedRow) -> TypeGuard[FailedRow]:
    return "bad_input" in entry


def _entry(value: object, name: str) -> Record | FailedRow:
    if not isinstance(value, dict) or value.get("kind") not in KINDS:
        raise InputError(f"{name} is not a saved record of a check.")
    source = Path(name)
    require_format(value.get("format"), source)
    if "bad_input" in value:
        return validated(value, FailedRow, source)
    if value["kind"] == "hear":
        return migrated_sound(validated(value, SoundRecord, source))
    return migrated_image(validated(value, ImageRecord, source))


def _json_values(file: Path) -> Iterator[object]:
    """Each JSON value in the file, however it is laid out. The items of an array count one by one."""
    content = file.read_bytes()
    text = content.decode(json.detect_encoding(content), errors="replace")  # PowerShell redirects to UTF-16
    decoder = json.JSONDecoder()
    place = 0
    while first := NOT_SPACE.search(text, place):
        try:
            value, place = decoder.raw_decode(text, first.start())
        except (ValueError, RecursionError) as error:
            if place == 0:
                raise InputError(f"{file.name} is not a saved record or a file of results.") from error
            if text.find("\n", first.start()) < 0:
                return  # a batch is still writing this line, or was killed while it did
            line = text.count("\n", 0, first.start()) + 1
            raise InputError(f"{file.name} is damaged at line {line}.") from error
        if isinstance(value, list):
            yield from value
        else:
            yield value
