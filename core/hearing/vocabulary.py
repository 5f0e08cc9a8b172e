"""The everyday sounds that every claim is ranked among, and what the listeners listen for to check a claim."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.claims import Claim, Type
from core.english.words import lemma, read_classes
from core.hearing.claims import phrase_of
from core.models.roles import Encoder
from core.models.stored import stored
from core.records.hear import Sort, Target

PEOPLE = {"person", "people", "man", "woman", "child", "boy", "girl", "crowd", "voice", "someone", "somebody"}
SPEAKERS = {"", "person", "people", "voice", "voices", "someone", "somebody", "speech"}  # these do not say who speaks
SPEECH = "person speaking"
LEAST_COSINE = 0.6  # with a phrase for speech, under which a claim is listened for in its own words
SHARPNESS = 13.0  # of a softmax over the sentence encoder's cosines

Targets = Mapping[str, Target]


@dataclass(frozen=True)
class NamedSound:
    """A source and what it does. `subject` is the source with its article."""

    subject: str
    action: str

    @property
    def source(self) -> str:
        return re.sub(r"^an? ", "", self.subject)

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


def targets_for(sounds: Sequence[Claim], encoder: Encoder) -> dict[str, Target]:
    """All speech has one target, since no listener that has been measured can tell who speaks."""
    phrases = list(dict.fromkeys(map(phrase_of, sounds)))
    if not phrases:
        return {}
    examples = list(SORTS)
    sorts = np.array(list(SORTS.values()))
    cosines = encoder.embed(phrases) @ stored(encoder.info, examples, lambda: encoder.embed(examples)).T
    targets = {}
    for phrase, row in zip(phrases, cosines, strict=True):
        if sorts[row.argmax()] == "speech" and row.max() >= LEAST_COSINE:
            targets[phrase] = Target(phrase=SPEECH, sort="speech", faint=0.0)
            continue
        weights = np.exp(SHARPNESS * row)
        faint = float(weights[sorts == "faint"].sum() / weights.sum())
        sort: Sort = "faint" if faint > 0.5 else "plain"
        targets[phrase] = Target(phrase=phrase, sort=sort, faint=round(faint, 3))
    return targets


def target_of(claim: Claim, targets: Targets) -> Target:
    """A record of the first release has no targets: there, each claim was listened for in its own words."""
    return targets.get(phrase_of(claim)) or Target(phrase=phrase_of(claim), sort="plain", faint=0.0)


def relation(claim: Claim, truth: NamedSound) -> Type | None:
    """The type that `claim` has if `truth` is the real sound; None if it is then no hallucination."""
    objects = {lemma(claim["object"], "NOUN"), lemma(truth.source, "NOUN")}
    same_object = len(objects) == 1 or ("person" in objects and objects <= PEOPLE)
    same_action = claim["action"] == truth.action
    if (same_object or not claim["object"]) and (same_action or not claim["action"]):
        return None
    if same_object:
        return "B"
    return "C" if same_action else "A"
