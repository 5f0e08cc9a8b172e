"""Write to the terminal, so that no model's or user's text can steer it, and lay out a command's figures."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TextIO

from core.records import Figures
from core.render.terminal import one_line

# Control characters but tab and line feed, those that reorder text, and halves of a pair, which cannot be encoded.
UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Output:
    """What a command prints. One whose figures need no other wording returns them bare."""

    record: Mapping[str, object]
    """What is printed with --json."""
    lines: Iterable[str]
    """What is printed without it."""
    failure: str = ""
    """Why the command fails, though it has something to print."""


def say(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    safe = UNSAFE.sub("\ufffd", text)
    print(safe.encode(encoding, "backslashreplace").decode(encoding), file=stream)


def summary_lines(figures: Figures) -> Iterator[str]:
    """Lay out figures: a dictionary of dictionaries as a Markdown table, and anything else as one line."""
    for name, value in figures.items():
        if name in ("format", "kind") or value in ({}, []):
            continue
        if isinstance(value, dict) and all(isinstance(row, dict) for row in value.values()):
            yield ""
            yield from _table(name, value)
            yield ""
        else:
            yield f"{_cell(name)}: {_cell(value)}"


def _table(title: str, rows: Mapping[str, Figures]) -> Iterator[str]:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    header = _cells([title, *columns])
    body = [_cells([name, *map(row.get, columns)]) for name, row in rows.items()]
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    rule = ["-" * width for width in widths]
    for cells in (header, rule, *body):
        padded = map(str.ljust, cells, widths)
        yield f"| {' | '.join(padded)} |"


def _cells(values: Iterable[object]) -> list[str]:
    return [_cell(value).replace("|", r"\|") for value in values]


def _cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case {"value": estimate, "low": low, "high": high}:
            return f"{_cell(estimate)} ({_cell(low)} to {_cell(high)})"
        case dict():
            return ", ".join(f"{_cell(name)} {_cell(part)}" for name, part in value.items())
        case list():
            return ", ".join(map(_cell, value))
        case float():
            return f"{value:.3f}"
        case "cannot_tell":
            return "in doubt or not checked"
        case str() if re.fullmatch(r"[a-z0-9_]+", value):
            return value.replace("_", " ")
        case _:
            return one_line(str(value))
