"""The commands that check many rows."""

import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from core import records
from core.batch import checks
from core.cli import terminal
from core.cli.options import destination, settings_of
from core.media.limits import require_file
from core.options import ImageSettings, SoundSettings
from core.records import Figures
from core.rows import Row, read_rows


def hear(arguments: Namespace) -> Figures:
    rows = read_rows(arguments.rows, "media")
    if arguments.question:
        rows = _filled(rows, "question", arguments.question)
    if arguments.soundtrack:
        rows = _filled(rows, "soundtrack", str(require_file(arguments.soundtrack, "a soundtrack")))
    if arguments.captions:
        rows = checks.with_captions(rows, read_rows(arguments.captions, "media", "captions"))
    return _run(partial(checks.hear, rows, settings=settings_of(SoundSettings, arguments)), destination(arguments))


def dentist(arguments: Namespace) -> Figures:
    rows = read_rows(arguments.rows, "image", "|".join(checks.QUESTIONS))
    return _run(partial(checks.dentist, rows, settings=settings_of(ImageSettings, arguments)), destination(arguments))


def _filled(rows: list[Row], column: str, value: str) -> list[Row]:
    """An option stands for the cell of each row that leaves it empty."""
    return [replace(row, cells=row.cells | {column: row.cells.get(column) or value}) for row in rows]


def _run(batch: Callable[[Path], Figures], out: Path) -> Figures:
    try:
        figures = batch(out)
    except KeyboardInterrupt:
        terminal.say(f"\nStopped. The finished rows are in {out}, and the same command does the rest.", sys.stderr)
        raise
    if figures["failed"]:
        terminal.say(f"Each failed row has its `error` in {out}. The same command tries them again.", sys.stderr)
    return records.summary(**figures)
