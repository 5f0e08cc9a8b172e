"""Work through rows, saving each record as it is made, so that a job that was stopped resumes where it was."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar, cast

from tqdm import tqdm

from core import records
from core.batch.journal import Journal, open_journal
from core.errors import InputError, ModelError, SecondOpinionError, gist
from core.records import TYPED, FailedRow, RowFields
from core.rows import Row
from core.threads import in_background

R = TypeVar("R", bound=Mapping[str, object])

LONGEST_INPUT = 20_000  # characters; only an image in a cell is longer
POLL_SECONDS = 0.5  # on Windows, Ctrl-C cannot end a wait that has no timeout


@dataclass(frozen=True, kw_only=True)
class Job(Generic[R]):
    """The same work for each row of a file. It gives records of type `R`, to which it adds `RowFields`."""

    kind: str
    """That of its records."""
    work: Callable[[Row], R]
    columns: Sequence[str]
    """Those that `work` reads. A saved record is of this job only if they and `options` are unchanged."""
    options: dict[str, object]
    earlier_options: Sequence[Mapping[str, object]] = ()
    """The same options, as an earlier release may have saved them."""
    files: Callable[[Row], Mapping[str, Path]] = lambda _: {}
    """The files that a row names, by column. A row is run again if one has changed."""
    reopen: Callable[[RowFields, str], object] = lambda line, _: line
    """Validates a saved record and brings it up to date, given the name of its file."""
    shortfall: Callable[[R], str] = lambda _: ""
    """Why a record that was made counts as a failure all the same, if it does."""
    workers: int = 1

    def run(self, rows: Sequence[Row], out: Path | None) -> list[R | FailedRow]:
        """One record for each row, in order. A row that failed has an `error`, and is tried again next time."""
        folder = out.resolve().parent if out else Path.cwd()
        with open_journal(out) as journal:
            done = self._resume(journal, rows, folder)
            waiting = [row for row in rows if row.number not in done]
            attempts = _each(partial(self._attempt, folder=folder), waiting, self.workers)
            journal.rewrite()
            try:
                for line in tqdm(attempts, "Checking", len(rows), initial=len(done), unit="row"):
                    journal.add(line)
                    done[line["row"]] = cast("R | FailedRow", line)
            finally:
                journal.rewrite()
        return [done[row.number] for row in rows]

    def _attempt(self, row: Row, folder: Path) -> RowFields:
        """No failure of a row, of whatever kind, ends the job."""
        fields = RowFields(inputs=self._inputs(row), options=self.options)
        try:
            fields |= self._file_fields(row, folder)  # first, since a file may change while it is checked
            record = self.work(row)
            if reason := self.shortfall(record):
                return self._line(row, {**record, "error": reason}, fields)
            return self._line(row, record, fields)
        except Exception as error:
            return self._line(row, _failure(error), fields)

    def _line(self, row: Row, record: Mapping[str, object], fields: RowFields) -> RowFields:
        """The inputs stand at the top level too, where a table of the results shows them."""
        line = {"row": row.number, **self._inputs(row), "format": records.FORMAT, "kind": self.kind, **record, **fields}
        others = {column: cell for column, cell in row.cells.items() if column not in self.columns}
        line["columns"] = others
        if line.get("answered_by") == TYPED and others.get("model"):
            line["answered_by"] = others["model"]
        return cast(RowFields, line)

    def _inputs(self, row: Row) -> dict[str, str]:
        return {column: row.cells[column][:LONGEST_INPUT] for column in self.columns if row.cells.get(column)}

    def _file_fields(self, row: Row, folder: Path) -> RowFields:
        fields = RowFields(files={}, digests={})
        with suppress(InputError, OSError):  # `work` will say what is wrong with the row
            for column, file in self.files(row).items():
                if os.path.isfile(file):
                    fields["digests"][column] = digest(file)
                    fields["files"][column] = _relative(file, folder)
        return fields

    def _resume(self, journal: Journal, rows: Sequence[Row], folder: Path) -> "dict[int, R | FailedRow]":
        """The saved records that still stand. The journal keeps those, and any of rows that were not asked for."""
        name = journal.file.name if journal.file else ""
        journal.lines = {number: line for number, line in journal.lines.items() if "error" not in line}
        by_number = {row.number: row for row in rows}
        if not all(self._is_ours(line, by_number.get(number)) for number, line in journal.lines.items()):
            raise InputError(f"{name} holds the results of other rows or options. Choose another --out.")
        done: dict[int, R | FailedRow] = {}
        for row in rows:
            saved = journal.lines.pop(row.number, None)
            if saved is None:
                continue
            files = self._file_fields(row, folder)
            if saved["inputs"] != self._inputs(row) or _has_changed(saved, files["digests"]):
                continue
            # A file that has gone since keeps its record, and the path that it had.
            line = self._line(row, _without_author(saved), files if files["files"] else RowFields())
            record = cast(R, self.reopen(line, f"Row {row.number} of {name}"))
            if not self.shortfall(record):
                journal.lines[row.number] = line
                done[row.number] = record
        return done

    def _is_ours(self, saved: RowFields, row: Row | None) -> bool:
        if saved.get("options") == self.options:
            return row is None or saved["inputs"] == self._inputs(row)
        if saved.get("options") in self.earlier_options:
            # That release read fewer columns. A row that fills one of the others is run again.
            return row is None or saved["inputs"].items() <= self._inputs(row).items()
        return False


def successes(results: Sequence[R | FailedRow]) -> list[R]:
    """The records without an error. If there are none, the first error is the job's."""
    if good := [record for record in results if "error" not in record]:
        return good
    first = results[0]
    message = f"Every row failed. {first['error']}"
    if first.get("bad_input"):
        raise InputError(message)
    raise ModelError(message)


def digest(file: Path) -> str:
    """The file's SHA-256. Many rows may name one file, so it is read once for as long as it is unchanged."""
    status = file.stat()
    return _digest(file, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=4096)
def _digest(file: Path, *_version: int) -> str:
    return records.fingerprint(file)["sha256"]


def _each(attempt: Callable[[Row], RowFields], rows: Sequence[Row], workers: int) -> Iterator[RowFields]:
    """Each row's result as soon as it is ready. Ctrl-C waits for no row."""
    if workers == 1:
        yield from map(attempt, rows)
        return
    waiting = iter(rows)
    running: set[Future[RowFields]] = set()
    while True:
        for row in islice(waiting, workers - len(running)):
            running.add(in_background(partial(attempt, row)))
        if not running:
            return
        finished, running = wait(running, POLL_SECONDS, FIRST_COMPLETED)
        for future in finished:
            yield future.result()


def _failure(error: Exception) -> dict[str, object]:
    match error:
        case SecondOpinionError():
            return {"error": str(error), "bad_input": isinstance(error, InputError)}
        case OSError(filename=str() | Path()):
            return {"error": f"A file of this row could not be read: {error.strerror}.", "bad_input": True}
        case _:
            cause = f"{type(error).__name__}: {gist(error)}"
            return {"error": f"The check failed unexpectedly ({cause}).", "bad_input": False}


def _has_changed(saved: Mapping[str, object], digests: Mapping[str, str]) -> bool:
    match saved:
        case {"digests": dict(before)}:
            return any(before.get(column) != now for column, now in digests.items())
        case {"input": {"sha256": before}}:  # saved by an earlier release, whose rows named one file
            return any(before != now for now in digests.values())
        case _:
            return False


def _without_author(saved: RowFields) -> dict[str, object]:
    """The record as it was before its row named an author, since that cell may have been edited."""
    record: dict[str, object] = dict(saved)
    author = saved.get("columns", {}).get("model")
    if author and record.get("answered_by") == author and "answer" in saved["inputs"]:
        record["answered_by"] = TYPED
    return record


def _relative(file: Path, folder: Path) -> str:
    place = file.parent.resolve() / file.name  # a link keeps its own name
    try:
        return Path(os.path.relpath(place, folder)).as_posix()
    except ValueError:  # on another drive of Windows
        return place.as_posix()
