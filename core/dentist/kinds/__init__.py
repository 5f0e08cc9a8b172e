"""The kinds of claim."""

from dataclasses import replace

from core.dentist import existence
from core.dentist.colours import COLOURS
from core.dentist.sub_questions import SubQuestion, about_colour, about_count
from core.english.answers import NEGATION, plain_words, yes_or_no
from core.english.sentences import Span
from core.english.words import number_in


def understood(text: str, question: str, passage: Span) -> SubQuestion:
    """A sub-question in the reviewer's words, with what can be told of the claim behind it."""
    span = (passage.start, passage.end)
    name = existence.sought(text)
    is_restated = plain_words(text) == plain_words(question) or (name and name == existence.sought(question))
    if is_restated:
        return SubQuestion(text, "answer", name, (span,), claims_yes=yes_or_no(passage.text, question))
    if NEGATION.search(passage.text):  # the passage may affirm this one or deny it
        return SubQuestion(text, "other", "", (span,), claims_yes=None)
    first, _, rest = name.partition(" ")
    if rest and first in COLOURS:
        return replace(about_colour(rest, first, span), text=text)
    if rest and (count := number_in(first)):
        return replace(about_count(rest, count, span, is_total=False), text=text)
    return SubQuestion(text, "object" if name else "other", name, (span,))
