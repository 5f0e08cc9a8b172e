"""What the loop needs of a reviewer, and what passes between the two."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from core.claims import Finding
from core.dentist.sub_questions import SubQuestion
from core.english.edits import Edit
from core.english.sentences import Span
from core.models.roles import ModelInfo
from core.records.dentist import Category, Comparison


@dataclass(frozen=True)
class Concluded:
    """How an answer stands to the model's steps, and the edits that follow from them."""

    comparison: Comparison
    conclusion: str = ""
    edits: tuple[Edit, ...] = ()
    said: Span | None = None
    """The sentence in which the answer gives its own conclusion; None for the whole answer."""
    is_argued: bool = True
    """Whether the steps lead up to the conclusion. If they only state it, it is no more than a second guess."""


@dataclass(eq=False)
class UnreadableError(Exception):
    """A reviewer's reply to `task` was not in the form asked for, twice."""

    task: str
    reply: str


class Reviewer(Protocol):
    """The part that does the language work of the loop. It never sees the image."""

    @property
    def info(self) -> ModelInfo: ...

    def classify(self, question: str) -> Category: ...

    def passages(self, answer: str) -> list[Span]:
        """Give the parts of an answer that are verified one after another."""

    def sub_questions(self, question: str, passage: Span) -> list[SubQuestion]: ...

    def revise(self, question: str, passage: Span, checks: Sequence[Finding]) -> list[Edit] | None:
        """Give the smallest edits that make `passage` agree with the checks, or None if all of it goes."""

    def conclude(self, question: str, answer: str, steps: str, cut_off: bool) -> Concluded: ...

    def agree(self, question: str, before: str, after: str) -> bool: ...
