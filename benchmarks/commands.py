"""A first answer from the command line, from the start of the process to its end."""

from collections.abc import Iterator

from benchmarks.timing import row
from benchmarks.versions import EXAMPLES, Plan, run

COMMANDS = {
    "`hear`, with a typed answer": ["hear", str(EXAMPLES / "cat_over_drums.mp4"), "--answer", "I hear a cat meowing."],
    "The README's `dentist` command": [
        "dentist",
        str(EXAMPLES / "coffee.jpg"),
        "What is here?",
        "--answer",
        "A cup stands on a white saucer.",
    ],
}


def commands(plan: Plan) -> Iterator[str]:
    """The versions take turns, each with its own defaults. A first lap fills the caches, and is not counted."""
    for task, words in COMMANDS.items():
        laps = []
        for _ in range(1 + plan.repeats):
            laps.append([run(version, "-m", "core", *words).seconds for version in plan.versions])
        yield row(task, *zip(*laps[1:], strict=True))
