"""Read a language model's replies. Each reader returns None for a reply that is not in the form asked for."""

import re

from core.dentist.reviewer import Category
from core.english.answers import NEGATION, YES_OR_NO, yes_or_no

LIST_MARKER = re.compile(r"^\s*(?:[-*•]|\(?\d+[.):](?!\d)|(?:Q|(?:sub-?)?question) ?\d*[.:)])\s*", re.IGNORECASE)
LABEL = re.compile(r"^\W*(?:here is [^:\n]*|(?:revised|corrected|final)(?: \w+)?|text|answer)\**:\**\s*", re.IGNORECASE)
NOT_A_REVISION = re.compile(
    r"```|^(?:Question|Facts|Reasoning):|^(?:I['’]m sorry|Sorry|As an AI|I can(?:not|['’]t) (?:help|assist))",
    re.MULTILINE,
)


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


def revision(reply: str) -> str | None:
    """The revised text, which is empty for "DELETE"."""
    text = LABEL.sub("", reply.strip()).strip()
    if re.fullmatch(r"\W*delete\W*", text, re.IGNORECASE):
        return ""
    if not re.search(r"\w", text) or NOT_A_REVISION.search(text):
        return None
    return text[1:-1] if re.fullmatch(r'"[^"]+"', text) else text


def agreement(reply: str) -> bool | None:
    return yes_or_no(reply) if YES_OR_NO.match(reply.strip()) else None
