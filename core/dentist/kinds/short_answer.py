"""A few words in reply to a question, such as "Wood", in which no other kind finds a claim."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.claims import Finding
from core.dentist.panel import MODEL, Panel, who_said
from core.dentist.reading import ParsedAnswer
from core.dentist.sub_questions import SubQuestion, in_doubt
from core.english.answers import plain_words
from core.english.sentences import capitalised
from core.english.words import number_in

LONGEST = 4  # words; a longer reply cannot stand in for a short answer
CLEARLY_PREFERRED = 1.0  # logits by which the model must favour other words, when asked yes or no of each


@dataclass(frozen=True)
class ShortAnswer(SubQuestion):
    is_the_answer = True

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
        if not says:
            return self.unchecked("no model gave a short answer")
        others = [words for words in says.values() if not is_same(words, self.value)]
        reason = capitalised(who_said({who: f'"{words.lower()}"' for who, words in says.items()})) + "."
        finding = self.finding("supported", reason, "No." if others else "Yes.")
        finding.update({"open_question": self.question, "open_answer": replies[MODEL]})
        if not others:
            return finding
        # Other words may mean the same, so the model is asked about the answer's own too.
        own, other = (
            panel.logits(is_right_answer(self.question, one)).get(MODEL, 0.0) for one in (self.value, others[0])
        )
        is_agreed = len(others) == (1 if panel.is_trusted else 2) and is_same(others[0], others[-1])
        if is_agreed and other - own >= CLEARLY_PREFERRED:
            return {**finding, "verdict": "hallucinated", "correction": others[0]}
        return in_doubt(finding, reason, stands=len(others) < len(says) or other <= own)


def is_right_answer(question: str, answer: str) -> str:
    return f'Is "{" ".join(answer.split()).rstrip(".")}" the right answer to "{" ".join(question.split())}"?'


def is_same(one: str, other: str) -> bool:
    """Tell whether either of two short answers has all the words of the other."""
    first, second = ({number_in(word) or word.removesuffix("s") for word in plain_words(text)} for text in (one, other))
    return bool(first and second) and (first <= second or second <= first)
