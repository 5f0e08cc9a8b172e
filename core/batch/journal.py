"""A file of results while a job writes it: one record on each line, safe from a kill and from a second job."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from core import records
from core.errors import InputError
from core.records import RowFields

LINE_START = b'{"row"'


class Journal:
    """The records of a job, by row. Without a `file`, they are kept only in memory."""

    def __init__(self, file: Path | None = None) -> None:
        self.file = file
        self.lines: dict[int, RowFields] = {}

    def add(self, line: RowFields) -> None:
        self.lines[line["row"]] = line
        if self.file:
            with self.file.open("a", encoding="utf-8") as stream:
                stream.write(json.dumps(line) + "\n")

    def rewrite(self) -> None:
        """Leave in the file one line for each row, in order."""
        if self.file:
            in_order = (self.lines[number] for number in sorted(self.lines))
            records.write(self.file, "".join(json.dumps(line) + "\n" for line in in_order))


@contextmanager
def open_journal(out: Path | None) -> Iterator[Journal]:
    """The journal with what `out` already holds, locked against other jobs."""
    if out is None:
        yield Journal()
        return
    file = out.resolve()  # two links to one file share its lock
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(file.with_name(f".{file.name}.lock")).acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"Another batch is writing {out.name}. Wait for it, or choose another --out.") from error
    with held:
        journal = Journal(file)
        if file.exists():
            journal.lines = {line["row"]: line for line in _read(file)}
        yield journal


def _read(file: Path) -> Iterator[RowFields]:
    for line in filter(bytes.strip, file.read_bytes().splitlines(keepends=True)):
        try:
            value = json.loads(line)
        except (ValueError, RecursionError):
            if _was_cut_short(line):
                return
            value = None
        match value:
            case {"row": int(), "inputs": dict()}:
                records.require_format(value.get("format"), file)
                yield value
            case _:
                raise InputError(f"{file.name} exists and is not a file of results. Choose another --out.")


def _was_cut_short(line: bytes) -> bool:
    """A kill leaves the start of one of our lines, with no line break."""
    return LINE_START.startswith(line[: len(LINE_START)]) and not line.endswith((b"\n", b"\r"))
