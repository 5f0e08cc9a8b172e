"""Texts that are labelled true or false, each checked alone: pairs of captions, and people's facts."""

from collections.abc import Sequence

from core.errors import InputError
from core.evaluation.datasets import Dataset, descriptions, overview, rate
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import ImageRecord

LABELS = ("true", "false")
FLAGGED = ("corrected", "partly_corrected", "doubts_remain")


def evaluate_pairs(data: Dataset, settings: ImageSettings) -> Figures:
    """Score true captions and twins with one wrong detail, as in SugarCrepe (Hsieh et al., 2023).

    A true caption counts once for each of its twins.
    """
    rows = descriptions(
        (pair, {"answer": pair.text(label), "label": label, "change": pair.get("kind")})
        for pair in data.rows("image", *LABELS)
        for label in LABELS
    )
    done = data.check(rows, settings)
    changes = sorted({record["columns"]["change"] for record in done} - {""})
    kinds = {change: _by_label([one for one in done if one["columns"]["change"] == change]) for change in changes}
    return overview(rows, done) | {"captions": _by_label(done), "kinds": kinds}


def evaluate_facts(data: Dataset, settings: ImageSettings) -> Figures:
    """Score FaithScore's facts (Jing et al., 2024). Answers about one photo often share one, and it counts once."""
    facts = {
        (photo.text("image"), fact, label): (photo, {"answer": fact, "label": label})
        for photo in data.rows("image", "true_facts|false_facts")
        for label in LABELS
        for fact in filter(None, photo.items(f"{label}_facts"))
    }
    if not facts:
        raise InputError(f"These rows of {data.file.name} have no facts.")
    rows = descriptions(facts.values())
    done = data.check(rows, settings)
    return overview(rows, done) | {"facts": _by_label(done)}


def _by_label(done: Sequence[ImageRecord]) -> dict[str, Figures]:
    """Return what became of the true texts, and of the false ones."""
    labelled = {label: [record for record in done if record["columns"]["label"] == label] for label in LABELS}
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
