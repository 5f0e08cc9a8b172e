"""The kinds of claim. Each is a subclass of `SubQuestion` and is named once, in `KINDS`."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from core.claims import Finding
from core.dentist.kinds.attributes import Colour, Count, Side
from core.dentist.kinds.clause import Clause, Unchecked
from core.dentist.kinds.reply import ChosenOption, ShortAnswer, YesOrNo
from core.dentist.kinds.thing import Denial, Thing
from core.dentist.kinds.writing import Writing
from core.dentist.reading import ParsedAnswer
from core.dentist.sub_questions import SubQuestion
from core.english.answers import NEGATION, is_yes_or_no_question
from core.english.edits import Edit
from core.english.sentences import Span

# Of two kinds that ask the same question, or edit the same words, the earlier one decides.
KINDS: tuple[type[SubQuestion], ...] = (
    YesOrNo,
    ChosenOption,
    Thing,
    Denial,
    Colour,
    Count,
    Side,
    Writing,
    ShortAnswer,
    Clause,
    Unchecked,
)
# "Is there a red cup?" asks for a colour, although it has the form of a question about a thing.
RECOGNISED = (YesOrNo, Colour, Count, Thing)


def find(answer: ParsedAnswer) -> list[SubQuestion]:
    """Make one sub-question of each claim, however often the answer repeats it, in the order in which they end."""
    found: dict[Hashable, SubQuestion] = {}
    for kind in KINDS:
        for asked in list(kind.find(answer, list(found.values()))):
            first = found.setdefault(asked.key, asked)
            found[asked.key] = replace(first, spans=tuple(dict.fromkeys(first.spans + asked.spans)))
    return sorted(found.values(), key=lambda asked: asked.spans[0][1])


def understood(text: str, question: str, passage: Span) -> SubQuestion:
    """Tell what can be told of the claim behind a language model's sub-question."""
    spans = ((passage.start, passage.end),)
    unknown = SubQuestion(text, spans=spans, is_closed=is_yes_or_no_question(text))
    if NEGATION.search(passage.text):  # the passage may affirm this one or deny it
        return YesOrNo.recognise(text, question, passage) or replace(unknown, claims_yes=None)
    return next(filter(None, (kind.recognise(text, question, passage) for kind in RECOGNISED)), unknown)


def mend(answer: ParsedAnswer, findings: Sequence[Finding]) -> list[Edit]:
    """Make the edits that an answer's findings allow."""
    edits: list[Edit] = []
    for kind in reversed(KINDS):
        edits = kind.mend(answer, findings, edits)
    return edits
