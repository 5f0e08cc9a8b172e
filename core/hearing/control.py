""" "Did it listen?": a sound that is also claimed over a soundtrack of zeros did not come from the soundtrack."""

from core.english.answers import plain_words
from core.english.sentences import sentences
from core.english.words import lemma
from core.hearing.claims import Claim, claims_of


def also_claimed(answer: str, without_sound: str) -> dict[str, bool]:
    """For each sound that `answer` claims, whether the other answer claims it too."""
    others = _asserted(without_sound)
    return {claim.wording: any(_same(claim, other) for other in others) for claim in _asserted(answer)}


def _asserted(answer: str) -> list[Claim]:
    claims = (claim for span in sentences(answer) for claim in claims_of(span.text))
    return [claim for claim in claims if claim.kind != "silence" and not claim.negated]


def _same(one: Claim, other: Claim) -> bool:
    """ "Dogs barking" repeats "a dog" and "barking", but not "a dog growling"."""
    if "speech" in (one.kind, other.kind):
        return plain_words(one.wording) == plain_words(other.wording)
    pairs = [(lemma(one.object, "NOUN"), lemma(other.object, "NOUN")), (one.action, other.action)]
    comparable = [first == second for first, second in pairs if first and second]
    return bool(comparable) and all(comparable)
