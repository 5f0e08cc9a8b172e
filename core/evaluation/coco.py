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
        words = _normal(text).split()
        found = []
        if "toilet" in words:
            words = [word for word in words if word != "seat"]
        while words:
            pair = " ".join(words[:2])
            if pair in PAIRS or pair in self.classes:
                found.append(PAIRS.get(pair, pair))
                del words[:2]
            else:
                found.append(words.pop(0))
        return [self.classes[word] for word in found if word in self.classes]


def photos(file: Path, captions: Path | None) -> list[Row]:
    """Rows of `image`, `objects` and `captions`, from such a file or from COCO's own instances and captions files."""
    text = read_text(require_file(file, "a file of photos")) if file.suffix.lower() == ".json" else ""
    if not text.lstrip().startswith("{"):
        return read_rows(file, "image", "objects")
    try:
        instances = json.loads(text)
        names = {category["id"]: category["name"] for category in instances["categories"]}
        objects = defaultdict(set)
        texts = defaultdict(list)
        for annotation in instances["annotations"]:
            objects[annotation["image_id"]].add(names[annotation["category_id"]])
        if captions:
            for annotation in json.loads(read_text(require_file(captions, "COCO's captions")))["annotations"]:
                texts[annotation["image_id"]].append(annotation["caption"])
        rows = []
        for number, image in enumerate(instances["images"], 1):
            cells = {
                "image": image["file_name"],
                "objects": json.dumps(sorted(objects[image["id"]])),
                "captions": json.dumps(texts[image["id"]]),
            }
            rows.append(Row(number, cells, file))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file.name} or its captions are not in COCO's annotation format.") from error
    return rows


def _normal(text: str) -> str:
    return " ".join(singular(word) for word in re.findall(r"[a-z]+(?:-[a-z]+)*", text.lower()))
