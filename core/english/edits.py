"""Changes to a text, each with its place, so that they can be both made and shown."""

import re
from collections.abc import Iterable, Sequence

from typing_extensions import TypedDict

from core.english.sentences import LIST_MARKER, Span

WORD = re.compile(r"\w+|[^\w\s]")


class Edit(TypedDict):
    """The characters from `start` up to but not including `end` become `text`."""

    start: int
    """Counted from 0, in the text before any edit."""
    end: int
    """The same as `start` for an insertion."""
    text: str
    """Empty for a removal."""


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
