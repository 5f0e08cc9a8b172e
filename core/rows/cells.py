"""A row and its cells, which are all text: how they are read and safely written, and the files that they name."""

import ast
import base64
import csv
import io
import json
import math
import mimetypes
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any

from core.errors import InputError

FORMULA = re.compile(r"'*[=+\-@\t\r]")
NUMBER = re.compile(r"[+-](?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?")  # which is no formula, for all its sign
ESCAPES = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\t\n\r"}
TRUE = ("true", "yes", "y", "t", "1", "1.0")
FALSE = ("false", "no", "n", "f", "0", "0.0")
LONGEST_NAME = 255  # characters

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


@dataclass(frozen=True)
class Row:
    """One row of a file, with its cells as text."""

    number: int
    """Its place, counted from 1 without the header and blank rows."""
    cells: dict[str, str]
    """Its cells by column, whose name is in lower case with underscores."""
    file: Path
    """The file that holds it."""
    fault: str = ""
    """Why it cannot be used. That is raised when a cell is read, so that this row alone fails."""
    folder: Folder | None = None
    """Where its files are, if not simply beside the rows."""
    lists: frozenset[str] = frozenset()
    """The columns whose cells were lists, and not text that looks like one."""

    def get(self, column: str) -> str:
        """Return a cell that may be empty or absent."""
        if self.fault:
            raise self.error(self.fault)
        return self.cells.get(column, "")

    def text(self, column: str) -> str:
        """Return a cell that must be filled."""
        if not self.get(column):
            raise self.error(f"its {column} is empty")
        return self.cells[column]

    def keyword(self, column: str) -> str:
        """Return a cell that names one of a few choices, however it was typed: "Test." is "test"."""
        return unicodedata.normalize("NFKC", self.cells.get(column, "")).lower().rstrip(". ")

    def flag(self, column: str) -> bool:
        """Return a cell that must be true or false."""
        text = self.text(column)
        if self.keyword(column) not in TRUE + FALSE:
            raise self.error(f"its {column} is {text!r}, which is neither true nor false")
        return self.keyword(column) in TRUE

    def items(self, column: str) -> list[str]:
        """Return what a cell lists: the items of a list, the keys of a JSON object, or texts between bars."""
        cell = self.get(column)
        if (found := listed(cell)) is not None:
            return found
        return [item.strip() for item in cell.split("|") if item.strip()]

    def path(self, column: str) -> Path:
        """Return the file that a cell names."""
        folder = self.folder or Folder(self.file.parent)
        written = self.text(column)
        found = folder.find(written)
        if len(found) > 1:
            names = (os.path.relpath(file, folder.start) for file in found[:2])
            raise self.error(f"its {column} could be {' or '.join(names)}")
        if found:
            return found[0]
        if written.lower().startswith(("http://", "https://")):
            raise self.error(f"its {column} is a web address. Nothing is downloaded, so give a folder of the files")
        if written.startswith("data:") or len(written) > LONGEST_NAME:
            raise self.error(f"its {column} is neither the name of a file nor an image, sound or video in base64")
        if not folder.allows(folder.start / written):
            raise self.error(f"its {column} is not among the files that came with it")
        return folder.start / written

    def with_cells(self, /, **cells: str) -> "Row":
        return replace(self, cells=self.cells | cells)

    def error(self, problem: str) -> InputError:
        return InputError(f"Row {self.number} of {self.file.name} cannot be used: {problem}.")


def column_name(written: str) -> str:
    """Return the name by which a column is known: "Model name" is "model_name"."""
    return re.sub(r"[\s-]+", "_", written.strip().lower())


def cells_of(fields: object) -> dict[str, str]:
    """Return the fields of an object as cells. Anything else has none."""
    items = fields.items() if isinstance(fields, Mapping) else ()
    return {column_name(str(name)): as_text(field) for name, field in items}


def as_text(field: object) -> str:
    """Return a field as a cell. pandas gives NaN for an empty one, and then makes floats of its column's integers."""
    match field:
        case None:
            return ""
        case float() if math.isnan(field):
            return ""
        case float() if field.is_integer():
            return str(int(field))
        case bytes():
            return base64.b64encode(field).decode()
        case {"bytes": content, "path": path}:  # an image or a sound, as Hugging Face's data sets save it
            return as_text(content or path)
        case bool() | list() | tuple() | dict():
            return json.dumps(field, ensure_ascii=False, default=as_text)
        case _:
            return str(field).strip()


def parsed(cell: str) -> Any:
    """Return the list or the object that a cell holds, as JSON or Python writes it, or else None."""
    for parse in (json.loads, ast.literal_eval) if cell.startswith(("[", "{")) else ():
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return parse(cell)
    return None


def listed(cell: str) -> list[str] | None:
    """Return the items of a list, or the keys of an object, or None for any other cell."""
    value = parsed(cell)
    return list(map(as_text, value)) if isinstance(value, list | dict) else None


def to_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV in which no cell is a formula to a spreadsheet. Reading it takes the guard off again."""
    buffer = io.StringIO()
    buffer.write("\ufeff")  # without the mark, Excel misreads accents
    csv.writer(buffer).writerows(map(_guarded, row) for row in (columns, *rows))
    return buffer.getvalue()


def unguarded(cell: str) -> str:
    """Return a cell without the apostrophe that keeps a spreadsheet from running it."""
    return cell.removeprefix("'") if FORMULA.match(cell) else cell


def _guarded(cell: object) -> str:
    """Return a cell for export. Control characters are written out, so that they cannot steer a terminal."""
    text = "" if cell is None else str(cell).translate(ESCAPES)
    return f"'{text}" if FORMULA.match(text) and not NUMBER.fullmatch(text) else text
