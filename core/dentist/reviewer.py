"""What the loop needs of a reviewer, and what passes between the two."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from core.english.sentences import Span
from core.models.roles import Box, Card

Category = Literal["perception", "reasoning"]
Kind = Literal["answer", "option", "object", "count", "colour", "position", "other"]
Verdict = Literal["supported", "refuted", "unsure", "unreadable", "stated"]


@dataclass(frozen=True)
class SubQuestion:
    """A question about the image. `claims_yes` is the answer's side of it; `about` names the object or option."""

    text: str
    kind: Kind = "other"
    about: str = ""
    claims_yes: bool = True


@dataclass(frozen=True)
class Check:
    """A sub-question, answered. `confidence` is that of `answer`. A "stated" answer is taken at face value."""

    question: str
    answer: str
    confidence: float | None
    verdict: Verdict
    kind: Kind = "other"
    about: str = ""
    witness: Literal["model", "detector"] = "model"
    boxes: tuple[Box, ...] = ()


def absent_objects(checks: Sequence[Check]) -> list[str]:
    """The refuted objects. A model that denies "a shirt" and affirms "a blue shirt" has not refuted it."""
    affirmed = {check.about for check in checks if check.kind == "colour" and check.verdict == "supported"}
    refuted = (check for check in checks if check.kind == "object" and check.verdict == "refuted")
    return [check.about for check in refuted if check.about not in affirmed or check.witness == "detector"]


class UnreadableError(Exception):
    """A reviewer's reply to `task` was not in the form asked for, twice."""

    def __init__(self, task: str, reply: str) -> None:
        super().__init__(task, reply)
        self.task, self.reply = task, reply


class Reviewer(Protocol):
    @property
    def card(self) -> Card: ...

    def classify(self, question: str) -> Category: ...

    def passages(self, answer: str) -> list[Span]:
        """The parts of an answer that are verified one after another."""

    def sub_questions(self, question: str, passage: str) -> list[SubQuestion]: ...

    def revise(self, question: str, passage: str, checks: Sequence[Check]) -> str:
        """The smallest change to `passage` that agrees with the checks."""

    def conclude(self, question: str, answer: str, reasoning: str) -> str:
        """The answer that follows from the reasoning."""

    def agree(self, question: str, before: str, after: str) -> bool: ...
