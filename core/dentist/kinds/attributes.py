"""What is said of a thing that is there: its colour, how many there are, and the side that it is on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean

from core.claims import Finding
from core.dentist import existence
from core.dentist.panel import DETECTOR, MODEL, Panel, who_said
from core.dentist.reading import ParsedAnswer, Place, existence_question, is_part, name_of, place_of, spelt
from core.dentist.sub_questions import SubQuestion, in_doubt, is_false, key_of_thing
from core.english.answers import plain_words, stems
from core.english.edits import Edit
from core.english.parse import Parse, Word
from core.english.sentences import Span, capitalised
from core.english.words import in_letters, number_in, plural, with_article

HALVES = {"left": (0.0, 0.0, 0.5, 1.0), "right": (0.5, 0.0, 1.0, 1.0)}
CLEARLY = 0.05  # of the image's width


@dataclass(frozen=True)
class Colour(SubQuestion):
    """A thing's colour. It is true if any such thing has it, and is replaced only by one that both models give."""

    kind = "colour"

    colour: str = ""
    """Such as "red and white"."""
    is_only_one: bool = True
    """Whether the name picks the thing out. Of "the lower wall" or one of two lids, a model may see another."""

    @classmethod
    def of(cls, name: str, colour: str, span: Place) -> "Colour":
        text = existence.question_about(f"{colour} {name}")
        return cls(text, name, (span,), presupposes=(key_of_thing(name),), colour=colour)

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        name = existence.name_in(existence.WHAT_COLOUR, answer.question)
        named = existence.colours_in(answer.text)
        if answer.is_bare_reply and name and named and set(plain_words(answer.text)) - {"and"} == set(named):
            yield cls.of(name, " and ".join(named), answer.whole)
            return
        coloured = [(parse, mention) for parse, mention in answer.mentions("asserted") if mention.colours]
        for parse, mention in coloured:
            name = name_of(mention)
            words = parse.between(*place_of(mention.colours))
            if any(word.is_content and word.role != "colour" for word in words):  # "a white shirt is red"
                continue
            colour = spelt(parse, words).lower()
            has_twin = sum(name_of(other) == name for _, other in coloured) > 1
            is_only_one = not (has_twin or mention.details or is_part(parse, mention) or mention.head.is_plural)
            premises = tuple(asked.key for asked in found if place_of(mention.named) in asked.spans)
            asked = cls.of(name, colour, place_of(words))
            yield replace(
                asked, text=existence_question(mention, colour), presupposes=premises, is_only_one=is_only_one
            )

    @classmethod
    def recognise(cls, text: str, question: str, passage: Span) -> SubQuestion | None:
        first, _, name = existence.sought(text).partition(" ")
        if name and first in existence.COLOURS:
            return replace(cls.of(name, first, (passage.start, passage.end)), text=text)
        return None

    def judge(self, panel: Panel) -> Finding:
        """Only the open question can condemn a colour, since a model may just have another word for it."""
        name = self.about
        testimony = self.with_closer_look(panel)
        finding: Finding = {**self.by_chance(testimony), "boxes": panel.boxes(name)}
        if finding["verdict"] == "supported" or finding.get("unchecked"):
            return finding
        if not self.is_only_one:
            return (
                in_doubt(finding, f"{testimony.account}, but they may mean another.", stands=False)
                if is_false(finding)
                else finding
            )
        finding["open_question"] = f"What color {existence.be(name)} the {name}?"  # the models' own spelling
        replies = panel.ask_openly(finding["open_question"])
        finding["open_answer"] = replies[MODEL]
        # "The orange is green" gives one colour.
        named = {
            who: [one for one in existence.colours_in(reply) if one not in name.split()]
            for who, reply in replies.items()
        }
        says = {who: " and ".join(colours) or "no colour" for who, colours in named.items()}
        reason = f"Asked for its colour, {who_said(says)}."
        if not existence.colours_in(self.colour) or any(
            existence.overlap(self.colour, other) for other in says.values()
        ):
            return in_doubt(finding, f"{testimony.account}. {reason}")
        other = says[MODEL]
        is_agreed = named[MODEL] and set(says.values()) == {other} and (panel.is_trusted or len(says) > 1)
        if not (is_agreed and panel.weigh(existence.question_about(f"{other} {name}")).is_yes):
            return in_doubt(finding, reason, stands=False) if is_false(finding) else finding
        if panel.is_seen_close_up(name, self.text):
            return in_doubt(finding, f"{reason} But that colour is seen close up.")
        finding.update({"verdict": "hallucinated", "chance": None, "reason": reason, "answer": "No.", "stands": False})
        is_located = len(finding["boxes"]) == 1 or (testimony.agree_on(False) and len(panel.boxes("person")) < 2)
        is_one_word = self.colour in existence.COLOURS and other in existence.COLOURS
        return {**finding, "correction": other} if is_located and is_one_word else finding

    @classmethod
    def mend(cls, answer: ParsedAnswer, findings: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        """An "a" or "an" before the colour follows it."""
        swaps = super().mend(answer, findings, [])
        articles = [word for parse in answer.parses for word in parse.words if word.lower in ("a", "an")]
        for swap in swaps:
            article = with_article(swap["text"]).partition(" ")[0]
            before = [word for word in articles if word.end + 1 == swap["start"] and word.lower != article]
            edits = edits + [answer.swapped(place_of([word]), article) for word in before]
        return edits + swaps


@dataclass(frozen=True)
class Count(SubQuestion):
    """How many of a thing there are. A number is replaced only by one that every witness gives, the detector too."""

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


@dataclass(frozen=True)
class Side(SubQuestion):
    """That a thing is on the left or the right. The models cannot tell the two apart, so the detector decides."""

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
        if self.of or not is_false(
            self.by_chance(panel.part(HALVES[self.side]).weigh(existence.question_about(self.about)))
        ):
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
