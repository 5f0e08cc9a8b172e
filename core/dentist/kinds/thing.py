"""That a thing is in the image, or that it is not. Only a thing that is surely absent is removed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.claims import Finding, places_of
from core.dentist import existence
from core.dentist.panel import Panel
from core.dentist.reading import ParsedAnswer, existence_question, is_part, is_within, name_of, place_of, spelt
from core.dentist.sub_questions import SubQuestion, in_doubt, is_false
from core.english.answers import NEGATION, plain_words, stems
from core.english.edits import Edit
from core.english.parse import Mention, Parse
from core.english.removal import removals
from core.english.sentences import Span

GUESS_REACH = 2  # words; a thing that stands this near after a guess is taken for a part of it
SURELY_ABSENT = 0.5  # of the lower cut


@dataclass(frozen=True)
class Thing(SubQuestion):
    kind = "object"
    asks_if_there = True
    subject_form = "{about}"

    in_phrase: str = ""
    """The question about its whole noun phrase, where that may change what it means, as in "a toy train"."""
    is_scenery: bool = False
    """Whether it is scenery or a part, which is easily taken for something else when it is asked for alone."""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        for parse, mention in answer.mentions("asserted", "guessed"):
            before = parse.between(0, mention.head.end)[-len(mention.words) - GUESS_REACH :]
            is_guessed = any(word.stance == "guessed" for word in before)
            yield cls(
                existence_question(mention),
                name_of(mention),
                (place_of(mention.named),),
                is_hedged=is_guessed or answer.supposes(mention),
                in_phrase=_in_phrase(parse, mention),
                is_scenery=is_part(parse, mention),
            )

    @classmethod
    def recognise(cls, text: str, question: str, passage: Span) -> SubQuestion | None:
        name = existence.sought(text)
        return cls(text, name, ((passage.start, passage.end),)) if name else None

    def judge(self, panel: Panel) -> Finding:
        testimony = self.with_closer_look(panel)
        finding = self.by_chance(testimony)
        if not is_false(finding):
            return finding
        if self.is_scenery:
            return in_doubt(finding, f"{testimony.account}, but they often miss scenery and parts.", stands=False)
        if self.in_phrase and not is_false(again := self.by_chance(panel.weigh(self.in_phrase))):
            return {**again, "question": self.in_phrase}
        if panel.is_seen_close_up(self.about, self.text):
            return in_doubt(finding, f"{testimony.account}, but it is seen close up.")
        is_unlikely = (finding["chance"] or 0.0) < SURELY_ABSENT * testimony.cuts[0]
        is_sure = is_unlikely and True not in testimony.sides.values()
        return {**finding, "correction": ""} if is_sure else finding

    @classmethod
    def mend(cls, answer: ParsedAnswer, findings: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        """Nothing is removed along with another thing, unless a sentence that stays names that one too."""
        places = [place for finding in cls.corrected(findings) for place in places_of(finding)]
        things = [(parse, mention) for parse in answer.parses for mention in parse.mentions if not mention.is_scenery]
        # "Between" needs both of its things.
        removable = [mention for parse, mention in things if "between" not in plain_words(parse.span.text)]
        false = {mention.head for mention in removable if is_within(mention.head, places)}
        safe = {name_of(mention) for parse, mention in things if false.isdisjoint(parse.words)}
        kept = {
            mention.head for parse, mention in things if false.isdisjoint(parse.words) or name_of(mention) not in safe
        }
        return edits + removals(answer.text, answer.parses, false, kept) if false else edits


@dataclass(frozen=True)
class Denial(SubQuestion):
    """That a thing is not there at all. "No cat on the sofa" and "no other cats" leave room for a cat."""

    kind = "denial"
    asks_if_there = True

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        for parse, mention in answer.mentions("denied"):
            clause = next(clause for clause in parse.clauses if mention in clause.mentions)
            denied = [one for one in clause.mentions if one.stance == "denied"]
            said = stems(NEGATION.sub(" ", " ".join(word.text for word in clause.said if not word.joint)))
            is_placed = any(word.is_("IN") for word in parse.between(denied[0].span.end, denied[-1].span.start))
            if said <= stems(" ".join(one.name for one in denied)) and not is_placed:
                place = place_of(mention.named if denied[1:] else clause.said)
                yield cls(existence_question(mention), name_of(mention), (place,), claims_yes=False)

    def judge(self, panel: Panel) -> Finding:
        return self.by_chance(self.with_closer_look(panel))


def _in_phrase(parse: Parse, mention: Mention) -> str:
    """Ask about a thing with the words that may change what it is: "a toy train", "a picture of people"."""
    words = parse.words
    first, last = words.index(mention.words[0]), words.index(mention.head)
    if first > 1 and words[first - 1].lower == "of":
        first -= 2
        while first and words[first - 1].is_("DT", "JJ", "NN", "VBN") and not words[first].is_("DT"):
            first -= 1
    while last + 1 < len(words) and words[last + 1].is_("NN", "POS"):
        last += 1
    phrase = words[first : last + 1]
    has_qualities = any(word.is_content and word.role == "other" for word in phrase)
    adds_words = has_qualities or phrase[0] not in mention.words
    return f"Does the image show {spelt(parse, phrase)}?" if adds_words or phrase[-1] != mention.head else ""
