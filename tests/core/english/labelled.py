"""Parses made from the marks of the tagger's training files, so that what uses a parse is tested without a model."""

import re

from benchmarks.tagger.labels import plain_text, tokens_of
from core.english.parse import Mention, Parse, Word
from core.english.sentences import Span
from core.english.words import TOKEN

TAGS = {"a": "DT", "an": "DT", "the": "DT", "there": "EX", "is": "VBZ", "are": "VBP", "lie": "VBP", "two": "CD"}


def parsed(*lines, medium="sound", separator=" "):
    """The plain text of some labelled sentences, and the parse of each."""
    text = ""
    parses = []
    for line in lines:
        text += separator if text else ""
        span = Span(plain_text(line), len(text), len(text) + len(plain_text(line)))
        text += span.text
        tokens = tokens_of(line)
        words = [_word(token, found, span) for token, found in zip(tokens, TOKEN.finditer(span.text), strict=True)]
        places = "".join({"begin": "B", "inside": "I"}.get(token.place, "O") for token in tokens)
        runs = [tuple(words[slice(*run.span())]) for run in re.finditer("BI*", places)]
        mentions = tuple(Mention(run, span.part(run[0].start, run[-1].end), is_sure=True) for run in runs)
        parses.append(Parse(span, medium, tuple(words), mentions))
    return text, parses


def _word(token, found, span):
    joint = token.place if token.place in ("item", "clause", "tail") else None
    tag = TAGS.get(token.text.lower(), "NNS" if token.role == "name" and token.text.endswith("s") else "NN")
    start, end = span.start + found.start(), span.start + found.end()
    return Word(token.text, start, end, tag, token.stance, "joint" if joint else token.role, joint)
