"""Clocks, and the rows of the report."""

from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter

HEADER = "| Task | Baseline | Now | Ratio, median (range) | Runs |\n|---|---|---|---|---|"


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def row(task: str, *series: Sequence[float], unit: str = "s") -> str:
    """Return one line of the table, from the baseline's figures, if there are any, and then the product's."""
    *baselines, product = series
    now = f"{median(product):.2f} {unit}"
    if not baselines:
        return f"| {task} | | {now} | | {len(product)} |"
    (baseline,) = baselines
    ratios = [slow / quick for slow, quick in zip(baseline, product, strict=True)]
    spread = f"{median(ratios):.2f}"
    if len(ratios) > 1:
        spread += f" ({min(ratios):.2f} to {max(ratios):.2f})"
    return f"| {task} | {median(baseline):.2f} {unit} | {now} | {spread} | {len(ratios)} |"
