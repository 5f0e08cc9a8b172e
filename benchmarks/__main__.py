"""Print the tables of docs/speed.md."""

import os
from argparse import ArgumentParser

from core.cli import QUIET_LIBRARIES

os.environ.update(QUIET_LIBRARIES)

from benchmarks import listening, seeing, serving, timing

PARTS = (serving.starting, seeing.checking, seeing.decoding, listening.judging, listening.growth, serving.memory)


def main() -> None:
    parts = {part.__name__: part for part in PARTS}
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    print(timing.HEADER)
    for name in arguments.only:
        for line in parts[name](arguments.repeats):
            print(line, flush=True)


main()
