"""Words or a number that the answer says are written in the image. Wrong ones are marked, and not edited."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from rapidfuzz import fuzz

from core.claims import Finding
from core.dentist.mentions import Parsed, ParsedAnswer
from core.dentist.panel import Panel
from core.dentist.parts import NAMES_WRITING
from core.dentist.sub_questions import SubQuestion, standing
from core.english.answers import plain_words
from core.english.words import Word, lemma

SPEAKS_OF_WRITING = NAMES_WRITING | set("read say write label sign caption display print".split())
SAME = 88  # of 100, the likeness from which letters are taken for a misreading of the claim; digits must be exact
NEAR = 55  # from which a line is taken for the one that the claim misquotes
LEGIBLE = 0.9  # the score from which a line is trusted against the claim
LINES_SHOWN = 3


@dataclass(frozen=True)
class Writing(SubQuestion):
    kind = "text"

    quoted: str = ""
    is_announced: bool = True
    """Whether the sentence speaks of writing. Otherwise its quotes may only be for effect."""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        counted = {span for asked in found for span in asked.spans}
        for sentence in answer.sentences:
            for words in _written(sentence):
                start, end = sentence.place(words)
                quoted = answer.text[start:end].rstrip(".,")
                if plain_words(quoted) and (start, end) not in counted:
                    text = f'Is "{quoted}" written in the image?'
                    is_announced = any(map(_speaks_of_writing, sentence.words))
                    yield cls(text, spans=((start, end),), quoted=quoted, is_announced=is_announced)

    @property
    def closed_questions(self) -> tuple[str, ...]:
        return ()

    def judge(self, panel: Panel) -> Finding:
        claimed = plain_words(self.quoted)
        lines = sorted(panel.lines, key=lambda line: -_likeness(claimed, plain_words(line["label"])))
        read = plain_words(" ".join(line["label"] for line in panel.lines))
        if _is_read(claimed, read):
            check = self.finding("supported", "The text reader finds this in the image.", "Yes.")
            return {**check, "boxes": [line for line in lines if set(plain_words(line["label"])) & set(claimed)]}
        legible = [line for line in lines if line["score"] >= LEGIBLE][:LINES_SHOWN]
        found = ", ".join(f'"{line["label"]}"' for line in legible)
        reason = f"The text reader finds {f'{found}, and not this' if legible else 'no legible text'}"
        if not self.is_announced:
            return standing(self.finding("cannot_tell", ""), f"{reason}.")
        testimony = panel.weigh(self.text)
        is_misquoted = bool(legible) and _likeness(claimed, plain_words(legible[0]["label"])) >= NEAR
        if is_misquoted:
            return {**self.finding("hallucinated", f"{reason}.", "No."), "boxes": legible[:1]}
        # The reader misses small and ornate writing, so what it cannot find is left standing if both models see it.
        check = self.finding("cannot_tell", f"{reason}. {testimony.account}.", "No.")
        return {**check, "boxes": legible, "stands": testimony.is_yes}


def _speaks_of_writing(word: Word) -> bool:
    return not SPEAKS_OF_WRITING.isdisjoint((word.lower, lemma(word.lower, "VERB"), lemma(word.lower, "NOUN")))


def _written(sentence: Parsed) -> Iterator[Sequence[Word]]:
    """What is in quotes, and capitals or digits right after such a word as "reads"."""
    words = sentence.words
    for quotation in sentence.quotations:
        if len(quotation) > 2:
            yield words[quotation.start + 1 : quotation.stop - 1]
    for number, word in enumerate(words):
        if _speaks_of_writing(word) and word.text.islower() and not any(number in one for one in sentence.quotations):
            following = takewhile(
                lambda one: one.text.isdigit() or (one.text.isupper() and one.text[1:]), words[number + 1 :]
            )
            if run := list(following):
                yield run


def _is_read(claimed: Sequence[str], read: Sequence[str]) -> bool:
    """Lines come in no sure order, and spaces are often lost."""
    if set(claimed) <= set(read):
        return True
    has_numbers = all(word in read for word in claimed if not word.isalpha())
    letters, all_letters = "".join(claimed), "".join(read)
    return has_numbers and 4 < len(letters) <= len(all_letters) and fuzz.partial_ratio(letters, all_letters) >= SAME


def _likeness(one: Sequence[str], other: Sequence[str]) -> float:
    return fuzz.ratio(" ".join(one), " ".join(other))
