"""Questions and statements about whether a thing is in the image."""

import re
from dataclasses import dataclass

from core.english.words import NUMBERS, singular, with_article

QUESTION = re.compile(
    r"\s*(?:(?:is|are) there|(?:can|do) you see|does (?:the|this) (?:image|picture|photo) (?:contain|show|have)) "
    r"(?:(?P<opener>an?|any|some|\d+|" + "|".join(NUMBERS) + r") )?(?!no )(?P<name>[\w' -]+?)"
    r"(?: (?:visible |present )?in (?:the|this) (?:image?|imange|picture|photo|scene))?\s*\?",  # POPE has "imange"
    re.IGNORECASE,
)
HOW_MANY = re.compile(
    r"\s*how many (?P<name>[\w' -]+?) (?:are|can|do)(?: there| you see| visible)?(?: in (?:the|this) \w+)?\?",
    re.IGNORECASE,
)
# Nouns that take no "a": stuff, and things that come as a pair.
UNCOUNTED = set(
    "water grass snow sand dirt food hair furniture luggage equipment clothing rice bread cheese meat lettuce broccoli "
    "sauce smoke foliage vegetation greenery gravel concrete pavement graffiti traffic milk pasta bacon "
    "silverware coffee tea wine juice soup".split()
)
PAIRED = set("scissors glasses sunglasses goggles jeans pants trousers shorts headphones stairs clothes skis".split())


@dataclass(frozen=True)
class Sought:
    """What a question looks for. `count` is the number that it proposes."""

    name: str
    count: int | None = None


def sought(question: str) -> Sought | None:
    if not (found := QUESTION.match(question)):
        return None
    opener, name = (found["opener"] or "").lower(), found["name"].lower()
    count = int(opener) if opener.isdigit() else NUMBERS.get(opener)
    return Sought(name if opener in ("a", "an") else one(name), count)


def counted(question: str) -> Sought | None:
    """The name in "How many dogs are there?"."""
    found = HOW_MANY.match(question)
    return Sought(one(found["name"].lower())) if found else None


def one(name: str) -> str:
    """A name in the singular, if it has one."""
    start, space, last = name.rpartition(" ")
    return name if last in PAIRED else start + space + singular(last)


def indefinite(name: str) -> str:
    return name if name.rpartition(" ")[2] in UNCOUNTED | PAIRED else with_article(name)


def question_about(name: str) -> str:
    return f"{_be(name).capitalize()} there {indefinite(name)} in the image?"


def statement_about(name: str, present: bool) -> str:
    return f"there {_be(name)} {indefinite(name) if present else f'no {name}'} in the image."


def _be(name: str) -> str:
    return "are" if name.rpartition(" ")[2] in PAIRED else "is"
