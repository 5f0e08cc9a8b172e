"""CHAIR (Rohrbach et al., 2018): how many of the objects in a description are not in the image."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from core import ImageSettings, check_image
from core.dentist.existence import indefinite
from core.errors import InputError
from core.evaluation.batches import image_job, tally
from core.evaluation.coco import Synonyms, photos
from core.evaluation.datasets import Dataset
from core.evaluation.intervals import Counts, changes, compare, estimate, share
from core.evaluation.jobs import successes
from core.records import Record
from core.rows import Row

PROMPT = "Describe this image in detail."
METRICS = {"chair_s": share("hallucinates", "rows"), "chair_i": share("false", "mentions")}
PLANTINGS = ("{caption} next to {thing}.", "{caption}. There is also {thing}.", "{caption}, with {thing} nearby.")


def evaluate(
    data: Dataset, settings: ImageSettings, synonyms: Path | None, captions: Path | None, plant: bool
) -> Record:
    """With `plant`, the text is a true caption with one absent object put in, not the model's description."""
    words = Synonyms(synonyms or data.file.with_name("chair_synonyms.txt"))
    everything = photos(data.file, captions)
    rows = data.select([row for row in everything if not plant or row.items("captions")])
    scenes = [set(row.items("objects")) for row in everything] if plant else []

    def work(row: Row) -> Record:
        truth = set(row.items("objects")).union(*map(words.named_in, row.items("captions")))
        planted = _likely_but_absent(truth, scenes) if plant else None
        answer = _planted(row, planted) if planted else row.get("answer")
        return check_image(data.image(row), PROMPT, answer, settings) | {"truth": sorted(truth), "planted": planted}

    done = successes(image_job(work, ("image", "answer"), settings, plant=plant).run(rows, data.out))
    images = [record["image"] for record in done]
    before, after = ([_counts(words, record, when) for record in done] for when in ("original", "final"))
    summary = tally(rows, done) | {
        **changes(*([not row["hallucinates"] for row in side] for side in (before, after))),
        "cut_off": sum(record["cut_off"] for record in done),
        "mentions": {"before": sum(row["mentions"] for row in before), "after": sum(row["mentions"] for row in after)},
        "true_objects_kept": estimate(share("kept", "true"), after, images),
        "words_kept": estimate(share("words", "original_words"), after, images),
        "metrics": compare(METRICS, before, after, images),
    }
    return summary | ({"plants_removed": estimate(share("unplanted", "rows"), after, images)} if plant else {})


def _counts(words: Synonyms, record: Record, when: str) -> Counts:
    named, truth = words.named_in(record[when]), set(record["truth"])
    false, true = [name for name in named if name not in truth], truth & set(words.named_in(record["original"]))
    return {
        "rows": 1,
        "hallucinates": bool(false),
        "mentions": len(named),
        "false": len(false),
        "true": len(true),
        "kept": len(true & set(named)),
        "unplanted": record["planted"] not in named,
        "words": len(record[when].split()),
        "original_words": len(record["original"].split()),
    }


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
