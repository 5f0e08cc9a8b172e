"""Print the table of docs/speed.md."""

import os
from argparse import ArgumentParser
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from benchmarks.timing import HEADER
from benchmarks.versions import Plan
from core.cli import QUIET_LIBRARIES

# The module of each part. The one that loads torch into this process comes last.
PARTS = {
    "checks": "commands",
    "commands": "commands",
    "listening": "listening",
    "reading": "listening",
    "starting": "serving",
    "memory": "serving",
    "load": "serving",
    "kernels": "kernels",
}


def main() -> None:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--against", type=Path, metavar="FOLDER", help="a checkout of 0.3.0, to measure beside this")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="the parts to run")
    parser.add_argument("--repeats", type=int, default=2, help="of the quicker parts (default: %(default)s)")
    parser.add_argument("--sounds", nargs="+", type=Path, default=[], metavar="FILE", help="for `listening`")
    arguments = parser.parse_args()
    if arguments.against and not (arguments.against / "core").is_dir():
        parser.error(f"{arguments.against} is not a checkout of this project")

    os.environ.update(QUIET_LIBRARIES)
    print(HEADER)
    with TemporaryDirectory() as scratch:
        sounds = [file.resolve() for file in arguments.sounds]
        plan = Plan(arguments.against and arguments.against.resolve(), arguments.repeats, Path(scratch), sounds)
        for name in arguments.only:
            part = resolve_name(f"benchmarks.{PARTS[name]}:{name}")
            for line in part(plan):
                print(line, flush=True)


if __name__ == "__main__":
    main()
