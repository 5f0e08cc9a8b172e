"""Read a language model's replies. Each reader returns None for a reply that is not in the form asked for."""

import re

from core.english.answers import NEGATION, plain_words
from core.english.words import number_in
from core.records.dentist import Category

LIST_MARKER = re.compile(r"^\s*(?:[-*•]|\(?\d+[.):](?!\d)|(?:Q|(?:sub-?)?question) ?\d*[.:)])\s*", re.IGNORECASE)
LABEL = re.compile(r"^\W*(?:here is [^:\n]*|(?:revised|corrected|final)(?: \w+)?|text|answer)\**:\**\s*", re.IGNORECASE)
ECHO = re.compile(r"```|^(?:Question|Facts|Reasoning):", re.MULTILINE)
HEADING = re.compile(r"^\w+:", re.MULTILINE)
STEM_LETTERS = 5
# Any revision may need these, to turn an answer round or to close a gap.
JOINING_WORDS = {"yes", "no", "not", "there", "is", "are", "a", "an", "the", "and"}


def category(reply: str) -> Category | None:
    named = set(re.findall(r"\b(perception|reasoning)\b", reply.lower()))
    if len(named) != 1 or NEGATION.search(reply):
        return None
    return "perception" if "perception" in named else "reasoning"


def sub_questions(reply: str) -> list[str] | None:
    """One question a line, with or without list markers. "None" is a reply too: the text claims nothing."""
    if re.fullmatch(r"\W*none\W*", reply, re.IGNORECASE):
        return []
    lines = (LIST_MARKER.sub("", line.replace("**", "")).strip().strip('"') for line in reply.splitlines())
    return list(dict.fromkeys(line for line in lines if re.fullmatch(r"\w.*\?", line))) or None


def revision(reply: str, request: str, least_familiar: float) -> str | None:
    """The revised text, which is empty for "DELETE". That share of its words must be in the request."""
    text = LABEL.sub("", reply.strip()).strip()
    if re.fullmatch(r"\W*delete\W*", text, re.IGNORECASE):
        return ""
    words = _stems(text)
    if not words or ECHO.search(text):
        return None
    own = words - _stems(" ".join(JOINING_WORDS))
    if len(own & _stems(HEADING.sub("", request))) < least_familiar * len(own):
        return None
    return text[1:-1] if re.fullmatch(r'"[^"]+"', text) else text


def _stems(text: str) -> set[str]:
    """Enough of each word to match "sit" with "sits", and "2" with "two"."""
    numbered = (str(number_in(word) or word) for word in plain_words(text))
    return {word.removesuffix("s")[:STEM_LETTERS] for word in numbered}
