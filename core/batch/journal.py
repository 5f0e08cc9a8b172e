"""A file of results while a job writes it: one record on each line, safe from a kill and from a second job."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from core.errors import OptionError
from core.records import RowFields, replacing, require_format, writing
from core.records.saved import json_values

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
        line: RowFields = json.loads(self._bytes(number))
        return line

    def sort(self) -> None:
        """Put the lines in the order of their rows."""
        if list(self.places) != sorted(self.places):
            with replacing(self.file) as stream:
                stream.writelines(map(self._bytes, sorted(self.places)))

    def _bytes(self, number: int) -> bytes:
        with self.file.open("rb") as stream:
            stream.seek(self.places[number])
            return stream.readline()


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


def _encoded(line: RowFields) -> bytes:
    return json.dumps(line).encode() + b"\n"
