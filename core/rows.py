"""Row files: CSV or JSON Lines, as people and spreadsheets save them."""

import csv
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from core.errors import InputError
from core.media.limits import require_file
from core.records import FORMAT, require_format

SEPARATORS = ",;\t|"
HEADER_LINES = 50  # how far down a header may be, below titles and notes
FORMULA = re.compile(r"'*[=+\-@\t\r]")
TOO_MANY_CELLS = "it has more cells than the header; put quotes around text that holds the separator"
TRUTH = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "0.0"), False
)

csv.field_size_limit(2**30)  # MMBench keeps whole images in cells


@dataclass(frozen=True)
class Row:
    """`number` counts data rows from 1. A row that could not be split has a `fault`, raised when it is read."""

    number: int
    cells: dict[str, str]
    file: Path
    fault: str = ""

    def get(self, column: str) -> str:
        if self.fault:
            raise self.error(self.fault)
        return self.cells.get(column, "")

    def text(self, column: str) -> str:
        if not self.get(column):
            raise self.error(f"its {column} is empty")
        return self.cells[column]

    def keyword(self, column: str) -> str:
        """A cell that names one of a few choices, however it was typed: "Test." is "test"."""
        return unicodedata.normalize("NFKC", self.cells.get(column, "")).lower().rstrip(". ")

    def flag(self, column: str) -> bool:
        text = self.text(column)
        if self.keyword(column) not in TRUTH:
            raise self.error(f"its {column} is {text!r}, which is neither true nor false")
        return TRUTH[self.keyword(column)]

    def items(self, column: str) -> list[str]:
        """A cell that holds a JSON list, the keys of a JSON object, or texts between bars."""
        cell = self.get(column)
        with suppress(ValueError):
            if isinstance(parsed := json.loads(cell), list | dict):
                return list(map(str, parsed))
        return [item.strip() for item in cell.split("|") if item.strip()]

    def path(self, column: str, folder: Path | None = None) -> Path:
        """Relative to the row file. Windows writes backslashes, and macOS composes accents its own way."""
        written = self.text(column)
        portable = written.replace("\\", "/")
        spellings = (written, portable, unicodedata.normalize("NFC", portable), unicodedata.normalize("NFD", portable))
        paths = [(folder or self.file.parent) / spelling for spelling in spellings]
        return next((path for path in paths if os.path.exists(path)), paths[0])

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
    text = read_text(file)
    is_json = text.lstrip().startswith("{") or file.suffix.lower() in (".jsonl", ".json")
    parsed = _json_lines(text) if is_json else _table(text, required, file)
    rows = [Row(number, cells, file, fault) for number, (cells, fault) in enumerate(parsed, 1)]
    if not rows:
        raise InputError(f"{file.name} has no rows.")
    if missing := _missing(required, {column for row in rows for column in row.cells}):
        raise InputError(f"{file.name} has no {missing[0]} column, or is not one JSON object on each line.")
    for version in {row.cells.get("label_format") or FORMAT for row in rows}:
        require_format(version, file)
    return rows


def to_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV in which no cell is a formula to a spreadsheet. `read_rows` takes the guard off again."""
    buffer = io.StringIO()
    guarded = ([f"'{cell}" if FORMULA.match(str(cell)) else cell for cell in row] for row in rows)
    csv.writer(buffer).writerows([columns, *guarded])
    return "\ufeff" + buffer.getvalue()  # without the mark, Excel misreads accents


def _column(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _missing(required: Sequence[str], columns: set[str]) -> list[str]:
    return [wanted.replace("|", " or ") for wanted in required if columns.isdisjoint(wanted.split("|"))]


def _json_lines(text: str) -> Iterator[tuple[dict[str, str], str]]:
    for line in filter(str.strip, text.split("\n")):
        try:
            fields = json.loads(line).items()
        except (ValueError, AttributeError, RecursionError):
            yield {}, "it is not a JSON object"
        else:
            yield (
                {
                    _column(k): v.strip() if isinstance(v, str) else "" if v is None else json.dumps(v)
                    for k, v in fields
                },
                "",
            )


def _table(text: str, required: Sequence[str], file: Path) -> Iterator[tuple[dict[str, str], str]]:
    try:
        first, *lines = _from_header(text, required, file)
    except csv.Error as error:
        raise InputError(f"{file.name} has a quote that is never closed, or text after a closing quote.") from error
    header = [_column(name) for name in first]
    if repeated := {name for name in header if name and header.count(name) > 1}:
        raise InputError(f"{file.name} has more than one column called {min(repeated)}.")
    for line in lines:
        cells = [_unguarded(cell.strip()) for cell in line]
        if any(cells) and line != first:
            named = {name: cell for name, cell in zip_longest(header, cells, fillvalue="") if name}
            yield named, TOO_MANY_CELLS if any(cells[len(header) :]) else ""


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _from_header(text: str, required: Sequence[str], file: Path) -> Iterator[list[str]]:
    """The first line that names the required columns also shows which separator the file uses."""
    lines = text.split("\n", HEADER_LINES)
    for number, line in enumerate(lines[:HEADER_LINES]):
        for separator in SEPARATORS:
            header = [_column(name.strip().strip('"')) for name in line.split(separator)]
            if not _missing(required, set(header)):
                rest = io.StringIO("\n".join(lines[number:]))
                return csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
    raise InputError(f"{file.name} needs a header row with these columns: {', '.join(_missing(required, set()))}.")
