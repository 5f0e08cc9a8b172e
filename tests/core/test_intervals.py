"""The intervals, against SciPy's and against simulated truth."""

import numpy as np
import pytest
from scipy import stats

from core.intervals import ACCURACY, PRECISION, accuracy, compare, confusion, estimate, f1, proportion, share

RESAMPLING_NOISE = 0.012  # between two bootstraps of a few thousand draws each


def scipy_interval(samples, statistic):
    result = stats.bootstrap(samples, statistic, paired=True, method="percentile", random_state=1)
    return pytest.approx(tuple(result.confidence_interval), abs=RESAMPLING_NOISE)


def ends(interval):
    return interval["low"], interval["high"]


def rights(flags):
    return [{"right": flag, "rows": 1} for flag in flags]


def test_an_f1_interval_is_scipys_percentile_bootstrap():
    random = np.random.default_rng(3)
    actual = random.random(300) < 0.4
    predicted = actual ^ (random.random(300) < 0.2)

    def score(predicted, actual, axis=-1):
        return 2 * (predicted * actual).sum(axis) / (predicted.sum(axis) + actual.sum(axis))

    found = estimate(f1, list(map(confusion, predicted.tolist(), actual.tolist())), range(300))
    assert found["value"] == pytest.approx(score(predicted, actual), abs=1e-4)
    assert ends(found) == scipy_interval((predicted, actual), score)


def test_whole_images_are_resampled_and_not_their_questions():
    right_of_six = np.random.default_rng(4).choice([0, 1, 6, 6], 120)
    flags = [question < right for right in right_of_six for question in range(6)]
    images = np.repeat(range(120), 6).tolist()
    found = estimate(ACCURACY, rights(flags), images)
    assert ends(found) == scipy_interval((right_of_six / 6,), np.mean)
    assert ends(estimate(ACCURACY, rights(flags), range(720))) != scipy_interval((right_of_six / 6,), np.mean)


def test_a_change_is_scipys_paired_bootstrap():
    random = np.random.default_rng(5)
    before = random.random(300) < 0.6
    after = before | (random.random(300) < 0.15)
    found = compare({"accuracy": ACCURACY}, rights(before), rights(after), range(300))["accuracy"]
    assert ends(found["change"]) == scipy_interval((after * 1.0 - before,), np.mean)


def test_accuracy_counts_the_rows_that_were_fixed_and_broken():
    found = accuracy([False, False, True, True], [True, True, False, True], range(4))
    assert found.items() >= {"rows": 4, "before": 0.5, "after": 0.75, "fixed": 2, "broken": 1}.items()
    assert found["change"]["low"] < found["change"]["value"] == 0.25


def test_a_figure_that_divides_by_zero_has_no_value():
    nothing = {"value": None, "low": None, "high": None}
    assert estimate(PRECISION, [confusion(False, True)] * 3, range(3)) == nothing
    assert proportion([0, 0], [0, 0], range(2)) == nothing


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (0, 5), (5, 5), (1, 3), (7, 21), (333, 1000)])
def test_a_proportion_of_independent_rows_has_scipys_wilson_interval(hits, trials):
    found = proportion([1] * hits + [0] * (trials - hits), [1] * trials, range(trials))
    assert ends(found) == pytest.approx(tuple(stats.binomtest(hits, trials).proportion_ci(method="wilson")), abs=1e-4)


@pytest.mark.parametrize("flags", [[1, 0, 0, 1, 0, 0, 0], [0] * 7])
def test_repeating_each_clips_rows_does_not_narrow_a_proportion(flags):
    assert proportion(flags * 5, [1] * 35, list(range(7)) * 5) == proportion(flags, [1] * 7, range(7))


def test_a_proportion_over_many_clips_agrees_with_the_bootstrap():
    random = np.random.default_rng(6)
    claims = random.integers(1, 9, 300)
    false = random.binomial(claims, random.beta(0.5, 1.5, 300))
    counts = [{"false": part, "claims": whole} for part, whole in zip(false, claims, strict=True)]
    resampled = estimate(share("false", "claims"), counts, range(300))
    assert ends(proportion(false.tolist(), claims.tolist(), range(300))) == pytest.approx(ends(resampled), abs=0.005)


def test_a_proportion_over_twenty_clips_covers_the_truth_over_nine_times_in_ten():
    random = np.random.default_rng(7)
    covered = 0
    for _ in range(1000):
        claims = random.integers(1, 7, 20)
        false = random.binomial(claims, random.beta(0.5, 4.5, 20))  # a tenth on average, and clips differ widely
        low, high = ends(proportion(false.tolist(), claims.tolist(), range(20)))
        covered += low <= 0.1 <= high
    assert 920 <= covered <= 990
