"""A benchmark is rows and metrics. This has what they share: choosing the rows, and checking them as a batch does."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from core.batch import inline
from core.batch.checks import check_row, job_for
from core.batch.jobs import R, successes
from core.errors import InputError
from core.intervals import Estimate, proportion
from core.options import DESCRIBE, ImageSettings
from core.records.dentist import ImageRecord
from core.records.methods import Record
from core.rows import Folder, Row, read_rows

QUESTION = "text|instruction|question"  # the columns that may hold it


@dataclass(frozen=True)
class Dataset:
    """A file of rows, and the part of it that is wanted."""

    file: Path
    images: Path | None = None
    """The folder of the images, if they are not beside the file."""
    where: Sequence[tuple[str, str]] = ()
    """The values that a row's columns must have."""
    metadata: Path | None = None
    """A file of more columns for each image."""
    limit: int | None = None
    out: Path | None = None

    def rows(self, *required: str) -> list[Row]:
        return self.select(self.read(*required))

    def read(self, *required: str) -> list[Row]:
        """Return every row, with any image that is inside one saved beside the results."""
        return read_rows(self.file, *required, each=partial(inline.unpacked, folder=self._unpacked))

    @property
    def _unpacked(self) -> Path:
        return inline.folder_beside(self.out or self.file)

    def select(self, rows: Sequence[Row]) -> list[Row]:
        """Return the rows that are wanted, each with its `question` and the way to its `image`."""
        if self.metadata:
            extra = {row.text("image"): row.cells for row in read_rows(self.metadata, "image")}
            rows = [replace(row, cells=extra.get(row.cells.get("image", ""), {}) | row.cells) for row in rows]
        kept = [row for row in rows if all(row.keyword(column) == value.lower() for column, value in self.where)]
        if not kept:
            wanted = " and ".join(map("=".join, self.where)) or "what this benchmark needs"
            raise InputError(f"No row of {self.file.name} has {wanted}.")
        folder = Folder(self.images or self.file.parent, unpacked=self._unpacked)
        return [_standard(row, folder) for row in kept[: self.limit]]

    def check(self, rows: Sequence[Row], settings: ImageSettings) -> list[ImageRecord]:
        """Return the records of a plain batch of the rows, without those that failed."""
        return self.run(lambda row: check_row(row, settings), rows, settings)

    def run(
        self,
        work: Callable[[Row], R],
        rows: Sequence[Row],
        settings: ImageSettings,
        labels: Sequence[str] = (),
        **options: object,
    ) -> list[R]:
        """Return the same for other `work`, which also reads the columns of `labels` and depends on `options`."""
        job = job_for(work, ("image", "question", "answer", *labels), settings, "", **options)
        return successes(job.run(rows, self.out))


def descriptions(texts: Iterable[tuple[Row, Mapping[str, str]]]) -> list[Row]:
    """Return new rows that each check a text about a photo. They are given as the photo's row and their own cells."""
    return [
        replace(photo, number=number, cells={"image": photo.text("image"), "question": DESCRIBE, **cells})
        for number, (photo, cells) in enumerate(texts, 1)
    ]


def overview(rows: Sequence[Row], done: Sequence[Mapping[str, Any]]) -> dict[str, object]:
    """Return how a summary opens. Failed rows are in no figure, and a model that did not load changes each one."""
    return {
        "rows": len(rows),
        "failed": len(rows) - len(done),
        "reused": sum("reused" in line for line in done),
        "notes": sorted({note for line in done for note in line.get("notes", [])}),
    }


def files_in(done: Sequence[Record]) -> list[str]:
    """Return the groups for an interval: answers about one file succeed or fail together."""
    return [record["input"]["sha256"] for record in done]


def rate(flags: Sequence[bool], done: Sequence[Record]) -> Estimate:
    """Return the share of the records whose flag is set."""
    return proportion(flags, [1] * len(flags), files_in(done))


def _standard(row: Row, folder: Folder) -> Row:
    question = next(filter(None, map(row.cells.get, QUESTION.split("|"))), "")
    image = row.cells.get("image", "")
    parents, slash, name = image.rpartition("/")
    prefixed = f"{parents}{slash}COCO_val2014_{name}"  # LLaVA-QA90 names COCO's files without their prefix
    if folder.find(prefixed) and not folder.find(image):
        image = prefixed
    return replace(row.with_cells(question=question, image=image), folder=folder)
