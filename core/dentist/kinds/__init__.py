"""The kinds of claim. Each is a subclass of `SubQuestion` in a file of its own, and is named once, in `KINDS`."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from core.claims import Finding
from core.dentist.kinds.clause import Clause
from core.dentist.kinds.colour import Colour
from core.dentist.kinds.count import Count
from core.dentist.kinds.denial import Denial
from core.dentist.kinds.option import ChosenOption
from core.dentist.kinds.short_answer import ShortAnswer
from core.dentist.kinds.thing import Thing
from core.dentist.kinds.writing import Writing
from core.dentist.kinds.yes_or_no import YesOrNo
from core.dentist.mentions import ParsedAnswer
from core.dentist.sub_questions import SubQuestion
from core.english.answers import NEGATION, is_yes_or_no_question
from core.english.edits import Edit
from core.english.sentences import Span

# Of two kinds that ask the same question, or edit the same words, the earlier one decides.
KINDS: tuple[type[SubQuestion], ...] = (
    YesOrNo,
    ChosenOption,
    Colour,
    Count,
    Thing,
    Denial,
    Writing,
    ShortAnswer,
    Clause,
)


def find(answer: ParsedAnswer) -> list[SubQuestion]:
    """One sub-question for each claim, however often the answer repeats it, in the order in which their words end."""
    found: list[SubQuestion] = []
    for kind in KINDS:
        found += kind.find(answer, tuple(found))
    return sorted(_merged(found), key=lambda asked: asked.spans[0][1] if asked.spans else math.inf)


def understood(text: str, question: str, passage: Span) -> SubQuestion:
    """A sub-question in a language model's words, with what can be told of the claim behind it."""
    spans = ((passage.start, passage.end),)
    unknown = SubQuestion(text, spans=spans, is_closed=is_yes_or_no_question(text))
    if NEGATION.search(passage.text):  # the passage may affirm this one or deny it
        return YesOrNo.recognise(text, question, passage) or replace(unknown, claims_yes=None)
    return next(filter(None, (kind.recognise(text, question, passage) for kind in KINDS)), unknown)


def mend(answer: ParsedAnswer, checks: Sequence[Finding]) -> list[Edit]:
    """The edits that follow from an answer's checks. Only a strongly refuted claim is touched."""
    edits: list[Edit] = []
    for kind in reversed(KINDS):
        edits = kind.mend(answer, checks, edits)
    return edits


def _merged(found: Iterable[SubQuestion]) -> list[SubQuestion]:
    once: dict[tuple[str, bool | None], SubQuestion] = {}
    for asked in found:
        first = once.setdefault(asked.key, asked)
        once[asked.key] = replace(first, spans=tuple(dict.fromkeys(first.spans + asked.spans)))
    return list(once.values())
