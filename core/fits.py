"""The fit of both methods: named features are weighed into a chance, and two cuts make that one of three verdicts."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from typing_extensions import TypedDict

from core.claims import Verdict

INTERCEPT = "intercept"
PENALTY = 0.5  # on the squared distance from the starting weights; with a start of zero, scikit-learn's default
LEAST_GAP = 0.05  # between the cuts, so that a near miss is never a verdict

Features = Mapping[str, float]
Weights = dict[str, float]
Vector = NDArray[np.float64]


class Fit(TypedDict):
    """A logistic function from the evidence for a claim to the chance that it is true, with its two cuts."""

    weights: Weights
    """The weight of each feature by its name, and the "intercept". A feature with no weight counts for nothing."""
    cuts: list[float]
    """A claim is hallucinated under the first chance, and supported from the second."""


@dataclass(frozen=True)
class Example:
    """A labelled claim, or a labelled text that is true only if all of its `parts` are.

    Each `group`, such as a source of data, weighs as much as any other.
    """

    parts: Sequence[Features]
    is_true: bool
    group: str = ""


def logit(weights: Mapping[str, float], features: Features) -> float:
    return weights.get(INTERCEPT, 0.0) + sum(weights.get(name, 0.0) * value for name, value in features.items())


def chance(weights: Mapping[str, float], features: Features) -> float:
    return sigmoid(logit(weights, features))


def by_cuts(value: float, cuts: Sequence[float]) -> Verdict:
    low, high = cuts
    if value < low:
        return "hallucinated"
    return "cannot_tell" if value < high else "supported"


def fit_weights(
    examples: Sequence[Example], start: Mapping[str, float] | None = None, fixed: Collection[str] = ()
) -> Weights:
    """Fit a logistic regression, in which an example's chance is the product of its parts' chances.

    Args:
        examples: True and false ones count equally, however many there are of each.
        start: Weights that a few examples then move little. Any other starts from zero.
        fixed: The names of the weights in `start` that may not move.
    """
    from scipy.optimize import minimize  # slow to import
    from scipy.special import expit, log_expit

    start = start or {}
    parts = [{**part, INTERCEPT: 1.0} for example in examples for part in example.parts]
    names = list(dict.fromkeys(name for features in (start, *parts) for name in features))
    values = np.array([[part.get(name, 0.0) for name in names] for part in parts])
    owners = np.repeat(np.arange(len(examples)), [len(example.parts) for example in examples])
    is_true = np.array([example.is_true for example in examples])
    shares = balanced_shares(examples)
    initial = np.array([start.get(name, 0.0) for name in names])
    is_penalised = np.array([name != INTERCEPT or name in start for name in names])
    penalties = is_penalised * PENALTY / len(examples)

    def loss_and_gradient(weights: Vector) -> tuple[float, Vector]:
        logits = values @ weights
        log_true = np.bincount(owners, log_expit(logits))
        chance_false = -np.expm1(log_true) + 1e-12
        loss = -shares @ np.where(is_true, log_true, np.log(chance_false))
        slopes = shares * np.where(is_true, -1, np.exp(log_true) / chance_false)
        gradient = (slopes[owners] * expit(-logits)) @ values
        moved = weights - initial
        return loss + penalties @ moved**2, gradient + 2 * penalties * moved

    bounds = [(start[name], start[name]) if name in fixed else (None, None) for name in names]
    weights = minimize(loss_and_gradient, initial, jac=True, bounds=bounds, tol=1e-10).x
    return dict(zip(names, weights.round(4).tolist(), strict=True))


def fit_cuts(
    examples: Sequence[Example], chances: Sequence[float], true_flagged: float, false_supported: float
) -> list[float]:
    """Find the two cuts that hold in every group of examples.

    Args:
        examples: Only their labels and groups are read.
        chances: That of each example. Give a whole answer the chance of its weakest claim.
        true_flagged: The share of a group's true examples that may fall under the lower cut.
        false_supported: The share of its false ones that may reach the upper cut.
    """
    groups: dict[tuple[str, bool], list[float]] = {}
    for example, own in zip(examples, chances, strict=True):
        groups.setdefault((example.group, example.is_true), []).append(own)
    low = min(float(np.quantile(group, true_flagged)) for (_, is_true), group in groups.items() if is_true)
    high = max(float(np.quantile(group, 1 - false_supported)) for (_, is_true), group in groups.items() if not is_true)
    return [round(low, 2), round(min(max(high, low + LEAST_GAP), 1.0), 2)]


def balanced_shares(examples: Sequence[Example]) -> Vector:
    """Each example's share of the loss. A group's true examples weigh as much as its false ones."""
    sizes = Counter((example.group, example.is_true) for example in examples)
    return np.array([1 / (sizes[example.group, example.is_true] * len(sizes)) for example in examples])


def sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
