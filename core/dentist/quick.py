"""The `quick` reviewer, which does the loop's language work with a sentence encoder and the tagger."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from core.claims import Finding
from core.dentist import conclusion, kinds
from core.dentist.conclusion import Concluded
from core.dentist.reading import ParsedAnswer
from core.dentist.sub_questions import SubQuestion
from core.english import answers
from core.english.edits import Edit
from core.english.sentences import Span
from core.english.words import read_classes
from core.models import defaults
from core.models.roles import Encoder, Matrix, ModelInfo
from core.models.stored import stored
from core.records.dentist import Category

QUESTIONS = Path(__file__).with_name("question_classes.txt")
INVERSE_PENALTY = 10.0  # unit vectors need little regularising


def classify(encoder: Encoder, question: str) -> Category:
    """Classify a question by its embedding. The classifier is fitted on first use, and then kept on disk."""
    examples = read_classes(QUESTIONS)

    def fit() -> Matrix:
        from sklearn.linear_model import LogisticRegression  # slow to import

        model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced")
        model.fit(encoder.embed(list(examples)), [name == "reasoning" for name in examples.values()])
        return np.append(model.coef_[0], model.intercept_).astype(np.float32)

    weights = stored(encoder.info, (examples, INVERSE_PENALTY), fit)
    (vector,) = encoder.embed([answers.stem(conclusion.without_instructions(question))])
    return "reasoning" if vector @ weights[:-1] + weights[-1] > 0 else "perception"


def parsed(encoder: Encoder, question: str, answer: str) -> ParsedAnswer:
    from core.english.tagger import Tagger  # imports torch

    tagger = Tagger(encoder)
    return ParsedAnswer(question, answer, tagger.read(answer, "picture"), tagger.read(question, "picture"))


class QuickReviewer:
    """A reviewer that needs no language model. `ask` gets a short answer from the model under test."""

    def __init__(self, encoder: Encoder, ask: Callable[[str], str]) -> None:
        self.info = ModelInfo(spec=defaults.QUICK, encoder=encoder.info, prompts={"conclude": conclusion.PROMPT})
        self.ask = ask
        self.encoder = encoder

    def classify(self, question: str) -> Category:
        return classify(self.encoder, question)

    def passages(self, answer: str) -> list[Span]:
        """Take all of it at once, so that its sub-questions share their passes through the models."""
        return [Span(answer, 0, len(answer))]

    def sub_questions(self, question: str, passage: Span) -> list[SubQuestion]:
        return kinds.find(parsed(self.encoder, question, passage.text))

    def revise(self, question: str, passage: Span, checks: Sequence[Finding]) -> list[Edit]:
        return kinds.mend(parsed(self.encoder, question, passage.text), checks)

    def conclude(self, question: str, answer: str, steps: str, cut_off: bool) -> Concluded:
        return conclusion.conclude(question, answer, steps, cut_off, self.ask)

    def agree(self, question: str, before: str, after: str) -> bool:
        """This reviewer never rephrases, so any change of words is a change of claims."""
        return answers.plain_words(before) == answers.plain_words(after)
