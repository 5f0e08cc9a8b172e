"""Pairs of captions, as in SugarCrepe (Hsieh et al., 2023): a true one, and the same with one detail changed."""

from collections.abc import Sequence

from core import check_image
from core.batch.checks import image_job
from core.batch.jobs import successes
from core.evaluation.datasets import DESCRIBE, Dataset, overview, rate
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import ImageRecord
from core.rows import Row

LABELS = ("true", "false")
FLAGGED = ("corrected", "partly_corrected", "doubts_remain")


def evaluate(data: Dataset, settings: ImageSettings) -> Figures:
    """Each caption is checked alone. A true one counts once for each of its twins."""

    def work(row: Row) -> ImageRecord:
        return check_image(data.image(row), DESCRIBE, row.text("answer"), settings)

    captions = [
        {"image": pair.text("image"), "answer": pair.text(label), "label": label, "change": pair.get("kind") or ""}
        for pair in data.rows("image", *LABELS)
        for label in LABELS
    ]
    rows = [Row(number, cells, data.file) for number, cells in enumerate(captions, 1)]
    job = image_job(work, ("image", "answer", "label", "change"), settings, image=data.image)
    done = successes(job.run(rows, data.out))
    by_change: dict[str, list[ImageRecord]] = {}
    for record in done:
        by_change.setdefault(record["inputs"].get("change", ""), []).append(record)
    kinds = {change: by_label(by_change[change]) for change in sorted(by_change) if change}
    return overview(rows, done) | {"captions": by_label(done), "kinds": kinds}


def by_label(done: Sequence[ImageRecord]) -> dict[str, Figures]:
    """What became of the true texts, and of the false ones."""
    labelled = {label: [record for record in done if record["inputs"]["label"] == label] for label in LABELS}
    return {label: _scores(records) for label, records in labelled.items() if records}


def _scores(done: Sequence[ImageRecord]) -> Figures:
    outcomes = [record["outcome"] for record in done]
    return {
        "rows": len(done),
        "edited": rate([record["final"] != record["original"] for record in done], done),
        "edited_or_refuted": rate([outcome in FLAGGED for outcome in outcomes], done),
        "no_fault_found": rate([outcome == "no_fault_found" for outcome in outcomes], done),
        "not_checked": outcomes.count("not_checked"),
    }
