"""Checks of a given answer: from the command line, and with the models already loaded. The versions take turns."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.listening import joined_examples
from benchmarks.timing import row
from benchmarks.versions import EXAMPLES, PROBES, PROCESSORS, Plan, run

COMMANDS = {
    "hear": [str(EXAMPLES / "cat_over_drums.mp4"), "--answer", "I hear a cat meowing."],
    "dentist": [str(EXAMPLES / "coffee.jpg"), "What is here?", "--answer", "A cup stands on a white saucer."],
}
CHECKS = {"photo": "Check 80 words about a photo", "sound": "Check three claims about a sound"}
CLIP_SECONDS = (8, 9, 10, 11)  # the first warms the listeners


def commands(plan: Plan) -> Iterator[str]:
    """Time each command from the start of its process to its end."""
    for name, words in COMMANDS.items():
        command: list[str | Path] = [PROBES / "command.py", name, *words]
        for version in plan.versions:  # fills the caches on disk
            run(version, *command)
        for processor, is_held in PROCESSORS.items():
            laps = [
                [run(version, *command, held_to_avx2=is_held).seconds for version in plan.versions]
                for _ in range(plan.repeats)
            ]
            yield row(f"`{name}` with a typed answer, from start to end; {processor}", *zip(*laps, strict=True))


def checks(plan: Plan) -> Iterator[str]:
    """Time checks with the models loaded. Each is of another file, so that nothing is cached."""
    sounds = [joined_examples(plan.scratch / f"{seconds}.wav", seconds) for seconds in CLIP_SECONDS]
    for processor, is_held in PROCESSORS.items():
        check = partial(run, held_to_avx2=is_held)
        laps = [  # the versions take turns, since a machine's speed drifts
            [json.loads(check(version, PROBES / "checks.py", EXAMPLES, *sounds).printed) for version in plan.versions]
            for _ in range(plan.repeats)
        ]
        for kind, task in CHECKS.items():
            series = [[seconds for lap in own for seconds in lap[kind]] for own in zip(*laps, strict=True)]
            yield row(f"{task}; {processor}", *series)
