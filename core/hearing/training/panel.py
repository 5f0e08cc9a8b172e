"""Fit a panel, and its first listener's threshold, to labelled sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_expit

from core.errors import InputError
from core.hearing.calibration import SoundCalibration
from core.hearing.judge import Features, judge_of
from core.hearing.vocabulary import target_of
from core.records.hear import Fit, SoundRecord, results_of

TRUE_FLAGGED = 0.065  # the share of true sentences that the lower cut may call hallucinated
FALSE_SUPPORTED = 0.08  # the share of false ones that the upper cut may support
HIGHEST_LOW = 1 / 2  # a sound that is likelier there than not is never flagged
HIGHEST_HIGH = 2 / 3  # and one that is twice as likely there as not is always supported
LEAST_GAP = 0.05  # between the cuts, so that a near miss is never a verdict
PENALTY = 0.1  # on the squared weights, which keeps a fit to a few sentences finite


@dataclass(frozen=True)
class Labelled:
    """A labelled sentence: the features of each sound that it asserts, and the first listener's lowest score."""

    sounds: list[Features]
    score: float
    hallucinated: bool


def calibration_from(checked: Sequence[tuple[SoundRecord, bool]]) -> SoundCalibration:
    """Each record comes with whether its sentence is hallucinated."""
    listeners = list(results_of(checked[0][0])) if checked else []
    cases = []
    for record, hallucinated in checked:
        if list(results_of(record)) == listeners and (case := _case(record, hallucinated)):
            cases.append(case)
    if len({case.hallucinated for case in cases}) < 2 or len({case.score for case in cases}) < 2:
        raise InputError("Fitting needs both true and hallucinated sentences that claim a sound, over audible clips.")
    threshold, accuracy = best_threshold(cases)
    return SoundCalibration(
        listener=listeners[0],
        threshold=round(threshold, 5),
        sentences=len(cases),
        balanced_accuracy=round(accuracy, 4),
        listeners=listeners,
        fit=fit_panel(cases),
    )


def best_threshold(cases: Sequence[Labelled]) -> tuple[float, float]:
    """The threshold with the best balanced accuracy, midway between two scores, and that accuracy."""
    scores = np.array([case.score for case in cases])
    false = np.array([case.hallucinated for case in cases])
    distinct = np.unique(scores)
    cuts = (distinct[1:] + distinct[:-1]) / 2
    accuracies = [((scores[false] < cut).mean() + (scores[~false] >= cut).mean()) / 2 for cut in cuts]
    best = int(np.argmax(accuracies))
    return float(cuts[best]), float(accuracies[best])


def fit_panel(cases: Sequence[Labelled]) -> Fit:
    """Labels are of sentences, so a sentence's chance is taken as the product of its sounds' chances."""
    kinds = list(cases[0].sounds[0].scores)
    rows = [[*sound.scores.values(), sound.length, sound.faint, 1.0] for case in cases for sound in case.sounds]
    features = np.array(rows)
    owners = np.repeat(np.arange(len(cases)), [len(case.sounds) for case in cases])
    false = np.array([case.hallucinated for case in cases])

    def loss(weights: NDArray[np.float64]) -> float:
        log_true = np.bincount(owners, log_expit(features @ weights))
        log_false = np.log(-np.expm1(log_true) + 1e-12)
        balanced = -(log_true[~false].mean() + log_false[false].mean()) / 2
        return float(balanced + PENALTY * (weights[:-1] ** 2).sum() / len(cases))

    fitted = minimize(loss, np.zeros(features.shape[1])).x
    *weights, luck, faint, intercept = fitted.round(4).tolist()
    fit = Fit(weights=dict(zip(kinds, weights, strict=True)), luck=luck, faint=faint, intercept=intercept, cuts=[])
    return {**fit, "cuts": _cuts(cases, fit)}


def _cuts(cases: Sequence[Labelled], fit: Fit) -> list[float]:
    """Set by the control: few true sentences may be flagged, and few false ones supported."""
    weakest = np.array([min(sound.chance(fit) for sound in case.sounds) for case in cases])
    false = np.array([case.hallucinated for case in cases])
    low = float(np.quantile(weakest[~false], TRUE_FLAGGED))
    low = min(low, HIGHEST_LOW)
    high = float(np.quantile(weakest[false], 1 - FALSE_SUPPORTED))
    high = float(np.clip(high, low + LEAST_GAP, HIGHEST_HIGH))
    return [round(low, 2), round(high, 2)]


def _case(record: SoundRecord, hallucinated: bool) -> Labelled | None:
    results = results_of(record)
    judge = judge_of(record, next(iter(results)), list(results))
    sounds = []
    scores = []
    for sentence in next(iter(results.values()))["sentences"]:
        for finding in sentence["claims"]:
            claim = finding["claim"]
            if finding["score"] is not None and not (claim["negated"] or claim["hedged"] or claim["alternative"]):
                sounds.append(judge.features(target_of(claim, record["targets"])))
                scores.append(finding["score"])
    return Labelled(sounds, min(scores), hallucinated) if sounds else None
