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
from core.dentist.existence import COLOURS
from core.english import answers
from core.english.answers import NEGATION
from core.english.edits import Edit
from core.english.sentences import Span, capitalised, sentences
from core.english.words import NounPhrase, Word, at, can_be, in_letters, lemma, noun_phrases, tag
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
PARTICLES = ("up", "down", "out", "off")  # as in "a pick up truck"
ONLY_SUPPOSED = ("like", "resembles", "resembling", "resemble")
GUESSES = set("maybe perhaps possibly likely probably potentially seemingly seem appear suggest indicate imply".split())
REFERS_BACK = re.compile(
    r"(?:It|Its|They|Their|He|His|She|Her)\b(?! (?:is|appears|seems) (?:an? |to be an? |\w+ (?:that|to) ))"
)
SHORT_ANSWER_WORDS = 4
BARE_WORDS = 3  # a list item such as "dog" is too short to read without a sentence around it
FRAME = "There is a "
QUOTES = {'"': '"', "“": "”", "'": "'", "‘": "’"}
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
    def is_proper(self) -> bool:
        """A model may well deny a proper name, with the thing in plain view."""
        return self.phrase.stop > len(self.named) and self.named[-1].text.istitle()


@dataclass(frozen=True)
class Parsed:
    """A sentence, read once. The places of its `words` count from the start of `span`."""

    span: Span
    words: tuple[Word, ...]
    mentions: tuple[Mention, ...]
    denied: tuple[Mention, ...]
    """What it says is not there."""
    supposed: tuple[Word, ...]
    """The words from any "if" or "might" on. They put no object in the image."""
    quotations: tuple[range, ...]
    """The numbers of the words of each, with its marks."""

    @property
    def guessed(self) -> tuple[Word, ...]:
        """The words from any "perhaps" or "seems" on, and those that are only supposed."""
        first = next((n for n, word in enumerate(self.words) if guesses(word) or word in self.supposed), None)
        return () if first is None else self.words[first:]

    def place(self, words: Sequence[Word]) -> tuple[int, int]:
        """Where some of its words are in the whole text."""
        return self.span.start + words[0].start, self.span.start + words[-1].end


@dataclass(frozen=True)
class ParsedAnswer:
    """An answer with its question. `sentences` are those that have claims of their own."""

    question: str
    text: str
    sentences: tuple[Parsed, ...]
    encoder: Encoder
    """The one that read it."""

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
    parsed = tuple(parse(span, tagger) for span in descriptions(question, answer))
    return ParsedAnswer(question, answer, parsed, tagger.encoder)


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
    tagged, readings = _tagged(span.text, tagger)
    words = [_as_noun(tagged, number, readings) for number in range(len(tagged))]
    quotations = _quotations(words)
    quoted = {number for quotation in quotations for number in quotation}
    real = next((n for n in range(len(words)) if n not in quoted and _supposes(words, n)), len(words))
    phrases = [phrase for phrase in noun_phrases(words) if phrase.stop - 1 not in quoted and phrase.stop <= real]
    mentions = []
    denied = []
    for phrase in phrases:
        governing = _governing(words, phrases, phrase)
        is_denied = any(word.lower == "no" for word in governing) or NOT_THERE.match(span.text, phrase.words[-1].end)
        mention = _mention(words, phrase, readings, is_denied=bool(is_denied))
        if mention and is_denied:
            denied.append(mention)
        elif mention and not any(map(_withdraws, governing)):
            mentions.append(mention)
    wholes = tuple(one for one in mentions if not _is_a_part(words, one, mentions))
    return Parsed(span, tuple(words), wholes, tuple(denied), tuple(words[real:]), quotations)


def _tagged(text: str, tagger: ObjectTagger) -> tuple[list[Word], list[Visibility]]:
    words = tag(text)
    if len(words) > BARE_WORDS or not all(word.is_("NN", "JJ", "VB", ".") for word in words):
        return words, tagger.read(words)
    framed = tag(FRAME + text.lower())
    tags = framed[len(framed) - len(words) :]
    words = [replace(word, tag=one.tag) for word, one in zip(words, tags, strict=True)]
    return words, tagger.read(framed)[len(framed) - len(words) :]


def guesses(word: Word) -> bool:
    return word.lower in GUESSES or (word.is_("VB") and lemma(word.lower, "VERB") in GUESSES)


def _supposes(words: Sequence[Word], number: int) -> bool:
    """As "can" does not, in "a dog can be seen"."""
    word = words[number]
    return word.lower == "if" or (word.tag == "MD" and word.lower != "can")


def _quotations(words: Sequence[Word]) -> tuple[range, ...]:
    """A caption that is wholly in quotes is still a caption."""
    found = []
    first = None
    for number, word in enumerate(words):
        if first is None and word.text in QUOTES and at(words, number - 1).end < word.start:
            first = number
        elif first is not None and word.text == QUOTES[words[first].text]:
            found.append(range(first, number + 1))
            first = None
    return tuple(found)


def _is_a_part(words: Sequence[Word], mention: Mention, mentions: Sequence[Mention]) -> bool:
    """Asked for alone, "the bed of the truck" would be taken for another thing. Its whole is checked instead."""
    phrase = mention.phrase
    if phrase.words[0].lower != "the" or at(words, phrase.stop).lower != "of":
        return False
    return at(words, phrase.stop + 1).is_("DT") and any(whole.phrase.first == phrase.stop + 1 for whole in mentions)


def _as_noun(words: Sequence[Word], number: int, readings: Sequence[Visibility]) -> Word:
    """The word, with its part of speech put right where the tagger is sure."""
    word = words[number]
    if NEGATION.search(at(words, number - 1).lower) and lemma(at(words, number - 2).lower, "VERB") == "do":
        return replace(word, tag="VB")  # "does not show"
    if word.lower in COLOURS and readings[number].visible < VETO:
        return replace(word, tag="JJ")
    if word.is_("JJ") and at(words, number - 1).lower in COLOURS and at(words, number - 2).is_("DT"):
        is_last = not at(words, number + 1).is_("NN", "JJ", "VBN", "VBG", ",")
        return replace(word, tag="NN") if is_last and can_be(word.lower, "NOUN") else word  # "a red top"
    ends_a_name = number + 1 == len(words) or readings[number + 1].visible < VETO
    if word.is_("VB", "JJ") and ends_a_name and readings[number].visible > ADD and can_be(word.lower, "NOUN"):
        return replace(word, tag="NNS" if word.is_("VBZ") else "NN")
    return word


def _mention(
    words: Sequence[Word], phrase: NounPhrase, readings: Sequence[Visibility], is_denied: bool
) -> Mention | None:
    """The name is the last run of words that the tagger accepts, which ends in a noun, in its own phrase."""
    own = readings[phrase.first : phrase.stop]
    accepted = [(reading.thing + reading.scenery if is_denied else reading.visible) >= VETO for reading in own]
    stop = len(accepted)
    while stop and not accepted[stop - 1]:
        stop -= 1
    if not stop or not phrase.words[stop - 1].is_("NN") or _is_no_object(words, phrase, phrase.words[stop - 1]):
        return None
    if not all(word.lower.endswith(("s", "ing")) and can_be(word.lower, "VERB") for word in phrase.words[stop:]):
        return None  # "a baseball tournament" names no baseball, but "the dog runs" is only misread
    ending = existence.one(" ".join(word.lower for word in phrase.words[:stop][-2:]))
    first = stop - 2 if " " in ending and ending in existence.known_names().values() else stop - 1  # "a hot dog"
    while first and stop - first < LONGEST_NAME and _may_name(phrase.words[first - 1], accepted[first - 1]):
        first -= 1
    shortened = NounPhrase(phrase.words[:stop], phrase.first, phrase.first + stop)
    named = phrase.words[first:stop]
    name = " ".join(word.lower for word in named)
    if shortened.is_plural:
        name = existence.one(name)
    if at(words, phrase.first - 1).is_("POS") and first == 0:  # "the truck's bed" is no bed
        return Mention(shortened, f"{words[phrase.first - 2].lower}'s {name}", named, is_thing=False)
    reading = own[stop - 1]
    return Mention(shortened, name, named, is_thing=reading.thing > reading.scenery)


def _is_no_object(words: Sequence[Word], phrase: NounPhrase, noun: Word) -> bool:
    # The tagger cannot tell the camera that took the picture from one that is in it.
    is_ours = [word.text for word in phrase.words] == ["the", "camera"]
    is_a_name = phrase.first > 0 and all(word.is_("NNP") for word in phrase.words)
    is_half_a_name = at(words, phrase.stop).lower in PARTICLES and at(words, phrase.stop + 1).tag == "NN"
    return is_ours or is_a_name or is_half_a_name or not noun.text.replace("-", "").isalpha()


def _may_name(word: Word, is_accepted: bool) -> bool:
    """Whether it belongs to the name after it, as in "a food court" and "a German Shepherd"."""
    is_inseparable = word.tag in ("NN", "NNP") or (word.start > 0 and word.text.istitle())
    return word.is_("NN", "JJ") and word.lower not in COLOURS and (is_accepted or is_inseparable)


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
