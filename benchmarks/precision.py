"""Print how far each processor's defaults move the witnesses' log-odds of yes from those in float32."""

import json
import os
from unittest.mock import patch

import numpy as np

from benchmarks.versions import EXAMPLES, HERE, PROBES, PROCESSORS, run

UNROUNDED = {"SECOND_OPINION_DTYPE": "float32", "SECOND_OPINION_INT8": "0"}


def logits(held_to_avx2: bool = False) -> dict[str, list[float]]:
    return dict(json.loads(run(HERE, PROBES / "logits.py", EXAMPLES, held_to_avx2=held_to_avx2).printed))


def main() -> None:
    with patch.dict(os.environ, UNROUNDED):
        exact = logits()
    for processor, is_held in PROCESSORS.items():
        for spec, rounded in logits(is_held).items():
            moves = np.abs(np.subtract(rounded, exact[spec]))
            print(f"{spec}; {processor}: mean {moves.mean():.2f}, largest {moves.max():.2f}, of {len(moves)} questions")


if __name__ == "__main__":
    main()
