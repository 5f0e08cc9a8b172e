"""When a sentence says that things happen: timestamps, "at the start", and the order of two events."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from core.english.words import NUMBERS

Part = Literal["start", "middle", "end"]

AMOUNT = rf"(?:\d{{1,2}}(?::\d\d){{1,2}}(?:\.\d+)?|\d{{1,4}}(?:\.\d+)?|\b(?:{'|'.join(NUMBERS)})\b)"
UNIT = r"[ -]?(?:s|secs?|seconds?|mins?|minutes?)\b"
TIME = re.compile(
    rf"(?:\b(?P<lead>[a-z]+) (?:(?:the|about|around|roughly|approximately) ){{0,2}})?(?<![\w.:])"
    rf"(?P<first>{AMOUNT})(?P<first_unit>{UNIT})?"
    rf"(?:(?P<link> ?[-–—~] ?| (?:to|until|and) |, ?)(?P<last>{AMOUNT})(?P<last_unit>{UNIT})?)?(?![\w:]\w| ?[ap]\.?m\b)"
    r"|\b(?:(?:at|in|near|towards?|during) the (?:very )?(?P<part>start|beginning|outset|middle|end)\b"
    r"(?! of (?!(?:the|this) (?:clip|audio|video|recording|track)))|(?P<verb>begins|starts|opens|ends) with\b)",
    re.IGNORECASE,
)
ORDER = re.compile(
    r"\b(?:(?P<forward>then|followed by|before|later|afterwards?|after (?:which|that|this)|next(?! to)|finally"
    r"|subsequently)|after|following|preceded by)\b",
    re.IGNORECASE,
)
PARTS: dict[str, Part] = {"middle": "middle", "end": "end", "ends": "end"}  # the other words are for the start
LENGTHS = {"for", "every", "of", "lasts", "lasting", "a", "by", "than"}  # after these, seconds say how long, not when
MOMENTS = {"at", "around", "near", "after"}


@dataclass(frozen=True)
class Time:
    """The words from `start` up to `end` name a stretch, in seconds or as a part of the whole. A moment is [3, 3]."""

    start: int
    end: int
    during: list[float] | None = None
    part: Part | None = None


def times_in(sentence: str) -> Iterator[Time]:
    for found in TIME.finditer(sentence):
        if word := found["part"] or found["verb"]:
            yield Time(*found.span(), part=PARTS.get(word.lower(), "start"))
        else:
            yield from _stamps(found)


def order_in(words: str) -> Literal["forward", "backward"] | None:
    """Whether the words between two events put them in the order of the text, or in the other."""
    timeless = TIME.sub(lambda found: " " if found["first"] else found[0], words)  # "after 3 seconds" orders nothing
    if found := ORDER.search(timeless):
        return "forward" if found["forward"] else "backward"
    return None


def _stamps(found: re.Match[str]) -> Iterator[Time]:
    lead = (found["lead"] or "").lower()
    link = (found["link"] or "").strip()
    unit = found["last_unit"] or found["first_unit"]
    first = _seconds(found["first"], found["first_unit"] or unit)
    last = _seconds(found["last"], unit) if link else first
    start = found.start("first")
    is_clock = ":" in found["first"]
    is_bracketed = found.string[start - 1 : start] in ("[", "(")
    is_range = link not in ("", "and", ",") or (lead == "between" and link == "and") or (is_bracketed and link == ",")
    after = found.string[found.end() :].lstrip()
    is_label = not (lead or found["first"].isalpha() or after[:1].isalpha())  # unlike "3 seconds later"
    if lead in LENGTHS and not (is_clock and is_range):
        return
    if is_range and (is_clock or unit or "." in found["last"]) and first <= last:
        yield Time(start, found.end(), [first, last])
    elif unit and lead in ("first", "last", "final"):
        yield Time(start, found.end(), [0.0, last]) if lead == "first" else Time(start, found.end(), part="end")
    elif is_clock or (unit and (lead in MOMENTS or is_label)):
        yield Time(start, max(found.end("first"), found.end("first_unit")), [first, first])
        if link and (found["last_unit"] or ":" in found["last"]):
            yield Time(found.start("last"), found.end(), [last, last])


def _seconds(amount: str, unit: str | None) -> float:
    if amount.isalpha():
        amount = str(NUMBERS.index(amount.lower()))
    seconds = sum(float(part) * 60**place for place, part in enumerate(reversed(amount.split(":"))))
    return float(seconds * 60 if unit and "m" in unit.lower() and ":" not in amount else seconds)


def clock(seconds: float) -> str:
    """As a player shows it."""
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"
