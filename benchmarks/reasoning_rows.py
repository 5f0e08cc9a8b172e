"""Build reasoning questions whose answers follow from COCO's labels, for `eval mmbench` and `eval ablation`.

    python -m benchmarks.reasoning_rows PHOTOS ROWS

PHOTOS has `image`, `objects` (a count for each class), `largest_box_fraction` and `coco_split`. Each question needs a
look at the photo and one step more, which is little enough for a small model to beat chance.
"""

import json
import os
import random
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from core.english.words import in_letters, plural

# Model-labelled: the classes that serve each purpose.
USES = {
    "get from one town to another": "bicycle, car, motorcycle, airplane, bus, train, truck, boat, horse",
    "have something to eat": "banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake",
    "check their email": "laptop, cell phone, keyboard",
    "sit or lie down for a rest": "chair, couch, bed, bench",
    "play a sport": "frisbee, skis, snowboard, sports ball, baseball bat, skateboard, surfboard, tennis racket",
    "study an animal": "bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe",
    "wash their hands": "sink",
    "find out the time": "clock, cell phone, laptop",
    "keep dry in the rain": "umbrella, car, bus, truck, train",
    "cook or chill food": "oven, microwave, toaster, refrigerator",
}
LETTERS = "ABCD"
LEAST_SHARE = 0.02  # of the photo, that an object must fill to be asked about
MOST_COUNTED = 4


def questions(photo: dict[str, Any]) -> Iterator[dict[str, object]]:
    draw = random.Random(photo["image"])
    counts, shares = photo["objects"], photo["largest_box_fraction"]
    clear = {name for name, share in shares.items() if share >= LEAST_SHARE}
    served = [use for use, names in USES.items() if clear.intersection(names.split(", "))]
    unserved = [use for use, names in USES.items() if counts.keys().isdisjoint(names.split(", "))]
    if not served or len(unserved) < len(LETTERS) - 1:
        return

    right = draw.choice(served)
    uses = [right, *draw.sample(unserved, len(LETTERS) - 1)]
    draw.shuffle(uses)
    question = "What could people do with what is in this photo?"
    options = dict(zip(LETTERS, uses, strict=True))
    yield {"category": "choice", "question": question, "options": options, "answer": LETTERS[uses.index(right)]}

    is_served = draw.random() < 0.5
    use = draw.choice(served if is_served else unserved)
    question = f"Would anything in this photo help people to {use}?\nAnswer yes or no."
    yield {"category": "yes or no", "question": question, "answer": "yes" if is_served else "no"}

    if countable := sorted(name for name in clear if counts[name] <= MOST_COUNTED):
        name = max(countable, key=shares.get)
        more = draw.randint(2, 4)
        question = f"If {in_letters(more)} more {plural(name)} were added to this photo, how many would there be?"
        yield {"category": "sum", "question": f"{question}\nAnswer with a number.", "answer": str(counts[name] + more)}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("rows", type=Path)
    arguments = parser.parse_args()
    lines = []
    for photo in map(json.loads, arguments.photos.read_text("utf-8").splitlines()):
        image = os.path.relpath(arguments.photos.parent / photo["image"], arguments.rows.parent)
        shared = {"image": image, "split": photo["coco_split"], "type": "reasoning"}
        lines += [json.dumps(shared | row) + "\n" for row in questions(photo)]
    arguments.rows.write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
