"""The kinds of claim. Each is a subclass of `SubQuestion` in a file of its own, and is named once, in `KINDS`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from core.dentist.kinds.colour import Colour
from core.dentist.kinds.count import Count
from core.dentist.kinds.option import ChosenOption
from core.dentist.kinds.position import Position
from core.dentist.kinds.short_answer import ShortAnswer
from core.dentist.kinds.thing import Thing
from core.dentist.kinds.yes_or_no import YesOrNo
from core.dentist.mentions import ParsedAnswer
from core.dentist.sub_questions import SubQuestion
from core.english.answers import NEGATION, is_yes_or_no_question
from core.english.edits import Edit
from core.english.sentences import Span
from core.records.dentist import Check

# Of two kinds that ask the same question, or edit the same words, the earlier one decides.
KINDS: tuple[type[SubQuestion], ...] = (YesOrNo, ChosenOption, Colour, Count, Thing, Position, ShortAnswer)


def find(answer: ParsedAnswer) -> list[SubQuestion]:
    """One sub-question for each claim, however often the answer repeats it, in the order of the text."""
    found: list[SubQuestion] = []
    for kind in KINDS:
        found += kind.find(answer, tuple(found))
    return sorted(_merged(found), key=lambda asked: asked.spans[0][0] if asked.spans else 0)


def understood(text: str, question: str, passage: Span) -> SubQuestion:
    """A sub-question in a language model's words, with what can be told of the claim behind it."""
    spans = ((passage.start, passage.end),)
    unknown = SubQuestion(text, spans=spans, is_closed=is_yes_or_no_question(text))
    if NEGATION.search(passage.text):  # the passage may affirm this one or deny it
        return YesOrNo.recognise(text, question, passage) or replace(unknown, claims_yes=None)
    return next(filter(None, (kind.recognise(text, question, passage) for kind in KINDS)), unknown)


def mend(answer: ParsedAnswer, checks: Sequence[Check]) -> list[Edit]:
    """The edits that follow from an answer's checks. Only a strongly refuted claim is touched."""
    edits: list[Edit] = []
    for kind in reversed(KINDS):
        edits = kind.mend(answer, checks, edits)
    return edits


def _merged(found: Iterable[SubQuestion]) -> list[SubQuestion]:
    by_text: dict[str, SubQuestion] = {}
    for asked in found:
        first = by_text.setdefault(asked.text, asked)
        if asked.claims_yes == first.claims_yes:
            by_text[asked.text] = replace(first, spans=tuple(dict.fromkeys(first.spans + asked.spans)))
    return list(by_text.values())
