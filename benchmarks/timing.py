"""Clocks, and the rows of the report."""

from collections.abc import Callable, Sequence
from statistics import median
from time import perf_counter

HEADER = "| Task | Baseline | Product | Ratio, median (range) | Runs |\n|---|---|---|---|---|"


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def row(task: str, baseline: Sequence[float], product: Sequence[float]) -> str:
    """The two were timed in turn, so each pair met the same state of the machine."""
    ratios = [slow / quick for slow, quick in zip(baseline, product, strict=True)]
    spread = f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
    return f"| {task} | {median(baseline):.2f} s | {median(product):.2f} s | {spread} | {len(ratios)} |"
