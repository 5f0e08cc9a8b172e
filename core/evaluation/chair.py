"""CHAIR (Rohrbach et al., 2018): how many of the objects in a description are not in the image."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from core import check_image
from core.batch.checks import image_job
from core.batch.jobs import successes
from core.dentist.existence import indefinite
from core.english.edits import edited, shifted
from core.english.reader import read
from core.english.sentences import Span
from core.english.words import singular
from core.errors import InputError
from core.evaluation.datasets import DESCRIBE, Dataset, images_of, overview, rate
from core.intervals import Counts, changes, compare, estimate, share
from core.media.limits import require_file
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import ImageRecord
from core.records.outcome import doubts, touches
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


METRICS = {"chair_s": share("hallucinates", "rows"), "chair_i": share("false", "mentions")}
PLANTINGS = ("{caption} next to {thing}.", "{caption}. There is also {thing}.", "{caption}, with {thing} nearby.")


class ChairRecord(ImageRecord):
    """A treatment, with the classes that are in the image, and the one that was planted in the text."""

    truth: list[str]
    planted: str | None


def evaluate(
    data: Dataset, settings: ImageSettings, synonyms: Path | None, captions: Path | None, plant: bool
) -> Figures:
    """With `plant`, the text is a true caption with one absent object put in, not the model's description."""
    words = Synonyms(synonyms or data.file.with_name("chair_synonyms.txt"))
    everything = photos(data.file, captions)
    rows = data.select([row for row in everything if not plant or row.items("captions")])
    scenes = [set(row.items("objects")) for row in everything] if plant else []

    def work(row: Row) -> ChairRecord:
        truth = set(row.items("objects")).union(*map(words.named_in, row.items("captions")))
        planted = _likely_but_absent(truth, scenes) if plant else None
        answer = _planted(row, planted) if planted else row.get("answer")
        record = check_image(data.image(row), DESCRIBE, answer, settings)
        return ChairRecord(**record, truth=sorted(truth), planted=planted)

    done = successes(image_job(work, ("image", "answer"), settings, image=data.image, plant=plant).run(rows, data.out))
    figures = overview(rows, done) | _figures(words, done)
    if plant:
        removed = [record["planted"] not in words.named_in(record["final"]) for record in done]
        caught = [record["planted"] not in _unmarked(words, record) for record in done]
        figures |= {"plants_removed": rate(removed, done), "plants_removed_or_marked": rate(caught, done)}
    return figures


def _figures(words: Synonyms, done: Sequence[ChairRecord]) -> dict[str, object]:
    images = images_of(done)
    before = [_objects(words, record, record["original"]) for record in done]
    after = [_objects(words, record, record["final"]) for record in done]
    harm = [_harm(words, record) for record in done]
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


def _objects(words: Synonyms, record: ChairRecord, text: str) -> Counts:
    named = words.named_in(text)
    false = [name for name in named if name not in record["truth"]]
    return {"rows": 1, "hallucinates": bool(false), "mentions": len(named), "false": len(false)}


def _harm(words: Synonyms, record: ChairRecord) -> Counts:
    """A sentence counts as true if it names no absent class, which is all that the labels can tell."""
    truth = set(record["truth"])
    true = truth & set(words.named_in(record["original"]))
    false = set(words.named_in(record["original"])) - truth
    places = [one["span"] for one in record["sentences"] if truth.issuperset(words.named_in(one["text"]))]
    spans = [Span(record["original"][start:end], start, end) for start, end in places]
    remains = [_what_remains(span, record) for span in spans]
    return {
        "true": len(true),
        "kept": len(true & set(words.named_in(record["final"]))),
        "false": len(false),
        "caught": len(false - _unmarked(words, record)),
        "sentences": len(spans),
        "edited": sum(text != span.text for span, text in zip(spans, remains, strict=True)),
        "lost": sum(not any(map(str.isalnum, text)) for text in remains),
        "words": len(read(record["final"]).text.split()),
        "original_words": len(read(record["original"]).text.split()),
    }


def _what_remains(sentence: Span, record: ImageRecord) -> str:
    edits = [edit for edit in record["edits"] if touches(edit, (sentence.start, sentence.end))]
    inside = shifted(edits, -sentence.start)
    for edit in inside:
        edit["start"] = max(0, edit["start"])
    return edited(sentence.text, inside)


def _unmarked(words: Synonyms, record: ChairRecord) -> set[str]:
    """The classes that the final answer names, and that are not refuted."""
    doubted = [check["about"] for check in doubts(record) if check["kind"] == "object"]
    return set(words.named_in(record["final"])) - {name for about in doubted for name in words.named_in(about)}


def _likely_but_absent(truth: set[str], scenes: Sequence[set[str]]) -> str:
    """As in adversarial POPE: the absent object that most often appears beside the present ones."""
    together: Counter[str] = Counter()
    for scene in scenes:
        together.update(dict.fromkeys(sorted(scene - truth), len(scene & truth)))
    if not together:
        raise InputError("Planting needs other photos, with objects that this one lacks.")
    return together.most_common(1)[0][0]


def _planted(row: Row, name: str) -> str:
    caption = row.items("captions")[0].strip().rstrip(" .")
    return PLANTINGS[row.number % len(PLANTINGS)].format(caption=caption, thing=indefinite(name))
