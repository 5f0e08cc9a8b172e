"""Split a sentence into the sounds that it claims, each an object and an action."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from core.english.answers import NEGATION
from core.english.phrases import NounPhrase, noun_phrases
from core.english.words import Word, at, can_be, lemma, participle, tag, with_article
from core.hearing import cues
from core.hearing.vocabulary import PEOPLE, PHRASES, SOURCES, VOCABULARY

SUBJECTS = {entry.source: entry.subject for entry in VOCABULARY}


@dataclass(frozen=True)
class Claim:
    """`wording` reads well after "I hear"; for speech it is the quoted words."""

    kind: Literal["sound", "speech", "silence"]
    wording: str
    object: str = ""
    action: str = ""
    negated: bool = False
    hedged: bool = False
    alternative: bool = False

    @property
    def phrase(self) -> str:
        return f"{self.object} {self.action}".strip()

    @property
    def is_guess(self) -> bool:
        return self.hedged or self.alternative


@dataclass(frozen=True)
class _Part:
    """A stretch of a sentence between joining words, with the framing that reaches it."""

    text: str
    joint: str = ""
    sense: Literal["heard", "seen", "unsaid"] = "unsaid"
    negated: bool = False


def claims_of(sentence: str) -> list[Claim]:
    """No claims means that the sentence is not about sound."""
    if disclaimer := cues.DISCLAIMER.search(cues.QUOTE.sub(lambda quote: " " * len(quote[0]), sentence)):
        rest = cues.HEARS_ANYWAY.search(sentence, disclaimer.end())
        return claims_of(rest[1]) if rest else []
    if sentence.endswith("?") and not cues.QUOTE.search(sentence):
        return []
    quotes = [found[1] or found[2] for found in cues.QUOTE.finditer(sentence)]
    is_speech = cues.SAYING.search(cues.QUOTE.sub("", sentence)) or any(len(quote.split()) > 2 for quote in quotes)
    is_speech = is_speech and not re.search(r"\b(?:sign|text|caption|label|screen|title|called|song)\b", sentence)
    speech = [Claim("speech", quote.strip(" ,")) for quote in quotes if is_speech]
    sounds = _sounds(cues.QUOTE.sub(" " if speech else r"\1\2", sentence))
    sounds = [sound for sound in sounds if not speech or sound.phrase != "speaking"]  # "He says" only frames its quote
    if cues.SILENCE.search(sentence) and not speech and all(sound.negated for sound in sounds):
        return [Claim("silence", "nothing")]
    return list(dict.fromkeys(sounds + speech)) or _unparsed(sentence)


def without_framing(sentence: str) -> str:
    """A sentence as a caption would put it: "I hear a dog barking." becomes "dog barking"."""
    bare = " ".join(cues.FRAMING.sub(lambda found: found[0] if NEGATION.search(found[0]) else " ", sentence).split())
    return re.sub(r"^(?:an?|the|some) ", "", bare.strip(" .,!").lower()) or sentence


def _unparsed(sentence: str) -> list[Claim]:
    """A sentence that says it hears something is judged whole, even when its grammar defeats the parser."""
    rest = without_framing(sentence)
    names = [word for word in tag(rest) if word.is_("NN", "VBG") and lemma(word.lower, "NOUN") not in cues.VAGUE_NOUNS]
    if names and re.search(r"\bhear(?:d|ing)?\b", sentence, re.IGNORECASE) and not NEGATION.search(sentence):
        return [Claim("sound", rest, rest, hedged=bool(cues.HEDGE.search(sentence)))]
    return []


def _sounds(sentence: str) -> list[Claim]:
    parts = list(_parts(cues.QUALITIES.sub(r"\1 ", sentence)))
    found: list[Claim] = []
    for number, part in enumerate(parts):
        claim = _parse(part, found[-1] if found else None)
        if claim is None:
            continue
        if found and part.joint in ("and", "or", ",") and _shares_action(found[-1], claim):
            found[-1] = replace(found[-1], action=claim.action, wording=f"{found[-1].wording} {claim.action}")
        alternative = not part.negated and any(near.joint == "or" for near in parts[number : number + 2])
        hedged = bool(cues.HEDGE.search(part.text))
        found.append(replace(claim, negated=part.negated, hedged=hedged, alternative=alternative))
    return found


def _parts(sentence: str) -> Iterator[_Part]:
    """Framing carries along a list: in "I hear no music or speech", both are heard of and both are denied."""
    trailing = re.search(r"(?:\b(?:be|is|are|was|were) heard|audible)\b", sentence) and not cues.SEEING.search(sentence)
    last = _Part("", sense="heard" if trailing else "unsaid")
    joints = ["", *(joint.lower().strip() for joint in cues.JOINT.findall(sentence))]
    for joint, text in zip(joints, cues.JOINT.split(sentence), strict=True):
        sense = "heard" if cues.HEARING.search(text) else "seen" if cues.SEEING.search(text) else last.sense
        restarts = re.search(r"\b(?:I|there|only|just|is|are|can)\b", text, re.IGNORECASE)
        carried = last.negated and joint in (",", "or", "nor", "such as") and not restarts
        denied = bool(NEGATION.search(text)) and not re.fullmatch(
            r"\W*(?:no|not only\b.*)", text.strip(), re.IGNORECASE
        )
        last = _Part(text, joint, sense, denied or carried or joint == "without")
        yield last


def _parse(part: _Part, previous: Claim | None) -> Claim | None:
    words = tag(" ".join(cues.FRAMING.sub(" ", cues.HEDGE.sub(" ", part.text)).split()))
    source, action = _object_and_action(words)
    name = _name(source) if source else ""
    if action == "saying" or (
        not action and name in PEOPLE - {"voice"} and any(word.lower in ("voice", "voices") for word in words)
    ):
        action = "speaking"
    if not _is_sound(part, name, action, words):
        return None
    if not source:
        if previous and previous.action not in ("", "playing") and part.joint in ("and", "then", "or", "while", ","):
            subject = previous.wording.removesuffix(previous.action)
            return Claim("sound", subject + action, previous.object, action)
        return Claim("sound", action, action=action)
    has_article = any(word.lower in ("a", "an", "the") for word in source.words) or name in PEOPLE - {"people"}
    is_one = has_article and not source.is_plural and name not in cues.SONIC_NOUNS
    subject = SUBJECTS.get(name) or (with_article(name) if is_one else name)
    return Claim("sound", f"{subject} {action}".strip(), name, action)


def _object_and_action(words: list[Word]) -> tuple[NounPhrase | None, str]:
    verb = _verb(words)
    blanked = [_beside_verb(word, at(words, place + 1), verb) for place, word in enumerate(words)]
    phrases = [phrase for phrase in noun_phrases(blanked) if lemma(phrase.name, "NOUN") not in cues.VAGUE_NOUNS]
    phrases = phrases or [phrase for phrase in noun_phrases(blanked) if phrase.name == "background noise"]
    if verb is None:
        return next(iter(phrases), None), ""
    action, place = participle(verb.lower), words.index(verb)
    before = [phrase for phrase in phrases if phrase.stop <= place and not at(words, phrase.first - 1).is_("IN")]
    before = before or [phrase for phrase in phrases if phrase.stop <= place]
    acted_on = [p for p in phrases if p.first == place + 1 or (p.first == place + 2 and words[place + 1].lower == "of")]
    # What sounds in "a man playing the violin" is the violin.
    if acted_on and (not before or action in ("playing", "strumming", "ringing", "honking", "revving")):
        return acted_on[0], action
    return next(iter(before), None), action


def _beside_verb(word: Word, after: Word, verb: Word | None) -> Word:
    """The action is no noun, and what comes just before "-ing" is one: "leaves rustling", "a female speaking"."""
    if word is verb:
        return replace(word, tag="VB")
    may_be_noun = word.is_("JJ", "VB") and (can_be(word.lower, "NOUN") or not can_be(word.lower, "ADJ"))
    is_source = after is verb and after.lower.endswith("ing") and lemma(word.lower, "VERB") not in cues.EMPTY_VERBS
    return replace(word, tag="NN") if may_be_noun and is_source else word


def _verb(words: list[Word]) -> Word | None:
    """The word that names the action, which may be dressed as a noun or adjective: "a dog's bark", "a barking dog"."""

    def is_action(place: int, word: Word) -> bool:
        if not can_be(word.lower, "VERB"):
            return word.is_("VBG")
        if (
            word.lower in SOURCES
            or word.lower in cues.SONIC_NOUNS
            or f"{at(words, place - 1).lower} {word.lower}" in SOURCES
        ):
            return False
        if lemma(word.lower, "VERB") in cues.EMPTY_VERBS:
            return False
        is_gerund = word.lower.endswith("ing") and at(words, place - 1).is_("NN", "POS")
        is_sonic = participle(word.lower) in cues.SONIC_ACTIONS and (len(words) > 1 or word.lower.endswith("ing"))
        return word.is_("VB") or is_gerund or is_sonic

    actions = [word for place, word in enumerate(words) if is_action(place, word)]
    audible = [word for word in actions if participle(word.lower) not in cues.SILENT_ACTIONS]
    return next(iter([word for word in audible if word.is_("VB")] or audible or actions), None)


def _name(source: NounPhrase) -> str:
    """The nouns, with an adjective only where it names another thing, as in "double bass"."""
    nouns = [word.lower for word in source.nouns]
    name = " ".join([noun for noun in nouns if noun not in cues.VAGUE_NOUNS] or nouns)
    fuller = f"{source.adjectives[-1].lower} {name}" if source.adjectives else name
    return fuller if fuller in SOURCES else "person" if name in ("someone", "somebody") else name


def _is_sound(part: _Part, name: str, action: str, words: list[Word]) -> bool:
    if action in cues.SONIC_ACTIONS or lemma(name.rpartition(" ")[2], "NOUN") in cues.SONIC_NOUNS:
        return True
    if part.sense == "seen" or action in cues.SILENT_ACTIONS or not name:
        return False
    if action or part.sense == "heard":
        return not any(lemma(word.lower, "VERB") == "be" for word in words) or bool(action)
    # With no verb and no cue, only a bare list item names a sound: "Rain.", but not "The wall is white."
    is_bare = not any(word.is_("VB") for word in words) and not cues.FRAMING.search(part.text)
    return is_bare and (not part.joint or name in SOURCES)


def _shares_action(earlier: Claim, claim: Claim) -> bool:
    """ "A man and a woman talking" has two talkers; "a dog and a woman talking" has one."""
    both_people = {earlier.object, claim.object} <= PEOPLE
    return bool(claim.action) and not earlier.action and (both_people or f"{earlier.object} {claim.action}" in PHRASES)
