"""Whatever else a clause says, such as an action, a place or a material, asked in its own words.

A false clause is marked, and not edited. What no question can settle (a mood, a guess, a name) is shown as not checked.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from core.claims import Finding
from core.dentist.classifier import Classifier
from core.dentist.kinds.writing import Writing
from core.dentist.mentions import Parsed, ParsedAnswer
from core.dentist.panel import Panel, Testimony
from core.dentist.parts import Part, parts_of, says_more, spelt
from core.dentist.sub_questions import Place, SubQuestion, Thresholds, doubted, standing
from core.english.answers import NEGATION
from core.english.words import Word
from core.records.outcome import is_disputed

EXAMPLES = Path(__file__).parents[1] / "clause_classes.txt"
REMARK = 0.6  # the classifier's chance; an idle question does less harm than a claim that is passed over
DOUBT = 0.37  # lower than other claims' cut, since BLIP denies many a true clause for its wording
LONGEST = 40  # words


@dataclass(frozen=True)
class Unchecked(SubQuestion):
    """Words that are put to no witness. `text` says what they are."""

    kind = "clause"

    @classmethod
    def of(cls, sentence: Parsed, words: Sequence[Word], why: str) -> "Unchecked":
        return cls(why, spelt(words), (sentence.place(words),))

    @property
    def key(self) -> tuple[str, bool | None]:
        return f"{self.text} {self.about}", None

    @property
    def closed_questions(self) -> tuple[str, ...]:
        return ()

    def judge(self, panel: Panel) -> Finding:
        return self.unchecked(self.text)


@dataclass(frozen=True)
class Clause(SubQuestion):
    kind = "clause"

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        parts = [(sentence, *part) for sentence in answer.sentences for part in _open_parts(sentence, found)]
        texts = [spelt(words) for _, part, _ in parts for words in (part.lead_in, part.subject, part.said) if words]
        chances = Classifier(answer.encoder, EXAMPLES, "remark").chances(texts)
        remarks = {text for text, chance in zip(texts, chances, strict=True) if chance > REMARK}
        for sentence, part, premises in parts:
            if spelt(part.lead_in) in remarks:  # "In summary"
                part = replace(part, lead_in=())
            words = (*part.lead_in, *part.words)
            if why := _why_unchecked(sentence, part, remarks):
                yield Unchecked.of(sentence, words, why)
                continue
            covered = {word for asked in premises for word in _claimed_by(asked, sentence)}
            names = _names(sentence, words, covered)
            if says_more(words, covered.union(*names)):
                about = next((one.name for one in sentence.mentions if one.named[-1] in (*part.subject, *words)), "")
                presupposed = tuple(asked.text for asked in premises)
                yield cls(part.question, about, (sentence.place(words),), presupposes=presupposed)
            yield from (Unchecked.of(sentence, name, "a name") for name in names)

    def thresholds(self, testimony: Testimony) -> Thresholds:
        usual = super().thresholds(testimony)
        return replace(usual, doubt=DOUBT) if testimony.has_second_model else usual

    def judge(self, panel: Panel) -> Finding:
        """A tile can show what the whole image hides, but not where in the image that is, so it earns no tick."""
        testimony = self.testimony(panel)
        check = self.by_chance(testimony)
        if True in testimony.sides.values():  # either may balk at its wording
            check = doubted(check)
        if is_disputed(check) and not is_disputed(self.with_closer_look(panel)):
            reason = f"{testimony.account}, but one part of the image bears it out."
            check = standing(check, reason)
        return {**check, "boxes": panel.boxes(self.about)}


def _open_parts(sentence: Parsed, found: Sequence[SubQuestion]) -> Iterator[tuple[Part, list[SubQuestion]]]:
    """Each part that says more than the other kinds have asked, with those of their questions that it rests on."""
    own = [(asked, words) for asked in found if (words := _claimed_by(asked, sentence))]
    covered = {word for _, words in own for word in words}
    written = {word for asked, words in own if isinstance(asked, Writing) for word in words}
    denied = {word for asked, words in own if asked.claims_yes is False for word in words}
    for part in parts_of(sentence, written):
        said = (*part.lead_in, *part.words)
        if denied.isdisjoint(said) and says_more(said, covered):
            yield part, [asked for asked, words in own if not words.isdisjoint((*part.subject, *said))]


def _claimed_by(asked: SubQuestion, sentence: Parsed) -> set[Word]:
    def is_inside(word: Word, place: Place) -> bool:
        return place[0] <= sentence.span.start + word.start < place[1]

    places = [place for place in asked.spans if sentence.span.start <= place[0] < sentence.span.end]
    return {word for place in places for word in sentence.words if is_inside(word, place)}


def _why_unchecked(sentence: Parsed, part: Part, remarks: Collection[str]) -> str:
    if part.words[-1] in sentence.guessed:
        return "a guess"
    if len(part.said) > LONGEST:
        return "too long a clause"
    if any(NEGATION.search(word.lower) for word in part.said):  # the models overlook the "not" of a question
        return "a denial of a detail"
    is_about_a_remark = spelt(part.subject) in remarks and part.subject[0].tag != "PRP"
    return "a mood or a remark" if is_about_a_remark or spelt(part.said) in remarks else ""


def _names(sentence: Parsed, words: Sequence[Word], covered: Collection[Word]) -> list[list[Word]]:
    """Runs of capitalised words, in a sentence of ordinary case."""
    if not any(word.is_("NN") and word.text.islower() for word in sentence.words):
        return []
    runs = groupby(
        words, lambda word: word.is_("NNP") and word.text.istitle() and word.start > 0 and word not in covered
    )
    return [list(run) for is_name, run in runs if is_name]
