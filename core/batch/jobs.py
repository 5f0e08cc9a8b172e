"""Work through rows, saving each record as it is made, so that a job that was stopped resumes where it was."""

import json
import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from filelock import FileLock, Timeout
from rapidfuzz import fuzz
from tqdm import tqdm

from core.errors import InputError, OptionError, SecondOpinionError, gist
from core.records import (
    FORMAT,
    METHOD,
    TYPED,
    FailedRow,
    RowFields,
    error_of,
    fingerprint,
    path_from,
    replacing,
    require_format,
    writing,
)
from core.records.saved import json_values
from core.rows import Row
from core.threads import in_background

T = TypeVar("T")
R = TypeVar("R", bound=Mapping[str, object])

LIGHT_EDIT = 95  # percent of an answer that is unchanged; one that differs more may be another model's
FILE_COLUMNS = ("image", "media", "soundtrack")  # a row is run again if a file that it names has changed
POLL_SECONDS = 0.5  # on Windows, Ctrl-C cannot end a wait that has no timeout

ANOTHER_OUT = "Choose another --out."


class Journal:
    """The lines of a job's results. Only their places are held in memory, since a record may be 20 kB."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self.places: dict[int, int] = {}
        """Where each row's line starts, in bytes."""

    def earlier(self) -> Iterator[RowFields]:
        """Yield what an earlier run left in the file."""
        if not self.file.exists():
            return
        refusal = OptionError(f"{self.file.name} exists and is not a file of results.", "out", ANOTHER_OUT)
        for value in json_values(self.file, refusal):
            match value:
                case {"row": int(), "inputs": dict()}:
                    require_format(value.get("format"), self.file)
                    yield value
                case _:
                    raise refusal

    def begin(self, lines: Iterable[RowFields]) -> None:
        """Replace the file with `lines`. If they end in an error, it is left as it was."""
        with replacing(self.file) as stream:
            for line in lines:
                self.places[line["row"]] = stream.tell()
                stream.write(_encoded(line))

    def add(self, line: RowFields) -> None:
        with writing(self.file), self.file.open("ab") as stream:
            place = stream.tell()
            stream.write(_encoded(line))
        self.places[line["row"]] = place

    def line(self, number: int) -> RowFields:
        return cast(RowFields, json.loads(self._bytes(number)))

    def sort(self) -> None:
        """Put the lines in the order of their rows."""
        if list(self.places) != sorted(self.places):
            with replacing(self.file) as stream:
                stream.writelines(map(self._bytes, sorted(self.places)))

    def _bytes(self, number: int) -> bytes:
        with self.file.open("rb") as stream:
            stream.seek(self.places[number])
            return stream.readline()


@dataclass(frozen=True)
class Progress:
    """How far a job has come. The rows that `failed` are among those that are `done`."""

    done: int
    failed: int
    total: int
    reused: int = 0
    """How many of the rows that are done were taken from an earlier run."""
    error: str = ""
    """Why the first row that failed did."""
    spent: Counter[str] = field(default_factory=Counter)
    """The requests and tokens that servers counted for this run, without those of the rows that it reused."""

    def after(self, line: Mapping[str, Any]) -> "Progress":
        """Return the state once one more row is done."""
        spent = self.spent.copy()
        for model in () if "reused" in line else line.get("models", {}).values():
            spent["requests"] += model.get("requests", 0)
            spent.update({f"{kind}_tokens": count for kind, count in model.get("tokens", {}).items()})
        return Progress(
            done=self.done + 1,
            failed=self.failed + ("error" in line),
            total=self.total,
            reused=self.reused + ("reused" in line),
            error=self.error or line.get("error", ""),
            spent=+spent,  # which drops the zeros
        )


@dataclass(frozen=True, kw_only=True)
class Job(Generic[R]):
    """The same work for each row of a file. It gives records of type `R`, to which it adds `RowFields`."""

    kind: str
    """The kind of its records."""
    work: Callable[[Row], R]
    columns: Sequence[str]
    """The columns that `work` reads. The first names the row's file."""
    options: dict[str, object]
    """All else that decides a record. A saved one is reused only if these and its row's columns are unchanged."""
    shortfall: Callable[[R], str] = lambda _: ""
    """Says why a record that was made counts as a failure all the same, if it does."""
    complete: Callable[[RowFields], RowFields] = lambda line: line
    """Adds to a line what follows from its record and the row's other cells."""
    workers: int = 1

    def run(self, rows: Sequence[Row], out: Path | None) -> list[R | FailedRow]:
        """Return one record for each row, in order, with a bar that shows the progress."""
        with closing(self.lines(rows, out)) as lines:
            done = {line["row"]: line for line in _with_bar(lines, len(rows))}
        return [done[row.number] for row in rows]

    def lines(self, rows: Sequence[Row], out: Path | None) -> Generator[R | FailedRow, None, None]:
        """Yield each row's record once it is saved, with those of an earlier run first. Closing this stops the job.

        Those are marked as `reused`. A row that failed has an `error`, and is tried again next time.
        """
        if out is None:
            yield from cast("Iterator[R | FailedRow]", self._attempts(rows, Path.cwd()))
            return
        with open_journal(out) as journal:
            size = RowFields(rows=len(rows))
            journal.begin(line | size for line in self._reusable(journal.earlier(), rows, journal.file))
            waiting = [row for row in rows if row.number not in journal.places]
            try:
                for row in rows:
                    if row.number in journal.places:
                        yield cast(R, {**journal.line(row.number), "reused": True})
                for line in self._attempts(waiting, journal.file.parent):
                    journal.add(line | size)
                    yield cast("R | FailedRow", line)
            finally:
                journal.sort()

    def _attempts(self, rows: Sequence[Row], folder: Path) -> Iterator[RowFields]:
        """Yield each row's line. Rows about one file go one after another, so that the models encode it once."""
        by_file = defaultdict(list)
        for row in rows:
            by_file[row.cells.get(self.columns[0])].append(row)
        return _each(partial(self._attempt, folder=folder), chain(*by_file.values()), self.workers)

    def _attempt(self, row: Row, folder: Path) -> RowFields:
        """Return the row's line. No failure of a row, of whatever kind, ends the job."""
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
        line = {"row": row.number, "format": FORMAT, "kind": self.kind, "method": METHOD, **record, **fields}
        line["columns"] = {column: cell for column, cell in row.cells.items() if column not in self.columns}
        if "answered_by" in line and "answer" in self._inputs(row):
            line["answered_by"] = row.cells.get("model") or TYPED
        return self.complete(cast(RowFields, line))

    def _inputs(self, row: Row) -> dict[str, str]:
        return {column: row.cells[column] for column in self.columns if row.cells.get(column)}

    def _file_fields(self, row: Row, folder: Path) -> RowFields:
        fields = RowFields(files={}, digests={})
        with suppress(InputError, OSError):  # `work` will say what is wrong with the row
            for column in FILE_COLUMNS:
                if column in self.columns and row.get(column) and os.path.isfile(file := row.path(column)):
                    fields["digests"][column] = fingerprint(file)["sha256"]
                    fields["files"][column] = path_from(folder, file)
        return fields

    def _reusable(self, earlier: Iterable[RowFields], rows: Sequence[Row], out: Path) -> Iterator[RowFields]:
        """Yield the saved records that need no new check, and any of rows that were not asked for."""
        by_number = {row.number: row for row in rows}
        seen = set()
        for saved in earlier:
            if "error" in saved:
                continue
            row = by_number.get(saved["row"])
            self._require_same_job(saved, row, out.name)
            if saved["row"] in seen:  # in files that were joined end to end
                continue
            seen.add(saved["row"])
            if row is None:
                yield saved
                continue
            files = self._file_fields(row, out.parent)
            if saved["inputs"] == self._inputs(row) and files["digests"].items() <= saved.get("digests", {}).items():
                # A file that has gone since keeps its record, and the path that it had.
                yield self._line(row, saved, files if files["files"] else RowFields())

    def _require_same_job(self, saved: RowFields, row: Row | None, name: str) -> None:
        if saved.get("method") != METHOD:
            problem = f"{name} was checked by another version of the method, so its verdicts cannot share a rate."
            raise OptionError(problem, "out", f"It is left as it is, and `report` still opens it. {ANOTHER_OUT}")
        if difference := self._difference(saved, row):
            raise OptionError(f"{name} holds the results of other rows or options: {difference}.", "out", ANOTHER_OUT)
        if (run := saved.get("options", {}).get("run")) != self.options.get("run"):
            problem = (
                f'{name} holds the run "{run}", whose model may not be this one: '
                "a function, a server or a folder of weights can change under the same name."
            )
            remedy = f'If it is the same, resume with run="{run}" or `batch --run {run}`. If not, choose another --out.'
            raise OptionError(problem, "run", remedy)

    def _difference(self, saved: RowFields, row: Row | None) -> str:
        """Return how a saved record is of another job, apart from its run. A lightly edited answer is of this one."""
        options = saved.get("options", {})
        for name in self.options | options:
            if name not in options:
                return f"it was checked without {name}"
            if name != "run" and options[name] != self.options.get(name):
                return f"its {name} was {json.dumps(options[name])}"
        if row is None:
            return ""
        old, new = dict(saved["inputs"]), self._inputs(row)
        is_edited = fuzz.ratio(old.pop("answer", ""), new.pop("answer", ""), score_cutoff=LIGHT_EDIT)
        return "" if is_edited and old == new else f"row {row.number} has changed"


def finish(steps: Generator[Progress, None, None]) -> Progress:
    """Run a batch or a probe to its end, with a bar that shows the progress."""
    with closing(steps):
        return deque(_with_bar(steps, next(steps).total), maxlen=1)[0]


def successes(results: Sequence[R | FailedRow]) -> list[R]:
    """Return the records without an error. If there are none, the first error is the job's."""
    if good := [record for record in results if "error" not in record]:
        return good
    raise error_of(results[0], "Every row failed.")


@contextmanager
def open_journal(out: Path) -> Iterator[Journal]:
    """Open the journal of `out`, locked against other jobs."""
    file = out.resolve()  # two links to one file share its lock
    file.parent.mkdir(parents=True, exist_ok=True)
    # A page may run each row in another thread, and the lock would be unknown to the one that ends the job.
    lock = FileLock(file.with_name(f".{file.name}.lock"), thread_local=False)
    try:
        held = lock.acquire(blocking=False)
    except Timeout as error:
        raise OptionError(f"Another batch is writing {out.name}.", "out", "Wait, or choose another --out.") from error
    with held:
        yield Journal(file)


def _each(attempt: Callable[[Row], RowFields], rows: Iterable[Row], workers: int) -> Iterator[RowFields]:
    """Yield each row's result as soon as it is ready. Ctrl-C waits for no row."""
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


def _with_bar(items: Iterator[T], total: int) -> Iterator[T]:
    """Yield the items under a bar. It appears with the first, so that no refusal is printed under an empty one."""
    first = list(islice(items, 1))
    yield from tqdm(chain(first, items), "Checking", total, unit="row")


def _encoded(line: RowFields) -> bytes:
    return json.dumps(line).encode() + b"\n"
