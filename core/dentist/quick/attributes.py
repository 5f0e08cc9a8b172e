"""What a sentence claims of its objects: their colour, their number and their place."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from core.dentist import existence
from core.dentist.colours import colours_in
from core.dentist.quick.mentions import Mention, Parsed
from core.english.words import FINITE, Word, at, lemma, number_in

RELATION = re.compile(
    r"(?:(?:is|are) )?(?:(?!and |or )\w+ )?"
    r"(on top of|in front of|next to|(?:to|on) the (?:left|right)(?: side)? of|on|under|above|below|behind|beside)"
)
SIDE = re.compile(
    r"(?:(?:is|are) )?(?:\w+(?:ing|ed) )?((?:on|to|at) the (left|right))\b(?!(?: side)? of (?!the image))"
)
INEXACT = ("least", "most", "than", "about", "around", "over", "or", "to", "other", "another")


@dataclass(frozen=True)
class Attribute:
    """`value` is what `words` say of the mention, such as "red and white", "2" or "under a table"."""

    kind: Literal["colour", "count", "position"]
    mention: Mention
    value: str
    words: tuple[Word, ...]
    landmark: str = ""
    """The other object of a position, such as that table."""


def attributes(sentence: Parsed) -> Iterator[Attribute]:
    for run in _colour_runs(sentence):
        if owner := _owner(sentence, run):
            words = sentence.words[run.start : run.stop]
            named = colours_in(" ".join(word.text for word in words))
            yield Attribute("colour", owner, " and ".join(named), words)
    for number, mention in enumerate(sentence.mentions):
        yield from _count(sentence, mention)
        yield from _position(sentence, mention, sentence.mentions[number + 1 :])


def _colour_runs(sentence: Parsed) -> list[range]:
    """Each stretch of colour words, such as "red, white and blue". An orange that is named is no colour."""
    names = {word for mention in sentence.mentions for word in mention.named}
    runs: list[range] = []
    for number, word in enumerate(sentence.words):
        if word in names or not colours_in(word.text):
            continue
        between = sentence.words[runs[-1].stop : number] if runs else ()
        if runs and len(between) <= 2 and all(joint.lower in (",", "and") for joint in between):
            runs[-1] = range(runs[-1].start, number + 1)
        else:
            runs.append(range(number, number + 1))
    return runs


def _owner(sentence: Parsed, run: range) -> Mention | None:
    """The noun that a colour stands before, or else the subject of the "is" that it follows."""
    after = run.stop
    while at(sentence.words, after).is_("JJ", "NN", "VBN", "VBG") or _lists_adjectives(sentence.words, after):
        for mention in sentence.mentions:
            if mention.phrase.first <= after < mention.phrase.stop:
                return mention
        if at(sentence.words, after).is_("NN"):
            break
        after += 1
    following = at(sentence.words, after)
    if following.is_("NN") and not _means_colour(following):
        return None
    return _subject_of(sentence, run.start)


def _lists_adjectives(words: Sequence[Word], number: int) -> bool:
    return at(words, number).text == "," and at(words, number + 1).is_("JJ")


def _means_colour(word: Word) -> bool:
    return lemma(word.lower, "NOUN") in ("color", "colour", "shade", "hue", "tone")


def _subject_of(sentence: Parsed, colour: int) -> Mention | None:
    """Back over "is painted a deep shade of" to the verb, and on to the first noun of its clause."""
    words = sentence.words
    verb = colour - 1
    while verb >= 0 and not words[verb].is_(*FINITE):
        word = words[verb]
        if (word.is_("NN") and not _means_colour(word)) or (word.is_("IN", "VBG") and word.lower not in ("of", "in")):
            return None
        verb -= 1
    while at(words, verb - 1).is_(*FINITE):
        verb -= 1
    between = {word.lower for word in words[verb:colour]}
    if verb < 0 or lemma(words[verb].lower, "VERB") not in ("be", "look", "appear") or between & {"not", "n't"}:
        return None
    start = verb
    while start and not (words[start - 1].is_(",", ":", "CC", *FINITE) or words[start - 1].lower == "while"):
        start -= 1
    if at(words, verb - 1).is_("WDT"):
        return next((mention for mention in sentence.mentions if 0 < verb - mention.phrase.stop <= 2), None)
    noun = next((n for n in range(start, verb) if words[n].is_("NN", "PRP") and not _means_colour(words[n])), -1)
    if at(words, noun + 1).is_("POS"):
        noun = verb - 1
    return next((one for one in sentence.mentions if one.phrase.first <= noun < one.phrase.stop), None)


def _count(sentence: Parsed, mention: Mention) -> Iterator[Attribute]:
    """The word "one" is a count only after "only" or "just", since "one man waves" says nothing of the others."""
    phrase = mention.phrase
    for number in range(phrase.first, phrase.stop):
        word = sentence.words[number]
        count = number_in(word.lower)
        before = at(sentence.words, number - 1).lower
        if count is None or before in INEXACT:
            continue
        is_single = count == 1 and (before in ("only", "just") or word.lower == "single")
        if is_single or (count > 1 and phrase.is_plural):
            yield Attribute("count", mention, str(count), (word,))


def _position(sentence: Parsed, mention: Mention, later: Sequence[Mention]) -> Iterator[Attribute]:
    text = sentence.span.text
    start = mention.phrase.words[-1].end + 1
    if side := SIDE.match(text, start):
        yield Attribute("position", mention, f"on the {side[2]} of the image", _words_of(sentence, side))
    elif later and (relation := RELATION.fullmatch(text, start, max(start, later[0].phrase.words[0].start - 1))):
        place = f"{relation[1]} {existence.indefinite(later[0].name)}"
        yield Attribute("position", mention, place, _words_of(sentence, relation), later[0].name)


def _words_of(sentence: Parsed, found: re.Match[str]) -> tuple[Word, ...]:
    return tuple(word for word in sentence.words if found.start(1) <= word.start < found.end(1))
