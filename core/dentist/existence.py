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
INEXACT = set("least than about around approximately or".split())
ANIMATE = "person animal bird cat dog horse sheep cow elephant bear zebra giraffe".split()
# Each word, and the basic colours that people may call by it.
COLOURS = {
    **{name: {name} for name in ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown")},
    "black": {"black"},
    "white": {"white"},
    "gray": {"gray"},
    "grey": {"gray"},
    "silver": {"gray", "white"},
    **{name: {"yellow", "orange", "brown"} for name in ("gold", "golden")},
    "tan": {"brown"},
    "beige": {"brown", "white"},
    "maroon": {"red", "brown"},
    "navy": {"blue"},
    "teal": {"blue", "green"},
    "turquoise": {"blue", "green"},
    "violet": {"purple"},
}


def sought(question: str) -> str:
    """Find the name in "Is there a dog?", or nothing if the question asks more than that."""
    found = IS_THERE.match(question)
    if not found or re.search(r"\b(?:the|an?|on|in|or|and)\b", found["name"]):
        return ""
    name = found["name"].lower()
    return name if found["article"] else one(name)


def name_in(form: re.Pattern[str], question: str) -> str:
    """Find the name in a question of one form, such as "How many dogs are there?"."""
    found = form.match(question)
    return one(found["name"].lower()) if found else ""


def one(name: str) -> str:
    """Put a name in the singular, if it has one."""
    return name if _is_paired(name) and name != "wine glasses" else singular(name)


def indefinite(name: str) -> str:
    return name if name.rpartition(" ")[2] in UNCOUNTED or _is_paired(name) else with_article(name)


def question_about(name: str) -> str:
    return f"{be(name).capitalize()} there {indefinite(name)} in the image?"


def be(name: str) -> str:
    return "are" if _is_paired(name) else "is"


def label_for(name: str, classes: Sequence[str] | None) -> str | None:
    """Find the class that a name, or else its longest known ending, is a kind of: a "city bus" is a bus.

    Nearness in meaning will not do: it takes a bathroom for a toilet, and then denies the bathroom.
    """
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


def is_everyday(name: str) -> bool:
    """Tell whether a name is that of a common thing that can be counted."""
    return label_for(name, list(known_names().values())) not in (None, "none")


@cache
def known_names() -> dict[str, str]:
    """Read the everyday names, each with the class that a detector of COCO's classes has for it."""
    return read_classes(Path(__file__).with_name("class_names.txt"))


def colours_in(text: str) -> list[str]:
    """List the colour words of a text, as in "red-brick" and "Red."."""
    return list(dict.fromkeys(word for word in plain_words(text) if word in COLOURS))


def overlap(text: str, other: str) -> bool:
    """Tell whether two descriptions could be of one colour."""
    return any(COLOURS[first] & COLOURS[second] for first in colours_in(text) for second in colours_in(other))


def _is_paired(name: str) -> bool:
    """Tell whether a name has no singular, as "sweatpants" has none, and "occupants" has one."""
    last = name.rpartition(" ")[2]
    return last in PAIRED or (last.endswith(tuple(PAIRED)) and singular(last) == last)
