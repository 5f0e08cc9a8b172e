"""That a thing is on the left or the right. The models cannot tell the two apart, so the detector's boxes decide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from core.claims import Finding
from core.dentist.existence import question_about
from core.dentist.panel import DETECTOR, Panel
from core.dentist.reading import ParsedAnswer, name_of, place_of
from core.dentist.sub_questions import SubQuestion, in_doubt, is_false, key_of_thing
from core.english.answers import stems
from core.english.parse import Parse, Word

HALVES = {"left": (0.0, 0.0, 0.5, 1.0), "right": (0.5, 0.0, 1.0, 1.0)}
CLEARLY = 0.05  # of the image's width


@dataclass(frozen=True)
class Side(SubQuestion):
    kind = "side"
    can_be_batched = False

    side: str = ""
    of: str = ""
    """The thing that it is beside. If this is empty, the side is the image's."""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        for parse in answer.descriptions:
            for before, word in pairwise(parse.words):
                is_before_of = answer.text.startswith(" of ", word.end)
                is_a_side = before.is_("DT", "PRP$", "POS", "JJ") or is_before_of  # unlike "right next to"
                if word.lower in HALVES and word.stance in ("asserted", "frame") and is_a_side:
                    name, of = ("", "") if before.is_("PRP$", "POS") else _placed_things(parse, word)
                    place = f"to the {word.lower} of the {of}" if of else f"on the {word.lower}"
                    yield cls(
                        f"Is the {name} {place}?",
                        name,
                        (place_of([word]),),
                        presupposes=(key_of_thing(name), key_of_thing(of)),
                        side=word.lower,
                        of=of,
                    )

    def judge(self, panel: Panel) -> Finding:
        """It is true if any such thing is there. The detector may miss one, so it never condemns alone."""
        boxes = panel.boxes(self.about)
        marks = [fmean(box["edges"][::2]) for box in panel.boxes(self.of)] if self.of else [0.5]
        if not (boxes and marks):
            return self.unchecked("no box shows which side it is on")
        sign = 1 if self.side == "right" else -1
        lead = max(sign * (fmean(box["edges"][::2]) - mark) for box in boxes for mark in marks)
        finding: Finding = {**self.finding("supported", "The detector finds it on that side.", "Yes."), "boxes": boxes}
        if lead >= CLEARLY:
            return {**finding, "witnesses": {DETECTOR: True}}
        if lead > -CLEARLY:
            return in_doubt({**finding, "answer": ""}, "The detector finds it on neither side.")
        finding.update({"answer": "No.", "witnesses": {DETECTOR: False}})
        reason = "The detector finds it only on the other side"
        if self.of or not is_false(self.by_chance(panel.part(HALVES[self.side]).weigh(question_about(self.about)))):
            return in_doubt(finding, f"{reason}.", stands=False)
        return {**finding, "verdict": "hallucinated", "reason": f"{reason}, and no model sees one on the {self.side}."}


def _placed_things(parse: Parse, word: Word) -> tuple[str, str]:
    """Name the thing that a word puts on one side, and the thing, if any, that it is then "left of"."""
    clause = next((clause for clause in parse.clauses if word in clause.words), None)
    things = [mention for mention in (clause.mentions if clause else ()) if mention.is_sure and not mention.is_scenery]
    earlier = [mention for mention in things if mention.span.end <= word.start]
    later = [mention for mention in things if mention.span.start > word.start]
    following = [one.lower for one in parse.between(word.end, parse.span.end)[:4]]
    other = ""
    if "of" in following[:2] and stems(" ".join(following[following.index("of") :][:3])):  # and not "of the image"
        if not later or len(parse.between(word.end, later[0].span.start)) > 2:
            return "", ""
        other = name_of(later.pop(0))
    placed = earlier[-1:] or later[:1]
    return (name_of(placed[0]) if placed else ""), other
