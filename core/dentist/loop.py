"""Algorithm 1 of the paper."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Literal

from core.dentist.reviewer import Category, Reviewer, UnreadableError
from core.dentist.steps import (
    Asking,
    Checked,
    Classified,
    Compared,
    Finished,
    Reasoning,
    Revised,
    RoundStarted,
    Step,
    Unreadable,
)
from core.dentist.witness import Witness
from core.english.sentences import rewrite
from core.errors import ModelError

Branch = Literal["auto", "none", "perception", "reasoning"]
"""The paper's ablations: classify the question, do without a class, or force one."""


@dataclass(frozen=True)
class Case:
    question: str
    answer: str
    reviewer: Reviewer
    witness: Witness


def treat(case: Case, max_rounds: int = 3, branch: Branch = "auto") -> Iterator[Step]:
    """Verify an answer until a round changes none of its claims."""
    last = first = case.answer
    try:
        category = case.reviewer.classify(case.question) if branch == "auto" else None if branch == "none" else branch
        yield Classified(category)
        for number in range(1, max_rounds + 1):
            yield RoundStarted()
            revised = yield from verify(case, category, last)
            yield Revised(revised)
            first = revised if number == 1 else first
            same = case.reviewer.agree(case.question, last, revised)
            yield Compared(same)
            if same:
                yield Finished("converged", last)
                return
            last = revised
        yield Finished("limit", first)
    except UnreadableError as error:
        yield Unreadable(error.task, error.reply)
        yield Finished("unreadable", last)
    except ModelError as error:
        yield Finished("failed", last, error=str(error))


def verify(case: Case, category: Category | None, answer: str) -> Generator[Step, None, str]:
    """Without a class, both treatments are given in turn."""
    if category != "reasoning":
        answer = yield from by_sub_questions(case, answer)
    if category != "perception":
        answer = yield from by_reasoning(case, answer)
    return answer


def by_sub_questions(case: Case, answer: str) -> Generator[Step, None, str]:
    changes = []
    for passage in case.reviewer.passages(answer):
        asked = case.reviewer.sub_questions(case.question, passage.text)
        yield Asking()
        yield from map(Checked, case.witness.ask(asked))
        changes.append((passage, case.reviewer.revise(case.question, passage.text, case.witness.recall(asked))))
        yield Revised(rewrite(answer, changes))
    return rewrite(answer, changes) or "Nothing in the answer is supported by the image."


def by_reasoning(case: Case, answer: str) -> Generator[Step, None, str]:
    reasoning = ""
    for reply in case.witness.reason(case.question):
        reasoning = reply.text
        yield Reasoning(reply)
    return case.reviewer.conclude(case.question, answer, reasoning) if reasoning else answer
