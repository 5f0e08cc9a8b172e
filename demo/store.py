"""A store is a visitor's batch on the server's disk: its files, its results, and how far it has come."""

import hashlib
import json
import re
import shutil
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any, Literal
from zipfile import BadZipFile, ZipFile, ZipInfo

from core import records
from core.errors import InputError, SecondOpinionError
from core.records.saved import holds_probes
from core.report import Answer, read_answers
from core.report.audit import Audit, holds_labels
from core.rows import SUFFIXES
from demo import uploads

MAX_FILES = 5000
MAX_UNPACKED_MB = 2048
NAME_LENGTH = 32  # hexadecimal digits, which nobody can guess
STATUS = "status.json"  # written once the files are whole

# A file, alone or in a zip: its name, its size, and a function that writes it into a folder.
Upload = tuple[str, int, Callable[[Path], object]]
Work = Literal["check", "probe", "open"]


@dataclass(frozen=True)
class Status:
    """A status says what a batch is, and how far it has come.

    Attributes:
        error: What ended the run early.
        failure: Why the first row that failed did so.
        unread: The sheets of labels that came with rows, and so had no results to label yet.
        is_empty: Whether the run ended with no claim checked and no question asked.
        size: The size of its audit's sample, which with `seed` may be that of an uploaded sheet.
    """

    work: Work
    note: str = ""
    done: int = 0
    failed: int = 0
    total: int = 0
    error: str = ""
    failure: str = ""
    unread: Sequence[str] = ()
    is_empty: bool = False
    size: int = Audit.size
    seed: int = Audit.seed


@dataclass(frozen=True)
class Store:
    """A store is the folder of one batch. Its name is all that a browser needs in order to come back to it."""

    name: str

    @classmethod
    def of(cls, uploaded: Sequence[str], visitor: str, *choices: object) -> "Store":
        """Return the same store for the same files, visitor and choices, so that a batch resumes.

        Gradio names uploads by their content. The `visitor` is a secret of their browser's, so nobody shares a store.
        """
        return cls(hashlib.sha256(repr([sorted(uploaded), visitor, choices]).encode()).hexdigest()[:NAME_LENGTH])

    @property
    def folder(self) -> Path:
        if not re.fullmatch(f"[0-9a-f]{{{NAME_LENGTH}}}", self.name):
            raise InputError("There is no such batch.")
        return uploads.batches_folder() / self.name

    @property
    def files(self) -> Path:
        """Return the folder of what was uploaded, which no path in a row may leave."""
        return self.folder / "files"

    @property
    def out(self) -> Path:
        return self.folder / "results.jsonl"

    @property
    def sheets(self) -> list[Path]:
        """Return the uploaded files of an audit's labels."""
        return [file for file in self._uploaded(".csv", ".xlsx") if holds_labels(file)]

    @property
    def tables(self) -> list[Path]:
        """Return the uploaded files that hold rows or results."""
        return sorted(set(self._uploaded(*SUFFIXES)) - set(self.sheets))

    @property
    def results(self) -> list[Path]:
        if self.status().work == "open":
            return self._uploaded(".json", ".jsonl")
        return [self.out] if self.status().done else []

    def answers(self) -> list[Answer]:
        """Return the answers in its results. A probe has none."""
        results = self.results
        if not results or holds_probes(results[0]):
            return []
        return _read(*((file, file.stat().st_mtime_ns) for file in results))

    def status(self) -> Status:
        try:
            status = Status(**json.loads((self.folder / STATUS).read_bytes()))
        except FileNotFoundError as error:
            raise InputError("This batch is no longer on the server. Your browser keeps its labels.") from error
        self.folder.touch()  # its days are counted from its last use
        return status

    def save(self, status: Status) -> None:
        records.write(self.folder / STATUS, json.dumps(asdict(status)))

    def update(self, **fields: Any) -> None:
        self.save(replace(self.status(), **fields))

    @contextmanager
    def receiving(self, uploaded: Sequence[str]) -> Iterator[None]:
        """Unpack the uploads, unless they are here already. A batch that is then refused leaves nothing behind."""
        try:
            if not (self.folder / STATUS).exists():
                _unpack(uploaded, self.files)
            yield
        except SecondOpinionError:
            self.delete()
            raise

    def delete(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _uploaded(self, *suffixes: str) -> list[Path]:
        return sorted(file for file in self.files.rglob("*") if file.suffix.lower() in suffixes and file.is_file())


@lru_cache(8)
def _read(*versions: tuple[Path, int]) -> list[Answer]:
    """Read results once for each version of them, and not again at each label."""
    return read_answers([file for file, _ in versions])


def _unpack(uploaded: Sequence[str], folder: Path) -> None:
    """Copy the uploads in, and open each zip. Nothing is written until all are known to be within the limits."""
    if not uploaded:
        raise InputError("Choose the files first.")
    try:
        with ExitStack() as archives:
            members = [member for file in uploaded for member in _members(Path(file), archives)]
            _require_fitting(members)
            folder.mkdir(parents=True, exist_ok=True)
            for _, _, write_into in members:
                write_into(folder)
    except (BadZipFile, EOFError, NotImplementedError, RuntimeError, zlib.error) as error:
        raise InputError("The zip is damaged, locked, or packed in a way that cannot be read here.") from error
    except OSError as error:
        raise InputError(f"The files could not be unpacked: {error.strerror}.") from error


def _members(file: Path, archives: ExitStack) -> list[Upload]:
    if file.suffix.lower() != ".zip":
        return [(file.name, file.stat().st_size, partial(shutil.copy, file))]
    archive = archives.enter_context(ZipFile(file))
    members: list[Upload] = []
    for entry in archive.infolist():
        path = PureWindowsPath(_name_of(entry))  # which parts at either kind of slash
        if path.anchor or ".." in path.parts:
            raise InputError(f"{file.name} holds a path that leads out of it.")
        is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in path.parts)
        if not (entry.is_dir() or is_hidden):
            entry.filename = path.as_posix()
            # No more is read from a zip than the size that it states.
            members.append((entry.filename, entry.file_size, partial(archive.extract, entry)))
    return members


def _name_of(entry: ZipInfo) -> str:
    """Return an entry's name. macOS writes UTF-8 without saying so, which Python reads as an old code page."""
    with suppress(UnicodeError):
        return entry.filename.encode("cp437").decode()
    return entry.filename


def _require_fitting(members: Sequence[Upload]) -> None:
    if len(members) > MAX_FILES:
        raise InputError(f"The upload holds more than the limit of {MAX_FILES:,} files.")
    size = sum(size for _, size, _ in members)
    if size > MAX_UNPACKED_MB * 2**20:
        raise InputError(f"Unpacked, the upload is larger than the limit of {MAX_UNPACKED_MB:,} MB.")
    uploads.require_room(size)
    if repeated := [name for name, count in Counter(name for name, _, _ in members).items() if count > 1]:
        raise InputError(f"Two files are called {repeated[0]}. Put them in one zip, each in its own folder.")
