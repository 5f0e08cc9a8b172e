"""Rows that hold a conversation, in ShareGPT's or OpenAI's shape, as one row for each question and its reply."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.rows.cells import Row, cells_of, parsed

COLUMNS = ("conversations", "messages", "conversation")
REPLY = "assistant"  # the column that is given the reply
ASKERS = ("human", "user")
BYSTANDERS = ("system", "developer", "tool", "function", "function_call", "observation")
ATTACHMENTS = ("image", "image_url", "audio", "audio_url", "input_audio", "video", "video_url", "url", "path")
PLACEHOLDER = re.compile(r"<(?:image|audio|video)>")  # which shows where the file goes in a prompt


def exchanges(rows: Sequence[Row], last_only: bool = False) -> list[Row]:
    """Return a row for each exchange, or for the last of each conversation. Other rows stay as they are."""
    found = []
    for row in rows:
        column = next(filter(row.cells.get, COLUMNS), "")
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
