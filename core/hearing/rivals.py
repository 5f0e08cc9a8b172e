"""What a listener does hear, and what that says about a false claim."""

import numpy as np

from core.claims import Claim, Type
from core.english.words import lemma
from core.hearing.vocabulary import PEOPLE, PHRASES, VOCABULARY, Entry
from core.models.roles import Matrix
from core.records.hear import TYPES, Evidence, Heard

SHOWN = 5
# In standard deviations of the everyday sounds' scores, so that they mean the same for every listener.
CLEAR_LEAD = 0.8  # over the next sound; not fitted
SHARPNESS = 3.0  # one standard deviation makes a sound e³ times as likely to be the true one
TYPE_SHARE = 0.6  # of that likelihood, which the sounds that imply a type must hold before it is given


def heard(evidence: Evidence, may_be_clear: bool) -> list[Heard]:
    """Its own strongest classes, or else the best of the everyday sounds, each at its best window."""
    if "classes" in evidence or not evidence["spans"]:
        return evidence.get("classes", [])
    standard = standardised(evidence, PHRASES)
    found = []
    for index in np.argsort(-standard.max(axis=1), kind="stable")[:SHOWN]:
        window = int(standard[index].argmax())
        lead = standard[index, window] - np.delete(standard[:, window], index).max()
        start, end = evidence["spans"][window]
        score = evidence["phrases"][PHRASES[index]][window]
        is_clear = may_be_clear and bool(lead >= CLEAR_LEAD)
        found.append(Heard(wording=VOCABULARY[index].wording, score=score, start=start, end=end, clear=is_clear))
    return found


def standardised(evidence: Evidence, phrases: list[str]) -> Matrix:
    """The phrases' standard scores among the everyday sounds, shaped (phrase, window)."""
    everyday = np.array([evidence["phrases"][phrase] for phrase in PHRASES])
    scores = np.array([evidence["phrases"][phrase] for phrase in phrases])
    standard: Matrix = (scores - everyday.mean(axis=0)) / everyday.std(axis=0).clip(1e-6)
    return standard


def everyday_scores(*evidence: Evidence) -> Matrix:
    """Each everyday sound's best standard score, averaged over the listeners."""
    mean: Matrix = np.mean([standardised(one, PHRASES).max(axis=1) for one in evidence], axis=0)
    return mean


def type_of(claim: Claim, everyday: Matrix) -> Type | None:
    """Weigh the rivals that share the claim's object, those that share its action, and the rest."""
    weights = np.exp(SHARPNESS * everyday)
    shares = dict.fromkeys(TYPES, 0.0)
    for entry, weight in zip(VOCABULARY, weights / weights.sum(), strict=True):
        if kind := relation(claim, entry):
            shares[kind] += weight
    likeliest = max(shares, key=shares.__getitem__)
    return likeliest if shares[likeliest] >= TYPE_SHARE else None


def relation(claim: Claim, truth: Entry) -> Type | None:
    """The type that `claim` has if `truth` is the real sound; None if it is then no hallucination."""
    objects = {lemma(claim["object"], "NOUN"), lemma(truth.source, "NOUN")}
    same_object = len(objects) == 1 or ("person" in objects and objects <= PEOPLE)
    same_action = claim["action"] == truth.action
    if (same_object or not claim["object"]) and (same_action or not claim["action"]):
        return None
    if same_object:
        return "B"
    return "C" if same_action else "A"
