"""That an object is in the image. An absent one is taken out, where what is left is good English and says nothing new.

Three things can go: an item of a list, a phrase that the sentence stands without, and a clause or sentence whose
subject is absent. Anywhere else the words stay, and are marked.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from core.dentist import existence
from core.dentist.calibration import sigmoid
from core.dentist.kinds.short_answer import whole_answer
from core.dentist.lists import Item, Series, series_in, shortened
from core.dentist.mentions import REFERS_BACK, Mention, Parsed, ParsedAnswer
from core.dentist.sub_questions import BY_MODEL, SubQuestion, Thresholds
from core.dentist.witness import Witness
from core.english.answers import yes_or_no
from core.english.edits import Edit, removal, sentence_removals, shifted
from core.english.sentences import Span, capitalised
from core.english.words import FINITE, at, lemma
from core.records.dentist import Check

BY_BOTH = Thresholds(edit=0.35, doubt=0.5)  # an object that the detector looked for too
SURE = 0.75  # the chance, by the model alone, from which the detector can only get an object marked
JOINS_CLAUSES = ("and", "but", "while", "as", ";")
# Verbs that say something without their place, as "is placed" and "is looking" do not.
COMPLETE_VERBS = ("sit", "stand", "sleep", "rest", "walk", "run", "fly", "graze", "play", "park", "pose", "wait")

Reword = Callable[[Parsed, range, str], list[Edit]]
"""The edits of a sentence that put a correction in the place of some of its words."""


@dataclass(frozen=True)
class Thing(SubQuestion):
    kind = "object"
    is_premise = True

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        for sentence in answer.sentences:
            for mention in sentence.mentions:
                yield cls(existence.question_about(mention.name), mention.name, (sentence.place(mention.named),))

    @classmethod
    def recognise(cls, text: str, question: str, passage: Span) -> SubQuestion | None:
        name = existence.sought(text)
        return cls(text, name, ((passage.start, passage.end),)) if name else None

    def judge(self, witness: Witness) -> Check:
        evidence = witness.weigh(self.text, self.about)
        check = self.by_chance(evidence, BY_BOTH if evidence.detection else BY_MODEL)
        if sigmoid(witness.weigh(self.text).logit or 0.0) >= SURE:  # the detector misses a teddy that is called a bear
            check["strong"] = False
        return check

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Check], edits: list[Edit]) -> list[Edit]:
        refuted = [check for check in cls.among(checks) if check["strong"]]
        absent = {check["about"] for check in refuted if not any(_saves(other, check) for other in checks)}
        return edits + removals(answer.text, answer.sentences, absent)


def corrected_places(
    answer: ParsedAnswer,
    own: Sequence[Check],
    checks: Sequence[Check],
    reword: Reword,
) -> list[Edit]:
    """Put each correction of `own` in its places, unless its object is in doubt."""
    doubted = {check["about"] for check in Thing.among(checks) if check["verdict"] == "refuted"}
    edits = []
    for check in own:
        if "correction" not in check or check["about"] in doubted:
            continue
        for start, end in check["spans"]:
            if (start, end) == answer.whole:
                edits.append(whole_answer(answer, check))
                continue
            sentence = next(one for one in answer.sentences if one.span.start <= start < one.span.end)
            inside = [n for n, word in enumerate(sentence.words) if start <= sentence.span.start + word.start < end]
            reworded = reword(sentence, range(inside[0], inside[-1] + 1), check["correction"])
            edits += shifted(reworded, sentence.span.start)
    return edits


def _saves(other: Check, refuted: Check) -> bool:
    """Whether another check leaves room for such a thing, so that only its wording may be at fault."""
    if _head(other) != _head(refuted):
        return False
    if other["kind"] == "object":
        return not other["strong"]
    # A model that denies "a shirt" and affirms "a blue shirt" has not refuted it.
    can_outweigh = other["kind"] == "answer" or (other["kind"] == "colour" and refuted["witness"] == "model")
    return can_outweigh and bool(yes_or_no(other["answer"]))


def _head(check: Check) -> str:
    return check["about"].rpartition(" ")[2]


@dataclass(frozen=True)
class WordRange:
    """The words from `first` up to but not including `stop`."""

    first: int
    stop: int


def removals(answer: str, parsed: Sequence[Parsed], absent: Collection[str]) -> list[Edit]:
    """Scenery, a part or a guess is never removed, nor is a thing that was asked for by a misleading name."""
    mentions = [mention for sentence in parsed for mention in sentence.mentions]
    things = {mention.name for mention in mentions if mention.is_thing and mention.is_fairly_named}
    absent = things.intersection(absent)
    edits = []
    gone = []
    subject_went = False
    for number, sentence in enumerate(parsed):
        editor = Editor(sentence, absent)
        following = parsed[number + 1 : number + 2]
        subject_went = subject_went and bool(REFERS_BACK.match(sentence.span.text))
        if subject_went or (editor.is_about_the_absent() and not any(map(_leans_on_it, following))):
            subject_went = True
            gone.append(sentence.span)
        elif not any(map(_may_mean_a_thing, following)):
            edits += shifted(editor.edits(), sentence.span.start)
    return edits + sentence_removals(answer, gone)


def _may_mean_a_thing(sentence: Parsed) -> bool:
    """Whether it opens with a pronoun that could stand for any thing in the sentence before."""
    return bool(REFERS_BACK.match(sentence.span.text)) and sentence.words[0].lower in ("it", "its")


def _leans_on_it(sentence: Parsed) -> bool:
    """Whether a sentence that stays would be left with a pronoun for nothing."""
    has_pronoun = any(word.is_("PRP") for word in sentence.words[1:])
    return has_pronoun and not REFERS_BACK.match(sentence.span.text)


class Editor:
    """One sentence, and the names that must leave it."""

    def __init__(self, sentence: Parsed, absent: Collection[str]) -> None:
        self.sentence = sentence
        self.words = sentence.words
        self.absent = absent
        self.series = series_in(sentence)
        self.end = len(self.words)
        while self.end and self.words[self.end - 1].is_("."):
            self.end -= 1
        self.clauses = self._clauses()

    def is_about_the_absent(self) -> bool:
        """Whether every clause has an absent subject, or a pronoun for one."""
        first, *others = self.clauses
        return self._has_absent_subject(first) and all(
            self._has_absent_subject(clause) or self._has_pronoun(clause) for clause in others
        )

    def edits(self) -> list[Edit]:
        edits = []
        for number, clause in enumerate(self.clauses):
            if self._has_absent_subject(clause):
                edits += self._without_clause(number)
                continue
            for series in self.series:
                if clause.first <= series.first < clause.stop:
                    edits += self._without(series, clause)
        return edits

    def _is_absent(self, mention: Mention | None) -> bool:
        return mention is not None and mention.name in self.absent

    def _kept(self, series: Series) -> list[Item]:
        return [item for item in series.items if not self._is_absent(item.mention)]

    def _loses_a_thing(self, cut: WordRange) -> bool:
        inside = [mention for mention in self.sentence.mentions if cut.first <= mention.phrase.first < cut.stop]
        return any(mention.is_thing and not self._is_absent(mention) for mention in inside)

    def _clauses(self) -> list[WordRange]:
        """Stretches with a subject and a verb of their own. The comma and conjunction between two are in neither."""
        words = self.words
        subjects = {series.first: series.stop for series in self.series}
        clauses = []
        first = 0
        for number, word in enumerate(words[: self.end]):
            start = number + 1
            if word.lower not in JOINS_CLAUSES or not any(one.is_(*FINITE) for one in words[first:number]):
                continue
            verb = start + 1 if at(words, start).tag in ("EX", "PRP") else subjects.get(start)
            if verb and at(words, verb).is_(*FINITE):
                clauses.append(WordRange(first, number - (words[number - 1].text == ",")))
                first = start
        return [*clauses, WordRange(first, self.end)]

    def _has_pronoun(self, clause: WordRange) -> bool:
        return any(word.is_("PRP") for word in self.words[clause.first : clause.stop])

    def _has_absent_subject(self, clause: WordRange) -> bool:
        """Its first thing is absent, and either is its subject, or is all that "there is" or "the photo shows"."""
        named = [one for one in self.series if clause.first <= one.first < clause.stop and one.items[0].mention]
        lead_in = self._lead_in(clause)
        series = next((one for one in named if one.first >= lead_in), None)
        if series is None or self._kept(series):
            return False
        before = self.words[lead_in : series.first]
        if not before:
            return not self._lists_more(series, clause)
        is_shown = not any(word.is_("IN", "TO", "PRP", "W", "CC", ",") for word in before[1:]) and not (
            before[0].is_("PRP")
        )
        return is_shown and not self._loses_a_thing(clause)

    def _lists_more(self, series: Series, clause: WordRange) -> bool:
        """Whether the subject may go on, as in "a cat on a mat and a dog are asleep"."""
        for word in self.words[series.stop : clause.stop]:
            if word.is_(*FINITE):
                return False
            if word.is_("CC"):
                return True
        return False

    def _lead_in(self, clause: WordRange) -> int:
        """Where the clause begins, after any "In the background," or "Also,"."""
        if not at(self.words, clause.first).is_("IN", "TO", "RB"):
            return clause.first
        for number in range(clause.first, clause.stop):
            if self.words[number].is_(*FINITE):
                break
            if self.words[number].text == ",":
                return number + 1
        return clause.first

    def _without_clause(self, number: int) -> list[Edit]:
        later = self.clauses[number + 1 :]
        if any(map(self._has_pronoun, later)):
            return []
        if number > 0:
            return [self._removal(WordRange(self.clauses[number - 1].stop, self.clauses[number].stop))]
        if not later or self._has_absent_subject(later[0]):
            return []
        opening = self.words[later[0].first]
        return [Edit(start=self.words[0].start, end=opening.end, text=capitalised(opening.text))]

    def _without(self, series: Series, clause: WordRange) -> list[Edit]:
        kept = self._kept(series)
        if len(kept) == len(series.items):
            return []
        if kept:
            return shortened(self.sentence, series, kept)
        first = self._start_of_phrase(series)
        stop = self._end_of_phrase(series, clause)
        if first is None or stop is None or first <= clause.first or self._loses_a_thing(WordRange(first, stop)):
            return []
        if at(self.words, first - 1).text == ",":
            first -= 1
            if at(self.words, stop).text == "," and at(self.words, stop + 1).is_(*FINITE):
                stop += 1  # an aside between a subject and its verb takes both of its commas along
        return [self._removal(WordRange(first, stop))]

    def _start_of_phrase(self, series: Series) -> int | None:
        """Where "next to a bench" or "holding a racket" starts, if the sentence stands without it."""
        words = self.words
        first = series.first
        while at(words, first - 1).is_("IN", "TO"):
            first -= 1
        if any(word.lower in ("of", "as", "than", "if", "because", "while") for word in words[first : series.first]):
            return None
        has_preposition = first < series.first
        verb = at(words, first - 1)
        if has_preposition and verb.is_("VB") and lemma(verb.lower, "VERB") in COMPLETE_VERBS:
            return first
        if verb.is_("VBG", "VBN", "VBD") and (has_preposition or verb.is_("VBG")):
            first -= 1
        before = at(words, first - 1)
        return first if first < series.first and (before.is_("NN") or before.text == ",") else None

    def _end_of_phrase(self, series: Series, clause: WordRange) -> int | None:
        """The phrase takes along what follows, which may be about its thing, up to a comma or the main verb."""
        words = self.words
        has_verb = any(word.is_(*FINITE) for word in words[clause.first : series.first])
        for number in range(series.stop, clause.stop):
            word = words[number]
            if word.is_("CC", ":", "(", ")"):
                return None
            if word.is_(*FINITE) and not has_verb:
                return None if at(words, number - 1).is_("W") else number
            if word.text == "," and not at(words, number + 1).is_("W"):
                following = at(words, number + 1)
                return number if following.is_(*FINITE) or following.lower in ("with", "while", "and") else None
        return clause.stop

    def _removal(self, cut: WordRange) -> Edit:
        """With the space before it."""
        return removal(self.words[cut.first - 1].end, self.words[cut.stop - 1].end)
