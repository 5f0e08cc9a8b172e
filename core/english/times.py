"""When a sentence says that things happen: timestamps, "at the start", and the order of two events."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Literal

from core.english.answers import contains, plain_words
from core.english.parse import CLAIMING, Mention, Parse, Word, trimmed
from core.english.sentences import Span, is_whole
from core.english.words import number_in

Part = Literal["start", "middle", "end", "first half", "second half", "throughout"]

STAMP = re.compile(
    r"(?P<amount>\d{1,2}(?::\d\d){1,2}(?:\.\d+)?|\d{1,4}(?:\.\d+)?)"
    r"(?P<unit>[ -]?(?:s|secs?|seconds?|mins?|minutes?)\b)?"
)
ORDER = re.compile(
    r"\b(?:(?P<forward>then|followed by|before|later|afterwards?|after (?:which|that|this)|next(?! to)|finally"
    r"|subsequently)|after(?! (?:\w+ ){1,2}(?:sec|min)| \d)|following|preceded by)\b",
    re.IGNORECASE,
)
PART_CUES: dict[str, Part] = {
    **dict.fromkeys("start starts beginning begins outset opens opening first initially early".split(), "start"),
    **dict.fromkeys("middle halfway midway midpoint".split(), "middle"),
    **dict.fromkeys("end ends ending finish final last close closes concludes".split(), "end"),
    **dict.fromkeys("throughout whole entire".split(), "throughout"),
}
# Beside one of these, a number or a part of the clip says how long, or sets a bound, and does not itself say when.
RELATIVE = set(
    "for every lasts lasting by than before later earlier within until since onwards except most third quarter".split()
)


@dataclass(frozen=True)
class Time:
    """A stretch of the clip, which the characters from `start` up to `end` name.

    It is given in seconds, where a moment is [3, 3], or as a part. With neither, its words could not be read.
    """

    start: int
    end: int
    during: list[float] | None = None
    part: Part | None = None
    is_sure: bool = True
    """Whether it is surely said of its sound. If not, it may withhold a tick, but must not condemn."""


def timed(parses: Sequence[Parse]) -> dict[Mention, list[Time]]:
    """The times of each sound that has any, whether in its own sentence or in one beside it."""
    times: dict[Mention, list[Time]] = defaultdict(list)
    for parse in parses:
        for run in _time_words(parse):
            for mention, is_sure in _sounds_at(parse, run).items():
                times[mention] += [replace(time, is_sure=is_sure) for time in _read(parse.text_of(run))]
    for number, parse in enumerate(parses):
        own = [time for run in _time_words(parse) for time in _read(parse.text_of(run))]
        if own and not parse.mentions:
            for mention, is_sure in _sounds_around(parses, number, times).items():
                times[mention] += [replace(time, is_sure=is_sure) for time in own]
    return dict(times)


def may_give_time(title: str) -> bool:
    """Whether a heading or a key has a timestamp or names a part of the clip. It needs no model."""
    has_stamp = any(stamp["unit"] or ":" in stamp[0] for stamp in STAMP.finditer(title))
    return has_stamp or any(contains(title, f"the {cue}") for cue in PART_CUES)


def _time_words(parse: Parse) -> list[tuple[Word, ...]]:
    runs = parse.runs(lambda word: word.role == "time" or word.is_inner_sign)
    return [words for run in runs if (words := trimmed(run)) and words[0].stance in CLAIMING]


def _sounds_at(parse: Parse, run: Sequence[Word]) -> dict[Mention, bool]:
    """The sounds of a sentence that some words of time are about, and for each whether that is sure.

    The time is surely that of the sounds in its own item or clause. It may be that of the rest of a list that has no
    other time, and surely is if it opens the sentence or follows a colon, as in a row of a table.
    """
    item = next(words for words in parse.runs(lambda word: not word.joint) if run[0] in words)
    own = [mention for mention in parse.mentions if mention.head in item]
    before = [mention for mention in parse.mentions if mention.span.start < run[0].start]
    stamps = [other[0].start for other in _time_words(parse) if other[0] in item]
    if own and len(stamps) > 1:  # times and sounds take turns, and either may come first
        number = stamps.index(run[0].start) + int(stamps[0] < own[0].span.start)
        own = [mention for mention in own if bisect(stamps, mention.head.start) == number]
    sounds = dict.fromkeys(own or before[-1:] or parse.mentions[:1], True)
    if len(_time_words(parse)) > 1:
        return sounds
    signs = [word.text for word in parse.between(before[-1].span.end, run[0].start)] if before else []
    is_shared = not before or ":" in signs
    clause = next(clause for clause in parse.clauses if run[0] in clause.words)
    for mention in parse.mentions if is_shared else clause.mentions:
        ends = sorted([mention.span.start, run[0].start])
        joints = " ".join(word.text for word in parse.between(*ends) if word.joint)
        if not order_in(joints) and (not before or mention in before):
            sounds.setdefault(mention, is_shared and (mention in clause.mentions or bool(before)))
    return sounds


def _sounds_around(parses: Sequence[Parse], number: int, with_times: Container[Mention]) -> dict[Mention, bool]:
    """The sounds that a sentence with a time and no sound is about, and for each whether that is sure.

    They are the last ones before it, unless it is a label that ends in a colon or follows sounds with their own times.
    """
    text = parses[number].span.text
    earlier = next((one.mentions for one in reversed(parses[:number]) if one.mentions), ())
    if is_whole(text):
        return dict.fromkeys(earlier, len(earlier) == 1)
    if not text.endswith(":") and any(mention not in with_times for mention in earlier):
        return dict.fromkeys(earlier, True)
    later = list(takewhile(lambda one: not _time_words(one), parses[number + 1 :]))
    return {mention: one is later[0] for one in later for mention in one.mentions}


def _part(words: set[str]) -> Part | None:
    """The part of the clip that some words name, if they plainly name one."""
    parts = {PART_CUES[word] for word in words if word in PART_CUES}
    if words & (RELATIVE - {"for"}):
        return None
    if "half" in words:
        return "first half" if "first" in words else "second half" if words & {"second", "last"} else None
    if {"start", "end"} <= parts and "to" in words:
        return "throughout"
    return parts.pop() if len(parts) == 1 else None


def _in_digits(word: re.Match[str]) -> str:
    number = number_in(word[0])
    return word[0] if number is None else str(number)


def _read(span: Span) -> list[Time]:
    """The values of words that the tagger takes for a time. Those that cannot be read give a time with no value."""
    text = re.sub(r"[a-z]+(?:-(?!sec|min)[a-z]+)?", _in_digits, span.text.lower())
    words = set(plain_words(text))
    amounts = list(STAMP.finditer(text))
    unit = next((amount["unit"] for amount in reversed(amounts) if amount["unit"]), None)
    seconds = [_seconds(amount["amount"], amount["unit"] or unit) for amount in amounts]
    unknown = Time(span.start, span.end)
    if STAMP.fullmatch(text) and not (unit or ":" in text):  # a bare number, such as a score
        return []
    if seconds and not (unit or re.search(r"\d[:.]\d", text)):  # "at one point", "2-3 times"
        return [unknown]
    if not seconds:
        return [replace(unknown, part=_part(words))]
    stretches = [[seconds[0], seconds[0]]]
    for earlier, later, second in zip(amounts, amounts[1:], seconds[1:], strict=False):
        link = text[earlier.end() : later.start()]
        if "between" in words or (link.strip() == "," and len(seconds) == 2) or not re.search(r",|and|;", link):
            stretches[-1][1] = second
        else:
            stretches.append([second, second])
    if len(seconds) == 1 and words & {"first", "until"}:
        stretches[0][0] = 0.0
    elif len(seconds) == 1 and words & {"last", "final"}:
        return [replace(unknown, part="end")]
    elif any(first > last for first, last in stretches) or words & (RELATIVE - {"until"}):
        return [unknown]
    return [replace(unknown, during=stretch) for stretch in stretches]


def order_in(words: str) -> Literal["forward", "backward"] | None:
    """Whether the words between two events put them in the order of the text, or in the other."""
    if found := ORDER.search(words):
        return "forward" if found["forward"] else "backward"
    return None


def _seconds(amount: str, unit: str | None) -> float:
    seconds = sum(float(part) * 60**place for place, part in enumerate(reversed(amount.split(":"))))
    return float(seconds * 60 if unit and "m" in unit.lower() and ":" not in amount else seconds)


def clock(seconds: float) -> str:
    """A time as a player shows it, such as "1:05"."""
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"
