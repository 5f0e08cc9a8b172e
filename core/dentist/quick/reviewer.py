"""The `quick` reviewer, which does the loop's language work with a sentence encoder and a lexicon."""

from collections.abc import Callable, Sequence

from core.dentist.quick import conclusion, questions, revision
from core.dentist.quick.classifier import Classifier
from core.dentist.quick.mentions import Parsed, parse
from core.dentist.quick.objects import ObjectTagger
from core.dentist.reviewer import Concluded
from core.dentist.sub_questions import SubQuestion
from core.english import answers, words
from core.english.edits import Edit
from core.english.sentences import Span
from core.models import defaults
from core.models.roles import Encoder, ModelInfo
from core.records.dentist import Category, Check


class QuickReviewer:
    """`ask` puts a question to the model under test, and returns its short answer."""

    def __init__(self, encoder: Encoder, ask: Callable[[str], str]) -> None:
        self.info = ModelInfo(spec=defaults.QUICK, encoder=encoder.info, prompts={"conclude": conclusion.PROMPT})
        self.ask = ask
        self.classifier = Classifier(encoder)
        self.tagger = ObjectTagger(encoder)
        self._parsed: dict[str, list[Parsed]] = {}

    def ready_for(self, question: str, answer: str) -> "QuickReviewer":
        """Load the lexicons now, so that the time counts as loading. A plain yes or no never needs them."""
        if questions.descriptions(question, answer):
            words.load()
        return self

    def classify(self, question: str) -> Category:
        return self.classifier.classify(question)

    def passages(self, answer: str) -> list[Span]:
        """All of it at once, so that its sub-questions go through the model in one pass."""
        return [Span(answer, 0, len(answer))]

    def sub_questions(self, question: str, passage: Span) -> list[SubQuestion]:
        direct = questions.about_short_answer(question, passage.text)
        claims = questions.about_claims(self._read(question, passage.text))
        if claims:  # "A red cup." is better checked by its cup and its colour than as a whole
            direct = [asked for asked in direct if asked.kind != "other"]
        return questions.merged(direct + claims)

    def revise(self, question: str, passage: Span, checks: Sequence[Check]) -> list[Edit]:
        return revision.revise(question, passage.text, self._read(question, passage.text), checks)

    def conclude(self, question: str, answer: str, steps: str, cut_off: bool) -> Concluded:
        return conclusion.conclude(question, answer, steps, cut_off, self.ask)

    def agree(self, question: str, before: str, after: str) -> bool:
        """This reviewer never rephrases, so any change of words is a change of claims."""
        return answers.plain_words(before) == answers.plain_words(after)

    def _read(self, question: str, answer: str) -> list[Parsed]:
        if answer not in self._parsed:
            self._parsed[answer] = [parse(span, self.tagger) for span in questions.descriptions(question, answer)]
        return self._parsed[answer]
