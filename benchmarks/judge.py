"""Measure the judge's prompt on whole answers, with replies that any model has written to files.

    python -m benchmarks.judge ask WHOLE FOLDER      writes each prompt as NN.txt, and its picture as NN.png
    python -m benchmarks.judge judged WHOLE FOLDER   runs each NN.reply through the product
    python -m benchmarks.judge default WHOLE FOLDER  checks the same answers with the built-in witnesses

WHOLE holds charts.jsonl, photos.jsonl, rooms.jsonl and questions.jsonl. The records are saved in FOLDER/judged or
FOLDER/default, and one that is there already is not made again.
"""

import json
import random
from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from PIL.Image import Image

from core import ImageSettings, check_image
from core.claims import counts

SAMPLE = {"charts": (4, 2), "photos": (3, 3), "rooms": (0, 3), "questions": (3, 2)}  # false answers, and true ones


def sample(whole: Path) -> dict[str, dict[str, Any]]:
    """Draw test rows, and number them in an order that tells nothing of their labels."""
    dice = random.Random(0)
    drawn = []
    for name, (false, true) in SAMPLE.items():
        rows = [json.loads(line) | {"set": name} for line in (whole / f"{name}.jsonl").read_text().splitlines()]
        tests = [row for row in rows if row["split"] == "test"]
        drawn += dice.sample([row for row in tests if row["hallucinated"]], false)
        drawn += dice.sample([row for row in tests if not row["hallucinated"]], true)
    dice.shuffle(drawn)
    return {f"{number:02}": row for number, row in enumerate(drawn, 1)}


def settings_for(work: str, stem: Path) -> ImageSettings:
    def ask(image: Image, prompt: str) -> str:
        image.save(stem.with_suffix(".png"))
        stem.with_suffix(".txt").write_text(prompt)
        return '{"claims": []}'

    def from_file(image: Image, prompt: str) -> str:
        return stem.with_suffix(".reply").read_text()

    judges: dict[str, Any] = {"ask": ask, "judged": from_file}
    return ImageSettings(judge=judges[work], rounds=1) if work in judges else ImageSettings()


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["ask", "judged", "default"])
    parser.add_argument("whole", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    totals: Counter[tuple[str, str, str]] = Counter()
    for number, row in sample(arguments.whole).items():
        saved = arguments.folder / arguments.work / f"{number}.json"
        if not saved.exists():
            settings = settings_for(arguments.work, arguments.folder / number)
            record = check_image(arguments.whole / row["image"], row["question"], row["answer"], settings)
            if arguments.work == "ask":
                continue
            saved.parent.mkdir(exist_ok=True)
            saved.write_text(json.dumps(record))
        record = json.loads(saved.read_text())
        label = "false" if row["hallucinated"] else "true"
        totals[label, row["set"], record["verdict"]] += 1
        print(number, row["set"], label, record["verdict"], dict(counts(record["sentences"])), record["share_checked"])
    for key, total in sorted(totals.items()):
        print(*key, total)


if __name__ == "__main__":
    main()
