"""Corrected rates and differences: against ppi-python, and in seeded simulations with a checker as wrong as ours."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.audits import SCENARIOS, astray, simulated
from core.report.rates import corrected, difference, share


def width(estimate):
    return estimate["high"] - estimate["low"]


def audited(flags, truths, sample, files=None):
    """Only the answers in `sample` have a label."""
    return corrected(flags, truths, np.isin(range(len(flags)), sample), range(len(flags)) if files is None else files)


def holds(estimate, truth):
    return estimate["low"] <= truth <= estimate["high"]


def test_a_large_audit_gives_what_ppi_python_gives():
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    rng = np.random.default_rng(0)
    truths = rng.random(20_000) < 0.3
    flags = rng.random(20_000) < np.where(truths, 0.8, 0.1)
    ours = audited(flags, truths, range(2000)).estimate
    arrays = [array.astype(float) for array in (truths[:2000], flags[:2000], flags[2000:])]
    theirs = np.ravel([ppi_mean_pointestimate(*arrays)[0], *np.ravel(ppi_mean_ci(*arrays, alpha=0.05))])
    assert list(ours.values()) == pytest.approx(theirs, abs=0.001)


@pytest.mark.parametrize("rate", [0.03, 0.33])
@pytest.mark.parametrize("labels", [30, 100, 300])
def test_intervals_hold_the_true_rate_and_are_no_wider_than_those_of_the_labels(rate, labels):
    figures = simulated(rate, labels)
    assert figures["held"] >= 0.92
    assert figures["width"] <= figures["width_of_labels"]
    assert figures["held_by_flags"] < 0.75


def test_intervals_hold_when_results_grow_and_a_labeller_stops_early_or_skips_hard_rows():
    counts = {name: astray(scenario, runs=200) for name, scenario in SCENARIOS.items()}
    assert sum(found["held"] for found in counts.values()) >= 0.92 * sum(found["given"] for found in counts.values())
    for found in counts.values():
        assert found["held_later"] >= 0.92 * found["given_later"] > 170
    assert counts["stops early"]["given"] == 200
    assert counts["skips 20% of rows"]["given"] + counts["results double"]["given"] < 10


def test_intervals_hold_where_the_answers_about_a_file_are_all_alike():
    rng = np.random.default_rng(0)
    held = []
    for _ in range(400):
        truths = rng.random(40) < 0.3
        flags = rng.random(40) < np.where(truths, 0.7, 0.1)
        rate = audited(flags.repeat(5), truths.repeat(5), rng.permutation(200)[:100], np.arange(40).repeat(5))
        held.append(holds(rate.estimate, 0.3))
    assert np.mean(held) >= 0.92


@pytest.mark.parametrize("labels", [30, 100])
def test_the_interval_of_a_corrected_difference_holds_it_on_shared_files(labels):
    rng = np.random.default_rng(0)
    held = []
    for _ in range(400):
        hardness = rng.random(300)
        rates = []
        for truths in (hardness < 0.33, hardness < 0.03):
            flags = rng.random(300) < np.where(truths, 0.7, 0.1)
            rates.append(audited(flags, truths, range(labels)))
        held.append(holds(difference(*rates), 0.3))
    assert np.mean(held) >= 0.92


def test_sharing_files_makes_a_difference_surer_but_never_certain():
    flags = [1] * 20 + [0] * 30
    first = share(flags, [1] * 50, range(50))
    paired = difference(first, share(flags, [1] * 50, range(50)))
    apart = difference(first, share(flags, [1] * 50, range(50, 100)))
    assert 0.04 < width(paired) < width(apart) / 2
    assert paired["value"] == apart["value"] == 0


def test_an_unpaired_difference_has_newcombes_published_interval():
    first = share([1] * 56 + [0] * 14, [1] * 70, range(70))
    second = share([1] * 48 + [0] * 32, [1] * 80, range(70, 150))
    assert difference(first, second) == pytest.approx({"value": 0.2, "low": 0.0524, "high": 0.3339}, abs=2e-4)


def test_a_checker_that_is_no_help_leaves_the_labels_alone():
    estimate = audited([1, 0] * 200, [0, 1, 0, 0] * 100, range(40)).estimate
    wilson = stats.binomtest(10, 40).proportion_ci(method="wilson")
    assert list(estimate.values()) == pytest.approx([0.25, wilson.low, wilson.high], abs=0.01)


def test_a_sample_with_no_fault_does_not_prove_that_there_is_none():
    estimate = audited(([1] + [0] * 9) * 30, [0] * 300, range(30)).estimate
    assert (estimate["value"], estimate["low"]) == (0, 0)
    assert estimate["high"] == pytest.approx(stats.binomtest(0, 30).proportion_ci(method="wilson").high, abs=1e-4)


def test_the_labels_that_are_asked_for_do_halve_the_interval():
    rng = np.random.default_rng(0)
    truths = rng.random(5000) < 0.3
    flags = rng.random(5000) < np.where(truths, 0.7, 0.1)
    first = audited(flags, truths, range(200))
    second = audited(flags, truths, range(200 + first.labels_to_halve))
    assert width(second.estimate) / width(first.estimate) == pytest.approx(0.5, abs=0.05)
    assert audited(flags[:300], truths[:300], range(200)).labels_to_halve is None
