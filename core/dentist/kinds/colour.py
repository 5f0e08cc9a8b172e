"""A thing's colour. It is true if any such thing has it, and is replaced only by one that both models give."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from core.claims import Finding
from core.dentist import existence
from core.dentist.panel import MODEL, Panel, who_said
from core.dentist.reading import ParsedAnswer, Place, existence_question, is_part, name_of, place_of, spelt
from core.dentist.sub_questions import SubQuestion, in_doubt, is_false, key_of_thing
from core.english.answers import plain_words
from core.english.edits import Edit
from core.english.sentences import Span
from core.english.words import with_article


@dataclass(frozen=True)
class Colour(SubQuestion):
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
