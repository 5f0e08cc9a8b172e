"""Sentences, with their places in the text, so that one can be changed and the rest left untouched."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pysbd

LINE = re.compile(r"^[ \t]*(?:(?:[-*•]|#+|\d+[.)])[ \t]+)?(\S.*?)[ \t\r]*$", re.MULTILINE)  # less its list marker
EMPTY_ITEM = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)])?[ \t]*\0[ \t\0]*(?:\n|$)", re.MULTILINE)


@dataclass(frozen=True)
class Span:
    text: str
    start: int
    end: int


def sentences(text: str) -> list[Span]:
    splitter = pysbd.Segmenter(language="en", clean=False)
    spans = []
    for line in LINE.finditer(text):
        # Only the starts are taken from the splitter, which can drop odd characters.
        starts, cursor = [line.start(1)], line.start(1)
        for number, sentence in enumerate(splitter.segment(line[1])):
            found = text.find(sentence.strip(), cursor, line.end(1))
            if found >= 0:
                starts += [found] * (number > 0)
                cursor = found + len(sentence.strip())
        for start, end in zip(starts, [*starts[1:], line.end(1)], strict=True):
            if sentence := text[start:end].rstrip():
                spans.append(Span(sentence, start, start + len(sentence)))
    return spans


def rewrite(text: str, changes: Iterable[tuple[Span, str]]) -> str:
    """Put new text in place of some spans. An empty one also takes its spacing, or its line of a list."""
    edits = sorted(((span, new) for span, new in changes if new != span.text), key=lambda edit: -edit[0].start)
    for span, new in edits:
        text = text[: span.start] + (new or "\0") + text[span.end :]
    if "\0" not in text:
        return text
    text = re.sub(r"\0[ \t]*", "", EMPTY_ITEM.sub("", text))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"[ \t]+$", "", text, flags=re.MULTILINE)).strip()


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
