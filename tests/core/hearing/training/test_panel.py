"""Fitting a panel, and choosing a fit for the listeners that ran."""

import json

import numpy as np
import pytest
from scipy.special import expit

from core.errors import InputError
from core.hearing.calibration import SHIPPED, panel_for, read_calibration
from core.hearing.judge import Features, by_cuts
from core.hearing.training.panel import TRUE_FLAGGED, Labelled, best_threshold, fit_panel

BOTH = ["yamnet", "whisper"]


@pytest.fixture(scope="module")
def cases():
    """Sentences of two sounds, each there with a chance whose weights are 2 and 0.5."""
    dice = np.random.default_rng(0)
    made = []
    for scores in dice.normal(0.5, 1, (3000, 2, 2)):
        is_there = [dice.random() < expit(2 * first + 0.5 * second) for first, second in scores]
        sounds = [Features(dict(zip(BOTH, pair, strict=True)), length=0, faint=0) for pair in scores]
        made.append(Labelled(sounds, scores[:, 0].min(), not all(is_there)))
    return made


def test_the_weights_of_sounds_are_recovered_from_labels_of_sentences(cases):
    assert fit_panel(cases)["weights"] == pytest.approx({"yamnet": 2, "whisper": 0.5}, abs=0.25)


def test_the_lower_cut_flags_few_true_sentences(cases):
    fit = fit_panel(cases)
    weakest = [min(sound.chance(fit) for sound in case.sounds) for case in cases if not case.hallucinated]
    flagged = [by_cuts(chance, fit["cuts"]) == "hallucinated" for chance in weakest]
    assert np.mean(flagged) == pytest.approx(TRUE_FLAGGED, abs=0.02)


def test_false_sentences_that_sound_true_do_not_put_support_out_of_reach():
    heard = [Features({"whisper": 2.0}, length=0, faint=0)]
    unheard = [Features({"whisper": -2.0}, length=0, faint=0)]
    true = [Labelled(heard, 2.0, hallucinated=False)] * 100
    false = [Labelled(unheard, -2.0, hallucinated=True)] * 80 + [Labelled(heard, 2.0, hallucinated=True)] * 20
    fit = fit_panel(true + false)
    assert fit["cuts"] == [0.5, 0.67]
    assert by_cuts(heard[0].chance(fit), fit["cuts"]) == "supported"


def test_a_threshold_lies_midway_between_the_classes():
    cases = [Labelled([], score, score < 1) for score in (0.0, 0.4, 1.2, 3.0)]
    assert best_threshold(cases) == pytest.approx((0.8, 1.0))


@pytest.mark.parametrize("listeners", [BOTH, ["whisper"], ["yamnet:my.tflite"]])
def test_each_shipped_fit_favours_evidence_and_allows_for_luck(listeners):
    panel = panel_for(listeners)
    assert panel["unfitted"] == []
    assert min(panel["fit"]["weights"].values()) > 0 > panel["fit"]["luck"]


def test_clap_shares_whispers_weight_and_is_said_to_be_unfitted():
    half = panel_for(BOTH)["fit"]["weights"]["whisper"] / 2
    panel = panel_for(["ms-clap", *BOTH])
    assert (panel["fit"]["weights"]["ms-clap"], panel["fit"]["weights"]["whisper"]) == (half, half)
    assert panel["unfitted"] == ["ms-clap"]


def test_a_users_fit_is_used_only_for_the_listeners_that_it_was_made_for():
    own = read_calibration(SHIPPED / "whisper.json")
    own["fit"]["intercept"] = 9.0
    assert panel_for(["whisper"], own)["fit"]["intercept"] == 9.0
    assert panel_for(BOTH, own) == panel_for(BOTH)


@pytest.mark.parametrize("damage", [{"intercept": float("nan")}, {"cuts": [0.5]}, {"weights": {"yamnet": 1.0}}])
def test_a_damaged_calibration_is_refused(tmp_path, damage):
    saved = json.loads((SHIPPED / "whisper.json").read_text())
    saved["fit"] |= damage
    (tmp_path / "fit.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="damaged"):
        read_calibration(tmp_path / "fit.json")
