"""The everyday sounds that every claim is ranked among, and what the listeners listen for to check a claim."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np

from core.claims import Claim, Type
from core.english.words import lemma, read_classes
from core.hearing.claims import Statement, phrase_of
from core.models.roles import Encoder, Matrix
from core.models.stored import stored
from core.records.hear import Target, Voice

PEOPLE = {"person", "people", "man", "woman", "child", "boy", "girl", "crowd", "voice", "someone", "somebody"}
ANYONE = {"person", "people", "someone", "somebody", "anyone", "human", "adult", "they"}  # these do not say who
SPEECH_NOUNS = {"voice", "speech", "speaker", "talk", "talking", "speaking", "narration", "word"}
PRONOUNS = re.compile(r"\b(?:someone|somebody|anyone|s?he|his|her|they)\b")  # a listener is given "person" for these
UNSPECIFIC = {"music", "orchestra", "engine", "machine", "wind", "static"}  # true of too many clips to be called false
SPEECH = "person speaking"
LEAST_COSINE = 0.6  # with a phrase for speech, under which a claim is listened for in its own words
SHARPNESS = 13.0  # of a softmax over the sentence encoder's cosines
SIBLINGS = 8  # everyday sounds that a listener of windows compares a claim with
SAME_SOUND = 0.8  # the cosine from which the nearest everyday sound is the claim itself
PARTS = {  # as shares of the clip
    "start": (0, 1 / 3),
    "middle": (1 / 4, 3 / 4),
    "end": (2 / 3, 1),
    "first half": (0, 1 / 2),
    "second half": (1 / 2, 1),
}
LEAST_SECONDS = 3.0  # a shorter stretch is widened to this, since written times are rough

Targets = Mapping[str, Target]


@dataclass(frozen=True)
class NamedSound:
    """A source and what it does. `subject` is the source with its article."""

    subject: str
    action: str

    @property
    def source(self) -> str:
        return self.subject.removeprefix("a ").removeprefix("an ")

    @property
    def phrase(self) -> str:
        return f"{self.source} {self.action}"

    @property
    def wording(self) -> str:
        return f"{self.subject} {self.action}"


_LINES = Path(__file__).with_name("vocabulary.txt").read_text(encoding="utf-8").splitlines()
VOCABULARY = tuple(NamedSound(*line.split(" | ")) for line in _LINES if not line.startswith("#"))
PHRASES = [sound.phrase for sound in VOCABULARY]
SORTS = dict.fromkeys(PHRASES, "plain") | read_classes(Path(__file__).with_name("sorts.txt"))
SPEECH_VERBS = {word for phrase, sort in SORTS.items() if sort == "speech" for word in phrase.split()}
VOICES = cast(dict[str, Voice], read_classes(Path(__file__).with_name("voices.txt")))


@dataclass(frozen=True)
class Query:
    """A phrase to listen for, in the whole clip or `during` some seconds of it."""

    phrase: str
    during: tuple[float, float] | None
    claim: Claim

    @property
    def untimed(self) -> "Query":
        return replace(self, during=None)

    @property
    def key(self) -> str:
        """The key is its name in a listener's evidence."""
        return "{}, from {:g} to {:g} s".format(self.phrase, *self.during) if self.during else self.phrase


@dataclass(frozen=True)
class Reading:
    """The statements about a clip of this length, as the listeners are given them."""

    statements: Sequence[Statement]
    targets: Targets
    seconds: float

    @cached_property
    def queries(self) -> dict[str, Query]:
        """The queries go by their keys. A timed sound is also sought in the whole clip, to say where it really is."""
        sounds = [query_for(claim, self.targets, self.seconds) for one in self.statements for claim in one.sounds]
        return {one.key: one for one in [*(one.untimed for one in sounds), *sounds]}

    @property
    def claimed(self) -> list[str]:
        """These are the phrases to listen for."""
        return list(dict.fromkeys(target["phrase"] for target in self.targets.values()))

    def narrowed(self, phrases: Collection[str]) -> "Reading":
        """Return the reading for a listener that is asked about these phrases alone."""
        targets = {said: target for said, target in self.targets.items() if target["phrase"] in phrases}
        statements = [one for one in self.statements if any(_is_asked(claim, targets) for claim in one.claims)]
        return replace(self, statements=statements, targets=targets)

    @property
    def asserted(self) -> list[str]:
        """These are the phrases of the sounds that are said to be there."""
        claims = [claim for one in self.statements for claim in one.sounds if not claim["negated"]]
        return [target_of(claim, self.targets)["phrase"] for claim in claims]

    @property
    def sentences(self) -> list[str]:
        return [statement.span.text for statement in self.statements]

    @property
    def has_quotes(self) -> bool:
        return any(claim["kind"] == "speech" for statement in self.statements for claim in statement.claims)


def _is_asked(claim: Claim, targets: Targets) -> bool:
    return claim["kind"] == "speech" or (claim["kind"] == "sound" and phrase_of(claim) in targets)


def targets_for(sounds: Sequence[Claim], encoder: Encoder) -> dict[str, Target]:
    """Choose what to listen for. All speech has one phrase, and whose voice it is like is left to its pitch."""
    claims = {phrase_of(claim): claim for claim in sounds}
    if not claims:
        return {}
    phrases = [PRONOUNS.sub("person", said) for said in claims]
    examples = list(SORTS)  # the everyday sounds come first
    sorts = np.array(list(SORTS.values()))
    cosines = encoder.embed(phrases) @ stored(encoder.info, examples, lambda: encoder.embed(examples)).T
    targets = {}
    for (said, claim), phrase, row in zip(claims.items(), phrases, cosines, strict=True):
        words = {lemma(word, "NOUN") for word in claim["object"].split()}
        may_be_speech = claim["action"] in {"", *SPEECH_VERBS} or words & SPEECH_NOUNS  # unlike "children playing"
        if may_be_speech and sorts[row.argmax()] == "speech" and row.max() >= LEAST_COSINE:
            voices = sorted({VOICES[word] for word in words if word in VOICES})
            targets[said] = Target(phrase=SPEECH, hard_to_hear=0.0, voices=voices)
        else:
            weights = np.exp(SHARPNESS * row)
            hard_to_hear = round(float(weights[sorts == "faint"].sum() / weights.sum()), 3)
            targets[said] = Target(phrase=phrase, hard_to_hear=hard_to_hear, siblings=_siblings(claim, row))
    return targets


def _siblings(claim: Claim, cosines: Matrix) -> list[str]:
    nearest = np.argsort(-cosines[: len(VOCABULARY)], kind="stable")
    first = 1 if cosines[nearest[0]] >= SAME_SOUND else 0  # which skips the claim itself
    others = [VOCABULARY[number] for number in nearest[first : first + SIBLINGS]]
    rule_it_out = [one for one in others if one.source not in UNSPECIFIC and one.action != "speaking"]
    return [sound.phrase for sound in rule_it_out if relation(claim, sound)]


def query_for(claim: Claim, targets: Targets, seconds: float) -> Query:
    part = claim.get("part")
    times = claim.get("during") or (part and [share * seconds for share in PARTS[part]])
    during = None
    if times:
        slack = max(0.0, LEAST_SECONDS - (times[1] - times[0])) / 2
        during = (round(max(0.0, times[0] - slack), 1), round(times[1] + slack, 1))
    return Query(target_of(claim, targets)["phrase"], during, claim)


def traces(texts: Sequence[str], scores: Matrix) -> dict[str, list[float]]:
    """Return the columns of `scores`, by their texts."""
    return dict(zip(texts, scores.T.astype(float).round(4).tolist(), strict=True))


def target_of(claim: Claim, targets: Targets) -> Target:
    """Return a claim's target. A claim that is not of a sound gets an empty one."""
    return targets.get(phrase_of(claim)) or Target(phrase=phrase_of(claim), hard_to_hear=0.0)


def relation(claim: Claim, truth: NamedSound) -> Type | None:
    """Return the type that `claim` has if `truth` is the real sound, or None if it is then no hallucination."""
    objects = {lemma(claim["object"], "NOUN"), lemma(truth.source, "NOUN")}
    same_object = len(objects) == 1 or ("person" in objects and objects <= PEOPLE)
    same_action = claim["action"] == truth.action
    if (same_object or not claim["object"]) and (same_action or not claim["action"]):
        return None
    if same_object:
        return "B"
    return "C" if same_action else "A"
