"""The columns that files of answers have, and what is read from them alike in every layout, such as a conversation."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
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

CONVERSATIONS = ("conversations", "messages", "conversation")
REPLY = "assistant"  # the column that is given the reply
ASKERS = ("human", "user")
BYSTANDERS = ("system", "developer", "tool", "function", "function_call", "observation")
ATTACHMENTS = ("image", "image_url", "audio", "audio_url", "input_audio", "video", "video_url", "url", "path")
PLACEHOLDER = re.compile(r"<(?:image|audio|video)>")  # which shows where the file goes in a prompt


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


def exchanges(rows: Sequence[Row], last_only: bool = False) -> list[Row]:
    """Return a row for each exchange, or for the last of each conversation. Other rows stay as they are."""
    found = []
    for row in rows:
        column = next(filter(row.cells.get, CONVERSATIONS), "")
        turns = list(_exchanges(row.cells.get(column, "")))
        others = {name: cell for name, cell in row.cells.items() if name != column}
        if not turns:
            found.append(replace(row, fault=f"its {column} holds no question") if column else row)
        elif last_only or len(turns) == 1:
            found.append(replace(row, cells=others | turns[-1]))
        else:
            places = [{"source_row": str(row.number), "turn": str(turn)} for turn in range(1, len(turns) + 1)]
            found += [replace(row, cells=others | cells | place) for cells, place in zip(turns, places, strict=True)]
    return [replace(row, number=number) for number, row in enumerate(found, 1)]


def without_placeholders(question: str) -> str:
    return PLACEHOLDER.sub("", question).strip()


def _exchanges(cell: str) -> Iterator[dict[str, str]]:
    """Yield the cells of each exchange, with every file that has been attached so far."""
    asked: list[str] = []
    files: defaultdict[str, list[str]] = defaultdict(list)

    def cells() -> dict[str, str]:
        return {"question": without_placeholders("\n".join(asked))} | {name: json.dumps(files[name]) for name in files}

    turns = parsed(cell)
    for turn in turns if isinstance(turns, list) else []:
        fields = turn if isinstance(turn, dict) else {}
        role = str(fields.get("from") or fields.get("role") or "system").strip().lower()
        content = fields.get("value", fields.get("content"))
        parts = list(map(cells_of, content if isinstance(content, list) else [{"text": content}]))
        text = "\n".join(part["text"] for part in parts if part.get("text"))
        if role in ASKERS:
            asked.append(text)
            for column, file in filter(None, map(_attachment, parts)):
                files[column].append(file)
        elif role not in BYSTANDERS and asked and text:
            yield cells() | {REPLY: text}
            asked.clear()
    if asked:
        yield cells()


def _attachment(part: dict[str, str]) -> tuple[str, str] | None:
    """Return our column for the file that a part attaches, and the cell that names it."""
    key = next(filter(part.get, ATTACHMENTS), None)
    if key is None:
        return None
    inner = cells_of(parsed(part[key]))
    return "image" if "image" in part.get("type", key) else "media", inner.get("url") or inner.get("data") or part[key]
