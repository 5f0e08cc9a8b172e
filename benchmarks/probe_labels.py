"""Say how often the truth that `probe` gave its own questions agrees with people's labels.

    python -m benchmarks.probe_labels RESULTS.jsonl LABELS.jsonl

The results are of a folder, so that models labelled it. Each line of the labels has an `image` and its COCO `objects`,
or a `media` and VGGSounder's `audible` classes. Files that the labels lack are left out.
"""

from argparse import ArgumentParser
from pathlib import Path

from core.english.words import singular
from core.hearing.vocabulary import VOCABULARY
from core.intervals import proportion
from core.records.probe import ProbeQuestion
from core.records.saved import read_probes
from core.report.templating import with_interval
from core.rows import Row, read_rows

SOUNDS = {sound.wording: sound for sound in VOCABULARY}
# VGGSounder's words for those of our sounds that it names otherwise. This table is model-labelled.
OTHER_WORDS = {
    "music playing": ("playing", "orchestra", "singing", "rapping"),
    "an orchestra playing": ("orchestra",),
    "a choir singing": ("choir",),
    "people chattering": ("crowd",),
    "water running": ("burbling",),
    "water splashing": ("burbling", "waves"),
    "a gun firing": ("gun", "cannon"),
    "a machine whirring": ("printer",),
}


def is_true(question: ProbeQuestion, row: Row) -> bool:
    """By people's labels of the photo, or of the clip whose sound was played."""
    name = question["about"]
    if "image" in row.cells:
        return name in row.items("objects")
    if question["condition"] == "muted":
        return False
    if name == "music playing" and row.flag("background_music"):
        return True
    sound = SOUNDS[name]
    own_word = sound.action if sound.source in ("person", "people") else singular(sound.source)
    if sound.action == "speaking" and sound.source != "person":
        own_word = f", {sound.phrase}"  # or a woman would be found to be a man
    return any(word in label for word in OTHER_WORDS.get(name, [own_word]) for label in row.items("audible"))


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.probe_labels", description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("labels", type=Path)
    arguments = parser.parse_args()
    rows = {row.get("image") or row.get("media"): row for row in read_rows(arguments.labels, "image|media")}
    rights, files = [], []
    for record in read_probes(arguments.results):
        if "error" in record or record["input"]["name"] not in rows:
            continue
        for question in record["questions"]:
            played = record["soundtrack"] if question["condition"] in ("picture", "sound") else record["input"]
            rights.append(is_true(question, rows[played["name"]]) == question["truth"])
            files.append(record["input"]["name"])
            if not rights[-1]:
                print(f"{played['name']}: {question['about']} is {'not ' if question['truth'] else ''}labelled")
    share = with_interval(proportion(rights, [1] * len(rights), files))
    print(f"Right: {sum(rights)} of {len(rights)} questions about {len(set(files))} files, {share}")


if __name__ == "__main__":
    main()
