"""That an object is in the image. An absent one is taken out, where what is left is good English and says nothing new.

Three things can go: an item of a list, a phrase that the sentence stands without, and a clause or sentence whose
subject is absent. Anywhere else the words stay, and are marked.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from core.chances import sigmoid
from core.claims import Finding
from core.dentist import existence
from core.dentist.kinds.short_answer import whole_answer
from core.dentist.kinds.yes_or_no import YesOrNo
from core.dentist.lists import Item, Series, clauses_in, series_in, shortened
from core.dentist.mentions import REFERS_BACK, Mention, Parsed, ParsedAnswer
from core.dentist.panel import MODEL, VQA, Panel, Testimony
from core.dentist.parts import is_there, parts_of, says_more
from core.dentist.sub_questions import SubQuestion, Thresholds, doubted, is_false, standing
from core.english.answers import yes_or_no
from core.english.edits import Edit, removal, sentence_removals, shifted
from core.english.sentences import Span, capitalised
from core.english.words import FINITE, at, lemma, noun_phrases
from core.records.outcome import is_disputed, places_of

BY_MODEL_AND_DETECTOR = Thresholds(strong=0.35, doubt=0.5)
SURE = 0.75  # the models' chance from which the detector, which misses a teddy called a bear, only gets it marked
# Verbs that say something without their place, as "is placed" and "is looking" do not.
COMPLETE_VERBS = ("sit", "stand", "sleep", "rest", "walk", "run", "fly", "graze", "play", "park", "pose", "wait")

Reword = Callable[[Parsed, range, str], list[Edit]]
"""The edits of a sentence that put a correction in the place of some of its words."""


@dataclass(frozen=True)
class Thing(SubQuestion):
    kind = "object"

    in_phrase: str = ""
    """The question about the words around it, where those may change what it means."""
    in_clause: str = ""
    """The question about the whole of its clause."""
    is_guess: bool = False
    is_thing: bool = True
    """Scenery or a part is easily taken for something else, when it is asked for alone."""

    @classmethod
    def find(cls, answer: ParsedAnswer, found: Sequence[SubQuestion]) -> Iterator[SubQuestion]:
        for sentence in answer.sentences:
            parts = list(parts_of(sentence))
            for mention in sentence.mentions:
                noun = mention.named[-1]
                own = (part for part in parts if noun in part.words and says_more(part.words, mention.named))
                yield cls(
                    existence.question_about(mention.name),
                    mention.name,
                    (sentence.place(mention.named),),
                    in_phrase=_in_phrase(sentence, mention),
                    in_clause=next((part.question for part in own), ""),
                    is_guess=noun in sentence.guessed,
                    is_thing=mention.is_thing,
                )

    @classmethod
    def recognise(cls, text: str, question: str, passage: Span) -> SubQuestion | None:
        name = existence.sought(text)
        return cls(text, name, ((passage.start, passage.end),)) if name else None

    @property
    def sought(self) -> str:
        return self.about

    @property
    def subject(self) -> str:
        return self.about.lower()

    def thresholds(self, testimony: Testimony) -> Thresholds:
        is_model_and_detector = testimony.detection and not testimony.has_second_model
        return BY_MODEL_AND_DETECTOR if is_model_and_detector else super().thresholds(testimony)

    def is_refuted(self, chance: float, testimony: Testimony) -> bool:
        """Both models say yes too readily, so a no from either leaves an object in doubt."""
        is_denied = testimony.has_second_model and False in (testimony.sides.get(MODEL), testimony.sides[VQA])
        return is_denied or super().is_refuted(chance, testimony)

    def judge(self, panel: Panel) -> Finding:
        check = self.with_closer_look(panel)
        if not is_disputed(check):
            return check
        if self.in_phrase:
            in_phrase = replace(self, text=self.in_phrase).by_chance(panel.weigh(self.in_phrase))
            if not is_disputed(in_phrase):
                return in_phrase
        account = self.testimony(panel).account
        if is_seen_close_up(panel, self.about, self.text):
            return standing(check, f"{account}, and close up {VQA} sees it too.")
        if not (is_false(check) and self.is_thing) and self.in_clause and panel.weigh(self.in_clause).is_yes:
            return standing(check, f"{account}, but its whole clause is affirmed.")
        by_models = panel.weigh(self.text, self.about, may_detect=False)
        return check if sigmoid(by_models.logit or 0.0) < SURE and not self.is_guess else doubted(check)

    @classmethod
    def mend(cls, answer: ParsedAnswer, checks: Sequence[Finding], edits: list[Edit]) -> list[Edit]:
        refuted = [check for check in cls.among(checks) if is_false(check)]
        absent = {check["claim"]["object"] for check in refuted if not any(_saves(other, check) for other in checks)}
        return edits + removals(answer.text, answer.sentences, absent)


def is_seen_close_up(panel: Panel, name: str, question: str) -> bool:
    """Whether the second model says yes of any box that the detector draws around such an object."""
    return any((crop.weigh([question])[0].logit or 0.0) > 0 for crop in panel.crops(name))


def _in_phrase(sentence: Parsed, mention: Mention) -> str:
    """Such as "a sign prohibiting bicycles" or "track lighting"; empty if the noun stands alone."""
    words, phrase = sentence.words, mention.phrase
    first, stop = phrase.first, phrase.stop
    earlier = [one.phrase for one in sentence.mentions if one.phrase.stop < first]
    if earlier and first - earlier[-1].stop == 1 and words[first - 1].is_("VBG", "IN"):
        first = earlier[-1].first
    if at(words, stop).is_("POS"):  # "a chef's knife" needs no chef
        stop = next((owned.stop for owned in noun_phrases(words) if owned.first == stop + 1), stop)
    if at(words, stop).is_("VBG") and at(words, stop + 1).is_(".", ",", "CC", *FINITE):
        stop += 1
    return "" if (first, stop) == (phrase.first, phrase.stop) else is_there(words[first:stop])


def corrected_places(answer: ParsedAnswer, checks: Sequence[Finding], reword: Reword) -> list[Edit]:
    """Put the correction of each check that has one in its places."""
    edits = []
    for check in checks:
        if "correction" not in check:
            continue
        for start, end in places_of(check):
            if (start, end) == answer.whole:
                edits.append(whole_answer(answer, check))
                continue
            sentence = next(one for one in answer.sentences if one.span.start <= start < one.span.end)
            inside = [n for n, word in enumerate(sentence.words) if start <= sentence.span.start + word.start < end]
            reworded = reword(sentence, range(inside[0], inside[-1] + 1), check["correction"])
            edits += shifted(reworded, sentence.span.start)
    return edits


def _saves(other: Finding, refuted: Finding) -> bool:
    """Whether another check leaves room for such a thing, so that only its wording may be at fault."""
    if _head(other) != _head(refuted):
        return False
    if other["claim"]["kind"] == Thing.kind:
        return not is_false(other)
    return other["claim"]["kind"] == YesOrNo.kind and bool(yes_or_no(other["answer"]))


def _head(check: Finding) -> str:
    return check["claim"]["object"].rpartition(" ")[2]


def removals(answer: str, parsed: Sequence[Parsed], absent: Collection[str]) -> list[Edit]:
    """Scenery, a part or a guess is never removed, nor is a thing that was asked for by a misleading name."""
    mentions = [mention for sentence in parsed for mention in sentence.mentions]
    things = {mention.name for mention in mentions if mention.is_thing and not mention.is_proper}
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
        self.clauses = clauses_in(sentence)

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
                if clause.start <= series.first < clause.stop:
                    edits += self._without(series, clause)
        return edits

    def _is_absent(self, mention: Mention | None) -> bool:
        return mention is not None and mention.name in self.absent

    def _kept(self, series: Series) -> list[Item]:
        return [item for item in series.items if not self._is_absent(item.mention)]

    def _loses_a_thing(self, cut: range) -> bool:
        inside = [mention for mention in self.sentence.mentions if cut.start <= mention.phrase.first < cut.stop]
        return any(mention.is_thing and not self._is_absent(mention) for mention in inside)

    def _has_pronoun(self, clause: range) -> bool:
        return any(word.is_("PRP") for word in self.words[clause.start : clause.stop])

    def _has_absent_subject(self, clause: range) -> bool:
        """Its first thing is absent, and either is its subject, or is all that "there is" or "the photo shows"."""
        named = [one for one in self.series if clause.start <= one.first < clause.stop and one.items[0].mention]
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

    def _lists_more(self, series: Series, clause: range) -> bool:
        """Whether the subject may go on, as in "a cat on a mat and a dog are asleep"."""
        for word in self.words[series.stop : clause.stop]:
            if word.is_(*FINITE):
                return False
            if word.is_("CC"):
                return True
        return False

    def _lead_in(self, clause: range) -> int:
        """Where the clause begins, after any "In the background," or "Also,"."""
        if not at(self.words, clause.start).is_("IN", "TO", "RB"):
            return clause.start
        for number in range(clause.start, clause.stop):
            if self.words[number].is_(*FINITE):
                break
            if self.words[number].text == ",":
                return number + 1
        return clause.start

    def _without_clause(self, number: int) -> list[Edit]:
        later = self.clauses[number + 1 :]
        if any(map(self._has_pronoun, later)):
            return []
        if number > 0:
            return [self._removal(range(self.clauses[number - 1].stop, self.clauses[number].stop))]
        if not later or self._has_absent_subject(later[0]):
            return []
        opening = self.words[later[0].start]
        return [Edit(start=self.words[0].start, end=opening.end, text=capitalised(opening.text))]

    def _without(self, series: Series, clause: range) -> list[Edit]:
        kept = self._kept(series)
        if len(kept) == len(series.items):
            return []
        if kept:
            return shortened(self.sentence, series, kept)
        first = self._start_of_phrase(series)
        stop = self._end_of_phrase(series, clause)
        if first is None or stop is None or first <= clause.start or self._loses_a_thing(range(first, stop)):
            return []
        if at(self.words, first - 1).text == ",":
            first -= 1
            if at(self.words, stop).text == "," and at(self.words, stop + 1).is_(*FINITE):
                stop += 1  # an aside between a subject and its verb takes both of its commas along
        return [self._removal(range(first, stop))]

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

    def _end_of_phrase(self, series: Series, clause: range) -> int | None:
        """The phrase takes along what follows, which may be about its thing, up to a comma or the main verb."""
        words = self.words
        has_verb = any(word.is_(*FINITE) for word in words[clause.start : series.first])
        for number in range(series.stop, clause.stop):
            word = words[number]
            if word.is_("CC", ":", "(", ")") or (word.is_("VBG") and not has_verb):  # "a man on a raft waving"
                return None
            if word.is_(*FINITE) and not has_verb:
                return None if at(words, number - 1).is_("W") else number
            if word.text == "," and not at(words, number + 1).is_("W"):
                following = at(words, number + 1)
                return number if following.is_(*FINITE) or following.lower in ("with", "while", "and") else None
        return clause.stop

    def _removal(self, cut: range) -> Edit:
        """With the space before it."""
        return removal(self.words[cut.start - 1].end, self.words[cut.stop - 1].end)
