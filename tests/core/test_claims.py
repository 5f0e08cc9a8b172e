"""An answer's score ranks it, and cannot be gamed."""

import pytest

from core.claims import scores


def claim(verdict, chance=None, negated=False, hedged=False, **fields):
    return {"claim": {"negated": negated, "hedged": hedged}, "verdict": verdict, "chance": chance, **fields}


def answer(*claims):
    return [{"verdict": one["verdict"], "claims": [one]} for one in claims]


TRUE = claim("supported", 0.9)
FALSE = claim("hallucinated", 0.05)


def test_padding_with_true_claims_does_not_lift_a_false_answer():
    assert scores(answer(FALSE, *[TRUE] * 20))["score"] == scores(answer(FALSE))["score"] == 0.05


def test_a_hedged_false_claim_keeps_its_low_chance():
    assert scores(answer(TRUE, claim("cannot_tell", 0.05, hedged=True)))["score"] == 0.05


def test_saying_nothing_earns_no_score():
    assert scores([{"verdict": "no_claim", "claims": []}]) == {"score": None, "share_checked": None}


def test_a_denial_scores_the_chance_that_the_thing_is_absent():
    assert scores(answer(claim("supported", 0.1, negated=True)))["score"] == 0.9


@pytest.mark.parametrize(("verdict", "score"), [("supported", 1.0), ("cannot_tell", 0.5), ("hallucinated", 0.0)])
def test_a_verdict_with_no_chance_stands_in_for_one(verdict, score):
    assert scores(answer(claim(verdict)))["score"] == score


def test_what_was_not_checked_lowers_the_share_and_moves_no_score():
    unread = {"verdict": "cannot_tell", "claims": [], "unchecked": True}
    sentences = [*answer(TRUE, TRUE, claim("cannot_tell", unchecked=True)), unread]
    assert scores(sentences) == {"score": 0.9, "share_checked": 0.5}
    assert scores([unread]) == {"score": None, "share_checked": 0.0}
