"""Where a benchmark's rows and images come from, and where its records go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.errors import InputError
from core.rows import Row, read_rows


@dataclass(frozen=True)
class Dataset:
    """`where` keeps rows whose columns have these values. `metadata` is a file of more columns for each image."""

    file: Path
    images: Path | None = None
    where: Sequence[tuple[str, str]] = ()
    metadata: Path | None = None
    limit: int | None = None
    out: Path | None = None

    def rows(self, *required: str) -> list[Row]:
        return self.select(read_rows(self.file, *required))

    def select(self, rows: Sequence[Row]) -> list[Row]:
        extra = {row.text("image"): row.cells for row in read_rows(self.metadata, "image")} if self.metadata else {}
        rows = [replace(row, cells=extra.get(row.cells.get("image", ""), {}) | row.cells) for row in rows]
        kept = [row for row in rows if all(row.keyword(column) == value.lower() for column, value in self.where)]
        if not kept:
            raise InputError(f"No row of {self.file.name} has {' and '.join(map('='.join, self.where))}.")
        return kept[: self.limit]

    def image(self, row: Row) -> Path:
        """LLaVA-QA90 names COCO's files without their prefix."""
        path = row.path("image", self.images)
        prefixed = path.with_name(f"COCO_val2014_{path.name}")
        return prefixed if not path.exists() and prefixed.exists() else path


def question_of(row: Row) -> str:
    return row.get("text") or row.get("instruction") or row.text("question")
