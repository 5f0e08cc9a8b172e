"""Measure how often a corrected interval holds the true rate: in simulations, or on rows whose labels are all known.

python -m benchmarks.audits [RESULTS]

RESULTS are those of a batch whose rows have a `hallucinated` column. No model runs.
"""

import sys
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.intervals import numbers, wilson
from core.report import read_answers
from core.report.answers import Answer, checked
from core.report.audit import Audit
from core.report.groups import FEWEST, Group
from core.report.rates import corrected
from core.rows import TRUE

RUNS = 1000
SIZES = (30, 100, 300)  # labels
ANSWERS = 1000
CAUGHT = 0.7  # of hallucinated answers
FALSE_ALARMS = 0.1  # of true ones

Flags = NDArray[np.bool_]
Batch = tuple[Flags, Flags, Sequence[Hashable]]
"""A batch says of each answer whether it is flagged, whether it is hallucinated, and which file it is about."""


@dataclass(frozen=True)
class Scenario:
    """A scenario says how an audit goes astray. Its labeller stops after a random number of rows, from 10 to 100.

    Attributes:
        added: How many answers are added after the labelling. They are seldom hallucinated.
        hard: The share of answers that the labeller skips. They are often hallucinated.
    """

    added: int = 0
    hard: float = 0.0


SCENARIOS = {
    "stops early": Scenario(),
    "skips 3% of rows": Scenario(hard=0.03),
    "skips 20% of rows": Scenario(hard=0.2),
    "results grow by 5%": Scenario(added=15),
    "results double": Scenario(added=300),
}
FIRST_ANSWERS = 300
RATES = {"easy": 0.4, "hard": 0.9, "added": 0.05}  # of hallucination, in each sort of answer


def astray(scenario: Scenario, runs: int = RUNS) -> dict[str, int]:
    """Count the runs that give an interval and those in which it holds, at once and after the gaps are filled in."""
    rng = np.random.default_rng(0)
    first_rate = scenario.hard * RATES["hard"] + (1 - scenario.hard) * RATES["easy"]
    rate = (FIRST_ANSWERS * first_rate + scenario.added * RATES["added"]) / (FIRST_ANSWERS + scenario.added)
    counts = dict.fromkeys(("given", "held", "given_later", "held_later"), 0)
    for seed in range(runs):
        sorts = [*np.where(rng.random(FIRST_ANSWERS) < scenario.hard, "hard", "easy"), *["added"] * scenario.added]
        truths = rng.random(len(sorts)) < [RATES[sort] for sort in sorts]
        flags = rng.random(len(sorts)) < np.where(truths, CAUGHT, FALSE_ALARMS)
        answers = [_answer(number, flag) for number, flag in enumerate(flags)]

        seen = Audit({}, seed=seed).sample(answers[:FIRST_ANSWERS])[: rng.integers(FEWEST, 101)]
        labels = {one.id: bool(truths[int(one.id)]) for one in seen if sorts[int(one.id)] != "hard"}
        audit = Audit(labels, seed=seed)
        asked = audit.unlabelled(answers)["model"][: audit.skipped(answers)["model"]]
        completed = Audit(labels | {one.id: bool(truths[int(one.id)]) for one in asked}, seed=seed)
        for suffix, one in {"": audit, "_later": completed}.items():
            if found := Group("model", one.applied(answers)).corrected:
                _, low, high = numbers(found.estimate)
                counts[f"given{suffix}"] += 1
                counts[f"held{suffix}"] += low <= rate <= high
    return counts


def _answer(number: int, is_flagged: bool) -> Answer:
    """Make an answer with only the fields that an audit reads."""
    verdict = "hallucinated" if is_flagged else "supported"
    file = {"name": str(number), "sha256": str(number)}
    record: Any = {"kind": "hear", "input": file, "question": "", "stop": "finished", "verdict": verdict}
    return Answer(record, None, "model", id=str(number))


def simulated(rate: float, labels: int) -> dict[str, float]:
    rng = np.random.default_rng(0)

    def batch() -> Batch:
        truths = rng.random(ANSWERS) < rate
        return rng.random(ANSWERS) < np.where(truths, CAUGHT, FALSE_ALARMS), truths, range(ANSWERS)

    return _audited((batch() for _ in range(RUNS)), rate, labels)


def resampled(flags: Flags, truths: Flags, files: Sequence[str], labels: int) -> dict[str, float]:
    """Draw the files with replacement in each run, so that the rows' own rate is the true one."""
    rng = np.random.default_rng(0)
    by_file = [np.flatnonzero(np.array(files) == file) for file in dict.fromkeys(files)]

    def batch() -> Batch:
        drawn = [by_file[place] for place in rng.integers(len(by_file), size=len(by_file))]
        rows = np.concatenate(drawn)
        return flags[rows], truths[rows], [name for name, group in enumerate(drawn) for _ in group]

    return _audited((batch() for _ in range(RUNS)), float(truths.mean()), labels)


def _audited(batches: Iterable[Batch], rate: float, labels: int) -> dict[str, float]:
    """Measure the corrected interval beside Wilson's, of the labels alone and of the flags alone."""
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
        for name, scenario in SCENARIOS.items():
            print(f"{name}: {astray(scenario)}")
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
