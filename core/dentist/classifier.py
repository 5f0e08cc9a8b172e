"""Tell perception questions from reasoning ones, with a linear classifier over sentence embeddings."""

from pathlib import Path

import numpy as np

from core.dentist.quick.conclusion import without_instructions
from core.english import answers
from core.english.words import read_classes
from core.models.roles import Encoder, Matrix
from core.models.stored import stored
from core.records.dentist import Category

EXAMPLES = Path(__file__).with_name("question_classes.txt")
INVERSE_PENALTY = 10.0  # unit vectors need little regularising


class Classifier:
    """Fitted to the file of examples on first use, and then kept on disk."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        examples = read_classes(EXAMPLES)
        self.weights = stored(encoder.info, (examples, INVERSE_PENALTY), lambda: self._fit(examples))

    def classify(self, question: str) -> Category:
        vector = self.encoder.embed([answers.stem(without_instructions(question))])[0]
        log_odds = vector @ self.weights[:-1] + self.weights[-1]
        return "reasoning" if log_odds > 0 else "perception"

    def _fit(self, examples: dict[str, str]) -> Matrix:
        """The weights, and then the intercept."""
        from sklearn.linear_model import LogisticRegression  # slow to import

        model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced")
        model.fit(self.encoder.embed(list(examples)), [name == "reasoning" for name in examples.values()])
        return np.append(model.coef_[0], model.intercept_).astype(np.float32)
