"""Algorithm 1 of the paper."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Protocol

from core.dentist.record import Classified, Compared, Finished, Ready, Revised, RoundStarted, Step
from core.errors import ModelError
from core.records.dentist import Branch, Category


@dataclass(eq=False)
class UnreadableError(Exception):
    """A reviewer's reply to `task` was not in the form asked for, twice."""

    task: str
    reply: str


class Case(Protocol):
    """An answer to be treated, with whoever treats it. Every text is a raw reply."""

    @property
    def answer(self) -> str: ...

    def ready(self) -> Ready:
        """Name the models, with the tokens that they have used so far."""

    def classify(self, branch: Branch) -> Classified:
        """Begin a treatment."""

    def verify(self, category: Category | None, text: str) -> Generator[Step, None, Revised]:
        """Check a text, and return its revision."""

    def agree(self, before: str, after: str) -> bool: ...


def treat(case: Case, max_rounds: int = 3, branch: Branch = "auto") -> Iterator[Step]:
    """Verify an answer until a round changes none of its claims."""
    last = first = case.answer
    try:
        classified = case.classify(branch)
        yield classified
        for number in range(1, max_rounds + 1):
            yield RoundStarted()
            revised = yield from case.verify(classified.category, last)
            yield revised
            if number == 1:
                first = revised.text
            same = case.agree(last, revised.text)
            yield Compared(same)
            if same:
                yield Finished("converged", last)
                return
            last = revised.text
        yield Finished("limit", first)
    except UnreadableError as error:
        yield Finished("unreadable", last, unreadable={"task": error.task, "reply": error.reply})
    except ModelError as error:
        yield Finished("failed", last, error=str(error))
