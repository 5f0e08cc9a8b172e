"""Metrics as functions of counts, with bootstrap intervals.

Questions about one image succeed or fail together, so whole images or clips are resampled, not single rows.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.records import Record

Counts = Mapping[str, Any]
"""What one row adds to each total; or the totals themselves, as arrays with an element for each resample."""
Metric = Callable[[Counts], Any]

RESAMPLES = 2000
PERCENTILES = (2.5, 97.5)


def share(part: str, whole: str) -> Metric:
    return lambda totals: totals[part] / totals[whole]


def confusion(predicted: bool | None, actual: bool) -> Counts:
    """A prediction of None is wrong either way."""
    return {
        "rows": 1,
        "right": predicted == actual,
        "predicted": bool(predicted),
        "actual": actual,
        "hits": bool(predicted) and actual,
        "rejections": predicted is False and not actual,
    }


def f1(totals: Counts) -> Any:
    return 2 * totals["hits"] / (totals["predicted"] + totals["actual"])


def balanced_accuracy(totals: Counts) -> Any:
    return (totals["hits"] / totals["actual"] + totals["rejections"] / (totals["rows"] - totals["actual"])) / 2


ACCURACY, PRECISION, RECALL = share("right", "rows"), share("hits", "predicted"), share("hits", "actual")


def estimate(metric: Metric, counts: Sequence[Counts], groups: Sequence[Hashable]) -> Record:
    return _interval(_resampled(metric, counts, groups))


def compare(
    metrics: Mapping[str, Metric], before: Sequence[Counts], after: Sequence[Counts], groups: Sequence[Hashable]
) -> Record:
    """Each metric before and after, and its change. Both sides are resampled alike, which pairs them."""
    table = {}
    for name, metric in metrics.items():
        old, new = _resampled(metric, before, groups), _resampled(metric, after, groups)
        table[name] = {"before": _number(old[0]), "after": _number(new[0]), "change": _interval(new - old)}
    return table


def changes(before: Sequence[bool], after: Sequence[bool]) -> Record:
    pairs = list(zip(before, after, strict=True))
    return {"fixed": pairs.count((False, True)), "broken": pairs.count((True, False))}


def _resampled(metric: Metric, counts: Sequence[Counts], groups: Sequence[Hashable]) -> Any:
    """The metric on the rows as they are, and then on each resample."""
    places = {group: place for place, group in enumerate(dict.fromkeys(groups))}
    sums: defaultdict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros(len(places)))
    for group, row in zip(groups, counts, strict=True):
        for name, count in row.items():
            sums[name][places[group]] += count
    draws = np.random.default_rng(0).multinomial(len(places), np.full(len(places), 1 / len(places)), RESAMPLES)
    weights = np.vstack([np.ones(len(places)), draws])
    with np.errstate(divide="ignore", invalid="ignore"):
        return metric({name: weights @ totals for name, totals in sums.items()})


def _interval(values: NDArray[np.float64]) -> Record:
    defined = values[1:][np.isfinite(values[1:])]
    low, high = np.percentile(defined, PERCENTILES) if len(defined) else (np.nan, np.nan)
    return {"value": _number(values[0]), "low": _number(low), "high": _number(high)}


def _number(value: float) -> float | None:
    return round(float(value), 4) if np.isfinite(value) else None
