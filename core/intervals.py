"""Compute metrics from counts, with their 95% intervals.

Questions about one image succeed or fail together, so whole images or clips are resampled, not single rows.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import TypedDict

Counts = Mapping[str, float]
"""Counts are what one row adds to each total."""
Values = NDArray[np.float64]
"""Values hold a number for the rows as they are, and then one for each resample."""
Totals = Mapping[str, Values]
Metric = Callable[[Totals], Values]

RESAMPLES = 2000
PERCENTILES = (2.5, 97.5)
NORMAL_QUANTILE = 1.959964  # the standard normal's 97.5th percentile


class Estimate(TypedDict):
    """An estimate is a figure with its 95% interval. Each part is None where the figure divides by zero."""

    value: float | None
    low: float | None
    high: float | None


UNKNOWN = Estimate(value=None, low=None, high=None)


class Comparison(TypedDict):
    """A comparison holds a figure before and after a treatment of the same rows."""

    before: float | None
    after: float | None
    change: Estimate


def share(part: str, whole: str) -> Metric:
    return lambda totals: totals[part] / totals[whole]


ACCURACY = share("right", "rows")
PRECISION = share("hits", "predicted")
RECALL = share("hits", "actual")


def confusion(predicted: bool | None, actual: bool) -> Counts:
    """Return one row's counts in a confusion matrix. A prediction of None is wrong either way."""
    return {
        "rows": 1,
        "right": predicted == actual,
        "predicted": bool(predicted),
        "actual": actual,
        "hits": bool(predicted) and actual,
        "rejections": predicted is False and not actual,
    }


def f1(totals: Totals) -> Values:
    return 2 * totals["hits"] / (totals["predicted"] + totals["actual"])


def balanced_accuracy(totals: Totals) -> Values:
    specificity = totals["rejections"] / (totals["rows"] - totals["actual"])
    return (RECALL(totals) + specificity) / 2


def estimate(metric: Metric, counts: Sequence[Counts], groups: Sequence[Hashable]) -> Estimate:
    """Return the metric with its percentile bootstrap interval. `groups` names each row's image or clip."""
    return _interval(_resampled(metric, counts, groups))


def estimates(
    metrics: Mapping[str, Metric], counts: Sequence[Counts], groups: Sequence[Hashable]
) -> dict[str, Estimate]:
    return {name: estimate(metric, counts, groups) for name, metric in metrics.items()}


def compare(
    metrics: Mapping[str, Metric], before: Sequence[Counts], after: Sequence[Counts], groups: Sequence[Hashable]
) -> dict[str, Comparison]:
    """Return each metric before and after, and its change. Both sides are resampled alike, which pairs them."""
    table = {}
    for name, metric in metrics.items():
        old = _resampled(metric, before, groups)
        new = _resampled(metric, after, groups)
        table[name] = Comparison(before=_number(old[0]), after=_number(new[0]), change=_interval(new - old))
    return table


def changes(before: Sequence[bool], after: Sequence[bool]) -> dict[str, int]:
    """Count the rows that went from wrong to right, and those that went the other way."""
    pairs = list(zip(before, after, strict=True))
    return {"fixed": pairs.count((False, True)), "broken": pairs.count((True, False))}


def accuracy(before: Sequence[bool], after: Sequence[bool], groups: Sequence[Hashable]) -> dict[str, object]:
    """Return the accuracy of the same rows before and after correction, with the change and the rows that made it."""
    was = [{"right": right, "rows": 1} for right in before]
    now = [{"right": right, "rows": 1} for right in after]
    comparison = compare({"accuracy": ACCURACY}, was, now, groups)["accuracy"]
    return {"rows": len(groups), **comparison, **changes(before, after)}


def proportion(parts: Sequence[int], wholes: Sequence[int], groups: Sequence[Hashable]) -> Estimate:
    """Return the share `sum(parts) / sum(wholes)`, with an interval that also holds for a few rows.

    The bootstrap gives 0 of 5 an interval from 0 to 0. So this is Wilson's interval, on the number of independent
    trials that the rows are worth: their count over Kish's design effect.
    """
    total = sum(wholes)
    if not total:
        return UNKNOWN.copy()
    value = sum(parts) / total
    if value in (0, 1) or np.count_nonzero(list(sums_by_group(wholes, groups).values())) == 1:
        # There is no spread to measure, so assume the worst: that each group's trials all go one way.
        effect = design_effect(wholes, groups, total)
    else:
        effect = design_effect(np.subtract(parts, np.multiply(value, wholes)), groups, total * value * (1 - value))
    return rounded(value, *wilson(value, total / effect))


def design_effect(errors: ArrayLike, groups: Sequence[Hashable], independent_variance: float) -> float:
    """Return Kish's design effect: how many times more a sum of errors varies because each group's go together."""
    variance = sum(error**2 for error in sums_by_group(errors, groups).values())
    return max(1.0, variance / independent_variance)


def sums_by_group(values: ArrayLike, groups: Sequence[Hashable]) -> dict[Hashable, float]:
    """Add up the rows' values within each group."""
    sums: defaultdict[Hashable, float] = defaultdict(float)
    for group, value in zip(groups, np.asarray(values).tolist(), strict=True):
        sums[group] += value
    return sums


def wilson(value: float, trials: float) -> tuple[float, float]:
    """Return the ends of Wilson's score interval for a share."""
    pull = NORMAL_QUANTILE**2 / trials
    middle = (value + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return max(0.0, middle - reach), min(1.0, middle + reach)


def rounded(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=_number(value), low=_number(low), high=_number(high))


def numbers(estimate: Estimate) -> tuple[float, float, float]:
    """Return the value, low and high of an estimate that is known."""
    return estimate["value"] or 0.0, estimate["low"] or 0.0, estimate["high"] or 0.0


def _resampled(metric: Metric, counts: Sequence[Counts], groups: Sequence[Hashable]) -> Values:
    size = len(set(groups))
    draws = np.random.default_rng(0).multinomial(size, np.full(size, 1 / size), RESAMPLES)
    weights = np.vstack([np.ones(size), draws])
    totals = {}
    for name in {name for row in counts for name in row}:
        sums = sums_by_group([row.get(name, 0) for row in counts], groups)
        totals[name] = weights @ list(sums.values())
    with np.errstate(divide="ignore", invalid="ignore"):
        return metric(totals)


def _interval(values: Values) -> Estimate:
    resamples = values[1:]
    defined = resamples[np.isfinite(resamples)]
    if not len(defined):
        return Estimate(value=_number(values[0]), low=None, high=None)
    low, high = np.percentile(defined, PERCENTILES)
    return rounded(values[0], low, high)


def _number(value: float) -> float | None:
    return round(float(value), 4) if math.isfinite(value) else None
