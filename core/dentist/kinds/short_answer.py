"""A few words in reply to a question, such as "Wood", in which no other kind finds a claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.claims import Finding
from core.dentist.mentions import ParsedAnswer, written_like
from core.dentist.panel import MODEL, Panel, who_said
from core.dentist.sub_questions import SubQuestion, settled, standing
from core.english.answers import plain_words
from core.english.edits import Edit
from core.english.words import number_in

LONGEST = 4  # words; a longer reply cannot stand in for a short answer
CLEARLY_PREFERRED = 1.0  # logits by which the model must favour other words, when asked yes or no of each


@dataclass(frozen=True)
class ShortAnswer(SubQuestion):
    question: str = ""
    value: str = ""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        if answer.is_short and not found:
            text = is_right_answer(answer.question, answer.text)
            yield cls(text, spans=(answer.whole,), question=answer.question, value=answer.text)

    @property
    def closed_questions(self) -> tuple[str, ...]:
        return ()

    def judge(self, panel: Panel) -> Finding:
        """Each model is asked the user's question. Only words that both give can take the answer's place."""
        replies = panel.openly(self.question)
        says = {who: reply.rstrip(".") for who, reply in replies.items() if 0 < len(plain_words(reply)) <= LONGEST}
        others = [words for words in says.values() if not _is_same(words, self.value)]
        reason = who_said({who: f'"{words.lower()}"' for who, words in says.items()}) + "."
        check = standing(self.finding("cannot_tell", ""), reason if says else "No model gave a short answer.")
        check["open_question"], check["open_answer"] = self.question, replies[MODEL]
        if not others:
            return settled(check, "supported", reason) if says else check
        # Other words may mean the same, so the model is asked about the answer's own too.
        logits = [panel.logits(is_right_answer(self.question, words)).get(MODEL) for words in (self.value, others[0])]
        if len(others) < len(says) or logits[0] is None or logits[1] is None or logits[1] <= logits[0]:
            return check
        is_agreed = len(others) == 2 and _is_same(*others) and logits[1] - logits[0] >= CLEARLY_PREFERRED
        return settled(check, "cannot_tell", reason, others[0] if is_agreed else "")

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        return edits + [whole_answer(answer, check) for check in cls.among(checks) if "correction" in check]


def whole_answer(answer: ParsedAnswer, check: Finding) -> Edit:
    """The correction, in the place of a short answer."""
    start, end = answer.whole
    return Edit(start=start, end=end, text=written_like(answer.text[start:end], check["correction"]))


def is_right_answer(question: str, answer: str) -> str:
    return f'Is "{" ".join(answer.split()).rstrip(".")}" the right answer to "{" ".join(question.split())}"?'


def _is_same(one: str, other: str) -> bool:
    first, second = ({number_in(word) or word.removesuffix("s") for word in plain_words(text)} for text in (one, other))
    return first <= second or second <= first
