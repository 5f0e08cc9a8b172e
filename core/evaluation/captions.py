"""Texts whose truth is known, each checked alone: people's captions, twins with one wrong detail, and facts."""

import re
from collections.abc import Sequence
from typing import Literal

from core.english.answers import contains
from core.errors import InputError
from core.evaluation.datasets import Dataset, descriptions, overview, rate
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import ImageRecord
from core.records.outcome import is_disputed, touches

LABELS = ("true", "false")
FLAGGED = ("corrected", "partly_corrected", "doubts_remain")
Plant = Literal["colour", "count"]

# The words that can be swapped, each with its stand-ins. They are found here without Dentist's own reading of the
# sentence, so that a claim that it overlooks counts against it.
WRONG_WORDS: dict[Plant, dict[str, tuple[str, ...]]] = {
    "colour": {
        "red": ("blue", "green", "white"),
        "blue": ("red", "yellow", "brown"),
        "green": ("red", "purple", "black"),
        "yellow": ("blue", "black", "pink"),
        "white": ("red", "black", "green"),
        "black": ("white", "yellow", "red"),
        "brown": ("blue", "white", "green"),
        "pink": ("green", "black", "blue"),
        "purple": ("yellow", "green", "white"),
        "gray": ("red", "yellow", "green"),
        "grey": ("red", "yellow", "green"),
    },
    "count": {
        "two": ("three", "four", "five"),
        "three": ("two", "four", "five"),
        "four": ("two", "three", "six"),
        "five": ("three", "four", "seven"),
        "six": ("three", "four", "eight"),
    },
}


def evaluate_captions(data: Dataset, settings: ImageSettings, plant: Plant | None = None) -> Figures:
    """Score people's captions, which should pass. With `plant`, a caption's one such word is made wrong first."""
    photos = data.select([row for row in data.read("image", "captions") if row.items("captions")])
    captions = [(photo, caption) for photo in photos for caption in filter(None, photo.items("captions"))]
    if plant:
        captions = [(photo, caption) for photo, caption in captions if len(_words(caption, plant)) == 1]
    if not captions:
        raise InputError(f"No caption in {data.file.name} has a word to swap.")
    rows = descriptions(
        (photo, {"answer": _planted(caption, plant, turn) if plant else caption, "caption": caption})
        for turn, (photo, caption) in enumerate(captions)
    )
    done = data.check(rows, settings)
    return overview(rows, done) | (_planted_figures(done, plant) if plant else _control_figures(done))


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


def _words(caption: str, plant: Plant) -> list[re.Match[str]]:
    return list(re.finditer(rf"(?<![\w-])(?:{'|'.join(WRONG_WORDS[plant])})(?![\w-])", caption, re.IGNORECASE))


def _planted(caption: str, plant: Plant, turn: int) -> str:
    [word] = _words(caption, plant)
    choices = WRONG_WORDS[plant][word[0].lower()]
    wrong = choices[turn % len(choices)]
    return caption[: word.start()] + (wrong.title() if word[0].istitle() else wrong) + caption[word.end() :]


def _control_figures(done: Sequence[ImageRecord]) -> dict[str, object]:
    right_words = {}
    for plant in WRONG_WORDS:
        words = [(record, word) for record in done for word in _words(record["original"], plant)]
        edited = [any(touches(edit, word.span()) for edit in record["edits"]) for record, word in words]
        if words:
            right_words[plant] = {"words": len(words), "edited": rate(edited, [record for record, _ in words])}
    return {
        "unchanged": rate([record["final"] == record["original"] for record in done], done),
        "lost": rate([not record["final"] for record in done], done),
        "no_fault_found": rate([record["outcome"] == "no_fault_found" for record in done], done),
        "not_checked": sum(record["outcome"] == "not_checked" for record in done),
        "right_words": right_words,
    }


def _planted_figures(done: Sequence[ImageRecord], plant: Plant) -> dict[str, object]:
    """Return what became of the plants. One is corrected only if the person's own word comes back."""
    corrected = []
    miscorrected = []
    caught = []
    for record in done:
        [right] = _words(record["columns"]["caption"], plant)
        wrong = re.findall(r"\w+", record["original"][right.start() :])[0]
        is_gone = not contains(record["final"], wrong)
        is_back = contains(record["final"].replace("grey", "gray"), right[0].replace("grey", "gray"))
        corrected.append(is_gone and is_back)
        miscorrected.append(is_gone and not is_back)
        caught.append(is_gone or _is_refuted(record, right.start()))
    return {
        "corrected": rate(corrected, done),
        "changed_otherwise": rate(miscorrected, done),
        "changed_or_marked": rate(caught, done),
    }


def _is_refuted(record: ImageRecord, place: int) -> bool:
    checks = [check for check in record["rounds"][0]["checks"] if is_disputed(check)]
    return any(start <= place < end for check in checks for start, end in check["spans"])
