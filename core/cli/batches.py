"""The commands that check many rows."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from core import records
from core.batch.checks import Batch, with_captions
from core.cli import terminal
from core.cli.options import destination, settings_of
from core.media.limits import require_file
from core.options import ImageSettings, SoundSettings
from core.records import Figures
from core.rows import Row, read_rows


def hear(arguments: Namespace) -> Figures:
    batch = Batch.read(arguments.rows, settings_of(SoundSettings, arguments))
    rows = list(batch.rows)
    if arguments.question:
        rows = _filled(rows, "question", arguments.question)
    if arguments.soundtrack:
        rows = _filled(rows, "soundtrack", str(require_file(arguments.soundtrack, "a soundtrack")))
    if arguments.captions:
        rows = with_captions(rows, read_rows(arguments.captions, "media", "captions"))
    return _run(replace(batch, rows=rows), destination(arguments))


def dentist(arguments: Namespace) -> Figures:
    return _run(Batch.read(arguments.rows, settings_of(ImageSettings, arguments)), destination(arguments))


def _filled(rows: list[Row], column: str, value: str) -> list[Row]:
    """An option stands for the cell of each row that leaves it empty."""
    return [replace(row, cells=row.cells | {column: row.cells.get(column) or value}) for row in rows]


def _run(batch: Batch, out: Path) -> Figures:
    try:
        batch.finish(out)
    except KeyboardInterrupt:
        terminal.say(f"\nStopped. The finished rows are in {out}, and the same command does the rest.", sys.stderr)
        raise
    figures = batch.summary(out)
    if figures["failed"]:
        terminal.say(f"Each failed row has its `error` in {out}. The same command tries them again.", sys.stderr)
    return records.summary(**figures)
