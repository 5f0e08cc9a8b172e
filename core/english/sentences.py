"""Sentences, with their places in the text, so that one can be changed and the rest left untouched."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sentencex

LINE = re.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
LIST_MARKER = re.compile(r"\s*(?:(?:[-*+•>]|#{1,6}|\d{1,3}[.)])\s+)?")
QUOTATION = re.compile(r'"[^"]{1,300}"|“[^“”]{1,300}”')
OPENING_NO = re.compile(r"No\. (?=[A-Z])")  # the splitter takes "No. A" for a number, as it does "No. 5"
UNENCODABLE = re.compile(r"[\ud800-\udfff]")
ENDINGS = (".", "!", "?", "…")
CLOSERS = "\"'”’)]*_ \n"
LONGEST = 1000  # characters; a longer sentence is read in pieces, which bounds the work of whatever reads it


@dataclass(frozen=True)
class Span:
    """A stretch of a text, from `start` up to but not including `end`."""

    text: str
    start: int
    end: int

    def part(self, start: int, end: int) -> "Span":
        """Some of this stretch, given by its places in the whole text."""
        return Span(self.text[start - self.start : end - self.start], start, end)


def sentences(text: str) -> list[Span]:
    """The sentences of each line, less its list marker."""
    spans: list[Span] = []
    for line in LINE.finditer(text):
        marker = LIST_MARKER.match(line[0])
        first = line.start() + (marker.end() if marker else 0)
        starts = [first + start for start in _starts(text[first : line.end()])]
        for start, end in zip(starts, [*starts[1:], line.end()], strict=True):
            spans += _pieces(text, start, end)
    return spans


def is_whole(text: str) -> bool:
    """Whether the text ends where a sentence does. The "3." that opens a list item ends nothing."""
    last_line = text.rstrip().rpartition("\n")[2]
    return last_line.rstrip(CLOSERS).endswith(ENDINGS) and not LIST_MARKER.fullmatch(f"{last_line} ")


def end_of_whole_sentences(text: str) -> int:
    """Where a text that was cut off last ended a sentence; 0 if it never did."""
    return max((span.end for span in sentences(text) if is_whole(span.text)), default=0)


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _starts(line: str) -> list[int]:
    """The places in a line where a sentence begins. A quotation stays whole."""
    boundaries = sentencex.get_sentence_boundaries("en", UNENCODABLE.sub("?", line))
    quoted = {place for quote in QUOTATION.finditer(line) for place in range(quote.start() + 1, quote.end())}
    starts = {0, *(boundary["start_index"] for boundary in boundaries)}
    if reply := OPENING_NO.match(line):
        starts.add(reply.end())
    return sorted(starts - quoted)


def _pieces(text: str, start: int, end: int) -> Iterator[Span]:
    while start < end:
        stop = end
        if end - start > LONGEST:
            window = (start + LONGEST // 2, start + LONGEST)
            stop = text.rfind(", ", *window) + 1 or max(text.rfind(" ", *window), window[0])  # between items, if any
        piece = text[start:stop]
        if sentence := piece.strip():
            first = start + len(piece) - len(piece.lstrip())
            yield Span(sentence, first, first + len(sentence))
        start = stop
