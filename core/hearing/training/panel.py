"""Fit a panel, and a listener's threshold, to labelled sentences.

The first listener gets a whole fit. Each other adds its standard score to that, so the panel also works without it.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from core.claims import Finding, Sentence
from core.errors import InputError
from core.hearing.calibration import GUIDE, Features, SoundCalibration, offset_of, shipped_fit, weights_of
from core.hearing.pooled import Pooled
from core.models.listeners import kind_of
from core.records.hear import Fit, SoundRecord, results_of

TRUE_FLAGGED = 0.065  # the share of a group's true sentences that the lower cut may call hallucinated
FALSE_SUPPORTED = 0.1  # the share of its false ones that the upper cut may support
HIGHEST_LOW = 1 / 2  # a sound that is likelier there than not is never flagged
HIGHEST_HIGH = 3 / 4  # and one that is three times as likely there as not is always supported
LEAST_GAP = 0.05  # between the cuts, so that a near miss is never a verdict
PENALTY = 0.5  # on the squared distance from the shipped weights, which a few sentences then move little

Vector = NDArray[np.float64]
Weights = dict[str, float]


@dataclass(frozen=True)
class Labelled:
    """A labelled sentence, with the features of each sound that it asserts. Each `group` is a control of its own."""

    sounds: list[Features]
    hallucinated: bool
    group: str = ""

    def chance(self, fit: Fit) -> float:
        """That of its weakest sound."""
        return min(sound.chance(fit) for sound in self.sounds)


def calibration_from(checked: Sequence[tuple[SoundRecord, bool, str]]) -> SoundCalibration:
    """Each record comes with whether its sentence is hallucinated, and with its group."""
    ran = Counter(spec for record, _, _ in checked for spec in results_of(record))
    by_kind = {kind_of(spec): spec for spec in reversed(ran)}
    listeners = sorted((spec for spec in ran if spec in by_kind.values()), key=lambda spec: kind_of(spec) != GUIDE)
    cases = []
    scores = []
    for record, hallucinated, group in checked:
        own = results_of(record).get(listeners[0])
        if own and (asserted := list(_asserted(own["sentences"]))):
            cases.append(Labelled(features_of(record, listeners), hallucinated, group))
            scores.append(min(finding["score"] or 0.0 for finding in asserted))
    false = [case.hallucinated for case in cases]
    if len(set(false)) < 2 or len(set(scores)) < 2:
        raise InputError("Fitting needs both true and hallucinated sentences that claim a sound, over audible clips.")
    threshold, accuracy = best_threshold(scores, false)
    return SoundCalibration(
        listener=listeners[0],
        threshold=threshold,
        sentences=len(cases),
        balanced_accuracy=accuracy,
        listeners=listeners,
        fit=fit_panel(cases, list(map(kind_of, listeners))),
    )


def features_of(record: SoundRecord, listeners: Sequence[str]) -> list[Features]:
    """Of each sound that the record's answer asserts, by those of `listeners` that were asked about it."""
    pooled = Pooled.of(record, listeners)
    asserted = _asserted(results_of(record)[listeners[0]]["sentences"])
    return [pooled.features(pooled.sought(finding["claim"])) for finding in asserted]


def best_threshold(scores: Sequence[float], false: Sequence[bool]) -> tuple[float, float]:
    """The threshold with the best balanced accuracy, midway between two scores, and that accuracy."""
    values, is_false = np.array(scores), np.array(false)
    distinct = np.unique(values)
    cuts = (distinct[1:] + distinct[:-1]) / 2
    accuracies = [((values[is_false] < cut).mean() + (values[~is_false] >= cut).mean()) / 2 for cut in cuts]
    best = int(np.argmax(accuracies))
    return round(float(cuts[best]), 5), round(float(accuracies[best]), 4)


def fit_panel(cases: Sequence[Labelled], kinds: Sequence[str]) -> Fit:
    first, *others = kinds
    theirs = {name for kind in others for name in (kind, offset_of(kind))} | {offset_of(first)}
    start = shipped_fit() if first == GUIDE else Fit(weights={}, luck=0, faint=0, intercept=0, cuts=[])
    there = {name: weights_of(start).get(name, 0.0) for case in cases for one in case.sounds for name in one.there}
    there = {name: weight for name, weight in there.items() if name not in theirs}
    detail = {name: start.get("detail", {}).get(name, 0.0) for name in ("intercept", "faint", GUIDE) if first == GUIDE}
    there, detail = _optimised(cases, there, detail, free={*there, *detail})
    fit = with_listeners(_fit(there, detail, [first], []), cases, others)
    return {**fit, "cuts": _cuts(cases, fit)}


def with_listeners(fit: Fit, cases: Sequence[Labelled], kinds: Sequence[str]) -> Fit:
    """The fit with a weight for each of these listeners too. Nothing else in it moves.

    A score counts from its mean, so a listener that knows nothing adds nothing, whatever sort of clips these are.
    """
    there, detail = weights_of(fit), fit.get("detail", {}).copy()
    sounds = [sound for case in cases for sound in case.sounds]
    shares = np.repeat(_shares(cases), [len(case.sounds) for case in cases])
    for kind in kinds:
        means = [
            _mean([one.there for one in sounds], shares, kind),
            _mean([one.detail for one in sounds], shares, kind),
        ]
        centred = [replace(case, sounds=[_centred(one, kind, *means) for one in case.sounds]) for case in cases]
        there, detail = _optimised(centred, there | {kind: 0.0}, detail | {kind: 0.0} if detail else {}, free={kind})
        for weights, mean in zip((there, detail), means, strict=True):
            if weights:
                weights[offset_of(kind)] = round(-weights[kind] * mean, 4)
    return _fit(there, detail, [*fit["weights"], *kinds], fit["cuts"])


def log_loss(cases: Sequence[Labelled], fit: Fit) -> float:
    """With true and false sentences given equal weight."""
    chances = np.array([case.chance(fit) for case in cases]).clip(1e-4, 1 - 1e-4)
    false = np.array([case.hallucinated for case in cases])
    return float(-_shares(cases) @ np.log(np.where(false, 1 - chances, chances)))


def _asserted(sentences: Sequence[Sentence]) -> Iterator[Finding]:
    for sentence in sentences:
        for finding in sentence["claims"]:
            claim = finding["claim"]
            if finding["score"] is not None and not (claim["negated"] or claim["hedged"] or claim["alternative"]):
                yield finding


def _optimised(
    cases: Sequence[Labelled], there: Weights, detail: Weights, free: Collection[str]
) -> tuple[Weights, Weights]:
    """Labels are of sentences, so a sentence's chance is taken as the product of its sounds' chances."""
    sounds = [sound for case in cases for sound in case.sounds]
    first = np.array([[sound.there.get(name, 0.0) for name in there] for sound in sounds])
    second = np.array([[sound.detail.get(name, 0.0) for name in detail] for sound in sounds])
    is_contested = np.array([bool(sound.detail and detail) for sound in sounds])
    owners = np.repeat(np.arange(len(cases)), [len(case.sounds) for case in cases])
    false = np.array([case.hallucinated for case in cases])
    shares = _shares(cases)
    start = np.array([*there.values(), *detail.values()], float)
    penalty = PENALTY / len(cases)

    def loss_and_gradient(weights: Vector) -> tuple[float, Vector]:
        one, two = first @ weights[: len(there)], second @ weights[len(there) :]
        log_true = np.bincount(owners, log_expit(one) + is_contested * log_expit(two))
        chance_false = -np.expm1(log_true) + 1e-9
        slopes = (shares * np.where(false, np.exp(log_true) / chance_false, -1))[owners]
        gradient = np.concatenate([(slopes * expit(-one)) @ first, (slopes * is_contested * expit(-two)) @ second])
        loss = -shares @ np.where(false, np.log(chance_false), log_true)
        return loss + penalty * np.square(weights - start).sum(), gradient + 2 * penalty * (weights - start)

    bounds = [(None, None) if name in free else (weight, weight) for name, weight in [*there.items(), *detail.items()]]
    fitted = minimize(loss_and_gradient, start, jac=True, bounds=bounds).x.round(4).tolist()
    return dict(zip(there, fitted, strict=False)), dict(zip(detail, fitted[len(there) :], strict=True))


def _shares(cases: Sequence[Labelled]) -> Vector:
    """Each group's true sentences weigh as much as its false ones, and as any other group's."""
    sizes = Counter((case.group, case.hallucinated) for case in cases)
    return np.array([1 / (sizes[case.group, case.hallucinated] * len(sizes)) for case in cases])


def _mean(features: Sequence[Mapping[str, float]], shares: Vector, name: str) -> float:
    """Among the sounds that have this feature."""
    has_it = shares * [name in one for one in features]
    return float(has_it @ [one.get(name, 0.0) for one in features] / (has_it.sum() or 1))


def _centred(sound: Features, kind: str, mean: float, detail_mean: float) -> Features:
    def less(features: Mapping[str, float], amount: float) -> Weights:
        return {name: value - amount * (name == kind) for name, value in features.items()}

    return Features(less(sound.there, mean), less(sound.detail, detail_mean))


def _fit(there: Weights, detail: Weights, kinds: Sequence[str], cuts: list[float]) -> Fit:
    terms = there.copy()
    weights = {kind: terms.pop(kind) for kind in kinds}
    luck, faint, intercept = (terms.pop(name) for name in ("luck", "faint", "intercept"))
    fit = Fit(weights=weights, luck=luck, faint=faint, intercept=intercept, terms=terms, cuts=cuts)
    return {**fit, "detail": detail} if detail else fit


def _cuts(cases: Sequence[Labelled], fit: Fit) -> list[float]:
    """Set by the controls: in every group, few true sentences may be flagged, and few false ones supported."""
    chances: dict[tuple[str, bool], list[float]] = {}
    for case in cases:
        chances.setdefault((case.group, case.hallucinated), []).append(case.chance(fit))
    low = min(float(np.quantile(group, TRUE_FLAGGED)) for (_, false), group in chances.items() if not false)
    low = min(low, HIGHEST_LOW)
    high = max(np.quantile(group, 1 - FALSE_SUPPORTED) for (_, false), group in chances.items() if false)
    return [round(low, 2), round(float(np.clip(high, low + LEAST_GAP, HIGHEST_HIGH)), 2)]
