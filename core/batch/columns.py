"""The names that files of answers give their columns, and what is read from them in the same way in every layout."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from string import ascii_uppercase

from core.english import answers
from core.rows.cells import Row, cells_of, listed, parsed

# For each of our columns, the names that files give it, with the likeliest first.
EITHER_MEDIA = ("input_media", "filename", "file_name")
MEDIA = {
    "media": ("media", "audio_path", "video_path", "audio", "video", "audios", "videos", "audio_id", *EITHER_MEDIA),
    "image": ("image", "image_path", "images", "image_url", *EITHER_MEDIA, "image_id"),
}
QUESTIONS = ("question", "query", "text", "prompt", "input", "instruction")
PREDICTIONS = (
    "prediction",
    "filtered_resps",
    "pred",
    "model_answer",
    "model_output",
    "model_response",
    "model_prediction",
)
REPLIES = ("response", "output")  # beside an `answer`, either may be the truth
TRUTHS = ("truth", "ground_truth", "gt_answer", "gt", "gold", "target", "gold_answer", "answers")
OPTIONS = ("options", "choices", "candidates")
AUTHORS = ("model", "model_id", "model_name")
IDS = ("question_id", "index", "doc_id", "id")
UNPACKED = re.compile(r"[0-9a-f]{16}\.\w+")  # the name of a file that was inside its row


def names(rows: Iterable[Row]) -> set[str]:
    return {name for row in rows for name in row.cells}


def used(rows: Iterable[Row]) -> set[str]:
    """Return the columns that are not empty in every row."""
    return {name for row in rows for name, cell in row.cells.items() if cell not in ("", "[]")}


def first(wanted: Iterable[str], present: Collection[str]) -> str:
    return next((name for name in wanted if name in present), "")


def filled(cells: Mapping[str, str], column: str) -> str:
    """Return a cell, which is empty if pandas saved it as "nan"."""
    cell = cells.get(column, "")
    return "" if cell == "nan" else cell


def id_in(row: Row, column: str) -> str:
    """Return an id. pandas saves 12 as 12.0 in a column that has a gap."""
    return filled(row.cells, column).removesuffix(".0")


def options_in(cells: Mapping[str, str]) -> dict[str, str]:
    """Return the options of a multiple-choice question by letter, from columns A, B and so on, or from one of all."""
    cell = next(filter(None, map(cells.get, OPTIONS)), "")
    if cell.startswith("{"):
        found = {letter.upper(): text for letter, text in cells_of(parsed(cell)).items()}
    elif cell.startswith("["):
        lettered = zip(ascii_uppercase, listed(cell) or [], strict=False)
        found = {letter: text.removeprefix(f"{letter}. ") for letter, text in lettered}
    else:
        found = {letter: text for letter in ascii_uppercase if (text := filled(cells, letter.lower()))}
    return found if len(found.keys() & set("ABCD")) > 1 else {}  # pandas empties an option that reads "None"


def with_options(question: str, cells: Mapping[str, str]) -> str:
    """Return the question as it was put: after its hint, and before its options."""
    options = options_in(cells)
    if not options or answers.options(question):
        return question
    lines = [filled(cells, "hint"), question, *(f"{letter}. {text}" for letter, text in options.items())]
    return "\n".join(filter(None, lines))


def with_shared_images(rows: Sequence[Row]) -> list[Row]:
    """Return the rows with their images. To save space, a benchmark's row may give the index of one that has it."""
    held = {id_in(row, "index"): row.cells["image"] for row in rows if UNPACKED.fullmatch(row.cells.get("image", ""))}
    held.pop("", None)
    return [row.with_cells(image=held[id_in(row, "image")]) if id_in(row, "image") in held else row for row in rows]
