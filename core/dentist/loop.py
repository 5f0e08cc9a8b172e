"""Algorithm 1 of the paper. It passes raw replies from round to round, and shows a reviewer only their plain text."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass

from core.dentist import record as steps
from core.dentist.quick.conclusion import by_meaning, without_instructions
from core.dentist.record import Revised, Step
from core.dentist.reviewer import Concluded, Reviewer, UnreadableError
from core.dentist.witness import Witness
from core.english.answers import is_yes_or_no_question, options
from core.english.edits import Edit, differences, edited, sentence_removals
from core.english.reader import PlainAnswer, read
from core.errors import ModelError
from core.models import defaults, registry
from core.models.adapters import ENTAILMENT
from core.models.roles import Reply
from core.records.dentist import Branch, Category, Check
from core.records.outcome import footing
from core.steps import Noted


@dataclass(frozen=True)
class Case:
    """An answer to be treated, and who treats it. With `mark_only`, its claims are checked and never edited."""

    question: str
    answer: str
    reviewer: Reviewer
    witness: Witness
    mark_only: bool = False

    def read(self, reply: str) -> PlainAnswer:
        return read(reply, self.question)


def treat(case: Case, max_rounds: int = 3, branch: Branch = "auto") -> Iterator[Step]:
    """Verify an answer until a round changes none of its claims."""
    last = first = case.answer
    try:
        category = classify(case, branch)
        yield steps.Classified(category)
        for number in range(1, max_rounds + 1):
            yield steps.RoundStarted()
            revised = yield from verify(case, category, case.read(last))
            yield revised
            if number == 1:
                first = revised.text
            same = case.reviewer.agree(case.question, case.read(last).text, case.read(revised.text).text)
            yield steps.Compared(same)
            if same:
                yield steps.Finished("converged", last)
                return
            last = revised.text
        yield steps.Finished("limit", first)
    except UnreadableError as error:
        yield steps.Unreadable(error.task, error.reply)
        yield steps.Finished("unreadable", last)
    except ModelError as error:
        yield steps.Finished("failed", last, error=str(error))


def classify(case: Case, branch: Branch) -> Category | None:
    if branch == "auto":
        return case.reviewer.classify(case.question)
    return None if branch == "none" else branch


def verify(case: Case, category: Category | None, answer: PlainAnswer) -> Generator[Step, None, Revised]:
    """Without a class, both treatments are given in turn."""
    if not answer.text:
        return Revised(answer.raw, [])
    if category == "perception":
        return (yield from by_sub_questions(case, answer))
    if category == "reasoning":
        return (yield from by_reasoning(case, answer))
    seen = yield from by_sub_questions(case, answer)
    reasoned = yield from verify(case, "reasoning", case.read(seen.text))
    if not reasoned.edits:
        return seen
    return Revised(reasoned.text, differences(answer.raw, reasoned.text))


def by_sub_questions(case: Case, answer: PlainAnswer) -> Generator[Step, None, Revised]:
    edits: list[Edit] = []
    gone = []
    reported: list[Check] = []
    revised = Revised(answer.raw, [])
    for passage in case.reviewer.passages(answer.text):
        asked = case.reviewer.sub_questions(case.question, passage)
        yield steps.Asking()
        checks = []
        for check, is_new in case.witness.ask(asked):
            checks.append(check)
            if is_new or any(check["question"] == one["question"] for one in reported):  # a passage may repeat another
                reported.append(check)
                yield steps.Checked(_placed(check, answer))
        if case.mark_only:
            continue
        revision = case.reviewer.revise(case.question, passage, checks)
        if revision is None:
            gone.append(passage)
        else:
            edits += revision
        revised = _revised(answer, edits + sentence_removals(answer.text, gone))
        yield revised
    is_open = not (options(case.question) or is_yes_or_no_question(case.question))
    if is_open and reported and (present := case.witness.present(reported)):
        yield steps.Covered(present)
    return revised


def by_reasoning(case: Case, answer: PlainAnswer) -> Generator[Step, None, Revised]:
    """As published, the steps are believed. Otherwise only those that stand may overturn the answer."""
    as_published = case.witness.face_value
    question = case.question if as_published else without_instructions(case.question)
    reply = Reply("")
    for reply in case.witness.reason(question):
        yield steps.Reasoning(reply)
    argument = read(reply.text, question)
    concluded = yield from _conclude(case, answer.text, argument.text, reply.cut_off)

    premises = None
    if concluded.comparison != "not_compared" and not as_published:
        yield steps.Asking()
        premises = _premises(case, argument) if concluded.is_argued and not reply.cut_off else []
    said = [answer.span(concluded.said.start, concluded.said.end)] if concluded.said else []
    yield steps.Reasoned(concluded.conclusion, concluded.comparison, said, premises)
    may_edit = footing(premises, reply.cut_off) == "firm" and not case.mark_only
    return _revised(answer, list(concluded.edits) if may_edit else [])


def _conclude(case: Case, answer: str, argument: str, cut_off: bool) -> Generator[Step, None, Concluded]:
    if not argument:
        return Concluded("not_compared")
    concluded = case.reviewer.conclude(case.question, answer, argument, cut_off)
    if concluded.comparison != "not_compared" or not concluded.conclusion:
        return concluded
    try:
        model = yield from registry.fetch(ENTAILMENT, defaults.ENTAILMENT)
    except ModelError as error:
        yield Noted(f"{error} The answer was not compared with the steps.")
        return concluded
    yield steps.Ready({"entailment": model.info}, case.witness.calibration)
    return by_meaning(case.question, answer, concluded.conclusion, model)


def _premises(case: Case, argument: PlainAnswer) -> list[Check]:
    """The checks of what the steps say is in the image, up to the first that is refuted."""
    checks: dict[str, Check] = {}
    for passage in case.reviewer.passages(argument.text):
        for check, _ in case.witness.ask(case.reviewer.sub_questions("", passage)):
            if check["verdict"] != "unchecked":
                checks.setdefault(check["question"], _placed(check, argument))
            if check["verdict"] == "refuted":
                return list(checks.values())
    return list(checks.values())


def _placed(check: Check, answer: PlainAnswer) -> Check:
    """The check, with its spans counted in the raw reply."""
    if not check["spans"]:
        return check
    start, end = check["spans"][0]
    return {**check, "wording": answer.text[start:end], "spans": [answer.span(*span) for span in check["spans"]]}


def _revised(answer: PlainAnswer, edits: list[Edit]) -> Revised:
    """An edit that would break the reply's markup is not made, so its claim is only marked."""
    in_raw = answer.edits(edits)
    return Revised(edited(answer.raw, in_raw), in_raw)
