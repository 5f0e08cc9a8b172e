"""Read an answer once: its sentences, and the objects that each says are in the image.

Rules propose noun phrases, and a linear tagger has the last word.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from core.dentist import existence
from core.dentist.colours import COLOURS
from core.english import answers
from core.english.answers import NEGATION
from core.english.edits import Edit
from core.english.sentences import Span, capitalised, sentences
from core.english.words import NounPhrase, Word, at, can_be, in_letters, noun_phrases, tag
from core.models.roles import Encoder, Matrix

WEIGHTS = Path(__file__).with_name("objects.safetensors")
LAYER = 3  # of the sentence encoder; the last one has forgotten too much of each word
WORDS_PER_PASS = 120  # what the encoder can read at once, at two pieces a word
SCENERY_WEIGHT = 0.55  # many guesses read like scenery; chosen by cross-validation
OTHER, THING, SCENERY = range(3)
VETO = 0.5  # a noun that the tagger gives less is no object
ADD = 0.9  # a word that it gives more is one, whatever the lexicon says
LONGEST_NAME = 3  # words
NOT_THERE = re.compile(r" (?:is|are)(?: not|n['’]t) (?:visible|present|in|there)")
ONLY_SUPPOSED = ("like", "resembles", "resembling", "resemble")
REFERS_BACK = re.compile(
    r"(?:It|Its|They|Their|He|His|She|Her)\b(?! (?:is|appears|seems) (?:an? |to be an? |\w+ (?:that|to) ))"
)
SHORT_ANSWER_WORDS = 4
ANSWERING_WORDS = {"yes", "no", "not", "is", "are", "can", "i"}


@dataclass(frozen=True)
class Visibility:
    """The chances that a word names a thing, and that it names scenery, a part or a guess."""

    thing: float
    scenery: float

    @property
    def visible(self) -> float:
        return self.thing + SCENERY_WEIGHT * self.scenery


def features(encoder: Encoder, words: Sequence[Word]) -> Matrix:
    """A row for each word."""
    texts = [word.text for word in words]
    passes = [texts[start : start + WORDS_PER_PASS] for start in range(0, len(texts), WORDS_PER_PASS)]
    return np.concatenate([encoder.read(part)[LAYER] for part in passes])


class ObjectTagger:
    """`weights` has a row for each class, which ends in its intercept. By default they are the shipped ones."""

    def __init__(self, encoder: Encoder, weights: Matrix | None = None) -> None:
        self.encoder = encoder
        self.weights = load_file(WEIGHTS)["weights"] if weights is None else weights

    def read(self, words: Sequence[Word]) -> list[Visibility]:
        if not words:
            return []
        logits = features(self.encoder, words) @ self.weights[:, :-1].T + self.weights[:, -1]
        chances = np.exp(logits - logits.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        return [Visibility(float(row[THING]), float(row[SCENERY])) for row in chances]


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


@dataclass(frozen=True)
class ParsedAnswer:
    """An answer with its question. `sentences` are those that have claims of their own."""

    question: str
    text: str
    sentences: tuple[Parsed, ...]

    @property
    def is_short(self) -> bool:
        """Whether it is a few words, such as "Red", in reply to an open question."""
        question = self.question
        is_open = question.endswith("?") and not (answers.is_yes_or_no_question(question) or answers.options(question))
        return is_open and bool(self.text) and len(answers.plain_words(self.text)) <= SHORT_ANSWER_WORDS

    @property
    def whole(self) -> tuple[int, int]:
        """The place of a short answer, without its full stop."""
        return 0, len(self.text.rstrip("."))


def read(question: str, answer: str, tagger: ObjectTagger) -> ParsedAnswer:
    return ParsedAnswer(question, answer, tuple(parse(span, tagger) for span in descriptions(question, answer)))


def descriptions(question: str, answer: str) -> list[Span]:
    """The sentences with claims of their own. A choice has none, nor has "Yes, there is a dog"."""
    if answers.options(question):
        return []
    spans = sentences(answer)
    if not answers.is_yes_or_no_question(question) or answers.yes_or_no(answer, question) is None:
        return spans
    restating = set(answers.plain_words(question)) | answers.FRAME | ANSWERING_WORDS
    return [span for span in spans if not restating.issuperset(answers.plain_words(span.text))]


def respelt(word: Word, text: str) -> Edit:
    return Edit(start=word.start, end=word.end, text=written_like(word.text, text))


def written_like(old: str, new: str) -> str:
    """In digits or in letters, and with a capital or without, as the old words were."""
    if new.isdigit() and not old.isdigit():
        new = in_letters(int(new))
    return capitalised(new) if old[:1].isupper() else new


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


def _as_noun(words: Sequence[Word], number: int, readings: Sequence[Visibility]) -> Word:
    """The word, with its part of speech put right where the tagger is sure."""
    word = words[number]
    if word.lower in COLOURS and readings[number].visible < VETO:
        return replace(word, tag="JJ")
    ends_a_name = number + 1 == len(words) or readings[number + 1].visible < VETO
    if word.is_("VB", "JJ") and ends_a_name and readings[number].visible > ADD and can_be(word.lower, "NOUN"):
        return replace(word, tag="NNS" if word.is_("VBZ") else "NN")
    return word


def _mention(phrase: NounPhrase, readings: Sequence[Visibility]) -> Mention | None:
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
