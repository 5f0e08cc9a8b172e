"""Say how often a batch's `right` agrees with VLMEvalKit's own scoring. No model runs.

    python -m benchmarks.workbooks WORKBOOK...

Each workbook has VLMEvalKit's `hit` or `score` column. Its repository's history has some, under assets/benchmarks.
A row that we leave unscored counts as a disagreement. Under CircularEval, `hit` is of all of a question's rotations,
so a row whose log shows that a later rotation failed is taken to be right in its own.

A row whose prediction is a bare letter shows its own score. If `hit` contradicts that, that is counted as the cause.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from string import ascii_uppercase

from core import ImageSettings
from core.batch.checks import Batch
from core.batch.truth import UnscorableError, is_right
from core.rows import Row

LATER_ROTATION = re.compile(r"Failed in (?:Prefetching )?Rolling [1-9]")


def compared(row: Row) -> str:
    theirs = row.flag("hit" if "hit" in row.cells else "score") or bool(LATER_ROTATION.search(row.get("log")))
    letter = row.get("answer").rstrip(".")
    if letter in set(ascii_uppercase) and (letter == row.get("truth")[:1]) != theirs:
        return "contradictory"
    try:
        return "agree" if is_right(row.get("answer"), row.get("question"), row.cells) == theirs else "differ"
    except UnscorableError:
        return "unscored"


def line(name: str, counts: Counter[str]) -> str:
    others = ", ".join(f"{counts[kind]} {kind}" for kind in ("differ", "unscored", "contradictory"))
    return f"{name}: {counts['agree'] / counts.total():.2%} of {counts.total():,} agree ({others})"


if __name__ == "__main__":
    total: Counter[str] = Counter()
    for file in map(Path, sys.argv[1:]):
        counts = Counter(compared(row) for row in Batch.read(file, ImageSettings()).rows if not row.fault)
        total += counts
        print(line(file.name, counts))
    print(line("All", total))
