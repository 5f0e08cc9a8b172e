"""Where a benchmark's rows and images come from, and where its records go."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.batch.checks import tally
from core.errors import InputError
from core.intervals import Estimate, proportion
from core.records.dentist import ImageRecord
from core.rows import Row, read_rows

DESCRIBE = "Describe this image in detail."


@dataclass(frozen=True)
class Dataset:
    """A file of rows, and the part of it that is wanted."""

    file: Path
    images: Path | None = None
    """Their folder, if they are not beside the file."""
    where: Sequence[tuple[str, str]] = ()
    """Keep the rows whose columns have these values."""
    metadata: Path | None = None
    """A file of more columns for each image."""
    limit: int | None = None
    out: Path | None = None

    def rows(self, *required: str) -> list[Row]:
        return self.select(read_rows(self.file, *required))

    def select(self, rows: Sequence[Row]) -> list[Row]:
        if self.metadata:
            extra = {row.text("image"): row.cells for row in read_rows(self.metadata, "image")}
            rows = [replace(row, cells=extra.get(row.cells.get("image", ""), {}) | row.cells) for row in rows]
        kept = [row for row in rows if all(row.keyword(column) == value.lower() for column, value in self.where)]
        if not kept:
            wanted = " and ".join(map("=".join, self.where)) or "what this benchmark needs"
            raise InputError(f"No row of {self.file.name} has {wanted}.")
        return kept[: self.limit]

    def image(self, row: Row) -> Path:
        """LLaVA-QA90 names COCO's files without their prefix."""
        path = row.path("image", self.images)
        prefixed = path.parent / f"COCO_val2014_{path.name}"
        if not os.path.exists(path) and os.path.exists(prefixed):
            return prefixed
        return path


def question_of(row: Row) -> str:
    return row.get("text") or row.get("instruction") or row.text("question")


def overview(rows: Sequence[Row], done: Sequence[ImageRecord]) -> dict[str, object]:
    """How every summary opens. A detector that did not load changes each figure, so the notes are repeated."""
    notes = {note for record in done for note in record.get("notes", [])}
    return tally(rows, done) | {"notes": sorted(notes)}


def images_of(done: Sequence[ImageRecord]) -> list[str]:
    """The groups for an interval: answers about one image succeed or fail together."""
    return [record["input"]["sha256"] for record in done]


def rate(flags: Sequence[bool], done: Sequence[ImageRecord]) -> Estimate:
    """The share of the records whose flag is set."""
    return proportion(flags, [1] * len(flags), images_of(done))
