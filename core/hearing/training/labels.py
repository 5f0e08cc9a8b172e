"""Labelled sentences: the rows that `train`, `calibrate hear` and `eval sentences` read, and the page writes."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from core.claims import Type
from core.errors import InputError
from core.media.limits import require_short
from core.records import FORMAT
from core.records.hear import TYPES
from core.rows import Row, read_rows, to_csv

COLUMNS = ("media", "sentence", "hallucinated", "type", "split", "label_format")


@dataclass(frozen=True)
class Label:
    """Whether a sentence is true of a clip."""

    media: Path
    sentence: str
    hallucinated: bool
    type: Type | None = None
    split: str = ""


def label_of(row: Row) -> Label:
    kind = row.keyword("type").upper().removeprefix("TYPE").strip(" ()-")
    if kind not in ("", "NONE", "NA", "N/A", "NAN", *TYPES):
        raise row.error(f"its type is {row.get('type')!r}, which is not A, B or C")
    sentence = require_short(row.text("sentence"), "sentence")
    hallucinated = row.flag("hallucinated")
    typed = kind if hallucinated and kind in TYPES else None
    return Label(row.path("media"), sentence, hallucinated, typed, row.keyword("split"))


def label_rows(path: str | Path, split: str = "") -> list[Row]:
    """The rows of one split; by default, the test split if the file has one."""
    rows = read_rows(path, "media", "sentence", "hallucinated")
    chosen = [row for row in rows if row.keyword("split") == (split or "test").lower()]
    if split not in ("", "all") and not chosen:
        raise InputError(f"{Path(path).name} has no rows in a split called {split}.")
    return chosen or rows


def rows_for_fitting(path: str | Path) -> list[Row]:
    """Every row but those of the test split."""
    rows = [row for row in label_rows(path, "all") if row.keyword("split") != "test"]
    if len({label_of(row).hallucinated for row in rows}) < 2:
        raise InputError(f"{Path(path).name} needs both true and hallucinated sentences outside its test split.")
    return rows


def to_label_file(labels: Iterable[Label]) -> str:
    rows = (
        (label.media.as_posix(), label.sentence, str(label.hallucinated).lower(), label.type or "", label.split, FORMAT)
        for label in labels
    )
    return to_csv(COLUMNS, rows)
