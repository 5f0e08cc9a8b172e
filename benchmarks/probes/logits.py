"""Print, as JSON, each default model's log-odds of yes for the same questions about every photo in a folder."""

import json
import sys
from pathlib import Path

from core.dentist.existence import question_about
from core.dentist.panel import YES_OR_NO
from core.media.image import read_image
from core.models import adapters, defaults, registry

THINGS = ("person", "cat", "dog", "cup", "spoon", "table", "flag", "rocket", "car", "tree")
QUESTIONS = [YES_OR_NO.format(question_about(thing)) for thing in THINGS]
MODELS = {defaults.SMALL_VISION: adapters.MODEL, defaults.VQA: adapters.WITNESSES["vqa"].role}


def main(folder: str) -> None:
    photos = [read_image(file) for file in sorted(Path(folder).glob("*.jpg"))]
    logits = {}
    for spec, role in MODELS.items():
        model = registry.get(role, spec)
        logits[spec] = [reply.logit for photo in photos for reply in model.look(photo).weigh(QUESTIONS)]
    print(json.dumps(logits))


if __name__ == "__main__":
    main(*sys.argv[1:])
