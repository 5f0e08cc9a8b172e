"""A check is a stream of small frozen steps, which its method's `fold` adds to a record one by one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

R = TypeVar("R")
S = TypeVar("S")


@dataclass(frozen=True)
class Loading:
    """A model is about to be loaded, and downloaded if this is its first use."""

    spec: str


@dataclass(frozen=True)
class Noted:
    """Something that the user should know, and that does not stop the run."""

    note: str


def unfolding(steps: Iterable[S], fold: Callable[[R | None, S], R]) -> Iterator[tuple[S, R]]:
    """Yield each step with the record so far. A check stops when nobody asks for its next step."""
    record: R | None = None
    notes = set()
    for step in steps:
        if isinstance(step, Noted):
            if step in notes:  # as when each model says that the GPU does not work
                continue
            notes.add(step)
        record = fold(record, step)
        yield step, record


def folded(steps: Iterable[S], fold: Callable[[R | None, S], R]) -> R:
    """Run a check to its end, and return its record."""
    [(_, record)] = deque(unfolding(steps, fold), maxlen=1)
    return record
