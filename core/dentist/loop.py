"""Algorithm 1 of the paper. It passes raw replies from round to round, and shows a reviewer only their plain text."""

from collections.abc import Generator, Hashable, Iterator
from dataclasses import dataclass

from core.claims import Finding
from core.dentist import record as steps
from core.dentist.conclusion import by_meaning, without_instructions
from core.dentist.panel import Panel
from core.dentist.record import Revised, Step
from core.dentist.reviewer import Concluded, Reviewer, UnreadableError
from core.dentist.sub_questions import ask
from core.english.answers import is_yes_or_no_question, options, up_to_the_mark, yes_or_no_word
from core.english.edits import Edit, differences, edited, sentence_removals
from core.english.reader import PlainAnswer, read
from core.english.sentences import sentences
from core.errors import ModelError
from core.models import defaults, registry
from core.models.adapters import ENTAILMENT
from core.models.roles import Reply
from core.records.dentist import Branch, Category
from core.records.outcome import claim_of, footing, is_disputed, places_of
from core.steps import Noted


@dataclass(frozen=True)
class Case:
    """An answer to be treated, and who treats it. With `mark_only`, its claims are checked and never edited."""

    question: str
    answer: str
    reviewer: Reviewer
    panel: Panel
    mark_only: bool = False

    def read(self, reply: str) -> PlainAnswer:
        return read(reply, self.question)


def treat(case: Case, max_rounds: int = 3, branch: Branch = "auto") -> Iterator[Step]:
    """Verify an answer until a round changes none of its claims."""
    last = first = case.answer
    reported: set[Hashable] = set()
    try:
        category = classify(case, branch)
        yield steps.Classified(category)
        for number in range(1, max_rounds + 1):
            yield steps.RoundStarted()
            revised = yield from verify(case, category, case.read(last), reported)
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


def verify(
    case: Case, category: Category | None, answer: PlainAnswer, reported: set[Hashable]
) -> Generator[Step, None, Revised]:
    """Without a class, both treatments are given in turn. `reported` has the keys of earlier rounds' findings."""
    if not answer.text:
        return Revised(answer.raw, [])
    if category == "perception":
        return (yield from by_sub_questions(case, answer, reported))
    if category == "reasoning":
        return (yield from by_reasoning(case, answer))
    seen = yield from by_sub_questions(case, answer, reported)
    reasoned = yield from verify(case, "reasoning", case.read(seen.text), reported)
    if not reasoned.edits:
        return seen
    return Revised(reasoned.text, differences(answer.raw, reasoned.text))


def by_sub_questions(case: Case, answer: PlainAnswer, reported: set[Hashable]) -> Generator[Step, None, Revised]:
    edits: list[Edit] = []
    gone = []
    earlier = set(reported)
    claims = []
    revised = Revised(answer.raw, [])
    for passage in case.reviewer.passages(answer.text):
        asked = case.reviewer.sub_questions(case.question, passage)
        yield steps.Asking()
        checks = []
        for key, finding in ask(case.panel, asked):
            checks.append(finding)
            if key not in earlier:
                reported.add(key)
                claims.append(finding["claim"])
                yield steps.Checked(_placed(finding, answer, case.question))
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
    if is_open and claims and (present := case.panel.present(claims)):
        yield steps.Covered(present)
    return revised


def by_reasoning(case: Case, answer: PlainAnswer) -> Generator[Step, None, Revised]:
    """As published, the steps are believed. Otherwise only those that stand may overturn the answer."""
    as_published = case.panel.face_value
    question = case.question if as_published else without_instructions(case.question)
    reply = Reply("")
    for reply in case.panel.reason(question):
        yield steps.Reasoning(reply)
    argument = read(reply.text, question)
    concluded = yield from _conclude(case, answer.text, argument.text, reply.cut_off)

    premises = None
    if concluded.comparison != "not_compared" and not as_published:
        yield steps.Asking()
        premises = _premises(case, argument) if concluded.is_argued and not reply.cut_off else []
    finding = _on_conclusion(answer, concluded, premises, reply.cut_off)
    yield steps.Reasoned(concluded.conclusion, concluded.comparison, _placed(finding, answer, case.question), premises)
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
    yield steps.Ready({"entailment": model.info}, case.panel.calibration)
    return by_meaning(case.question, answer, concluded.conclusion, model)


def _premises(case: Case, argument: PlainAnswer) -> list[Finding]:
    """The checks of what the steps say is in the image, up to the first that is refuted."""
    checks: dict[str, Finding] = {}
    for passage in case.reviewer.passages(argument.text):
        for _, finding in ask(case.panel, case.reviewer.sub_questions("", passage)):
            if not finding.get("unchecked"):
                checks.setdefault(finding["question"], _placed(finding, argument, ""))
            if is_disputed(finding):
                return list(checks.values())
    return list(checks.values())


def _on_conclusion(answer: PlainAnswer, concluded: Concluded, premises: list[Finding] | None, cut_off: bool) -> Finding:
    """Judge the sentence in which an answer gives its conclusion, or else all of it."""
    said = [concluded.said] if concluded.said else sentences(answer.text)
    claim = claim_of("conclusion", "", [(span.start, span.end) for span in said])
    concludes = f"Step by step, the model concludes “{concluded.conclusion.rstrip('.')}”"
    finding = Finding(claim=claim, verdict="cannot_tell", reason=f"{concludes}.", subject="a conclusion")
    trust = footing(premises, cut_off)
    if concluded.comparison == "not_compared":
        return {**finding, "unchecked": True, "reason": "not compared with the model's steps"}
    if trust == "fallen":
        disputed = [premise["claim"]["wording"] for premise in premises or () if is_disputed(premise)]
        flaw = f"rest on “{disputed[0]}”, which the witnesses dispute" if disputed else "were cut off"
        return {**finding, "stands": True, "reason": f"{concludes}, but its steps {flaw}."}
    if concluded.comparison == "agrees":
        return {**finding, "verdict": "supported"}
    if trust == "untested":
        return {**finding, "reason": f"{concludes}, but not from anything that could be checked."}
    return {**finding, "verdict": "hallucinated"}


def _placed(finding: Finding, answer: PlainAnswer, question: str) -> Finding:
    """Give a claim its words, and its places in the raw reply. A bare yes or no takes the words of its question."""
    claim = finding["claim"]
    places = places_of(finding)
    wording = answer.text[slice(*places[0])]
    is_negated = claim["negated"]
    if (reply := yes_or_no_word(wording)) and reply.text == wording.rstrip("."):
        wording, is_negated = up_to_the_mark(question), reply.text.lower() == "no"
    in_raw = [answer.span(*place) for place in places]
    return {**finding, "claim": claim_of(claim["kind"], wording, in_raw, claim["object"], is_negated)}


def _revised(answer: PlainAnswer, edits: list[Edit]) -> Revised:
    """An edit that would break the reply's markup is not made, so its claim is only marked."""
    in_raw = answer.edits(edits)
    return Revised(edited(answer.raw, in_raw), in_raw)
