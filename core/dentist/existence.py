"""Words for things and their colours, and questions about whether a thing is in the image."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from core.english.answers import plain_words
from core.english.words import read_classes, singular, with_article

NAME = r"(?P<name>[\w'-]{1,40}(?: [\w'-]{1,40}){0,2}?)"
IN_THE_IMAGE = r"(?: visible| present)?(?: in (?:the|this) (?:image|picture|photo|scene))? ?\?"
IS_THERE = re.compile(
    r"(?:(?:is|are) there|(?:can|do) you see|does (?:the|this) (?:image|picture|photo) (?:contain|show|have)) "
    rf"(?:(?P<article>an?) |(?:any|some) )?(?!no ){NAME}{IN_THE_IMAGE}",
    re.IGNORECASE,
)
HOW_MANY = re.compile(rf"how many {NAME}(?: are(?: there)?| (?:can|do) you see)?{IN_THE_IMAGE}", re.IGNORECASE)
WHAT_COLOUR = re.compile(rf"what(?: colou?r (?:is|are)| is the colou?r of) the {NAME}{IN_THE_IMAGE}", re.IGNORECASE)
# Nouns that take no "a": stuff, and things that come as a pair.
UNCOUNTED = set(
    "water grass snow sand dirt food hair furniture luggage equipment clothing rice bread cheese meat lettuce broccoli "
    "sauce smoke foliage vegetation greenery gravel concrete pavement graffiti traffic milk pasta bacon "
    "cash rain silverware coffee tea wine juice soup".split()
)
PAIRED = set("scissors glasses sunglasses goggles jeans pants trousers shorts headphones stairs clothes skis".split())
# Each word, and the basic colours that people may call by it.
COLOURS = {
    **{name: {name} for name in ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")},
    "black": {"black"},
    "white": {"white"},
    "gray": {"gray"},
    "grey": {"gray"},
    "silver": {"gray", "white"},
    "gold": {"yellow", "orange", "brown"},
    "golden": {"yellow", "orange", "brown"},
    "tan": {"brown"},
    "beige": {"brown", "white"},
    "maroon": {"red", "brown"},
    "navy": {"blue"},
    "teal": {"blue", "green"},
    "turquoise": {"blue", "green"},
    "violet": {"purple"},
}


def sought(question: str) -> str:
    """The name in "Is there a dog?", or nothing if the question asks more than that."""
    found = IS_THERE.match(question)
    if not found or re.search(r"\b(?:the|an?|on|in|or|and)\b", found["name"]):
        return ""
    name = found["name"].lower()
    return name if found["article"] else one(name)


def counted(question: str) -> str:
    """The name in "How many dogs are there?"."""
    found = HOW_MANY.match(question)
    return one(found["name"].lower()) if found else ""


def coloured(question: str) -> str:
    """The name in "What colour is the coat?"."""
    found = WHAT_COLOUR.match(question)
    return one(found["name"].lower()) if found else ""


def one(name: str) -> str:
    """A name in the singular, if it has one."""
    start, space, last = name.rpartition(" ")
    return name if _is_paired(name) and name != "wine glasses" else start + space + singular(last)


def indefinite(name: str) -> str:
    return name if takes_no_article(name) else with_article(name)


def takes_no_article(name: str) -> bool:
    return name.rpartition(" ")[2] in UNCOUNTED or _is_paired(name)


def question_about(name: str) -> str:
    return f"{be(name).capitalize()} there {indefinite(name)} in the image?"


def be(name: str) -> str:
    return "are" if _is_paired(name) else "is"


def label_for(name: str, classes: Sequence[str] | None) -> str | None:
    """The class that a name, or else its longest known ending, is a kind of: a "city bus" is a bus.

    Nearness in meaning will not do: it takes a bathroom for a toilet, and then denies the bathroom.
    Nor is a part of something, such as a "truck's bed", of its last word's class.
    """
    if "'s " in name:
        return None
    if classes is None:
        return name
    words = name.split()
    for first in range(len(words)):
        ending = " ".join(words[first:])
        if ending in classes:
            return ending
        if label := known_names().get(ending):
            return label if label in classes else None
    return None


@cache
def known_names() -> dict[str, str]:
    """Everyday names, each with the class that a detector of COCO's classes has for it."""
    return read_classes(Path(__file__).with_name("class_names.txt"))


def colours_in(text: str) -> list[str]:
    """The colour words of a text, as in "red-brick" and "Red."."""
    return list(dict.fromkeys(word for word in plain_words(text) if word in COLOURS))


def overlap(one: str, other: str) -> bool:
    """Whether two descriptions could be of one colour."""
    return bool(_basic(one) & _basic(other))


def _is_paired(name: str) -> bool:
    """As "sweatpants" are, which have no singular, and "occupants" are not."""
    last = name.rpartition(" ")[2]
    return last in PAIRED or (last.endswith(tuple(PAIRED)) and singular(last) == last)


def _basic(text: str) -> set[str]:
    return {name for word in colours_in(text) for name in COLOURS[word]}
