"""The edits that follow from an answer's checks. Only a strongly refuted claim is touched."""

from collections.abc import Iterator, Sequence

from core.dentist.quick.conclusion import as_choice
from core.dentist.quick.corrections import corrections
from core.dentist.quick.mentions import Parsed
from core.dentist.quick.removals import REFERS_BACK, removals
from core.english import answers
from core.english.edits import Edit, sentence_removals
from core.english.sentences import Span, sentences
from core.records.dentist import Check
from core.records.outcome import touches


def revise(question: str, answer: str, parsed: Sequence[Parsed], checks: Sequence[Check]) -> list[Edit]:
    if choices := answers.options(question):
        return _choose_again(answer, choices, checks)
    edits = removals(answer, parsed, _absent(checks))
    doubted = {check["about"] for check in checks if check["kind"] == "object" and check["verdict"] == "refuted"}
    for check in checks:
        if "correction" in check and check["about"] not in doubted:
            edits += corrections(answer, parsed, check)
    direct = next((check for check in checks if check["kind"] == "answer"), None)
    if direct is None:
        return edits
    if not direct["strong"]:
        return [edit for edit in edits if not touches(edit, direct["spans"][0])]
    turned = list(_answer_again(question, answer, direct))
    return turned + [edit for edit in edits if not any(touches(edit, (one["start"], one["end"])) for one in turned)]


def _absent(checks: Sequence[Check]) -> set[str]:
    """The objects to remove."""
    absent = set()
    for check in checks:
        if check["kind"] == "object" and check["strong"] and not any(_saves(other, check) for other in checks):
            absent.add(check["about"])
    return absent


def _saves(other: Check, refuted: Check) -> bool:
    """Whether another check leaves room for such a thing, so that only its wording may be at fault."""
    if _head(other) != _head(refuted):
        return False
    if other["kind"] == "object":
        return not other["strong"]
    # A model that denies "a shirt" and affirms "a blue shirt" has not refuted it.
    can_outweigh = other["kind"] == "answer" or (other["kind"] == "colour" and refuted["witness"] == "model")
    return can_outweigh and bool(answers.yes_or_no(other["answer"]))


def _head(check: Check) -> str:
    return check["about"].rpartition(" ")[2]


def _answer_again(question: str, answer: str, direct: Check) -> Iterator[Edit]:
    """The other of yes and no, without the sentences that argued for the old one."""
    spans = sentences(answer)
    start = direct["spans"][0][0]
    stating = next((span for span in spans if start < span.end), spans[0])
    yield Edit(start=stating.start, end=stating.end, text="Yes." if answers.yes_or_no(direct["answer"]) else "No.")
    yield from sentence_removals(answer, [span for span in spans if span != stating and _argues(span, question)])


def _argues(sentence: Span, question: str) -> bool:
    if REFERS_BACK.match(sentence.text) or answers.NEGATION.search(sentence.text):
        return True
    return bool(_topic(question) & _topic(sentence.text))


def _topic(text: str) -> set[str]:
    words = set(answers.plain_words(text)) - answers.FRAME
    return {word.removesuffix("s") for word in words if not answers.AUXILIARY.fullmatch(word)}


def _choose_again(answer: str, choices: dict[str, str], checks: Sequence[Check]) -> list[Edit]:
    """Change the choice only if it is refuted and exactly one other option is affirmed."""
    chosen = answers.chosen(answer, choices)
    # Refuting the answer's side of an option that it did not choose affirms that option.
    refuted = [check["about"] for check in checks if check["strong"]]
    others = [letter for letter in refuted if letter != chosen]
    if chosen in refuted and len(others) == 1:
        return [as_choice(others[0], answer, choices)]
    return []
