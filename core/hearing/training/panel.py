"""Fit a panel, and a listener's threshold, to labelled sentences.

The first listener gets a whole fit. Each other adds its standard score to that, so the panel also works without it.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from core.claims import Finding, Sentence, findings
from core.errors import InputError
from core.fits import LEAST_GAP, Example, Features, Fit, Weights, balanced_shares, fit_cuts, fit_weights
from core.hearing.calibration import COMPARED, LISTENED, MARGIN, YAMNET, SoundCalibration, chance_of, shipped_fit
from core.hearing.pooled import Pooled
from core.models.roles import kind_of
from core.records.hear import SoundRecord, results_of

TRUE_FLAGGED = 0.05  # of a group's true sentences may fall under the lower cut; fresh clips fare up to twice as badly
FALSE_SUPPORTED = 0.1  # the share of its false ones that the upper cut may support
HIGHEST_CUTS = (0.5, 0.7)  # a sound that is likelier there than not is never flagged, and 70% always supports it


@dataclass(frozen=True)
class Labelled:
    """A labelled sentence, with the features of each sound that it asserts. Each `group` is a control of its own."""

    sounds: list[list[Features]]
    hallucinated: bool
    group: str = ""

    def chance(self, weights: Mapping[str, float]) -> float:
        """Return the chance of its weakest sound."""
        return min(chance_of(weights, sound) for sound in self.sounds)


def calibration_from(checked: Sequence[tuple[SoundRecord, bool, str]]) -> SoundCalibration:
    """Fit to records, each of which comes with whether its sentence is hallucinated, and with its group."""
    ran = Counter(spec for record, _, _ in checked for spec in results_of(record))
    by_kind = {kind_of(spec): spec for spec in reversed(ran)}
    listeners = sorted((spec for spec in ran if spec in by_kind.values()), key=lambda spec: kind_of(spec) != YAMNET)
    cases = []
    scores = []
    for record, hallucinated, group in checked:
        own = results_of(record).get(listeners[0])
        if own and (asserted := _asserted(own["sentences"])):
            cases.append(Labelled(features_of(record, listeners), hallucinated, group))
            scores.append(min(finding["score"] or 0.0 for finding in asserted))
    false = [case.hallucinated for case in cases]
    if len(set(false)) < 2 or len(set(scores)) < 2:
        raise InputError("Fitting needs both true and hallucinated sentences that claim a sound, over audible clips.")
    return calibration_of(listeners, fit_panel(cases, list(map(kind_of, listeners))), listeners[0], scores, false)


def calibration_of(
    listeners: list[str], fit: Fit, listener: str, scores: Sequence[float], false: Sequence[bool]
) -> SoundCalibration:
    """Put a panel's fit beside the threshold that gives one listener's scores the best balanced accuracy."""
    values, is_false = np.array(scores), np.array(false)
    distinct = np.unique(values)
    midpoints = (distinct[1:] + distinct[:-1]) / 2
    accuracies = [((values[is_false] < cut).mean() + (values[~is_false] >= cut).mean()) / 2 for cut in midpoints]
    return SoundCalibration(
        listener=listener,
        threshold=round(float(midpoints[np.argmax(accuracies)]), 5),
        sentences=len(scores),
        balanced_accuracy=round(float(max(accuracies)), 4),
        listeners=listeners,
        fit=fit,
    )


def features_of(record: SoundRecord, listeners: Sequence[str]) -> list[list[Features]]:
    """Return the features of each sound that the record's answer asserts, by those of `listeners` that were asked."""
    pooled = Pooled.of(record, listeners)
    asserted = _asserted(results_of(record)[listeners[0]]["sentences"])
    return [pooled.features(pooled.query(finding["claim"])) for finding in asserted]


def fit_panel(cases: Sequence[Labelled], kinds: Sequence[str]) -> Fit:
    first, *others = kinds
    left_out = {LISTENED.format(first), COMPARED.format(first)}
    left_out |= {name.format(kind) for kind in others for name in ("{}", LISTENED, MARGIN, COMPARED)}
    names = {name for case in cases for sound in case.sounds for part in sound for name in part} - left_out
    shipped = shipped_fit()["weights"] if first == YAMNET else {}
    start = {name: weight for name, weight in shipped.items() if name in {*names, "intercept"}}
    examples = _examples(cases, names, {})
    weights = with_listeners(fit_weights(examples, start), cases, others)
    low, high = fit_cuts(examples, [case.chance(weights) for case in cases], TRUE_FLAGGED, FALSE_SUPPORTED)
    low = min(low, HIGHEST_CUTS[0])
    return Fit(weights=weights, cuts=[low, round(max(low + LEAST_GAP, min(high, HIGHEST_CUTS[1])), 2)])


def with_listeners(weights: Weights, cases: Sequence[Labelled], kinds: Sequence[str]) -> Weights:
    """Add weights for each of these listeners, and move no other.

    A score counts from its mean, so a listener that knows nothing adds nothing, whatever sort of clips these are.
    """
    for kind in kinds:
        offsets = {kind: LISTENED.format(kind), MARGIN.format(kind): COMPARED.format(kind)}
        means = _means(_examples(cases, offsets, {}))
        weights = fit_weights(_examples(cases, {*weights, *means}, means), weights, fixed=weights)
        weights |= {offsets[name]: round(-weights[name] * mean, 4) for name, mean in means.items()}
    return weights


def log_loss(cases: Sequence[Labelled], weights: Weights) -> float:
    """Return the log loss, with true and false sentences given equal weight."""
    chances = np.array([case.chance(weights) for case in cases]).clip(1e-4, 1 - 1e-4)
    of_label = np.where([case.hallucinated for case in cases], 1 - chances, chances)
    return float(-balanced_shares(_examples(cases, (), {})) @ np.log(of_label))


def _asserted(sentences: Sequence[Sentence]) -> list[Finding]:
    scored = [finding for finding in findings(sentences) if finding["score"] is not None]
    return [one for one in scored if not any(map(one["claim"].get, ("negated", "hedged", "alternative")))]


def _examples(cases: Sequence[Labelled], names: Collection[str], means: Mapping[str, float]) -> list[Example]:
    """Keep only the features that are named, each less its mean if that is given."""
    examples = []
    for case in cases:
        parts = [part for sound in case.sounds for part in sound]
        kept = [{name: part[name] - means.get(name, 0.0) for name in part if name in names} for part in parts]
        examples.append(Example(kept, not case.hallucinated, case.group))
    return examples


def _means(examples: Sequence[Example]) -> dict[str, float]:
    """Average each feature over the parts that have it, with true and false examples given equal weight."""
    weighted: dict[str, list[tuple[float, float]]] = {}
    for example, share in zip(examples, balanced_shares(examples), strict=True):
        for part in example.parts:
            for name, value in part.items():
                weighted.setdefault(name, []).append((value, share))
    return {name: sum(v * w for v, w in pairs) / sum(w for _, w in pairs) for name, pairs in weighted.items()}
