"""Simple noun phrases: a determiner or number, adjectives, and a run of nouns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.english.words import Word, at

# One letter for each word, so that the grammar can be a regular expression.
LETTERS = {"DT": "d", "PDT": "d", "PRP$": "d", "CD": "c", "JJ": "j", "NN": "n", "RB": "r", "CC": "&", ",": ","}
NOUN_PHRASE = re.compile(r"d{0,3}c?(?:(?:(?<=[dcj,&])r)?j(?:,?&?(?=r?j))?c?){0,8}n+")


@dataclass(frozen=True)
class NounPhrase:
    """`words` are those from `first` up to but not including `stop` in the sentence."""

    words: tuple[Word, ...]
    first: int
    stop: int

    @property
    def is_plural(self) -> bool:
        return self.words[-1].tag in ("NNS", "NNPS") or self.words[-1].lower == "people"


def noun_phrases(words: Sequence[Word]) -> list[NounPhrase]:
    letters = "".join(_letter(word, at(words, index + 1)) for index, word in enumerate(words))
    return [NounPhrase(tuple(words[slice(*found.span())]), *found.span()) for found in NOUN_PHRASE.finditer(letters)]


def _letter(word: Word, after: Word) -> str:
    if word.lower in ("few", "several", "many", "other") and not after.is_("IN"):
        return "d"
    return next((letter for tag, letter in LETTERS.items() if word.is_(tag)), ".")
