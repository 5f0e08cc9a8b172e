"""A linear classifier over sentence embeddings, fitted in a moment from a file of examples."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from core.models import defaults, shelf

INVERSE_PENALTY = 10.0  # unit vectors need little regularising


class Probe:
    """The file has each class in [brackets], then its examples, on lines of their own or between bars."""

    def __init__(self, file: Path) -> None:
        _, *parts = re.split(r"^\[(\w+)\]$", file.read_text("utf-8"), flags=re.MULTILINE)
        self.examples = {
            example: name
            for name, lines in zip(parts[::2], parts[1::2], strict=True)
            for example in re.split(r"\n| \| ", lines.strip())
        }
        self.model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced")
        self.model.fit(shelf.get("encoder", defaults.ENCODER).embed(list(self.examples)), list(self.examples.values()))

    def classes(self, texts: Sequence[str]) -> list[str]:
        new = sorted(set(texts) - set(self.examples))
        guesses = self.model.predict(shelf.get("encoder", defaults.ENCODER).embed(new)).tolist() if new else []
        known = self.examples | dict(zip(new, guesses, strict=True))
        return [known[text] for text in texts]


@cache
def probe(name: str) -> Probe:
    return Probe(Path(__file__).with_name(f"{name}.txt"))
