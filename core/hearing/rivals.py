"""What the listener does hear, and what that says about a false claim."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.english.words import lemma
from core.hearing.claims import Claim
from core.hearing.evidence import Evidence
from core.hearing.vocabulary import PEOPLE, PHRASES, VOCABULARY, Entry
from core.models.roles import Matrix

Type = Literal["A", "B", "C"]
TYPES: dict[Type, str] = {
    "A": "object and action wrong",
    "B": "object right, action wrong",
    "C": "action right, object wrong",
}

SHOWN = 5
# In standard deviations of the vocabulary's scores, so that they mean the same for every listener.
CLEAR_LEAD = 0.8  # over the next sound; not fitted
SHARPNESS = 3.0  # one standard deviation makes a sound e³ times as likely to be the true one
TYPE_SHARE = 0.6  # of that likelihood, which the sounds that imply a type must hold before it is given


@dataclass(frozen=True)
class Heard:
    """A sound of the vocabulary at its best window. It is `clear` if no other comes close there."""

    wording: str
    score: float
    start: float
    end: float
    clear: bool


def heard(evidence: Evidence, may_be_clear: bool) -> tuple[Heard, ...]:
    if not evidence.spans:
        return ()
    standard, found = _standardised(evidence), []
    for index in np.argsort(-standard.max(axis=1), kind="stable")[:SHOWN]:
        window = int(standard[index].argmax())
        lead = standard[index, window] - np.delete(standard[:, window], index).max()
        score, clear = evidence.phrases[PHRASES[index]][window], may_be_clear and bool(lead >= CLEAR_LEAD)
        found.append(Heard(VOCABULARY[index].wording, score, *evidence.spans[window], clear))
    return tuple(found)


def type_of(claim: Claim, evidence: Evidence) -> Type | None:
    """Weigh the rivals that share the claim's object, those that share its action, and the rest."""
    weights = np.exp(SHARPNESS * _standardised(evidence).max(axis=1))
    shares = dict.fromkeys(TYPES, 0.0)
    for entry, weight in zip(VOCABULARY, weights / weights.sum(), strict=True):
        if kind := relation(claim, entry):
            shares[kind] += weight
    likeliest = max(shares, key=shares.__getitem__)
    return likeliest if shares[likeliest] >= TYPE_SHARE else None


def relation(claim: Claim, truth: Entry) -> Type | None:
    """The type that `claim` has if `truth` is the real sound; None if it is then no hallucination."""
    objects = {lemma(claim.object, "NOUN"), lemma(truth.source, "NOUN")}
    same_object = len(objects) == 1 or ("person" in objects and objects <= PEOPLE)
    same_action = claim.action == truth.action
    if (same_object or not claim.object) and (same_action or not claim.action):
        return None
    return "B" if same_object else "C" if same_action else "A"


def _standardised(evidence: Evidence) -> Matrix:
    """The vocabulary's scores, shaped (sound, window)."""
    scores = np.array([evidence.phrases[phrase] for phrase in PHRASES])
    standard: Matrix = (scores - scores.mean(axis=0)) / scores.std(axis=0).clip(1e-6)
    return standard
