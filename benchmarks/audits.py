"""How often a corrected interval holds the true rate: in a simulation, or on rows whose labels are all known.

python -m benchmarks.audits [RESULTS]

RESULTS are those of a batch whose rows have a `hallucinated` column. No model runs.
"""

import sys
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from core.intervals import numbers, wilson
from core.report import read_answers
from core.report.answers import checked
from core.report.rates import corrected
from core.rows import TRUE

RUNS = 1000
SIZES = (30, 100, 300)  # labels
ANSWERS = 1000
CAUGHT = 0.7  # of hallucinated answers
FALSE_ALARMS = 0.1  # of true ones

Flags = NDArray[np.bool_]
Batch = tuple[Flags, Flags, Sequence[Hashable]]
"""For each answer: whether it is flagged, whether it is hallucinated, and its file."""


def simulated(rate: float, labels: int) -> dict[str, float]:
    rng = np.random.default_rng(0)

    def batch() -> Batch:
        truths = rng.random(ANSWERS) < rate
        return rng.random(ANSWERS) < np.where(truths, CAUGHT, FALSE_ALARMS), truths, range(ANSWERS)

    return _audited((batch() for _ in range(RUNS)), rate, labels)


def resampled(flags: Flags, truths: Flags, files: Sequence[str], labels: int) -> dict[str, float]:
    """Each run draws the files with replacement, so that the rows' own rate is the true one."""
    rng = np.random.default_rng(0)
    by_file = [np.flatnonzero(np.array(files) == file) for file in dict.fromkeys(files)]

    def batch() -> Batch:
        drawn = [by_file[place] for place in rng.integers(len(by_file), size=len(by_file))]
        rows = np.concatenate(drawn)
        return flags[rows], truths[rows], [name for name, group in enumerate(drawn) for _ in group]

    return _audited((batch() for _ in range(RUNS)), float(truths.mean()), labels)


def _audited(batches: Iterable[Batch], rate: float, labels: int) -> dict[str, float]:
    """Beside the corrected interval stand Wilson's, of the labels alone and of the flags alone."""
    rng = np.random.default_rng(1)
    runs = []
    for flags, truths, files in batches:
        sample = rng.permutation(len(flags)) < labels
        _, low, high = numbers(corrected(flags, truths, sample, files).estimate)
        least, most = wilson(truths[sample].mean(), sample.sum())
        lowest, highest = wilson(flags.mean(), len(flags))
        runs.append([low <= rate <= high, high - low, most - least, lowest <= rate <= highest])
    means = np.mean(runs, axis=0).round(3).tolist()
    return dict(zip(("held", "width", "width_of_labels", "held_by_flags"), means, strict=True))


def main(results: Sequence[str]) -> None:
    if not results:
        for rate in (0.03, 0.1, 0.33):
            for labels in SIZES:
                print(f"rate {rate}, {labels} labels: {simulated(rate, labels)}")
        return
    answers = checked(read_answers(results))
    flags = np.array([answer.is_flagged for answer in answers])
    truths = np.array([answer.columns["hallucinated"].lower() in TRUE for answer in answers])
    files = [answer.stimulus for answer in answers]
    print(f"{len(files)} answers about {len(set(files))} files: {truths.mean():.1%} false, {flags.mean():.1%} flagged")
    for labels in SIZES:
        print(f"{labels} labels: {resampled(flags, truths, files, labels)}")


if __name__ == "__main__":
    main(sys.argv[1:])
