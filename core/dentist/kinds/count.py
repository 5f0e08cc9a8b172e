"""How many of a thing there are. A number is replaced only by one that every witness gives, the detector too."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from core.claims import Finding
from core.dentist import existence
from core.dentist.panel import DETECTOR, MODEL, Panel, who_said
from core.dentist.reading import ParsedAnswer, Place, name_of, place_of
from core.dentist.sub_questions import SubQuestion, in_doubt, key_of_thing
from core.english.answers import plain_words
from core.english.sentences import Span, capitalised
from core.english.words import in_letters, number_in, plural


@dataclass(frozen=True)
class Count(SubQuestion):
    kind = "count"
    can_be_batched = False

    count: int = 0
    is_total: bool = True
    """Whether the number is of all such things, as "two men wave" need not be."""
    least_swap: float = 1
    """The least number that can take its place, and leave the rest of the sentence as it is."""

    @classmethod
    def of(cls, name: str, count: int, span: Place) -> "Count":
        text = f"Are there {in_letters(count)} {plural(name)} in the image?"
        if count == 1:
            text = f"Is there only one {name} in the image?"
        return cls(text, name, (span,), presupposes=(key_of_thing(name),), count=count)

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        """A number with any other word of amount, as in "at least two", is left to its clause."""
        name = existence.name_in(existence.HOW_MANY, answer.question)
        words = plain_words(answer.text)
        if answer.is_bare_reply and name and len(words) == 1 and (count := number_in(words[0])):
            yield cls.of(name, count, answer.whole)
        for parse, mention in answer.mentions("asserted"):
            count = number_in(mention.counts[0].lower) if len(mention.counts) == 1 else None
            sentence = set(plain_words(parse.span.text))
            is_total = bool(sentence & {"there", "only", "total"}) and not (mention.details or mention.colours)
            if count and sentence.isdisjoint(existence.INEXACT) and (count > 1 or "only" in sentence):
                is_fixed = count == 1 or not sentence.isdisjoint(("one", "both", "other", "another"))
                asked = cls.of(name_of(mention), count, place_of(mention.counts))
                yield replace(asked, is_total=is_total, least_swap=math.inf if is_fixed else 2)

    @classmethod
    def recognise(cls, text: str, question: str, passage: Span) -> SubQuestion | None:
        first, _, name = existence.sought(text).partition(" ")
        if name and (count := number_in(first)):
            return replace(cls.of(name, count, (passage.start, passage.end)), text=text, is_total=False)
        return None

    def judge(self, panel: Panel) -> Finding:
        """Each witness counts for itself. A claim that any of them disputes gets no tick."""
        question = f"How many {plural(self.about)} are there?"
        replies = panel.ask_openly(question)
        counts = {who: next(filter(None, map(number_in, plain_words(reply))), 0) for who, reply in replies.items()}
        boxes = panel.boxes(self.about)
        detection = panel.detection(self.about)
        if detection and (len(boxes) < self.count or detection.label == self.about):  # of more people, two may be men
            counts[DETECTOR] = len(boxes)
        counts = {who: count for who, count in counts.items() if count}
        if not counts:
            return super().judge(panel)
        reason = capitalised(who_said({who: str(count) for who, count in counts.items()}, "count")) + "."
        others = [count for count in counts.values() if count != self.count]
        finding = self.finding("supported", reason, "No." if others else "Yes.")
        finding.update({"open_question": question, "open_answer": replies[MODEL], "boxes": boxes})
        finding["witnesses"] = {who: count == self.count for who, count in counts.items()}
        if not others:
            return finding
        # The second model counts worst, so it can save a number from an edit, but not from a cross.
        is_agreed = counts.get(MODEL) == counts[DETECTOR] if DETECTOR in counts else panel.is_trusted
        if not (is_agreed and counts[MODEL] in others and (self.is_total or counts[MODEL] < self.count)):
            is_split = 2 * len(others) < len(counts) or min(others) < self.count < max(others)
            return in_doubt(finding, reason, stands=is_split)
        finding["verdict"] = "hallucinated"
        is_sure = len(set(counts.values())) == 1 and counts[MODEL] >= self.least_swap
        return {**finding, "correction": str(others[0])} if is_sure else finding
