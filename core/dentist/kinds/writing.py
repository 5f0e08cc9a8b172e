"""Words or a number that the answer says are written in the image. Wrong ones are marked, and not edited."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz

from core.claims import Finding
from core.dentist.panel import Panel
from core.dentist.reading import ParsedAnswer
from core.dentist.sub_questions import SubQuestion, in_doubt
from core.english.answers import plain_words

BETWEEN_QUOTES = re.compile('[^"“”]+')
SAME = 88  # of 100, the likeness from which letters are taken for a misreading of the claim; digits must be exact
NEAR = 55  # from which a line is taken for the one that the claim misquotes
LEGIBLE = 0.9  # the score from which a line is trusted against the claim
LINES_SHOWN = 3


@dataclass(frozen=True)
class Writing(SubQuestion):
    kind = "text"
    can_be_batched = False

    quoted: str = ""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        """Only words in quotes, capitals or digits are said to be written just so."""
        for parse in answer.descriptions:
            for reported in parse.spans("reported"):
                opening = answer.text[: reported.start][-1:]
                is_exact = opening in tuple("'‘\"“") or not any(map(str.islower, reported.text))
                for piece in list(BETWEEN_QUOTES.finditer(answer.text, reported.start, reported.end))[::2]:
                    if is_exact and plain_words(piece[0]):
                        yield cls(f'Is "{piece[0]}" written in the image?', spans=(piece.span(),), quoted=piece[0])

    def judge(self, panel: Panel) -> Finding:
        """The text reader misses small and ornate writing, so only a legible line that differs can condemn."""
        claimed = plain_words(self.quoted)
        lines = sorted(panel.lines, key=lambda line: -_likeness(claimed, line["label"]))
        if _is_read(claimed, plain_words(" ".join(line["label"] for line in panel.lines))):
            finding = self.finding("supported", "The text reader finds this in the image.", "Yes.")
            return {**finding, "boxes": [line for line in lines if set(plain_words(line["label"])) & set(claimed)]}
        legible = [line for line in lines if line["score"] >= LEGIBLE][:LINES_SHOWN]
        if not legible:
            return self.unchecked("the text reader finds no legible text")
        found = ", ".join(f'"{line["label"]}"' for line in legible)
        finding = self.finding("hallucinated", f"The text reader finds {found}, and not this.", "No.")
        if _likeness(claimed, legible[0]["label"]) >= NEAR:
            return {**finding, "boxes": legible[:1]}
        return in_doubt(
            {**finding, "boxes": legible}, f"The text reader finds {found}, and may have missed this.", stands=False
        )


def _is_read(claimed: Sequence[str], read: Sequence[str]) -> bool:
    """Lines come in no sure order, and spaces are often lost."""
    if set(claimed) <= set(read):
        return True
    has_numbers = all(word in read for word in claimed if not word.isalpha())
    letters, all_letters = "".join(claimed), "".join(read)
    return has_numbers and 4 < len(letters) <= len(all_letters) and fuzz.partial_ratio(letters, all_letters) >= SAME


def _likeness(claimed: Sequence[str], line: str) -> float:
    return fuzz.ratio(" ".join(claimed), " ".join(plain_words(line)))
