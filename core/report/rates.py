"""Rates that can be compared: as the checker flags them, and corrected by a person's labels of a random sample.

The correction is prediction-powered inference with a tuned weight (PPI++: Angelopoulos, Duchi and Zrnic, 2023). Its
normal interval shrinks to nothing when a small sample holds no fault. So the interval here is Wilson's, on the number
of independent labels that the estimate is worth.
"""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from core.intervals import PERCENTILES, Estimate, Values, numbers, proportion, rounded, wilson

Errors = Mapping[Hashable, float]
"""What each file adds to a rate's sampling error. Two rates that err together on a file differ more surely."""


@dataclass(frozen=True)
class Share:
    """`part` of `whole`, with its 95% interval."""

    part: int
    whole: int
    estimate: Estimate
    errors: Errors

    @property
    def value(self) -> float:
        return self.part / self.whole if self.whole else 0.0


@dataclass(frozen=True)
class Corrected:
    """The share of answers that a person would call hallucinated."""

    estimate: Estimate
    errors: Errors
    labels_to_halve: int | None
    """How many more labels would halve the interval; None if labelling every answer would not."""


def share(parts: Sequence[int], wholes: Sequence[int], files: Sequence[Hashable]) -> Share:
    total = sum(wholes)
    value = sum(parts) / max(total, 1)
    errors = [(part - value * whole) / max(total, 1) for part, whole in zip(parts, wholes, strict=True)]
    return Share(sum(parts), total, proportion(parts, wholes, files), _by_file(errors, files))


def corrected(flagged: ArrayLike, labelled: ArrayLike, weighed: ArrayLike, files: Sequence[Hashable]) -> Corrected:
    """The labels' own rate, moved by how much more often the checker flags all the answers than the labelled ones.

    Args:
        flagged: For each answer, whether the checker finds it hallucinated.
        labelled: Whether the person does. It is ignored where the weight is 0.
        weighed: How many answers its label stands for, or 0 if it has none. Only the ratios matter.
        files: What it is about.
    """
    flags = np.asarray(flagged, float)
    labels = np.asarray(labelled, float)
    weights = np.asarray(weighed, float) / np.sum(weighed)
    size = 1 / np.square(weights).sum()  # Kish's: the number of labels, if their weights are equal

    table = np.histogram2d(flags, labels, bins=2, range=[(0, 1), (0, 1)], weights=size * weights)[0]
    slope, explained = _regression(table)
    explained = min(explained, _regression(table + 1)[1])  # a few labels may all agree with the checker by luck
    residuals = labels - slope * flags
    value = float(np.clip(slope * flags.mean() + weights @ residuals, 0, 1))

    errors = slope * (flags - flags.mean()) / len(files) + weights * (residuals - weights @ residuals)
    design_effect = _design_effect(errors if 0 < value < 1 else weights, files)

    def interval(count: float) -> tuple[float, float]:
        worth = 1 / ((1 - explained) / count + explained / len(files))
        return _interval(value, worth / design_effect)

    low, high = interval(size)
    more = range(1, np.count_nonzero(weights == 0) + 1)
    enough = bisect_left(more, True, key=lambda extra: np.ptp(interval(size + extra)) <= (high - low) / 2)
    return Corrected(rounded(value, low, high), _by_file(errors, files), more[enough] if enough < len(more) else None)


def difference(first: Share | Corrected, second: Share | Corrected) -> Estimate:
    """The first rate less the second, with Newcombe's interval for paired shares."""
    ours, our_fall, our_rise = _reaches(first.estimate)
    theirs, their_fall, their_rise = _reaches(second.estimate)
    correlation = _correlation(first.errors, second.errors)

    def reach(one: float, other: float) -> float:
        return math.sqrt(one**2 + other**2 - 2 * correlation * one * other)

    gap = ours - theirs
    return rounded(gap, gap - reach(our_fall, their_rise), gap + reach(our_rise, their_fall))


def _regression(table: Values) -> tuple[float, float]:
    """The slope of label on flag, and the share of the labels' variance that it explains. `table` is [flag, label]."""
    agreement = table[0, 0] * table[1, 1] - table[0, 1] * table[1, 0]
    if agreement <= 0:  # the checker is no help, and the labels stand alone
        return 0.0, 0.0
    slope = agreement / table.sum(axis=1).prod()
    return slope, slope * agreement / table.sum(axis=0).prod()


def _design_effect(errors: Values, files: Sequence[Hashable]) -> float:
    """How many times more the rate varies than it would if the answers about one file were independent."""
    together = math.hypot(*_by_file(errors, files).values()) ** 2
    return max(1.0, together / np.square(errors).sum())


def _interval(value: float, size: float) -> tuple[float, float]:
    """Wilson's lower end is too high after one or two faults, so there it gives way to Jeffreys'."""
    low, high = wilson(value, size)
    jeffreys = betaincinv(value * size + 0.5, (1 - value) * size + 0.5, np.divide(PERCENTILES, 100))
    return min(low, jeffreys[0]), max(high, jeffreys[1])


def _correlation(first: Errors, second: Errors) -> float:
    """Shrunk as if by one more pair that disagrees, so that rates which never differed on a few files still may."""
    spread = math.hypot(*first.values()) * math.hypot(*second.values())
    if not spread:
        return 0.0
    together = sum(error * second.get(file, 0.0) for file, error in first.items())
    step = max(map(abs, first.values())) * max(map(abs, second.values()))
    return together / (spread + step)


def _reaches(estimate: Estimate) -> tuple[float, float, float]:
    """The value, and how far its interval reaches down and up."""
    value, low, high = numbers(estimate)
    return value, value - low, high - value


def _by_file(errors: ArrayLike, files: Sequence[Hashable]) -> Errors:
    sums: defaultdict[Hashable, float] = defaultdict(float)
    for file, error in zip(files, np.asarray(errors).tolist(), strict=True):
        sums[file] += error
    return sums
