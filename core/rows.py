"""Row files: CSV, JSON Lines or a JSON array, as people and spreadsheets save them."""

import csv
import io
import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from core.errors import InputError
from core.media.limits import MAX_FILE_MB, require_file
from core.records import require_format

SEPARATORS = ",;\t|"
HEADER_LINES = 50  # how far down a header may be, below titles and notes
FORMULA = re.compile(r"'*[=+\-@\t\r]")
JSON_START = re.compile(r"\s*(\[\s*)?\{")
FENCE = "```"
JSON_SUFFIXES = (".json", ".jsonl")
ESCAPES = {code: f"\\x{code:02x}" for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\t\n\r"}
TRUE = ("true", "yes", "y", "t", "1", "1.0")
FALSE = ("false", "no", "n", "f", "0", "0.0")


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
    """Why it could not be split. That is raised when a cell is read, so that this row alone fails."""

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
        """A cell that holds a JSON list, the keys of a JSON object, or texts between bars."""
        cell = self.get(column)
        with suppress(ValueError, RecursionError):
            parsed = json.loads(cell)
            if isinstance(parsed, list | dict):
                return list(map(str, parsed))
        return [item.strip() for item in cell.split("|") if item.strip()]

    def path(self, column: str, folder: Path | None = None) -> Path:
        """A cell that names a file, from `folder` or else from the folder of the rows."""
        folder = folder or self.file.parent
        written = self.text(column)
        # Windows writes backslashes, and macOS composes accents its own way.
        portable = written.replace("\\", "/")
        for spelling in (written, unicodedata.normalize("NFC", portable), unicodedata.normalize("NFD", portable)):
            if os.path.exists(folder / spelling):  # unlike Path.exists, it is false for a name that is too long
                return folder / spelling
        return folder / written

    def error(self, problem: str) -> InputError:
        return InputError(f"Row {self.number} of {self.file.name} cannot be used: {problem}.")


def read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f'{file.name} is not UTF-8 text. Save it as "CSV UTF-8" or as JSON Lines.') from error


def read_rows(path: str | Path, *required: str) -> list[Row]:
    """The rows that are not empty. `required` columns must exist; "a|b" asks for either."""
    file = require_file(path, "a file of rows")
    text = _unfenced(read_text(file))
    if JSON_START.match(text) or file.suffix.lower() in JSON_SUFFIXES:
        rows = [_json_row(number, value, file) for number, value in enumerate(_json_values(text, file), 1)]
    else:
        rows = _table(text, required, file)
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
    return [wanted.replace("|", " or ") for wanted in required if present.isdisjoint(wanted.split("|"))]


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
    if not isinstance(value, dict):
        return Row(number, {}, file, "it is not a JSON object")
    cells = {column_name(name): _as_text(field) for name, field in value.items()}
    if repeated := _repeated(map(column_name, value)):
        return Row(number, cells, file, f"it has more than one field called {repeated[0]}")
    return Row(number, cells, file)


def _as_text(field: object) -> str:
    match field:
        case str():
            return field.strip()
        case None:
            return ""
        case _:
            return json.dumps(field, ensure_ascii=False)


def _table(text: str, required: Sequence[str], file: Path) -> list[Row]:
    try:
        with _long_cells():
            first, *lines = _from_header(text, required, file)
    except csv.Error as error:
        raise InputError(f"{file.name} has a quote that is never closed, or text after a closing quote.") from error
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
    raise InputError(f"{file.name} needs a header row with these columns: {', '.join(_missing(required, ()))}.")


@contextmanager
def _long_cells() -> Iterator[None]:
    """MMBench keeps whole images in cells. The limit on a cell holds for the whole process, so it is put back."""
    usual = csv.field_size_limit(MAX_FILE_MB * 2**20)
    try:
        yield
    finally:
        csv.field_size_limit(usual)
