"""A check is a stream of small frozen steps, which its method's `fold` adds to a record one by one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

R = TypeVar("R")
S = TypeVar("S")


@dataclass(frozen=True)
class Started:
    """The inputs have been accepted. `record` holds them, and reads as that of a cancelled run until the last step."""

    record: Mapping[str, object]


@dataclass(frozen=True)
class Loading:
    """A model is about to be loaded, and downloaded if this is its first use."""

    spec: str


@dataclass(frozen=True)
class Noted:
    """Something that the user should know, and that does not stop the run."""

    note: str


def unfolding(steps: Iterable[S], fold: Callable[[R, S], R]) -> Iterator[tuple[S, R]]:
    """Yield each step with the record so far. A check stops when nobody asks for its next step."""
    record: Any = None
    for step in steps:
        if isinstance(step, Started):
            record = step.record
        elif isinstance(step, Noted):  # each model may say the same, as that the GPU does not work
            record = record | {"notes": list(dict.fromkeys([*record["notes"], step.note]))}
        else:
            record = fold(record, step)
        yield step, record


def last_record(unfolded: Iterable[tuple[S, R]]) -> R:
    """Run a check to its end, and return its record."""
    [(_, record)] = deque(unfolded, maxlen=1)
    return record
