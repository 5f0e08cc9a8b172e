"""Find the file that a cell names, on whatever system the cell was written."""

import mimetypes
import os
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path, PurePosixPath

SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet")  # of files of rows


@dataclass(frozen=True)
class Folder:
    """Where the files are that rows name."""

    start: Path
    is_chosen: bool = False
    """Whether the user says that the files are here, wherever they were when the rows were written."""
    within: Path | None = None
    """No path may leave this folder. A file is looked for at any depth in it."""
    unpacked: Path | None = None
    """Where the files are that were inside the rows."""

    def find(self, written: str) -> list[Path]:
        """Return the file that a cell names. There may be none, or several that it could be."""
        return self._as_written(written) or self.moved(written)

    def moved(self, written: str) -> list[Path]:
        """Return what a cell may mean if no file is at its path: it may lack the suffix, or name other folders."""
        path = PurePosixPath(unicodedata.normalize("NFC", written.replace("\\", "/")))
        if self._as_written(written) or (len(path.parts) > 1 and not self.is_chosen):
            return []
        for depth in range(1, len(path.parts) - 1):
            if found := self._as_written("/".join(path.parts[depth:])):
                return found
        return list(filter(self.allows, self._by_name.get(path.name, [])))

    def allows(self, path: Path) -> bool:
        with suppress(ValueError):  # of a null character
            return self.within is None or Path(os.path.realpath(path)).is_relative_to(self.within.resolve())
        return False

    def _as_written(self, written: str) -> list[Path]:
        # Windows writes backslashes, and macOS composes accents its own way.
        portable = written.replace("\\", "/")
        spellings = (written, unicodedata.normalize("NFC", portable), unicodedata.normalize("NFD", portable))
        for start, spelling in product(filter(None, (self.start, self.unpacked)), spellings):
            path = start / spelling
            if self.allows(path) and os.path.isfile(path):  # unlike Path.is_file, it takes a name of any length
                return [path]
        return []

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        """Each file by its name, and by its stem unless it is a document, such as the labels beside an image."""
        files = defaultdict(list)
        for file in filter(os.path.isfile, sorted(self.within.rglob("*") if self.within else self.start.glob("*"))):
            kind, _ = mimetypes.guess_type(file.name)
            is_document = file.suffix in SUFFIXES or (kind or "").startswith(("text/", "application/"))
            for name in {file.name} if is_document else {file.name, file.stem}:
                files[unicodedata.normalize("NFC", name)].append(file)
        return files
