"""A yes or a no, which claims nothing until it is joined to its question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from core.claims import Finding
from core.dentist import existence
from core.dentist.panel import Panel, Testimony
from core.dentist.reading import ParsedAnswer
from core.dentist.sub_questions import SubQuestion, is_false
from core.english import answers
from core.english.edits import Edit, sentence_removals
from core.english.parse import Parse
from core.english.sentences import Span
from core.records.outcome import touches


@dataclass(frozen=True)
class YesOrNo(SubQuestion):
    kind = "answer"
    is_the_answer = True

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        question = answer.question
        says_yes = answers.yes_or_no(answer.text, question) if answers.is_yes_or_no_question(question) else None
        if says_yes is not None:
            where = answers.yes_or_no_word(answer.text) or answer.parses[0].span
            restating = [parse.span for parse in answer.parses if parse not in answer.descriptions]
            others = [span for span in restating if not span.start <= where.start < span.end]
            places = tuple((span.start, span.end) for span in (where, *others))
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

    def judge(self, panel: Panel) -> Finding:
        """Whether a thing is there goes by the likelier side. The models overlook the details of any other question."""
        if self.about:
            finding = self.by_chance(replace(self.with_closer_look(panel), cuts=panel.cuts("question")), prior=0.0)
        else:
            finding = super().judge(panel)
        return {**finding, "correction": finding["answer"]} if is_false(finding) else finding

    @classmethod
    def mend(cls, answer: ParsedAnswer, findings: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        """A yes that stands is spared every other edit. One that falls takes along the sentences that argued for it."""
        for finding in findings:
            if finding["claim"]["kind"] == cls.kind:
                turned = list(_turned(answer, finding)) if "correction" in finding else []
                taken = [[edit["start"], edit["end"]] for edit in turned] or [finding["claim"]["span"]]
                edits = turned + [edit for edit in edits if not any(touches(edit, span) for span in taken)]
        return edits


def _turned(answer: ParsedAnswer, finding: Finding) -> Iterator[Edit]:
    stating = next(parse for parse in answer.parses if finding["claim"]["span"][0] < parse.span.end)
    yield Edit(start=stating.span.start, end=stating.span.end, text=finding["correction"])
    arguing = [parse.span for parse in answer.parses if parse != stating and _argues(parse, answer.question)]
    yield from sentence_removals(answer.text, arguing)


def _argues(sentence: Parse, question: str) -> bool:
    text = sentence.span.text
    is_on_topic = answers.stems(answers.asking(question)) & answers.stems(text)
    return bool(is_on_topic or sentence.words[0].is_("PRP") or answers.NEGATION.search(text))
