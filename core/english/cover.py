"""Whether what a witness checked covers what the answer said. Words that it does not cover get no tick."""

from collections.abc import Collection, Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from core.english.answers import plain_words
from core.english.parse import Parse, Word, trimmed
from core.english.sentences import Span
from core.english.words import is_function_word, lemma

LEAST_ENTAILMENT = 0.5


class Entailer(Protocol):
    """The part of an entailment model that the test of cover needs."""

    def judge(self, pairs: Sequence[tuple[str, str]]) -> NDArray[Any]:
        """For each premise and hypothesis, the chances of entailment and of contradiction, shaped (pair, 2)."""


def unvouched(parse: Parse, vouched: Collection[Word]) -> list[Span]:
    """The stretches of a sentence that claim something, and are not among the words that were checked."""
    spans = []
    for run in parse.runs(lambda word: word not in vouched and (word.is_claimed or word.is_inner_sign)):
        if content := [word for word in run if word.is_content]:
            spans.append(parse.text_of([trimmed(run)[0], content[-1]]))
    return spans


def covers(entailer: Entailer, pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """For each statement that was checked and the words that were said, whether the first entails the second.

    The model is not asked if nothing was said but the words that were checked.
    """
    doubtful = [(checked, said) for checked, said in dict.fromkeys(pairs) if _meanings(said) - _meanings(checked)]
    chances = dict(zip(doubtful, entailer.judge(doubtful)[:, 0], strict=True)) if doubtful else {}
    return [bool(chances.get(pair, 1.0) >= LEAST_ENTAILMENT) for pair in pairs]


def _meanings(text: str) -> set[str]:
    return {lemma(lemma(word, "VERB"), "NOUN") for word in plain_words(text) if not is_function_word(word)}
