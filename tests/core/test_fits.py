import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from core.fits import Example, by_cuts, chance, fit_cuts, fit_weights


def drawn(count, parts=1):
    """Examples whose parts are each true with the chance that these weights give."""
    random = np.random.default_rng(0)
    examples = []
    for _ in range(count):
        features = [{"a": random.normal(), "b": random.normal()} for _ in range(parts)]
        is_true = all(random.random() < chance({"a": 2, "b": -1, "intercept": 1}, part) for part in features)
        examples.append(Example(features, is_true))
    return examples


def test_single_claims_get_the_weights_of_a_balanced_logistic_regression():
    examples = drawn(200)
    rows = [[one.parts[0]["a"], one.parts[0]["b"]] for one in examples]
    theirs = LogisticRegression(class_weight="balanced", tol=1e-8).fit(rows, [one.is_true for one in examples])
    expected = {"a": theirs.coef_[0][0], "b": theirs.coef_[0][1], "intercept": theirs.intercept_[0]}
    assert fit_weights(examples) == pytest.approx(expected, abs=1e-3)


def test_labels_of_whole_texts_are_enough_to_weigh_their_claims():
    weights = fit_weights(drawn(3000, parts=2))
    assert (weights["a"], weights["b"]) == pytest.approx((2, -1), abs=0.25)


def test_a_fixed_weight_does_not_move():
    weights = fit_weights(drawn(200), start={"a": 0.5, "unseen": 3.0}, fixed={"a"})
    assert (weights["a"], weights["unseen"]) == (0.5, 3.0)
    assert weights["b"] < -0.3


def test_the_cuts_hold_in_the_hardest_group():
    ramp = np.linspace(0, 1, 101)
    groups = {("easy", True): 0.5 + ramp / 2, ("hard", True): ramp, ("easy", False): ramp / 2, ("hard", False): ramp}
    examples = [Example([], is_true, group) for group, is_true in groups for _ in ramp]
    assert fit_cuts(examples, np.concatenate(list(groups.values())), 0.05, 0.1) == [0.05, 0.9]


def test_two_cuts_make_three_verdicts():
    verdicts = [by_cuts(value, (0.2, 0.8)) for value in (0.19, 0.2, 0.79, 0.8)]
    assert verdicts == ["hallucinated", "cannot_tell", "cannot_tell", "supported"]
