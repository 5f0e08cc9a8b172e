"""Open what was saved: one record, or a file of results. Each is brought up to date and validated here, once."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeGuard

from core.errors import InputError
from core.media.limits import require_file
from core.records import FailedRow, opened
from core.records.dentist import ImageRecord
from core.records.hear import SoundRecord
from core.records.methods import Record
from core.records.migrations import migrated_image, migrated_sound
from core.records.probe import ProbeRecord

Layouts = Mapping[str, tuple[type, Callable[[Any], Any]]]
"""For each kind of record that a file may hold, its layout and its migration."""
CHECKS: Layouts = {"hear": (SoundRecord, migrated_sound), "dentist": (ImageRecord, migrated_image)}
NOT_SPACE = re.compile(r"\S")
LINE_START = '{"row"'  # of each record in a file of results


def iter_saved(path: str | Path) -> Iterator[Record | FailedRow]:
    """Yield the checks in a file, one at a time and in its order, with the rows of a batch that gave none."""
    return _entries(path, CHECKS, "a check")


def read_probes(file: Path) -> Iterator[ProbeRecord | FailedRow]:
    return _entries(file, {"probe": (ProbeRecord, dict)}, "a probe")


def _entries(path: str | Path, layouts: Layouts, what: str) -> Iterator[Any]:
    """Yield the records and failed rows in a file. `layouts` has the kinds that it may hold, and `what` names them."""
    file = require_file(path, "a record or a file of results")
    values = json_values(file)
    first = list(islice(values, 2))
    if not first:
        raise InputError(f"{file.name} holds no record.")
    for number, value in enumerate(chain(first, values), 1):
        name = file.name if len(first) == 1 else f"Record {number} of {file.name}"
        yield _opened(value, name, layouts, what)


def json_values(file: Path, refusal: InputError | None = None) -> Iterator[Any]:
    """Yield each JSON value in the file, however it is laid out. The items of an array count one by one.

    A last line that was cut short, as by a kill, is left out. `refusal` is the error for a file that is not JSON.
    """
    with file.open("rb") as stream:
        encoding = json.detect_encoding(stream.read(4))  # PowerShell redirects to UTF-16
    is_first = True
    with file.open(encoding=encoding, errors="replace") as lines:
        for number, line in enumerate(lines, 1):
            # Results are read a line at a time. Anything else, such as an indented record, is read whole.
            text = line if _is_one_object(line) or line.isspace() else line + lines.read()
            place = 0
            while start := NOT_SPACE.search(text, place):
                try:
                    value, place = json.JSONDecoder().raw_decode(text, start.start())
                except (ValueError, RecursionError) as error:
                    if _was_cut_short(text[start.start() :], is_first):
                        return
                    if is_first:
                        raise refusal or InputError(
                            f"{file.name} is not a saved record or a file of results."
                        ) from error
                    damaged = number + text.count("\n", 0, start.start())
                    raise InputError(f"{file.name} is damaged at line {damaged}.") from error
                is_first = False
                yield from value if isinstance(value, list) else [value]


def from_json(value: object, name: str) -> Record:
    """Return a parsed JSON value as the record of a check. `name` says in a message where it came from."""
    entry: Record | FailedRow = _opened(value, name, CHECKS, "a check")
    if is_record(entry):
        return entry
    raise InputError(f"{name} holds a row that could not be checked. {entry['error']}")


def is_record(entry: Record | FailedRow) -> TypeGuard[Record]:
    return "bad_input" not in entry


def holds_probes(path: str | Path) -> bool:
    """Return whether a file of results was written by `probe`."""
    first = next(json_values(require_file(path, "a record or a file of results")), None)
    return isinstance(first, dict) and first.get("kind") == "probe"


def _opened(value: object, name: str, layouts: Layouts, what: str) -> Any:
    if not isinstance(value, dict) or str(value.get("kind")) not in layouts:
        raise InputError(f"{name} is not a saved record of {what}.")
    layout, migrated = (FailedRow, dict) if "bad_input" in value else layouts[value["kind"]]
    return opened(value, layout, migrated, Path(name))


def _is_one_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _was_cut_short(rest: str, is_first: bool) -> bool:
    """Return whether the rest of a file is the start of one record. An editor may have put a line break after it."""
    if "\n" in rest.rstrip():
        return False
    if is_first:
        return rest.startswith(LINE_START) or LINE_START.startswith(rest)
    return rest.startswith("{")
