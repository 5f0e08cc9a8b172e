"""Row files: CSV, Excel, JSON Lines or a JSON array, as people and spreadsheets save them."""

import ast
import csv
import io
import json
import math
import mimetypes
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from core.errors import InputError, gist
from core.media.limits import MAX_FILE_MB, require_file
from core.records import require_format

SEPARATORS = ",;\t|"
HEADER_LINES = 50  # how far down a header may be, below titles and notes
FORMULA = re.compile(r"'*[=+\-@\t\r]")
JSON_START = re.compile(r"\s*(\[\s*)?\{")
FENCE = "```"
JSON_SUFFIXES = (".json", ".jsonl")
SUFFIXES = (".csv", ".tsv", ".xlsx", *JSON_SUFFIXES)
MAX_SHEET_MB = 256  # unpacked
ESCAPES = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\t\n\r"}
TRUE = ("true", "yes", "y", "t", "1", "1.0")
FALSE = ("false", "no", "n", "f", "0", "0.0")


@dataclass(frozen=True)
class Folder:
    """Where the files are that rows name."""

    start: Path
    is_chosen: bool = False
    """Whether the user says that the files are here, wherever they were when the rows were written."""
    within: Path | None = None
    """No path may leave this folder. A file is looked for at any depth in it."""

    def find(self, written: str) -> list[Path]:
        """The file that a cell names. There may be none, or several that it could be."""
        return self._as_written(written) or self.moved(written)

    def moved(self, written: str) -> list[Path]:
        """What a cell may mean if no file is at its path: it may lack the suffix, or name other folders."""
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
        for spelling in (written, unicodedata.normalize("NFC", portable), unicodedata.normalize("NFD", portable)):
            path = self.start / spelling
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
    """Counted from 1, without the header and blank rows."""
    cells: dict[str, str]
    """By column, whose name is in lower case with underscores."""
    file: Path
    """The file that holds it."""
    fault: str = ""
    """Why it cannot be used. That is raised when a cell is read, so that this row alone fails."""
    folder: Folder | None = None
    """Where its files are, if not simply beside the rows."""
    lists: frozenset[str] = frozenset()
    """The columns whose cells were lists, and not text that looks like one."""

    def get(self, column: str) -> str:
        """A cell that may be empty or absent."""
        if self.fault:
            raise self.error(self.fault)
        return self.cells.get(column, "")

    def text(self, column: str) -> str:
        """A cell that must be filled."""
        if not self.get(column):
            raise self.error(f"its {column} is empty")
        return self.cells[column]

    def keyword(self, column: str) -> str:
        """A cell that names one of a few choices, however it was typed: "Test." is "test"."""
        return unicodedata.normalize("NFKC", self.cells.get(column, "")).lower().rstrip(". ")

    def flag(self, column: str) -> bool:
        """A cell that must be true or false."""
        text = self.text(column)
        if self.keyword(column) not in TRUE + FALSE:
            raise self.error(f"its {column} is {text!r}, which is neither true nor false")
        return self.keyword(column) in TRUE

    def items(self, column: str) -> list[str]:
        """A cell that holds a list, the keys of a JSON object, or texts between bars."""
        cell = self.get(column)
        if (found := listed(cell)) is not None:
            return found
        return [item.strip() for item in cell.split("|") if item.strip()]

    def path(self, column: str, start: Path | None = None) -> Path:
        """A cell that names a file, from `start`, or else from the row's folder."""
        folder = self.folder if self.folder and not start else Folder(start or self.file.parent)
        written = self.text(column)
        found = folder.find(written)
        if len(found) > 1:
            names = (os.path.relpath(file, folder.start) for file in found[:2])
            raise self.error(f"its {column} could be {' or '.join(names)}")
        if not found and not folder.allows(folder.start / written):
            raise self.error(f"its {column} is not among the files that came with it")
        return found[0] if found else folder.start / written

    def error(self, problem: str) -> InputError:
        return InputError(f"Row {self.number} of {self.file.name} cannot be used: {problem}.")


def read_text(file: Path, lossy: bool = False) -> str:
    if lossy:
        with file.open("rb") as stream:
            return file.read_text(json.detect_encoding(stream.read(4)), errors="replace")
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f'{file.name} is not UTF-8 text. Save it as "CSV UTF-8" or as JSON Lines.') from error


def read_rows(path: str | Path, *required: str, lossy: bool = False) -> list[Row]:
    """The rows that are not empty. `required` columns must exist; "a|b" asks for either.

    `lossy` takes a file in any encoding, for a caller that reads only its ASCII cells.
    """
    file = require_file(path, "a file of rows")
    if file.suffix.lower() == ".xlsx":
        return _checked(_sheet(file, required), required, file)
    text = _unfenced(read_text(file, lossy))
    if JSON_START.match(text) or file.suffix.lower() in JSON_SUFFIXES:
        return rows_from(_json_values(text, file), file, *required)
    return _checked(_table(text, required, file), required, file)


def rows_from(values: Iterable[object], file: Path, *required: str) -> list[Row]:
    """Dictionaries as rows, as if `file` held them."""
    return _checked([_json_row(number, value, file) for number, value in enumerate(values, 1)], required, file)


def listed(cell: str) -> list[str] | None:
    """The items of a list, or the keys of an object, as JSON or Python writes it. None for any other cell."""
    for parse in (json.loads, ast.literal_eval) if cell.startswith(("[", "{")) else ():
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            if isinstance(parsed := parse(cell), list | dict):
                return list(map(_as_text, parsed))
    return None


def json_cells(cell: str) -> dict[str, str]:
    """The fields of a cell that holds a JSON object, as cells. Any other cell has none."""
    value = _json_or_none(cell)
    return _cells(value) if isinstance(value, dict) else {}


def to_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV in which no cell is a formula to a spreadsheet. `read_rows` takes the guard off again."""
    buffer = io.StringIO()
    buffer.write("\ufeff")  # without the mark, Excel misreads accents
    writer = csv.writer(buffer)
    for row in (columns, *rows):
        writer.writerow(map(_guarded, row))
    return buffer.getvalue()


def printable(text: str) -> str:
    """The text with each control character written out, so that it cannot steer a terminal that prints it."""
    return text.translate(ESCAPES)


def column_name(written: str) -> str:
    """The name by which a column is known: "Model name" is "model_name"."""
    return re.sub(r"[\s-]+", "_", written.strip().lower())


def _checked(rows: list[Row], required: Sequence[str], file: Path) -> list[Row]:
    if not rows:
        raise InputError(f"{file.name} has no rows.")
    columns = {column for row in rows for column in row.cells}
    if not columns:
        raise InputError(f"{file.name} is neither one JSON object on each line nor a JSON array of objects.")
    if missing := _missing(required, columns):
        raise InputError(f"{file.name} has no {missing[0]} column.")
    for row in rows:
        if version := row.cells.get("label_format"):
            require_format(version, Path(f"Row {row.number} of {file.name}"))
    return rows


def _unfenced(text: str) -> str:
    """Rows that were copied from a chat or a README keep the fence around them."""
    if not text.lstrip().startswith(FENCE):
        return text
    _, _, inside = text.strip().partition("\n")
    return inside.removesuffix(FENCE)


def _guarded(cell: object) -> str:
    text = "" if cell is None else printable(str(cell))
    return f"'{text}" if FORMULA.match(text) else text


def _unguarded(cell: str) -> str:
    if FORMULA.match(cell):
        return cell.removeprefix("'")
    return cell


def _missing(required: Sequence[str], columns: Iterable[str]) -> list[str]:
    present = set(columns)
    return [" or ".join(wanted.split("|")[:3]) for wanted in required if present.isdisjoint(wanted.split("|"))]


def _repeated(columns: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(columns).items() if name and count > 1]


def _json_values(text: str, file: Path) -> list[object]:
    """The items of an array, or the value on each line. A line that is not JSON gives None."""
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError) as error:
        if text.lstrip().startswith("["):
            raise InputError(f"{file.name} is not a whole JSON array ({error}).") from error
        return [_json_or_none(line) for line in text.split("\n") if line.strip()]
    if isinstance(whole, list):
        return whole
    return [whole]


def _json_or_none(line: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(line)
    return None


def _json_row(number: int, value: object, file: Path) -> Row:
    if not isinstance(value, Mapping):
        return Row(number, {}, file, "it is not a JSON object")
    names = [column_name(str(name)) for name in value]
    if repeated := _repeated(names):
        return Row(number, _cells(value), file, f"it has more than one field called {repeated[0]}")
    lists = (name for name, field in zip(names, value.values(), strict=True) if isinstance(field, list))
    return Row(number, _cells(value), file, lists=frozenset(lists))


def _cells(fields: Mapping[object, object]) -> dict[str, str]:
    return {column_name(str(name)): _as_text(field) for name, field in fields.items()}


def _as_text(field: object) -> str:
    """pandas gives NaN for an empty cell, and then turns the column's whole numbers into floats."""
    match field:
        case None:
            return ""
        case float() if math.isnan(field):
            return ""
        case float() if field.is_integer():
            return str(int(field))
        case bool() | list() | tuple() | dict():
            return json.dumps(field, ensure_ascii=False, default=str)
        case _:
            return str(field).strip()


def _sheet(file: Path, required: Sequence[str]) -> list[Row]:
    """The rows of the one sheet that has the required columns."""
    tables = {}
    for title, lines in _sheets(file).items():
        for number, line in enumerate(lines[:HEADER_LINES]):
            if not _missing(required, map(column_name, line)):
                tables[title] = lines[number:]
                break
    if len(tables) > 1:
        raise InputError(f"{file.name} has rows on more than one sheet: {', '.join(tables)}. Save each on its own.")
    if not tables:
        raise _no_header(file, required)
    [(header, *lines)] = tables.values()
    return _table_rows(header, lines, file)


def _sheets(file: Path) -> dict[str, list[list[str]]]:
    """The lines of each sheet, by its title."""
    from openpyxl import load_workbook  # slow to import
    from openpyxl.utils.escape import unescape

    try:
        with ZipFile(file) as packed:
            if sum(part.file_size for part in packed.infolist()) > MAX_SHEET_MB * 2**20:
                raise ValueError(f"it unpacks to more than {MAX_SHEET_MB} MB")
        sheets: dict[str, list[list[str]]] = {}
        with closing(load_workbook(file, read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly, which would lose rows
                sheets[sheet.title] = [[unescape(_as_text(cell)) for cell in line] for line in sheet.values]
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise InputError(f"{file.name} cannot be read as an Excel workbook: {gist(error)}.") from error
    return sheets


def _table(text: str, required: Sequence[str], file: Path) -> list[Row]:
    try:
        with _long_cells():
            header, *lines = _from_header(text, required, file)
    except csv.Error as error:
        raise InputError(f"{file.name} has a quote that is never closed, or text after a closing quote.") from error
    return _table_rows(header, lines, file)


def _table_rows(first: list[str], lines: Sequence[list[str]], file: Path) -> list[Row]:
    header = [column_name(_unguarded(name)) for name in first]
    if repeated := _repeated(header):
        raise InputError(f"{file.name} has more than one column called {repeated[0]}.")
    # Files that were joined end to end repeat their header.
    filled = [line for line in lines if line != first and "".join(line).strip()]
    return [_table_row(number, line, header, file) for number, line in enumerate(filled, 1)]


def _table_row(number: int, line: Sequence[str], header: Sequence[str], file: Path) -> Row:
    texts = [_unguarded(cell.strip()) for cell in line]
    cells = {name: text for name, text in zip_longest(header, texts, fillvalue="") if name}
    if any(texts[len(header) :]):
        fault = "it has more cells than the header; put quotes around text that holds the separator"
        return Row(number, cells, file, fault)
    return Row(number, cells, file)


def _from_header(text: str, required: Sequence[str], file: Path) -> Iterator[list[str]]:
    """The first line that names the required columns also shows which separator the file uses."""
    lines = text.split("\n", HEADER_LINES)
    for number, line in enumerate(lines[:HEADER_LINES]):
        for separator in SEPARATORS:
            header = [column_name(name.strip().strip('"')) for name in line.split(separator)]
            if not _missing(required, header):
                rest = io.StringIO("\n".join(lines[number:]))
                return csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
    raise _no_header(file, required)


def _no_header(file: Path, required: Sequence[str]) -> InputError:
    return InputError(f"{file.name} needs a header row with these columns: {', '.join(_missing(required, ()))}.")


@contextmanager
def _long_cells() -> Iterator[None]:
    """MMBench keeps whole images in cells. The limit on a cell holds for the whole process, so it is put back."""
    usual = csv.field_size_limit(MAX_FILE_MB * 2**20)
    try:
        yield
    finally:
        csv.field_size_limit(usual)
