"""Fitting a panel, and choosing a fit for the listeners that ran."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from core.errors import InputError
from core.fits import by_cuts
from core.hearing.calibration import SHIPPED, panel_for, read_calibration, shipped_fit
from core.hearing.training.panel import TRUE_FLAGGED, Labelled, calibration_of, fit_panel, with_listeners
from core.models.roles import kind_of

BOTH = ["yamnet", "whisper"]
CLAPS = ["ms-clap", "laion-clap"]


def sound(scores):
    offsets = {f"{kind} listened": 1.0 for kind in scores}
    return [scores | offsets]


@pytest.fixture(scope="module")
def cases():
    """Sentences of two sounds, each there with a chance whose weights are 2 and 0.5."""
    rng = np.random.default_rng(0)
    made = []
    for scores in rng.normal(0.5, 1, (3000, 2, 2)):
        is_there = [rng.random() < expit(2 * first + 0.5 * second) for first, second in scores]
        made.append(Labelled([sound(dict(zip(CLAPS, pair, strict=True))) for pair in scores], not all(is_there)))
    return made


def flagged(cases, fit):
    return np.mean([case.chance(fit["weights"]) < fit["cuts"][0] for case in cases if not case.hallucinated])


def test_the_weights_of_sounds_are_recovered_from_labels_of_sentences(cases):
    weights = fit_panel(cases, CLAPS)["weights"]
    assert [weights[kind] for kind in CLAPS] == pytest.approx([2, 0.5], abs=0.25)


def test_the_lower_cut_flags_few_true_sentences(cases):
    assert flagged(cases, fit_panel(cases, CLAPS)) == pytest.approx(TRUE_FLAGGED, abs=0.02)


def test_an_easy_group_does_not_hide_a_hard_one(cases):
    easy = [Labelled([sound(dict.fromkeys(CLAPS, score))], score < 0, "easy") for score in (3.0, -3.0)] * 3000
    assert flagged(cases, fit_panel(cases + easy, CLAPS)) == pytest.approx(TRUE_FLAGGED, abs=0.02)


def test_false_sentences_that_sound_true_do_not_put_support_out_of_reach():
    heard = Labelled([sound({"whisper": 2.0})], hallucinated=False)
    unheard = Labelled([sound({"whisper": -2.0})], hallucinated=True)
    fit = fit_panel([heard] * 100 + [unheard] * 85 + [replace(heard, hallucinated=True)] * 15, ["whisper"])
    assert fit["cuts"] == [0.5, 0.7]
    assert by_cuts(heard.chance(fit["weights"]), fit["cuts"]) == "supported"


def test_a_listener_that_knows_nothing_moves_no_chance_however_wrong_the_fit_is():
    cases = [Labelled([sound({"ms-clap": 3.0})], false) for false in (True, False)]
    shipped = shipped_fit()["weights"]
    fit = with_listeners(shipped, cases, ["ms-clap"])
    assert cases[0].chance(fit) == pytest.approx(cases[0].chance(shipped))


def test_a_threshold_lies_midway_between_the_classes():
    fitted = calibration_of(["whisper"], shipped_fit(), "whisper", [0.0, 0.4, 1.2, 3.0], [True, True, False, False])
    assert (fitted["threshold"], fitted["balanced_accuracy"]) == pytest.approx((0.8, 1.0))


@pytest.mark.parametrize("listeners", [BOTH, ["whisper"], ["yamnet:my.tflite"]])
def test_each_shipped_fit_favours_evidence_and_allows_for_length(listeners):
    panel = panel_for(listeners)
    weights = panel["fit"]["weights"]
    assert (panel["unfitted"], panel["listeners"]) == ([], listeners)
    for kind in map(kind_of, listeners):
        assert weights[kind] + (weights["sustained"] if kind == "yamnet" else 0) > 0
    assert weights["length"] < 0


@pytest.mark.parametrize("other", ["ms-clap", "whisper:openai/whisper-base"])
def test_a_listener_with_no_fit_gets_no_weight(other):
    assert panel_for([other, *BOTH]) == {**panel_for(BOTH), "unfitted": [other]}
    assert panel_for([other]) is None


def test_a_users_fit_is_used_only_if_its_listeners_are_there():
    own = read_calibration(SHIPPED / "whisper.json")
    own["fit"]["weights"]["intercept"] = 9.0
    assert panel_for(["whisper"], own)["fit"]["weights"]["intercept"] == 9.0
    assert panel_for(["yamnet"], own) == panel_for(["yamnet"])


@pytest.mark.parametrize("damage", [{"weights": {"whisper": np.nan}}, {"cuts": [0.5]}, {"weights": {"yamnet": 1.0}}])
def test_a_damaged_calibration_is_refused(tmp_path, damage):
    saved = json.loads((SHIPPED / "whisper.json").read_text())
    saved["fit"] |= damage
    (tmp_path / "fit.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="damaged"):
        read_calibration(tmp_path / "fit.json")
