"""Read a file of rows. All but a JSON array is read a row at a time, so that a large file need not fit in memory."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice, zip_longest
from pathlib import Path
from zipfile import ZipFile

from core.errors import InputError, gist
from core.media.limits import MAX_FILE_MB, require_file
from core.records import require_format
from core.rows.cells import Row, as_text, cells_of, column_name, parsed, unguarded

SEPARATORS = ",;\t|"
HEADER_LINES = 50  # how far down a header may be, below titles and notes
JSON_START = re.compile(r"\s*(\[\s*)?\{")
FENCE = "```"
MAX_SHEET_MB = 256  # unpacked
FILLED_ROW_END = re.compile(rb"</(?:v|is)></c>(?:<c [^>]*/>)*</row>")  # in the XML of a sheet
PARQUET_ROWS = 8  # read at once; each may hold a video


class MissingColumnError(InputError):
    """A file lacks a column that is required."""


def read_rows(
    path: str | Path,
    *required: str,
    lossy: bool = False,
    most: int | None = None,
    each: Callable[[Row], Row] = lambda row: row,
) -> list[Row]:
    """Return the rows that are not empty.

    Args:
        path: The file.
        required: The columns that it must have. "a|b" asks for either.
        lossy: Whether to take text in any encoding, for a caller that reads only its ASCII cells.
        most: The number of rows past which the file is refused, without the rest being read.
        each: What to make of each row as it is read.
    """
    file = require_file(path, "a file of rows")
    match file.suffix.lower():
        case ".xlsx":
            rows = _workbook_rows(file, required, most)
        case ".parquet":
            rows = _parquet_rows(file)
        case _:
            rows = _text_rows(file, required, lossy)
    return _checked(map(each, rows), required, file, most)


def rows_from(
    values: Iterable[object],
    file: Path,
    *required: str,
    most: int | None = None,
    each: Callable[[Row], Row] = lambda row: row,
) -> list[Row]:
    """Return dictionaries as rows, as if `file` held them. The other arguments are those of `read_rows`."""
    return _checked(map(each, _object_rows(values, file)), required, file, most)


def read_text(file: Path, lossy: bool = False) -> str:
    return "".join(_lines(file, lossy))


def _checked(unread: Iterable[Row], required: Sequence[str], file: Path, most: int | None) -> list[Row]:
    rows = list(islice(unread, most + 1 if most else None))
    if most and len(rows) > most:
        raise _too_many(file, most)
    if not rows:
        raise InputError(f"{file.name} has no rows.")
    columns = {column for row in rows for column in row.cells}
    if not columns:
        raise InputError(f"{file.name} is neither one JSON object on each line nor a JSON array of objects.")
    if missing := _missing(required, columns):
        raise MissingColumnError(f"{file.name} has no {missing[0]} column.")
    for row in rows:
        if version := row.cells.get("label_format"):
            require_format(version, Path(f"Row {row.number} of {file.name}"))
    return rows


def _missing(required: Sequence[str], columns: Iterable[str]) -> list[str]:
    present = set(columns)
    return [" or ".join(wanted.split("|")[:3]) for wanted in required if present.isdisjoint(wanted.split("|"))]


def _repeated(columns: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(columns).items() if name and count > 1]


def _too_many(file: Path, most: int) -> InputError:
    return InputError(f"{file.name} has more than {most:,} rows, which is the limit here.")


def _no_header(file: Path, required: Sequence[str]) -> InputError:
    columns = "; ".join(_missing(required, ()))
    return MissingColumnError(f"{file.name} needs a header row with these columns: {columns}.")


def _lines(file: Path, lossy: bool) -> Iterator[str]:
    with file.open("rb") as start:
        encoding = json.detect_encoding(start.read(4)) if lossy else "utf-8-sig"
    try:
        with file.open(encoding=encoding, errors="replace" if lossy else "strict") as stream:
            yield from stream
    except UnicodeDecodeError as error:
        raise InputError(f'{file.name} is not UTF-8 text. Save it as "CSV UTF-8" or as JSON Lines.') from error


def _text_rows(file: Path, required: Sequence[str], lossy: bool) -> Iterator[Row]:
    lines = _lines(file, lossy)
    head = list(islice(lines, HEADER_LINES))
    if "".join(head).lstrip().startswith(FENCE):  # as rows keep it that were copied from a chat or a README
        head = io.StringIO("".join(chain(head, lines)).strip().removesuffix(FENCE)).readlines()[1:]
    if JSON_START.match("".join(head)) or file.suffix.lower() in (".json", ".jsonl"):
        return _object_rows(_json_values(head, lines, file), file)
    # The first line that names the required columns also shows which separator the file uses.
    for number, line in enumerate(head):
        for separator in SEPARATORS:
            if not _missing(required, [column_name(name.strip().strip('"')) for name in line.split(separator)]):
                return _table_rows(_split(chain(head[number:], lines), separator, file), file)
    raise _no_header(file, required)


def _split(lines: Iterable[str], separator: str, file: Path) -> Iterator[list[str]]:
    """Yield the cells of each row. One may hold an image, so the process's limit on a cell is lifted meanwhile."""
    usual = csv.field_size_limit(MAX_FILE_MB * 2**20)
    try:
        yield from csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    except csv.Error as error:
        raise InputError(f"{file.name} has a quote that is never closed, or text after a closing quote.") from error
    finally:
        csv.field_size_limit(usual)


def _table_rows(lines: Iterator[list[str]], file: Path) -> Iterator[Row]:
    first = next(lines)
    header = [column_name(unguarded(name)) for name in first]
    if repeated := _repeated(header):
        raise InputError(f"{file.name} has more than one column called {repeated[0]}.")
    # Files that were joined end to end repeat their header.
    filled = (line for line in lines if line != first and any(map(str.strip, line)))
    too_many = "it has more cells than the header; put quotes around text that holds the separator"
    for number, line in enumerate(filled, 1):
        texts = [unguarded(cell.strip()) for cell in line]
        cells = {name: text for name, text in zip_longest(header, texts, fillvalue="") if name}
        yield Row(number, cells, file, too_many if any(texts[len(header) :]) else "")


def _json_values(head: Sequence[str], rest: Iterator[str], file: Path) -> Iterable[object]:
    """Return the items of an array, or the value on each line. A line that is not JSON gives None."""
    lines: Iterable[str] = chain(head, rest)
    if not isinstance(parsed(next(filter(str.strip, head), "").strip()), dict):
        text = "".join(lines)
        try:
            whole = json.loads(text)
            return whole if isinstance(whole, list) else [whole]
        except (ValueError, RecursionError) as error:
            if text.lstrip().startswith("["):
                raise InputError(f"{file.name} is not a whole JSON array ({error}).") from error
        lines = text.split("\n")
    return map(parsed, filter(None, map(str.strip, lines)))


def _object_rows(values: Iterable[object], file: Path) -> Iterator[Row]:
    for number, value in enumerate(values, 1):
        if not isinstance(value, Mapping):
            yield Row(number, {}, file, "it is not a JSON object")
        elif repeated := _repeated(column_name(str(name)) for name in value):
            yield Row(number, cells_of(value), file, f"it has more than one field called {repeated[0]}")
        else:
            lists = (column_name(str(name)) for name, field in value.items() if isinstance(field, list))
            yield Row(number, cells_of(value), file, lists=frozenset(lists))


def _workbook_rows(file: Path, required: Sequence[str], most: int | None) -> Iterator[Row]:
    """Yield the rows of the one sheet that has the required columns."""
    from openpyxl import load_workbook  # slow to import
    from openpyxl.utils.escape import unescape

    with _reading(file, "an Excel workbook"), ZipFile(file) as packed:
        if sum(part.file_size for part in packed.infolist()) > MAX_SHEET_MB * 2**20:
            raise ValueError(f"it unpacks to more than {MAX_SHEET_MB} MB")
        # openpyxl reads far ahead before the first row, which takes seconds in a workbook far past the limit.
        sheets = (packed.read(name) for name in packed.namelist() if name.startswith("xl/worksheets/"))
        if most and any(len(FILLED_ROW_END.findall(sheet)) > 10 * most for sheet in sheets):
            raise _too_many(file, most)
        with closing(load_workbook(file, read_only=True, data_only=True)) as book:
            tables = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly, which would lose rows
                lines = ([unescape(as_text(cell)) for cell in line] for line in sheet.values)
                headers = (
                    line for line in islice(lines, HEADER_LINES) if not _missing(required, map(column_name, line))
                )
                if header := next(headers, None):
                    tables[sheet.title] = chain([header], lines)
            if len(tables) > 1:
                raise InputError(
                    f"{file.name} has rows on more than one sheet: {', '.join(tables)}. Save each on its own."
                )
            if not tables:
                raise _no_header(file, required)
            yield from _table_rows(tables.popitem()[1], file)


def _parquet_rows(file: Path) -> Iterator[Row]:
    from pyarrow.parquet import ParquetFile  # slow to import

    with _reading(file, "Parquet"), ParquetFile(file, buffer_size=2**20, pre_buffer=False) as table:
        batches = table.iter_batches(PARQUET_ROWS, use_threads=False)
        yield from _object_rows((value for batch in batches for value in batch.to_pylist()), file)


@contextmanager
def _reading(file: Path, what: str) -> Iterator[None]:
    """Name the file in a library's error. openpyxl has none of its own for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{file.name} cannot be read as {what}: {gist(error)}.") from error
