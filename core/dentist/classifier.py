"""Sort short texts into two classes, with a linear classifier over sentence embeddings."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core.chances import sigmoid
from core.english.words import read_classes
from core.models.roles import Encoder, Matrix
from core.models.stored import stored

INVERSE_PENALTY = 10.0  # unit vectors need little regularising


class Classifier:
    """Fitted to a file of labelled examples on first use, and then kept on disk."""

    def __init__(self, encoder: Encoder, file: Path, positive: str) -> None:
        self.encoder = encoder
        self.examples = read_classes(file)
        self.positive = positive

    def chances(self, texts: Sequence[str]) -> list[float]:
        """That each text is of the `positive` class."""
        if not texts:
            return []
        weights = stored(self.encoder.info, (self.examples, self.positive, INVERSE_PENALTY), self._fit)
        return [sigmoid(logit) for logit in self.encoder.embed(texts) @ weights[:-1] + weights[-1]]

    def _fit(self) -> Matrix:
        """The weights, and then the intercept."""
        from sklearn.linear_model import LogisticRegression  # slow to import

        model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced")
        model.fit(self.encoder.embed(list(self.examples)), [name == self.positive for name in self.examples.values()])
        return np.append(model.coef_[0], model.intercept_).astype(np.float32)
