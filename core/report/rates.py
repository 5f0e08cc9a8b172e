"""Estimate rates that can be compared: as the checker finds them, and as corrected by labels of a random sample.

The correction is prediction-powered inference with a tuned weight (PPI++: Angelopoulos, Duchi and Zrnic, 2023). Its
normal interval shrinks to nothing when a small sample holds no fault. So the interval here is Wilson's, on the number
of independent labels that the estimate is worth.
"""

import math
from bisect import bisect_left
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from core.intervals import (
    PERCENTILES,
    Estimate,
    Values,
    design_effect,
    numbers,
    proportion,
    rounded,
    sums_by_group,
    wilson,
)


@dataclass(frozen=True)
class Rate:
    """A rate is a share with its 95% interval, and the counts that it rests on. A corrected rate's are of labels."""

    count: int
    total: int
    estimate: Estimate
    errors: Mapping[Hashable, float]
    """This is what each file adds to the sampling error. Two rates that err together on a file differ more surely."""
    labels_to_halve: int | None = None
    """So many more labels would halve a corrected rate's interval. It is None if labelling every answer would not."""

    @property
    def value(self) -> float:
        return self.estimate["value"] or 0.0

    @property
    def figures(self) -> dict[str, object]:
        return {"count": self.count, "total": self.total, **self.estimate}


def share(parts: Sequence[int], wholes: Sequence[int], files: Sequence[Hashable]) -> Rate:
    """Return the share `sum(parts) / sum(wholes)`. Each answer has a part, a whole and a file."""
    total = max(sum(wholes), 1)
    errors = np.subtract(parts, np.multiply(sum(parts) / total, wholes)) / total
    return Rate(sum(parts), sum(wholes), proportion(parts, wholes, files), sums_by_group(errors, files))


def corrected(flagged: ArrayLike, labelled: ArrayLike, weighed: ArrayLike, files: Sequence[Hashable]) -> Rate:
    """Return the labels' own rate, moved by how much more often the checker flags all answers than the labelled ones.

    Args:
        flagged: For each answer, whether the checker finds it hallucinated.
        labelled: Whether the person does. It is ignored where the weight is 0.
        weighed: How many answers its label stands for, or 0 if it has none. Only the ratios matter.
        files: What it is about.
    """
    flags = np.asarray(flagged, float)
    labels = np.asarray(labelled, float)
    weights = np.asarray(weighed, float) / np.sum(weighed)
    size = 1 / np.square(weights).sum()  # Kish's effective size: the number of labels, if their weights are equal

    table = np.histogram2d(flags, labels, bins=2, range=[(0, 1), (0, 1)], weights=size * weights)[0]
    slope, explained = _regression(table)
    explained = min(explained, _regression(table + 1)[1])  # a few labels may all agree with the checker by chance
    residuals = labels - slope * flags
    value = float(np.clip(slope * flags.mean() + weights @ residuals, 0, 1))

    errors = slope * (flags - flags.mean()) / len(files) + weights * (residuals - weights @ residuals)
    spread = errors if 0 < value < 1 else weights
    effect = design_effect(spread, files, np.square(spread).sum())

    def interval(count: float) -> tuple[float, float]:
        effective_size = 1 / ((1 - explained) / count + explained / len(files))
        return _interval(value, effective_size / effect)

    low, high = interval(size)
    more = range(1, np.count_nonzero(weights == 0) + 1)
    enough = bisect_left(more, True, key=lambda extra: np.ptp(interval(size + extra)) <= (high - low) / 2)
    return Rate(
        count=int(labels[weights > 0].sum()),
        total=int(np.count_nonzero(weights)),
        estimate=rounded(value, low, high),
        errors=sums_by_group(errors, files),
        labels_to_halve=more[enough] if enough < len(more) else None,
    )


def difference(first: Rate, second: Rate) -> Estimate:
    """Return the first rate less the second, with Newcombe's interval for paired shares."""
    ours, our_low, our_high = numbers(first.estimate)
    theirs, their_low, their_high = numbers(second.estimate)
    correlation = _correlation(first.errors, second.errors)

    def margin(one: float, other: float) -> float:
        return math.sqrt(one**2 + other**2 - 2 * correlation * one * other)

    gap = ours - theirs
    return rounded(
        gap, gap - margin(ours - our_low, their_high - theirs), gap + margin(our_high - ours, theirs - their_low)
    )


def _regression(table: Values) -> tuple[float, float]:
    """Return the slope of label on flag, and the share of variance that it explains. `table` is [flag, label]."""
    agreement = table[0, 0] * table[1, 1] - table[0, 1] * table[1, 0]
    if agreement <= 0:  # the checker is no help, and the labels stand alone
        return 0.0, 0.0
    slope = agreement / table.sum(axis=1).prod()
    return slope, slope * agreement / table.sum(axis=0).prod()


def _interval(value: float, size: float) -> tuple[float, float]:
    """Return the wider of Wilson's and Jeffreys' ends, since Wilson's lower end is too high after one or two faults."""
    low, high = wilson(value, size)
    jeffreys = betaincinv(value * size + 0.5, (1 - value) * size + 0.5, np.divide(PERCENTILES, 100))
    return min(low, jeffreys[0]), max(high, jeffreys[1])


def _correlation(first: Mapping[Hashable, float], second: Mapping[Hashable, float]) -> float:
    """Correlate two rates' errors as if one more file disagreed, so that rates which never differed still may."""
    spread = math.hypot(*first.values()) * math.hypot(*second.values())
    if not spread:
        return 0.0
    together = sum(error * second.get(file, 0.0) for file, error in first.items())
    step = max(map(abs, first.values())) * max(map(abs, second.values()))
    return together / (spread + step)
