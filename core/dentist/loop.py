"""Algorithm 1 of the paper."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

from core.dentist import record
from core.dentist.record import Revised, Step
from core.dentist.reviewer import Concluded, Reviewer, UnreadableError
from core.dentist.witness import Witness
from core.english.edits import Edit, differences, edited, merged, sentence_removals
from core.errors import ModelError
from core.models.roles import Reply
from core.records.dentist import Branch, Category


@dataclass(frozen=True)
class Case:
    """An answer to be treated, and who treats it. With `mark_only`, its claims are checked and never edited."""

    question: str
    answer: str
    reviewer: Reviewer
    witness: Witness
    mark_only: bool = False


def treat(case: Case, max_rounds: int = 3, branch: Branch = "auto") -> Iterator[Step]:
    """Verify an answer until a round changes none of its claims."""
    last = first = case.answer
    try:
        category = classify(case, branch)
        yield record.Classified(category)
        for number in range(1, max_rounds + 1):
            yield record.RoundStarted()
            revised = yield from verify(case, category, last)
            yield revised
            if number == 1:
                first = revised.text
            same = case.reviewer.agree(case.question, last, revised.text)
            yield record.Compared(same)
            if same:
                yield record.Finished("converged", last)
                return
            last = revised.text
        yield record.Finished("limit", first)
    except UnreadableError as error:
        yield record.Unreadable(error.task, error.reply)
        yield record.Finished("unreadable", last)
    except ModelError as error:
        yield record.Finished("failed", last, error=str(error))


def classify(case: Case, branch: Branch) -> Category | None:
    if branch == "auto":
        return case.reviewer.classify(case.question)
    return None if branch == "none" else branch


def verify(case: Case, category: Category | None, answer: str) -> Generator[Step, None, Revised]:
    """Without a class, both treatments are given in turn."""
    if category == "perception":
        return (yield from by_sub_questions(case, answer))
    if category == "reasoning":
        return (yield from by_reasoning(case, answer))
    seen = yield from by_sub_questions(case, answer)
    reasoned = yield from by_reasoning(case, seen.text)
    if not reasoned.edits:
        return seen
    return Revised(reasoned.text, differences(answer, reasoned.text))


def by_sub_questions(case: Case, answer: str) -> Generator[Step, None, Revised]:
    edits: list[Edit] = []
    gone = []
    revised = Revised(answer, [])
    for passage in case.reviewer.passages(answer):
        asked = case.reviewer.sub_questions(case.question, passage)
        yield record.Asking()
        checks = []
        for check, is_new in case.witness.ask(asked):
            checks.append(check)
            if is_new:
                yield record.Checked(check)
        if case.mark_only:
            continue
        revision = case.reviewer.revise(case.question, passage, checks)
        if revision is None:
            gone.append(passage)
        else:
            edits += revision
        revised = _revised(answer, edits + sentence_removals(answer, gone))
        yield revised
    return revised


def by_reasoning(case: Case, answer: str) -> Generator[Step, None, Revised]:
    reasoning = Reply("")
    for reasoning in case.witness.reason(case.question):
        yield record.Reasoning(reasoning)
    concluded = Concluded("not_compared")
    if reasoning.text and answer:
        concluded = case.reviewer.conclude(case.question, answer, reasoning.text, reasoning.cut_off)
    yield record.Reasoned(concluded.conclusion, concluded.comparison)
    return _revised(answer, [] if case.mark_only else list(concluded.edits))


def _revised(answer: str, edits: list[Edit]) -> Revised:
    return Revised(edited(answer, edits), merged(edits))
