"""What all stored JSON has in common: a format version, a kind, and where its input came from."""

import hashlib
import json
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from core.errors import InputError
from core.media.limits import require_file

FORMAT = 1
Record = dict[str, Any]
T = TypeVar("T")


def new(kind: str, **fields: Any) -> Record:
    return {"format": FORMAT, "kind": kind, **fields}


def fingerprint(file: Path) -> Record:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return {"name": file.name, "sha256": digest.hexdigest()}


def plain(value: Any) -> Any:
    """A dataclass as the lists and dictionaries that JSON would give back."""
    return TypeAdapter(type(value)).dump_python(value, mode="json")


def typed(kind: type[T], value: Any) -> T:
    """The reverse of `plain`."""
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise InputError(f"The saved file is damaged: its field {field!r} is missing or wrong.") from error


def read(path: str | Path | None, kind: str, row: int | None = None) -> Record:
    """Open a JSON file that holds a record of this `kind`, or one `row` of a file of results."""
    file = require_file(path, "a file")
    try:
        record = _row_of(file, row or 1) if file.suffix.lower() == ".jsonl" else json.loads(file.read_bytes())
    except (ValueError, RecursionError, AttributeError) as error:
        raise InputError(f"{file.name} is not a file that holds one JSON record.") from error
    if not isinstance(record, dict) or record.get("kind") != kind:
        raise InputError(f"{file.name} is not a saved {kind.replace('_', ' ')} record.")
    require_format(record.get("format"), file)
    return record


def _row_of(file: Path, number: int) -> Any:
    with file.open("rb") as lines:
        found = next((record for record in map(json.loads, lines) if record.get("row") == number), None)
    if found is None or "input" not in found:
        raise InputError(f"{file.name} has no record for row {number}. {(found or {}).get('error', '')}".strip())
    return found


def require_format(version: object, file: Path) -> None:
    if str(version) != str(FORMAT):
        raise InputError(f"{file.name} is in format {version}, and this release reads format {FORMAT}. Upgrade it.")


def write(file: Path, content: str | bytes) -> None:
    """Replace `file` in one step, so that a kill leaves either the old content or the new."""
    draft = file.with_name(f".{file.name}.part")
    draft.write_bytes(content.encode() if isinstance(content, str) else content)
    draft.replace(file)


def to_json(record: Record) -> str:
    return json.dumps(record, indent=2) + "\n"
