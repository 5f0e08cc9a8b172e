"""Records and summaries as plain text."""

import re
import sys
from collections.abc import Iterator
from typing import Any, TextIO

from core.dentist.steps import STOPS
from core.hearing.rivals import TYPES
from core.records import Record

CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")  # a model's text must not steer the terminal


def say(text: str, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    encoding = stream.encoding or "utf-8"
    print(CONTROL.sub("\ufffd", text).encode(encoding, "backslashreplace").decode(encoding), file=stream)


def show(record: Record) -> None:
    lines = {"hear": _hearing, "dentist": _dentist}.get(record["kind"], _summary)
    say("\n".join(lines(record)))


def _hearing(record: Record) -> Iterator[str]:
    is_deaf = not record["models"].get("describer", {}).get("hears", True)
    yield f"Answer, by {record['answered_by']}{', which cannot hear' * is_deaf}{' (cut off)' * record['cut_off']}:"
    yield f"  {record['answer']}"
    if record["input"]["sound"] != "audible":
        yield "The file has no sound track." if record["input"]["sound"] == "none" else "The sound track is silent."
    for name, result in record["listeners"].items():
        yield f"\n{name}: {result.get('error') or result['verdict']}"
        if "error" not in result:
            yield from _listener(result)
    if control := record.get("control"):
        yield f"\nWithout the sound: {control['answer']}"
        yield from (f"  also claimed: {one['wording']}" for one in control["claims"] if one["also_without_sound"])
    if record["corrected"] != record["answer"]:
        yield f"\nSuggested correction: {record['corrected']}"


def _listener(result: Record) -> Iterator[str]:
    for sentence in result["sentences"]:
        yield f"  {sentence['verdict']:<13}{sentence['text']}"
        for one in sentence["claims"]:
            score = "" if one["score"] is None else f" {one['score']:.2f} against {result['threshold']:g}."
            kind = f" Probably type {one['type']}: {TYPES[one['type']]}." if one["type"] else ""
            time = "" if one["start"] is None else f" Best at {one['start']:.1f} to {one['end']:.1f} s."
            yield f"{'':<15}{one['claim']['wording']}: {one['verdict']}.{score} {one['reason']}{kind}{time}"
    yield f"  It hears: {', '.join(sound['wording'] for sound in result['heard']) or 'nothing'}."
    yield f"  The paper's whole-sentence rule says: {result['paper_rule']['verdict']}."
    yield f"  {result['caveat']}"


def _dentist(record: Record) -> Iterator[str]:
    yield f"Original, by {record['answered_by']}{' (cut off)' * record['cut_off']}:\n  {record['original']}"
    yield f"Class: {record['category'] or 'none'}"
    if not (record["calibration"] or record["settings"]["paper"]):
        yield "This model has no calibration, so its confidence is taken as it stands."
    for number, round_ in enumerate(record["rounds"], 1):
        yield f"\nRound {number}"
        for check in round_["checks"]:
            confidence = f" ({check['confidence']:.0%})" if check["confidence"] else ""
            yield f"  {check['verdict']:<11}{check['question']} {check['answer']}{confidence}"
        if round_["reasoning"]:
            yield f"  Reasoning: {round_['reasoning']}"
        if round_["same"] is not None:
            yield "  No change." if round_["same"] else f"  Revised: {round_['revised']}"
    if unreadable := record.get("unreadable"):
        yield f'\nThe reviewer\'s reply to "{unreadable["task"]}" could not be read: {unreadable["reply"]!r}'
    yield f"\n{STOPS[record['stop']]}\nFinal answer:\n  {record['final']}"


def _summary(record: Record) -> Iterator[str]:
    """A dictionary of dictionaries is a table, in Markdown. Anything else is one line."""
    for name, value in record.items():
        if name in ("format", "kind") or value in ({}, []):
            continue
        if isinstance(value, dict) and all(isinstance(row, dict) for row in value.values()):
            yield from ("", *_table(name, value), "")
        else:
            yield f"{_cell(name)}: {_cell(value)}"


def _table(title: str, rows: Record) -> Iterator[str]:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [[title, *columns], *([name, *(row.get(column) for column in columns)] for name, row in rows.items())]
    cells = [[_cell(value) for value in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in (cells[0], ["-" * width for width in widths], *cells[1:]):
        yield f"| {' | '.join(cell.ljust(width) for cell, width in zip(line, widths, strict=True))} |"


def _cell(value: Any) -> str:
    match value:
        case {"value": estimate, "low": low, "high": high}:
            return f"{_cell(estimate)} ({_cell(low)} to {_cell(high)})"
        case dict():
            return ", ".join(f"{_cell(name)} {_cell(part)}" for name, part in value.items())
        case list():
            return ", ".join(map(_cell, value))
        case float():
            return f"{value:.3f}"
        case str() if re.fullmatch(r"[a-z0-9_]+", value):
            return value.replace("_", " ")
        case _:
            return "-" if value is None else str(value)
