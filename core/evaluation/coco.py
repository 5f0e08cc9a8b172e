"""COCO's object labels, and CHAIR's way of finding those objects in text."""

import json
import re
from collections import defaultdict
from pathlib import Path

from core.english.words import singular
from core.errors import InputError
from core.media.limits import require_file
from core.rows import Row, read_rows, read_text

ANIMALS = ("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "animal", "cub")
# Pairs of words that CHAIR reads as one, beside the two-word synonyms.
PAIRS = {
    **{f"{age} {animal}": animal for age in ("baby", "adult") for animal in ANIMALS},
    **{f"passenger {vehicle}": vehicle for vehicle in ("jet", "train")},
    **{"bow tie": "tie", "toilet seat": "toilet", "home plate": "", "train track": ""},
}


class Synonyms:
    """CHAIR's list: on each line, a class and then the other words for it."""

    def __init__(self, path: Path) -> None:
        lines = [line.split(",") for line in read_text(require_file(path, "a list of synonyms")).splitlines()]
        self.classes = {_normal(word): line[0].strip() for line in lines for word in line if word.strip()}

    def named_in(self, text: str) -> list[str]:
        """The class of every mention, in order."""
        words, found = _normal(text).split(), []
        if "toilet" in words:
            words = [word for word in words if word != "seat"]
        while words:
            pair = " ".join(words[:2])
            is_pair = len(words) > 1 and (pair in PAIRS or pair in self.classes)
            found.append(PAIRS.get(pair, pair) if is_pair else words[0])
            words = words[1 + is_pair :]
        return [self.classes[word] for word in found if word in self.classes]


def photos(file: Path, captions: Path | None) -> list[Row]:
    """Rows of `image`, `objects` and `captions`, from such a file or from COCO's own instances and captions files."""
    if file.suffix.lower() != ".json":
        return read_rows(file, "image", "objects")
    try:
        instances = json.loads(read_text(require_file(file, "COCO's instances")))
        names = {category["id"]: category["name"] for category in instances["categories"]}
        objects, texts = defaultdict(set), defaultdict(list)
        for annotation in instances["annotations"]:
            objects[annotation["image_id"]].add(names[annotation["category_id"]])
        for annotation in json.loads(read_text(captions))["annotations"] if captions else ():
            texts[annotation["image_id"]].append(annotation["caption"])
        cells = [
            (image["file_name"], sorted(objects[image["id"]]), texts[image["id"]]) for image in instances["images"]
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file.name} or its captions are not in COCO's annotation format.") from error
    return [
        Row(number, {"image": image, "objects": json.dumps(labels), "captions": json.dumps(lines)}, file)
        for number, (image, labels, lines) in enumerate(cells, 1)
    ]


def _normal(text: str) -> str:
    return " ".join(singular(word) for word in re.findall(r"[a-z]+(?:-[a-z]+)*", text.lower()))
