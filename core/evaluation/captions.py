"""The human control. People's captions are true, so they should pass; with a wrong word planted, they should not."""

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


def evaluate(data: Dataset, settings: ImageSettings, plant: Plant | None = None) -> Figures:
    """Score the captions as they are or, with `plant`, those that have exactly one such word, with it made wrong."""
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
