"""Classify a phrase by the labelled phrase that is nearest to it in meaning."""

from collections.abc import Mapping, Sequence

from core.models.roles import Encoder
from core.models.stored import stored


def nearest_classes(
    encoder: Encoder, examples: Mapping[str, str], phrases: Sequence[str], least: float
) -> list[str | None]:
    """None for a phrase whose cosine with every example is under `least`."""
    new = sorted(set(phrases) - set(examples))
    guesses: dict[str, str] = {}
    if new:
        texts = list(examples)
        cosines = encoder.embed(new) @ stored(encoder.info, texts, lambda: encoder.embed(texts)).T
        for phrase, row in zip(new, cosines, strict=True):
            if row.max() >= least:
                guesses[phrase] = examples[texts[row.argmax()]]
    return [examples.get(phrase) or guesses.get(phrase) for phrase in phrases]
