"""A yes or a no, which claims nothing until it is joined to its question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.claims import Finding
from core.dentist import existence
from core.dentist.mentions import REFERS_BACK, ParsedAnswer
from core.dentist.panel import Panel, Testimony
from core.dentist.sub_questions import SubQuestion, Thresholds, is_false
from core.english import answers
from core.english.edits import Edit, sentence_removals
from core.english.sentences import Span, sentences
from core.records.outcome import places_of, touches


@dataclass(frozen=True)
class YesOrNo(SubQuestion):
    kind = "answer"

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        question = answer.question
        says_yes = answers.yes_or_no(answer.text, question) if answers.is_yes_or_no_question(question) else None
        if says_yes is not None:
            every = sentences(answer.text)
            where = answers.yes_or_no_word(answer.text) or every[0]
            described = [sentence.span for sentence in answer.sentences]
            restating = [span for span in every if span not in described and not span.start <= where.start < span.end]
            places = tuple((span.start, span.end) for span in (where, *restating))
            yield cls(answers.up_to_the_mark(question), existence.sought(question), places, says_yes)

    @classmethod
    def recognise(cls, text: str, question: str, passage: Span) -> SubQuestion | None:
        name = existence.sought(text)
        if answers.plain_words(text) == answers.plain_words(question) or (name and name == existence.sought(question)):
            return cls(text, name, ((passage.start, passage.end),), answers.yes_or_no(passage.text, question))
        return None

    @property
    def sought(self) -> str:
        return self.about

    @property
    def subject(self) -> str:
        return f"{self.about.lower()} (yes or no)" if self.about else self.text

    def testimony(self, panel: Panel) -> Testimony:
        is_alone = not (panel.others or panel.detection(self.about))
        return panel.weigh_against_blank(self.text) if is_alone else super().testimony(panel)

    def thresholds(self, testimony: Testimony) -> Thresholds:
        return Thresholds(strong=0.4, doubt=0.5)  # it has no sentence around it for an edit to harm

    def judge(self, panel: Panel) -> Finding:
        return self.with_closer_look(panel) if self.about else super().judge(panel)

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        """A yes that stands is spared every other edit. One that falls takes along the sentences that argued for it."""
        for check in cls.among(checks):
            turned = list(_turned(answer, check)) if is_false(check) else []
            taken = [[edit["start"], edit["end"]] for edit in turned] or places_of(check)[:1]
            edits = turned + [edit for edit in edits if not any(touches(edit, span) for span in taken)]
        return edits


def _turned(answer: ParsedAnswer, check: Finding) -> Iterator[Edit]:
    spans = sentences(answer.text)
    stating = next((span for span in spans if places_of(check)[0][0] < span.end), spans[0])
    yield Edit(start=stating.start, end=stating.end, text="Yes." if answers.yes_or_no(check["answer"]) else "No.")
    arguing = [span for span in spans if span != stating and _argues(span, answer.question)]
    yield from sentence_removals(answer.text, arguing)


def _argues(sentence: Span, question: str) -> bool:
    if REFERS_BACK.match(sentence.text) or answers.NEGATION.search(sentence.text):
        return True
    return bool(_topic(question) & _topic(sentence.text))


def _topic(text: str) -> set[str]:
    words = set(answers.plain_words(text)) - answers.FRAME
    return {word.removesuffix("s") for word in words if not answers.AUXILIARY.fullmatch(word)}
