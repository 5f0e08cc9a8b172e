"""CHAIR (Rohrbach et al., 2018): how many of the objects in a description are not in the image."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from core.dentist.existence import indefinite
from core.english.edits import edited, shifted
from core.english.reader import read
from core.english.words import singular
from core.errors import InputError
from core.evaluation.datasets import Dataset, files_in, overview, rate
from core.intervals import Counts, changes, compare, estimate, share
from core.media.limits import require_file
from core.options import DESCRIBE, ImageSettings
from core.records import Figures
from core.records.dentist import ImageRecord
from core.records.outcome import doubts, touches
from core.rows import Row, read_rows, read_text, rows_from

ANIMALS = ("bird", "cat", "dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "animal", "cub")
# Pairs of words that CHAIR reads as one, beside the two-word synonyms.
PAIRS = {
    **{f"{age} {animal}": animal for age in ("baby", "adult") for animal in ANIMALS},
    **{f"passenger {vehicle}": vehicle for vehicle in ("jet", "train")},
    **{"bow tie": "tie", "toilet seat": "toilet", "home plate": "", "train track": ""},
}
METRICS = {"chair_s": share("hallucinates", "rows"), "chair_i": share("false", "mentions")}
PLANTINGS = ("{caption} next to {thing}.", "{caption}. There is also {thing}.", "{caption}, with {thing} nearby.")


class Synonyms:
    """CHAIR's list: on each line, a class and then the other words for it."""

    def __init__(self, path: Path) -> None:
        lines = [line.split(",") for line in read_text(require_file(path, "a list of synonyms")).splitlines()]
        self.classes = {_normal(word): line[0].strip() for line in lines for word in line if word.strip()}

    def named_in(self, text: str) -> list[str]:
        """Return the class of every mention, in order."""
        words = _normal(read(text).text).split()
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

    def present(self, photo: Row) -> set[str]:
        """Return the classes that a photo's labels or captions name."""
        return set(photo.items("objects")).union(*map(self.named_in, photo.items("captions")))


def photos(file: Path, captions: Path | None) -> list[Row]:
    """Return rows of `image`, `objects` and `captions`, from such a file or from COCO's own annotations."""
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
        cells = [
            {"image": image["file_name"], "objects": sorted(objects[image["id"]]), "captions": texts[image["id"]]}
            for image in instances["images"]
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file.name} or its captions are not in COCO's annotation format.") from error
    return rows_from(cells, file)


def _normal(text: str) -> str:
    return " ".join(singular(word) for word in re.findall(r"[a-z]+(?:-[a-z]+)*", text.lower()))


def evaluate(
    data: Dataset, settings: ImageSettings, synonyms: Path | None, captions: Path | None, plant: bool
) -> Figures:
    """Score the model's descriptions or, with `plant`, true captions with one absent object put in."""
    words = Synonyms(synonyms or data.file.with_name("chair_synonyms.txt"))
    everything = photos(data.file, captions)
    rows = data.select([row for row in everything if not plant or row.items("captions")])
    rows = [row.with_cells(question=DESCRIBE) for row in rows]
    if plant:
        scenes = [set(row.items("objects")) for row in everything]
        rows = [_planted(row, _likely_but_absent(words.present(row), scenes)) for row in rows]
    done = data.check(rows, settings)
    by_number = {row.number: row for row in rows}
    figures = overview(rows, done) | _figures(words, done, [words.present(by_number[one["row"]]) for one in done])
    if plant:
        removed = [record["columns"]["planted"] not in words.named_in(record["final"]) for record in done]
        caught = [record["columns"]["planted"] not in _unmarked(words, record) for record in done]
        figures |= {"plants_removed": rate(removed, done), "plants_removed_or_marked": rate(caught, done)}
    return figures


def _figures(words: Synonyms, done: Sequence[ImageRecord], truths: Sequence[set[str]]) -> dict[str, object]:
    images = files_in(done)
    pairs = list(zip(done, truths, strict=True))
    before = [_objects(words.named_in(record["original"]), truth) for record, truth in pairs]
    after = [_objects(words.named_in(record["final"]), truth) for record, truth in pairs]
    harm = [_harm(words, record, truth) for record, truth in pairs]
    return {
        **changes([not row["hallucinates"] for row in before], [not row["hallucinates"] for row in after]),
        "cut_off": sum(record["cut_off"] for record in done),
        "mentions": {"before": sum(row["mentions"] for row in before), "after": sum(row["mentions"] for row in after)},
        "true_objects_kept": estimate(share("kept", "true"), harm, images),
        "false_objects": sum(row["false"] for row in harm),
        "false_objects_removed_or_marked": estimate(share("caught", "false"), harm, images),
        "true_sentences": sum(row["sentences"] for row in harm),
        "true_sentences_edited": estimate(share("edited", "sentences"), harm, images),
        "true_sentences_lost": estimate(share("lost", "sentences"), harm, images),
        "words_kept": estimate(share("words", "original_words"), harm, images),
        "metrics": compare(METRICS, before, after, images),
    }


def _objects(named: Sequence[str], truth: set[str]) -> Counts:
    false = [name for name in named if name not in truth]
    return {"rows": 1, "hallucinates": bool(false), "mentions": len(named), "false": len(false)}


def _harm(words: Synonyms, record: ImageRecord, truth: set[str]) -> Counts:
    """Count what the correction cost. A sentence is true if it names no absent class, which is all that labels tell."""
    true = truth & set(words.named_in(record["original"]))
    false = set(words.named_in(record["original"])) - truth
    spans = [one["span"] for one in record["sentences"] if truth.issuperset(words.named_in(one["text"]))]
    remains = [_what_remains(record, *span) for span in spans]
    return {
        "true": len(true),
        "kept": len(true & set(words.named_in(record["final"]))),
        "false": len(false),
        "caught": len(false - _unmarked(words, record)),
        "sentences": len(spans),
        "edited": sum(text != record["original"][start:end] for (start, end), text in zip(spans, remains, strict=True)),
        "lost": sum(not any(map(str.isalnum, text)) for text in remains),
        "words": len(read(record["final"]).text.split()),
        "original_words": len(read(record["original"]).text.split()),
    }


def _what_remains(record: ImageRecord, start: int, end: int) -> str:
    """Return what the edits leave of a stretch of the original answer."""
    edits = shifted([edit for edit in record["edits"] if touches(edit, (start, end))], -start)
    return edited(record["original"][start:end], [{**edit, "start": max(0, edit["start"])} for edit in edits])


def _unmarked(words: Synonyms, record: ImageRecord) -> set[str]:
    """Return the classes that the final answer names, and that are not refuted."""
    doubted = [check["about"] for check in doubts(record) if check["kind"] == "object"]
    return set(words.named_in(record["final"])) - {name for about in doubted for name in words.named_in(about)}


def _likely_but_absent(truth: set[str], scenes: Sequence[set[str]]) -> str:
    """Return the absent object that most often appears beside the present ones, as in adversarial POPE."""
    together: Counter[str] = Counter()
    for scene in scenes:
        together.update(dict.fromkeys(sorted(scene - truth), len(scene & truth)))
    if not together:
        raise InputError("Planting needs other photos, with objects that this one lacks.")
    return together.most_common(1)[0][0]


def _planted(row: Row, name: str) -> Row:
    caption = row.items("captions")[0].strip().rstrip(" .")
    answer = PLANTINGS[row.number % len(PLANTINGS)].format(caption=caption, thing=indefinite(name))
    return row.with_cells(answer=answer, planted=name)
