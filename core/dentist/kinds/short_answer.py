"""A few words in reply to a question, such as "Wood", in which no other kind finds a claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.dentist.mentions import ParsedAnswer, written_like
from core.dentist.sub_questions import SubQuestion, against, settled
from core.dentist.witness import Witness
from core.english.answers import plain_words
from core.english.edits import Edit
from core.records.dentist import Check

LONGEST = 4  # words; a longer reply cannot stand in for a short answer


@dataclass(frozen=True)
class ShortAnswer(SubQuestion):
    question: str = ""
    value: str = ""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        if answer.is_short and not found:
            text = is_right_answer(answer.question, answer.text)
            yield cls(text, spans=(answer.whole,), question=answer.question, value=answer.text)

    def judge(self, witness: Witness) -> Check:
        check = self.also_openly(witness, self.question)
        other = check["open_answer"].rstrip(".")
        if not other or len(plain_words(other)) > LONGEST:
            return check
        claimed, offered = set(plain_words(self.value)), set(plain_words(other))
        if claimed <= offered or offered <= claimed:
            return settled(check, "supported", "Asked openly, the model says the same.")
        return against(check, other, witness.preference(is_right_answer(self.question, other), self.text))

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Check], edits: list[Edit]) -> list[Edit]:
        return edits + [whole_answer(answer, check) for check in cls.among(checks) if "correction" in check]


def whole_answer(answer: ParsedAnswer, check: Check) -> Edit:
    """The correction, in the place of a short answer."""
    start, end = answer.whole
    return Edit(start=start, end=end, text=written_like(answer.text[start:end], check["correction"]))


def is_right_answer(question: str, answer: str) -> str:
    return f'Is "{" ".join(answer.split()).rstrip(".")}" the right answer to "{" ".join(question.split())}"?'
