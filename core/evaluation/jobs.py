"""Work through rows, saving each record as it is made, so that a killed job resumes where it stopped."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from core import records
from core.errors import InputError, ModelError, SecondOpinionError
from core.records import Record
from core.rows import Row

LONGEST_INPUT = 20_000  # characters; only an image in a cell is longer


@dataclass(frozen=True)
class Job:
    """`columns` are the inputs. Saved records are reused only if those and `options` are unchanged."""

    kind: str
    work: Callable[[Row], Record]
    columns: Sequence[str]
    options: Record
    workers: int = 1

    def run(self, rows: Sequence[Row], out: Path | None) -> list[Record]:
        """One record for each row, in order. A row that failed has an `error`, and is tried again next time."""
        done = self._saved(rows, out) if out else {}
        waiting = [row for row in rows if row.number not in done]
        with Path(out or os.devnull).open("a", encoding="utf-8") as journal:
            for record in tqdm(
                self._each(waiting), "Checking", len(rows), initial=len(rows) - len(waiting), unit="row"
            ):
                done[record["row"]] = record
                print(json.dumps(record), file=journal, flush=True)
        if out:
            _write(out, done)
        return [done[row.number] for row in rows]

    def _each(self, rows: Sequence[Row]) -> Iterator[Record]:
        if self.workers == 1:
            yield from map(self._attempt, rows)
            return
        pool = ThreadPoolExecutor(self.workers)
        try:
            yield from (future.result() for future in as_completed([pool.submit(self._attempt, row) for row in rows]))
        finally:
            pool.shutdown(cancel_futures=True)

    def _attempt(self, row: Row) -> Record:
        try:
            record = self.work(row)
        except SecondOpinionError as error:
            record = records.new(self.kind, error=str(error), bad_input=isinstance(error, InputError))
        inputs = self._inputs(row)
        return {"row": row.number} | inputs | record | {"inputs": inputs, "options": self.options}

    def _inputs(self, row: Row) -> Record:
        return {column: row.cells[column][:LONGEST_INPUT] for column in self.columns if row.cells.get(column)}

    def _saved(self, rows: Sequence[Row], out: Path) -> dict[int, Record]:
        out.parent.mkdir(parents=True, exist_ok=True)
        saved = {record["row"]: record for record in _read(out) if "error" not in record}
        wanted = {row.number: self._inputs(row) for row in rows}
        for number, record in saved.items():
            records.require_format(record.get("format"), out)
            if record.get("options") != self.options or wanted.get(number, record["inputs"]) != record["inputs"]:
                raise InputError(f"{out.name} holds the results of other rows or options. Choose another --out.")
        _write(out, saved)
        return saved


def successes(results: Sequence[Record]) -> list[Record]:
    """The records without an error. If there are none, the first error is the job's."""
    if good := [record for record in results if "error" not in record]:
        return good
    raise (InputError if results[0].get("bad_input") else ModelError)(f"Every row failed. {results[0]['error']}")


def _read(out: Path) -> Iterator[Record]:
    """A last line with no line break was cut short by a kill."""
    *lines, last = (out.read_bytes() if out.exists() else b"").split(b"\n")
    is_cut = last.startswith(b'{"row"'[: len(last)])
    for line in filter(bytes.strip, lines if is_cut else [*lines, last]):
        try:
            record = json.loads(line)
            record["row"], record["inputs"]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{out.name} exists and is not a file of results. Choose another --out.") from error
        yield record


def _write(out: Path, done: dict[int, Record]) -> None:
    records.write(out, "".join(json.dumps(done[number]) + "\n" for number in sorted(done)))
