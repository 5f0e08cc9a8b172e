"""What all stored JSON has in common: a format version, a kind, and where its input came from."""

import hashlib
import json
import math
import os
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, cast

from typing_extensions import NotRequired, TypedDict

from core.claims import Scores, Sentence
from core.english.edits import Edit
from core.english.turns import Aside
from core.errors import InputError, ModelError, SecondOpinionError, gist
from core.media.limits import require_file
from core.models.roles import ModelInfo

FORMAT = 1
METHOD = 4  # of the checks; raised when a release may give the same input another verdict
TYPED = "user"  # a record's `answered_by`, when the answer was given
PEOPLE = "people"  # the author of the captions that a batch adds
T = TypeVar("T")

Figures = Mapping[str, object]
"""A command's summary, or a part of it: names, and the numbers or tables that go with them."""


class Fingerprint(TypedDict):
    """Which file was read."""

    name: str
    """Its name, without its folder."""
    sha256: str
    """The hash of its bytes, or of its samples or pixels if it was given in memory."""


class Seconds(TypedDict):
    """How long a check took. Loading the models is left out."""

    answer: float
    """The time to write the answer, which includes encoding the image."""
    check: float
    """The time to check it."""


class RowFields(TypedDict, total=False):
    """What a file of results adds to each record. A lone record has only `method` and `present`."""

    row: int
    """The row's number, from 1, without the header and blank rows."""
    rows: int
    """How many rows the batch had."""
    inputs: dict[str, str]
    """The cells that the check was given."""
    columns: dict[str, str]
    """The row's other cells."""
    files: dict[str, str]
    """The path of each file that the row names, from the folder of the results."""
    digests: dict[str, str]
    """The SHA-256 of each of those files."""
    options: dict[str, object]
    """The settings of the whole batch."""
    method: int
    """The version of the checks. Releases before 0.3.0 did not record it."""
    present: dict[str, bool]
    """Each sound or object that is clearly there, and whether the answer names it."""
    right: dict[str, bool]
    """Whether the "original" and the "final" answer agree with the row's truth, if that is a short answer."""
    unscored: str
    """Why a row that has a truth is in no accuracy."""


class FailedRow(RowFields):
    """A row that gave no record."""

    format: int
    """The version of this layout."""
    kind: str
    """The kind of the record that it would have given."""
    error: str
    """Why it gave none."""
    bad_input: bool
    """Whether the fault is in the row, and not in a model."""


class CheckOptions(TypedDict):
    """The settings that both methods record."""

    max_new_tokens: int
    seed: int | None
    calibration: str | None
    judge: NotRequired[str | None]


class CheckRecord(RowFields, Scores):
    """What the record of a check holds, whichever method made it."""

    format: int
    """The version of this layout."""
    question: str
    answered_by: str
    """A model's spec, "user", or a row's `model` cell."""
    cut_off: bool
    """Whether the answer reached the token limit. The default model's is then trimmed to whole sentences."""
    asides: list[Aside]
    """The stretches of the raw answer that are no part of it, such as thinking."""
    sentences: list[Sentence]
    """The answer's sentences, with their claims."""
    edits: list[Edit]
    """What turns the answer into the corrected one."""
    notes: list[str]
    """What else the user should know, such as which track was heard, or that a detector did not load."""
    models: dict[str, ModelInfo]
    """What ran: each listener under its spec, and any other model under its role."""
    error: NotRequired[str]
    """What failed, if the run did."""
    seconds: Seconds


def fingerprint(file: Path) -> Fingerprint:
    """Return a file's name and checksum. Many rows may name one file, so it is read once while it is unchanged."""
    status = file.stat()
    version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return Fingerprint(name=file.name, sha256=_sha256(file.absolute(), version))


def path_from(folder: Path, file: Path) -> str:
    """Return the path of a file from a folder, as results and reports save it."""
    place = file.parent.resolve() / file.name  # a link keeps its own name
    try:
        return Path(os.path.relpath(place, folder.resolve())).as_posix()
    except ValueError:  # on another drive of Windows
        return place.as_posix()


def error_of(failed: Mapping[str, object], opening: str = "") -> SecondOpinionError:
    """Return the error that a failed row was saved for."""
    kind = InputError if failed.get("bad_input") else ModelError
    return kind(f"{opening} {failed['error']}".strip())


def read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.name} is not a file that holds one JSON record.") from error


def read(path: str | Path, kind: str, layout: type[T], migrated: Callable[[Any], Any]) -> T:
    """Open a JSON file that holds one thing of this `kind`, and bring it up to date."""
    file = require_file(path, "a file")
    saved = read_json(file)
    if not isinstance(saved, dict) or saved.get("kind") != kind:
        raise InputError(f"{file.name} is not a saved {kind.replace('_', ' ')} record.")
    return opened(saved, layout, migrated, file)


def opened(saved: dict[str, Any], layout: type[T], migrated: Callable[[Any], Any], file: Path) -> T:
    """Return what was read from `file` in today's layout. Fields that the layout does not name are kept."""
    from pydantic import ValidationError  # slow to import, and most checks read nothing

    require_format(saved.get("format"), file)
    with suppress(LookupError, TypeError, AttributeError, ValueError):  # of a damaged file, which is reported below
        saved = migrated(saved)
    try:
        value: T = _adapter(cast(Hashable, layout)).validate_python([saved])[0]
    except ValidationError as error:
        # A wrong value stops a migration, which leaves other fields missing. So name the wrong one.
        cause = min(error.errors(), key=lambda one: one["type"] == "missing")
        field = ".".join(map(str, cause["loc"][1:]))
        raise InputError(f"{file.name} is damaged: its field {field!r} is missing or wrong.") from error
    return value


def require_format(version: object, file: Path) -> None:
    """Refuse a file of another format. A spreadsheet or pandas may write the version as 1.0."""
    try:
        number = float(str(version))
    except ValueError:
        number = math.nan
    if number == FORMAT:
        return
    if number.is_integer():
        raise InputError(f"{file.name} is in format {number:g}, and this release reads format {FORMAT}. Upgrade it.")
    raise InputError(f"{file.name} is damaged: its format should be {FORMAT}, and is {gist(repr(version))}.")


@contextmanager
def writing(file: Path) -> Iterator[None]:
    """Name `file` in an error of the system, which gives no name when a disk fills."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(file)) from error


@contextmanager
def replacing(file: Path) -> Iterator[BinaryIO]:
    """Give a stream that replaces `file` in one step, so that a kill leaves either the old content or the new."""
    draft = file.with_name(f".{file.name}.part")
    try:
        with writing(file):
            with draft.open("wb") as stream:
                yield stream
            draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def write(file: Path, content: str | bytes) -> None:
    with replacing(file) as stream:
        stream.write(content.encode(errors="replace") if isinstance(content, str) else content)


def save(file: Path, kind: str, fields: Mapping[str, object]) -> None:
    """Write a JSON file that `read` opens."""
    write(file, to_json({"format": FORMAT, "kind": kind, **fields}))


def summary(**figures: object) -> Figures:
    """Return a command's figures, as `--json` prints them."""
    return {"format": FORMAT, "kind": "summary", **figures}


def to_json(record: Mapping[str, object]) -> str:
    return json.dumps(record, indent=2) + "\n"


@cache
def _adapter(layout: Any) -> Any:
    """Build a validator. A typed dictionary takes no settings of its own, but inherits those of a list around it."""
    from pydantic import ConfigDict, TypeAdapter

    return TypeAdapter(list[layout], config=ConfigDict(allow_inf_nan=False, extra="allow"))


@lru_cache(maxsize=4096)
def _sha256(file: Path, _version: Hashable) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.hexdigest()
