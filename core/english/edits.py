"""Changes to a text, each with its place, so that they can be both made and shown."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from typing_extensions import TypedDict

from core.english.sentences import LIST_MARKER, Span

WORD = re.compile(r"\w+|[^\w\s]")
CONJUNCTIONS = ("and", "or", "while", "as")


class Edit(TypedDict):
    """The characters from `start` up to but not including `end` become `text`."""

    start: int
    """It counts from 0, in the text before any edit."""
    end: int
    """It equals `start` for an insertion."""
    text: str
    """It is empty for a removal."""


def removal(start: int, end: int) -> Edit:
    return Edit(start=start, end=end, text="")


def shifted(edits: Iterable[Edit], offset: int) -> list[Edit]:
    """Edits of a sentence, as edits of the text in which it starts at `offset`."""
    return [Edit(start=edit["start"] + offset, end=edit["end"] + offset, text=edit["text"]) for edit in edits]


def merged(edits: Iterable[Edit]) -> list[Edit]:
    """The edits in order. Removals that overlap become one, and swallow any other edit inside them."""
    kept: list[Edit] = []
    for edit in sorted(edits, key=lambda edit: (edit["start"], -edit["end"])):
        if not kept or edit["start"] >= kept[-1]["end"]:
            kept.append(edit.copy())
        elif not edit["text"]:
            kept[-1]["end"] = max(kept[-1]["end"], edit["end"])
    return kept


def edited(text: str, edits: Iterable[Edit]) -> str:
    parts = []
    cursor = 0
    for edit in merged(edits):
        parts += [text[cursor : edit["start"]], edit["text"]]
        cursor = edit["end"]
    return "".join([*parts, text[cursor:]]).strip()


def sentence_removals(text: str, spans: Sequence[Span]) -> list[Edit]:
    """Remove whole sentences with their spacing. A line that is left empty goes too, with its list marker."""
    joined: list[Edit] = []
    for span in spans:
        if joined and not text[joined[-1]["end"] : span.start].strip(" \t"):
            joined[-1]["end"] = span.end
        else:
            joined.append(removal(span.start, span.end))
    return merged(_with_spacing(text, edit["start"], edit["end"]) for edit in joined)


def without_items(text: str, items: Sequence[tuple[int, int]], kept: Sequence[int]) -> list[Edit]:
    """Take items out of a list in a sentence, and mend its commas, its conjunction and its capital.

    Args:
        text: The sentence.
        items: Where each item starts and ends in it.
        kept: The numbers of those that stay; at least one.
    """
    joints = ["", *(text[left[1] : right[0]] for left, right in pairwise(items))]  # before each item
    edits = [opening_removal(text, items[0][0], items[kept[0]][0])] if kept[0] else []
    for left, right in pairwise(kept):
        joint = joints[right]
        if right == kept[-1] and joint.strip() == "," and joints[-1].strip(", ") in CONJUNCTIONS:
            joint = joints[-1].removeprefix(",")
        elif len(kept) == 2 and joint in (", and ", ", or "):
            joint = joint.removeprefix(",")
        start, end = items[left][1], items[right][0]
        if text[start:end] != joint:
            edits.append(Edit(start=start, end=end, text=joint))
    if kept[-1] < len(items) - 1:
        edits.append(removal(items[kept[-1]][1], items[-1][1]))
    return edits


def opening_removal(sentence: str, start: int, end: int) -> Edit:
    """Remove some words of a sentence. If they open it with a capital, the next word takes one."""
    if start == 0 and sentence[0].isupper():
        return Edit(start=0, end=end + 1, text=sentence[end].upper())
    return removal(start, end)


def differences(before: str, after: str) -> list[Edit]:
    """The edits of whole words that turn one text into the other, but for its spacing."""
    from rapidfuzz.distance import Indel  # unlike difflib, it is quick on any input

    old = list(WORD.finditer(before))
    new = list(WORD.finditer(after))
    blocks = Indel.opcodes([word[0] for word in old], [word[0] for word in new]).as_matching_blocks()
    edits = []
    old_place = new_place = 0
    for block in blocks:
        if (block.a, block.b) != (old_place, new_place):
            start, end = _stretch(old, old_place, block.a)
            new_start, new_end = _stretch(new, new_place, block.b)
            edits.append(Edit(start=start, end=end, text=after[new_start:new_end]))
        old_place = block.a + block.size
        new_place = block.b + block.size
    return edits


def _stretch(words: Sequence[re.Match[str]], first: int, stop: int) -> tuple[int, int]:
    """The characters of some words, with the space before them."""
    start = words[first - 1].end() if first else 0
    return start, words[stop - 1].end() if stop > first else start


def _with_spacing(text: str, start: int, end: int) -> Edit:
    line_start = text.rfind("\n", 0, start) + 1
    rest = text[end:].partition("\n")[0]
    if rest.strip():
        return removal(start, end + len(rest) - len(rest.lstrip()))
    before = text[line_start:start]
    if not LIST_MARKER.fullmatch(before):
        return removal(line_start + len(before.rstrip()), end)
    after = text[end:]
    is_paragraph = text.endswith("\n\n", 0, line_start)
    spacing = len(after) - len(after.lstrip()) if is_paragraph else min(len(rest) + 1, len(after))
    return removal(line_start, end + spacing)
