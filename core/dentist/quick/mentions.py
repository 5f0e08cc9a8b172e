"""The objects that a sentence says are in the image, and what it claims of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.dentist import existence
from core.dentist.quick.probe import probe
from core.dentist.reviewer import SubQuestion
from core.english.answers import NEGATION
from core.english.phrases import NounPhrase, noun_phrases
from core.english.words import NUMBERS, Word, at, tag

COLOURS = set("red orange yellow green blue purple pink brown black white gray grey silver gold beige".split())
MATERIALS = set("steel metal glass wood plastic leather stone brick granite marble dirt".split())
# A part is there if its owner is, and asking for "a chest" or "a tip" finds something else.
PARTS = set("hand hair tail head face eye nose ear arm leg foot chest body fur tip collar handle".split())
# Adjectives that make a noun name another thing: a hot dog is no dog.
RENAMING = set("hot stuffed remote inflatable miniature fake artificial french parking cutting".split())
PLACE = re.compile(
    r"(?:(?:is|are) )?(?:(?!and |or )\w+ )?"
    r"(on top of|in front of|next to|to the (?:left|right) of|on|under|above|below|behind|beside)"
)
SIDE = re.compile(r"(?:(?:is|are) )?(?:\w+(?:ing|ed) )?(?:on|to|at) the (left|right)\b(?! of)")
ONLY_SUPPOSED = re.compile(r"\b(?:like|resembl\w+|if|such as|shape of|shaped)\b", re.IGNORECASE)
CLAUSE_BREAK = re.compile(
    r"[;:]|\b(?:but|however|while|although|only|just)\b|,? and (?=the|there|it)|^\W*(?:no|yes)[,.!]", re.IGNORECASE
)


@dataclass(frozen=True)
class Mention:
    """`name` is in the singular."""

    phrase: NounPhrase
    name: str

    @property
    def head(self) -> str:
        return self.name.rpartition(" ")[2]


def mentions(sentence: str, words: Sequence[Word]) -> list[Mention]:
    """Noun phrases that name something visible and that the sentence asserts."""
    phrases = [phrase for phrase in noun_phrases(words) if _is_asserted(sentence, phrase)]
    found = [_mention(phrase) for phrase in phrases if not _is_measure(phrase, words)]
    found = [mention for mention in found if mention.head not in PARTS | (MATERIALS - {"glass"})]
    nouns = probe("noun_classes")
    found = [mention for mention in found if nouns.examples.get(mention.head) != "other"]
    return [m for m, kind in zip(found, nouns.classes([m.name for m in found]), strict=True) if kind == "thing"]


def sub_questions(sentence: str) -> Iterator[SubQuestion]:
    """Every question has the form "Is there…?", which takes nothing for granted."""
    found = mentions(sentence, tag(sentence))
    for mention, following in zip(found, [*found[1:], None], strict=False):
        name, phrase = mention.name, mention.phrase
        yield SubQuestion(existence.question_about(name), "object", name)
        count = next((word.lower for word in phrase.words if word.lower in NUMBERS or word.text.isdigit()), None)
        if count and phrase.is_plural:
            yield SubQuestion(f"Are there {count} {phrase.name} in the image?", "count", name)
        rest = sentence[phrase.words[-1].end :].strip()
        if colour := _colour(phrase, rest):
            yield SubQuestion(existence.question_about(f"{colour} {name}"), "colour", name)
        if place := _place(sentence, mention, following, rest):
            yield SubQuestion(existence.question_about(name).replace(" in the image", f" {place}"), "position", name)


def _mention(phrase: NounPhrase) -> Mention:
    nouns = [word.lower for word in phrase.nouns]
    name = " ".join([*(noun for noun in nouns[:-1] if noun not in COLOURS | MATERIALS), nouns[-1]][-3:])
    name = existence.one(name) if phrase.is_plural or nouns[-1] == "people" else name
    name = "person" if name in ("someone", "somebody", "individual") else name
    before = at(phrase.words, len(phrase.words) - len(nouns) - 1)
    return Mention(phrase, f"{before.lower} {name}" if before.lower in RENAMING else name)


def _is_asserted(sentence: str, phrase: NounPhrase) -> bool:
    before = sentence[: phrase.words[-1].start]
    clause = CLAUSE_BREAK.split(before)[-1]
    is_quoted = len(re.findall(r'["“”]', before)) % 2 == 1
    is_name = phrase.words[-1].is_("NNP") or not phrase.words[-1].text.replace("-", "").isalpha()
    is_denied = NEGATION.search(clause) or re.match(
        r" (?:is|are)(?: not|n['’]t) (?:visible|present|in|there)", sentence[phrase.words[-1].end :]
    )
    return not (is_quoted or is_name or is_denied or ONLY_SUPPOSED.search(clause.rpartition(",")[2]))


def _is_measure(phrase: NounPhrase, words: Sequence[Word]) -> bool:
    """In "a slice of pizza" the pizza is the claim."""
    return at(words, phrase.stop).lower == "of" and at(words, phrase.stop + 1).is_("NN", "JJ", "VB")


def _colour(phrase: NounPhrase, rest: str) -> str:
    colours = [word.lower for word in phrase.words[:-1] if word.lower in COLOURS]
    stated = re.match(r"(?:is|are) (\w+)(?=[.,;]|$| in colou?r)", rest)
    return " and ".join(colours or ([stated[1]] if stated and stated[1] in COLOURS else []))


def _place(sentence: str, mention: Mention, following: Mention | None, rest: str) -> str:
    if side := SIDE.match(rest):
        return f"on the {side[1]} of the image"
    between = sentence[mention.phrase.words[-1].end : following.phrase.words[0].start].strip() if following else ""
    relation = PLACE.fullmatch(between)
    return f"{relation[1]} {existence.indefinite(following.name)}" if relation and following else ""
