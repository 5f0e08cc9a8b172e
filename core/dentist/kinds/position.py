"""Where an object is: on one side of the image, or beside another."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.dentist import existence
from core.dentist.mentions import Mention, Parsed, ParsedAnswer
from core.dentist.sub_questions import SubQuestion
from core.dentist.witness import Witness
from core.records.dentist import Check

RELATION = re.compile(
    r"(?:(?:is|are) )?(?:(?!and |or )\w+ )?"
    r"(on top of|in front of|next to|(?:to|on) the (?:left|right)(?: side)? of|on|under|above|below|behind|beside)"
)
SIDE = re.compile(
    r"(?:(?:is|are) )?(?:\w+(?:ing|ed) )?((?:on|to|at) the (left|right))\b(?!(?: side)? of (?!the image))"
)


@dataclass(frozen=True)
class Position(SubQuestion):
    kind = "position"

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        for sentence in answer.sentences:
            text = sentence.span.text
            for mention, later in zip(sentence.mentions, [*sentence.mentions[1:], None], strict=False):
                start = mention.phrase.words[-1].end + 1
                end = max(start, later.phrase.words[0].start - 1) if later else start
                if side := SIDE.match(text, start):
                    yield cls._at(sentence, mention, side, f"on the {side[2]} of the image")
                elif later and (link := RELATION.fullmatch(text, start, end)):
                    yield cls._at(sentence, mention, link, f"{link[1]} {existence.indefinite(later.name)}", later.name)

    @classmethod
    def _at(cls, sentence: Parsed, mention: Mention, found: re.Match[str], place: str, other: str = "") -> SubQuestion:
        span = sentence.place([word for word in sentence.words if found.start(1) <= word.start < found.end(1)])
        name = mention.name
        return cls(existence.question_about(name, place), name, (span,), presupposes=(name, other))

    def judge(self, witness: Witness) -> Check:
        return {**super().judge(witness), "boxes": witness.boxes(self.about)}
