"""The `quick` reviewer, which does the loop's language work with a sentence encoder and a lexicon."""

from collections.abc import Callable, Sequence
from pathlib import Path

from core.claims import Finding
from core.dentist import conclusion, kinds, mentions
from core.dentist.classifier import Classifier
from core.dentist.reviewer import Concluded
from core.dentist.sub_questions import SubQuestion
from core.english import answers, words
from core.english.edits import Edit
from core.english.sentences import Span
from core.models import defaults
from core.models.roles import Encoder, ModelInfo
from core.records.dentist import Category

QUESTIONS = Path(__file__).with_name("question_classes.txt")


def classify(encoder: Encoder, question: str) -> Category:
    asked = answers.stem(conclusion.without_instructions(question))
    (chance,) = Classifier(encoder, QUESTIONS, "reasoning").chances([asked])
    return "reasoning" if chance > 1 / 2 else "perception"


class QuickReviewer:
    """`ask` puts a question to the model under test, and returns its short answer."""

    def __init__(self, encoder: Encoder, ask: Callable[[str], str]) -> None:
        self.info = ModelInfo(spec=defaults.QUICK, encoder=encoder.info, prompts={"conclude": conclusion.PROMPT})
        self.ask = ask
        self.encoder = encoder
        self.tagger = mentions.ObjectTagger(encoder)

    def ready_for(self, question: str, answer: str) -> "QuickReviewer":
        """Load the lexicons now, so that the time counts as loading. A plain yes or no never needs them."""
        if mentions.descriptions(question, answer):
            words.load()
        return self

    def classify(self, question: str) -> Category:
        return classify(self.encoder, question)

    def passages(self, answer: str) -> list[Span]:
        """All of it at once, so that its sub-questions go through the model in one pass."""
        return [Span(answer, 0, len(answer))]

    def sub_questions(self, question: str, passage: Span) -> list[SubQuestion]:
        return kinds.find(mentions.read(question, passage.text, self.tagger))

    def revise(self, question: str, passage: Span, checks: Sequence[Finding]) -> list[Edit]:
        return kinds.mend(mentions.read(question, passage.text, self.tagger), checks)

    def conclude(self, question: str, answer: str, steps: str, cut_off: bool) -> Concluded:
        return conclusion.conclude(question, answer, steps, cut_off, self.ask)

    def agree(self, question: str, before: str, after: str) -> bool:
        """This reviewer never rephrases, so any change of words is a change of claims."""
        return answers.plain_words(before) == answers.plain_words(after)
