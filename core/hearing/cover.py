"""Which words of a claimed sound a check of it covers. "Speech" does not cover "a man speaks German"."""

from collections.abc import Generator, Sequence
from contextlib import suppress

import numpy as np

from core.english.answers import plain_words
from core.english.parse import Mention, Word
from core.english.words import is_function_word, lemma, participle
from core.errors import ModelError
from core.hearing.claims import Vouched, phrase_of, sound_of
from core.hearing.events import classes_for
from core.hearing.vocabulary import ANYONE, SPEECH, SPEECH_NOUNS, SPEECH_VERBS, VOICES, Targets
from core.models import defaults, registry
from core.models.adapters import ENTAILMENT
from core.models.roles import Entailment, EventListener
from core.steps import Loading, Noted

KNOWN = 0.55  # the cosine with its nearest class, under which a listener knows no such sound
MUSIC_WORDS = ("music", "melody", "tune", "note")  # any instrument plays these
SYNONYM = 0.75  # the cosine with a class, from which one word is another name for it

LEAST_ENTAILMENT = 0.5


def vouched_words(
    mentions: Sequence[Mention], targets: Targets, listener: EventListener | None
) -> Generator[Loading | Noted, None, Vouched]:
    """Cover the words that name what is listened for, and any others that follow from those.

    The entailment model is loaded only if such others are left. If it cannot load, they stay unchecked.
    """
    vouched = {one: _naming(one, targets[phrase_of(sound_of(one))]["phrase"], listener) for one in mentions}
    left = [one for one in mentions if vouched[one] and any(w.is_content for w in set(_said(one)) - set(vouched[one]))]
    if left:
        with suppress(ModelError):
            entailment = yield from registry.fetch(ENTAILMENT, defaults.ENTAILMENT)
            follows = covers(entailment, [(_text(vouched[one]), _text(_said(one))) for one in left])
            vouched |= {one: _said(one) for one, is_covered in zip(left, follows, strict=True) if is_covered}
    return vouched


def covers(entailer: Entailment, pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """For each statement that was checked and the words that were said, whether the first entails the second.

    The model is not asked if nothing was said but the words that were checked.
    """
    doubtful = [(checked, said) for checked, said in dict.fromkeys(pairs) if _meanings(said) - _meanings(checked)]
    chances = dict(zip(doubtful, entailer.judge(doubtful)[:, 0], strict=True)) if doubtful else {}
    return [bool(chances.get(pair, 1.0) >= LEAST_ENTAILMENT) for pair in pairs]


def _said(mention: Mention) -> list[Word]:
    """Return what entailment may cover. It is no judge of numbers, nor of what a denial denies."""
    is_asserted = mention.stance != "denied"
    return [word for word in mention.words if is_asserted and word.is_claimed and word.role not in ("time", "count")]


def _text(words: Sequence[Word]) -> str:
    return " ".join(word.lower for word in words)


def _naming(mention: Mention, phrase: str, listener: EventListener | None) -> list[Word]:
    """Return the words for what is listened for. There are none if that is not the sound that they mean."""
    heads = [word for word in mention.words if word in mention.named or word == mention.action]
    generic = [word for word in mention.words if _singular(word) in (*ANYONE, "sound", "noise")]
    voices = [word for word in mention.named if _singular(word) in VOICES]
    others = [word for word in heads if word not in (*generic, *voices)]
    if phrase == SPEECH:
        generic += voices  # whose pitch is checked
        known = [word for word in others if _is_of_speech(word, mention)]
    else:
        known = _known_to(listener, phrase, mention) if listener else others
    if not mention.is_sure or (others and set(others).isdisjoint(known)):
        return []
    return [word for word in mention.words if word in (*generic, *known)]


def _is_of_speech(word: Word, mention: Mention) -> bool:
    return participle(word.lower) in SPEECH_VERBS if word == mention.action else _singular(word) in SPEECH_NOUNS


def _known_to(listener: EventListener, phrase: str, mention: Mention) -> list[Word]:
    """Return the words in the titles of a phrase's classes or of those above. A source or action may be a synonym."""
    own, nearness = classes_for(listener, phrase)
    if nearness < KNOWN:
        return []
    ontology = listener.ontology
    music = np.array(ontology.labels) == "music"
    titles = " ".join(np.array(ontology.classes)[own | ontology.ancestors[own].any(axis=0)]).lower()
    implied = {*plain_words(titles), *(MUSIC_WORDS if "musical instrument" in titles else ())}
    names = {lemma(name, "NOUN") for name in ontology.words(own)}
    known = [word for word in mention.words if word.is_content and implied & {word.lower, _singular(word)}]
    for word in (*mention.named, *filter(None, [mention.action])):
        form = participle(word.lower) if word == mention.action else _singular(word)
        is_synonym = listener.likeness([form])[0, own & ~music].max(initial=0) >= SYNONYM  # any genre is near to music
        is_part_of_music = (own & music).any() and word != mention.action  # as a melody or a beat is
        if is_synonym or (form in names and not (is_part_of_music and mention.stance == "denied")):
            known.append(word)
    return [word for word in known if _singular(word) not in VOICES and word.role != "time"]


def _singular(word: Word) -> str:
    return lemma(word.lower, "NOUN")


def _meanings(text: str) -> set[str]:
    return {lemma(lemma(word, "VERB"), "NOUN") for word in plain_words(text) if not is_function_word(word)}
