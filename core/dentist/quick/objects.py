"""A linear tagger that says which words of a sentence name something in the picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from core.english.words import Word
from core.models.roles import Encoder, Matrix

WEIGHTS = Path(__file__).with_name("objects.safetensors")
LAYER = 3  # of the sentence encoder; the last one has forgotten too much of each word
WORDS_PER_PASS = 120  # what the encoder can read at once, at two pieces a word
SCENERY_WEIGHT = 0.55  # many guesses read like scenery; chosen by cross-validation
OTHER, THING, SCENERY = range(3)


@dataclass(frozen=True)
class Reading:
    """The chances that a word names a thing, and that it names scenery, a part or a guess."""

    thing: float
    scenery: float

    @property
    def visible(self) -> float:
        return self.thing + SCENERY_WEIGHT * self.scenery


def features(encoder: Encoder, words: Sequence[Word]) -> Matrix:
    """A row for each word."""
    texts = [word.text for word in words]
    passes = [texts[start : start + WORDS_PER_PASS] for start in range(0, len(texts), WORDS_PER_PASS)]
    return np.concatenate([encoder.read(part)[LAYER] for part in passes])


class ObjectTagger:
    """`weights` has a row for each class, which ends in its intercept. By default they are the shipped ones."""

    def __init__(self, encoder: Encoder, weights: Matrix | None = None) -> None:
        self.encoder = encoder
        self.weights = load_file(WEIGHTS)["weights"] if weights is None else weights

    def read(self, words: Sequence[Word]) -> list[Reading]:
        if not words:
            return []
        logits = features(self.encoder, words) @ self.weights[:, :-1].T + self.weights[:, -1]
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        return [Reading(float(row[THING]), float(row[SCENERY])) for row in chances]
