"""The objects that a sentence says are in the image. Rules propose noun phrases, and the tagger has the last word."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.dentist import existence
from core.dentist.colours import COLOURS
from core.dentist.quick.objects import ObjectTagger, Reading
from core.english.answers import NEGATION
from core.english.phrases import NounPhrase, noun_phrases
from core.english.sentences import Span
from core.english.words import Word, at, can_be, tag

VETO = 0.5  # a noun that the tagger gives less is no object
ADD = 0.9  # a word that it gives more is one, whatever the lexicon says
LONGEST_NAME = 3  # words
NOT_THERE = re.compile(r" (?:is|are)(?: not|n['’]t) (?:visible|present|in|there)")
ONLY_SUPPOSED = ("like", "resembles", "resembling", "resemble")


@dataclass(frozen=True)
class Mention:
    """A noun phrase that names something visible."""

    phrase: NounPhrase
    name: str
    """In the singular."""
    named: tuple[Word, ...]
    """The words that give the name."""
    is_thing: bool
    """Scenery, a part or a guess is checked, but never edited."""

    @property
    def head(self) -> str:
        return self.name.rpartition(" ")[2]

    @property
    def is_fairly_named(self) -> bool:
        """A model may well deny the "court" of "a food court", or a proper name, with the thing in plain view."""
        before = [word for word in self.phrase.words if word.start < self.named[0].start]
        is_half_named = bool(before) and before[-1].is_("NN")
        is_proper = self.phrase.stop > len(self.named) and self.named[-1].text.istitle()
        return not (is_half_named or is_proper)


@dataclass(frozen=True)
class Parsed:
    """A sentence, read once. The places of its `words` count from the start of `span`."""

    span: Span
    words: tuple[Word, ...]
    mentions: tuple[Mention, ...]

    def place(self, words: Sequence[Word]) -> tuple[int, int]:
        """Where some of its words are in the whole text."""
        return self.span.start + words[0].start, self.span.start + words[-1].end


def parse(span: Span, tagger: ObjectTagger) -> Parsed:
    tagged = tag(span.text)
    readings = tagger.read(tagged)
    words = [_as_noun(tagged, number, readings) for number in range(len(tagged))]
    phrases = noun_phrases(words)
    found = [_mention(phrase, readings) for phrase in phrases if _is_asserted(span.text, words, phrases, phrase)]
    mentions = [mention for mention in found if mention]
    return Parsed(span, tuple(words), tuple(one for one in mentions if not _is_a_part(words, one, mentions)))


def _is_a_part(words: Sequence[Word], mention: Mention, mentions: Sequence[Mention]) -> bool:
    """Asked for alone, "the bed of the truck" would be taken for another thing. Its whole is checked instead."""
    phrase = mention.phrase
    if phrase.words[0].lower != "the" or at(words, phrase.stop).lower != "of":
        return False
    return at(words, phrase.stop + 1).is_("DT") and any(whole.phrase.first == phrase.stop + 1 for whole in mentions)


def _as_noun(words: Sequence[Word], number: int, readings: Sequence[Reading]) -> Word:
    """The word, with its part of speech put right where the tagger is sure."""
    word = words[number]
    if word.lower in COLOURS and readings[number].visible < VETO:
        return replace(word, tag="JJ")
    ends_a_name = number + 1 == len(words) or readings[number + 1].visible < VETO
    if word.is_("VB", "JJ") and ends_a_name and readings[number].visible > ADD and can_be(word.lower, "NOUN"):
        return replace(word, tag="NNS" if word.is_("VBZ") else "NN")
    return word


def _mention(phrase: NounPhrase, readings: Sequence[Reading]) -> Mention | None:
    """The name is the last run of words that the tagger accepts, which ends in a noun."""
    accepted = [readings[number].visible >= VETO for number in range(phrase.first, phrase.stop)]
    stop = len(accepted)
    while stop and not accepted[stop - 1]:
        stop -= 1
    if not stop or not phrase.words[stop - 1].is_("NN"):
        return None
    if not all(word.lower.endswith(("s", "ing")) and can_be(word.lower, "VERB") for word in phrase.words[stop:]):
        return None  # "a baseball tournament" names no baseball, but "the dog runs" is only misread
    first = stop - 1
    while first and stop - first < LONGEST_NAME and accepted[first - 1] and _may_name(phrase.words[first - 1]):
        first -= 1
    named = phrase.words[first:stop]
    if not named[-1].text.replace("-", "").isalpha():
        return None
    name = " ".join(word.lower for word in named)
    shortened = NounPhrase(phrase.words[:stop], phrase.first, phrase.first + stop)
    reading = readings[shortened.stop - 1]
    if shortened.is_plural:
        name = existence.one(name)
    return Mention(shortened, name, named, is_thing=reading.thing > reading.scenery)


def _may_name(word: Word) -> bool:
    return word.is_("NN", "JJ") and word.lower not in COLOURS


def _is_asserted(sentence: str, words: Sequence[Word], phrases: Sequence[NounPhrase], phrase: NounPhrase) -> bool:
    is_quoted = len(re.findall(r'["“”]', sentence[: phrase.words[-1].start])) % 2 == 1
    is_quoted = is_quoted and not sentence.startswith(('"', "“"))  # a caption in quotes is still a caption
    # The tagger cannot tell the camera that took the picture from one that is in it.
    is_ours = [word.text for word in phrase.words] == ["the", "camera"]
    if is_quoted or is_ours or NOT_THERE.match(sentence, phrase.words[-1].end):
        return False
    return not any(map(_withdraws, _governing(words, phrases, phrase)))


def _withdraws(word: Word) -> bool:
    return bool(NEGATION.search(word.lower)) or word.lower in ONLY_SUPPOSED


def _governing(words: Sequence[Word], phrases: Sequence[NounPhrase], phrase: NounPhrase) -> list[Word]:
    """The words that lead up to a phrase, back through its list, as far as the noun before.

    So "without" governs the hat of "a man without a hat walks a dog", and not the dog.
    """
    first = phrase.first
    by_stop = {other.stop: other for other in phrases}
    while True:
        joint = first
        while at(words, joint - 1).lower in (",", "or", "nor", "of"):
            joint -= 1
        if joint == first or joint not in by_stop or (first == phrase.first and at(words, phrase.stop).is_("VBZ")):
            break
        first = by_stop[joint].first
    start = first
    while at(words, start - 1).is_("VB", "RB", "IN", "TO", "DT", "MD"):
        start -= 1
    return [*words[start : first + 1], phrase.words[0]]
