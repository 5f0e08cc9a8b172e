"""MMBench (Liu et al., 2023): multiple-choice questions by category. Rows without options are scored as MM-Vet's.

MMBench's files hold each question once for every rotation of its options. The single pass scores only the first.
CircularEval counts a question as right only if every rotation is.
"""

import base64
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from core import check_image
from core.batch.checks import image_job
from core.batch.jobs import successes
from core.batch.layouts import is_inline, options_of, with_options
from core.batch.truth import is_right
from core.evaluation.datasets import Dataset, overview
from core.intervals import ACCURACY, changes, compare
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import ImageRecord
from core.records.outcome import footing
from core.rows import Row, read_rows

R = TypeVar("R", bound=ImageRecord)

INSTRUCTION = "Answer with the letter."
ROTATION_STEP = 1_000_000  # what MMBench adds to a question's index for each rotation


class ChoiceRecord(ImageRecord):
    """A treatment, with its question's category."""

    group: str


class Exam:
    """The chosen questions of a file whose answers can be scored. Each has its `passes`: itself, then its rotations."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        everything = read_rows(data.file, "image", "question", "answer")
        by_index = {row.cells.get("index"): row for row in everything}
        # A rotation gives the index of the row that holds its image.
        self._holders = {row.number: by_index.get(row.cells.get("image", ""), row) for row in everything}
        passes = _passes(everything)
        wanted = replace(data, limit=None).select([first for first, *_ in passes.values()])
        scorable = [row for row in wanted if _can_be_scored(row)]
        self.too_long_to_score = len(wanted) - len(scorable)
        self.passes = [passes[row.number] for row in data.select(scorable)]

    def run(
        self, work: Callable[[Row, Path], R], rows: Sequence[Row], settings: ImageSettings, **options: object
    ) -> list[R]:
        """The records of the rows that did not fail. `work` gets each with the file of its image."""

        def with_image(row: Row) -> R:
            with TemporaryDirectory() as folder:
                return work(row, self._image(self._holders[row.number], Path(folder)))

        def file_of(row: Row) -> Path:
            return self.data.image(self._holders[row.number])

        job = image_job(with_image, ("index", "question", "answer"), settings, image=file_of, **options)
        return successes(job.run([_without_pixels(row) for row in rows], self.data.out))

    def _image(self, row: Row, folder: Path) -> Path:
        if not is_inline(row.text("image")):
            return self.data.image(row)
        file = folder / f"row-{row.number}"
        try:
            file.write_bytes(base64.b64decode(row.text("image").rpartition(",")[2]))
        except ValueError as error:
            raise row.error("its image is neither a file name nor base64") from error
        return file


def evaluate(data: Dataset, settings: ImageSettings) -> Figures:
    """`where` and `limit` choose questions, and each brings its rotations along."""

    def work(row: Row, image: Path) -> ChoiceRecord:
        record = check_image(image, question_in(row), "", settings)
        record["right"] = {"original": scores(record["original"], row), "final": scores(record["final"], row)}
        return ChoiceRecord(**record, group=row.get("category") or "all")

    exam = Exam(data)
    rows = [row for passes in exam.passes for row in passes]
    done = exam.run(work, rows, settings)
    by_row = {record["row"]: record for record in done}
    figures = overview(rows, done) | {
        "questions": len(exam.passes),
        "too_long_to_score": exam.too_long_to_score,
        "reasoning": _reasoning(done),
        "accuracy": _table([passes[:1] for passes in exam.passes], by_row),
    }
    if len(rows) == len(exam.passes):
        return figures | {"scoring": "Accuracy is of a single pass. These rows have no rotations for CircularEval."}
    return figures | {"circular_eval": _table(exam.passes, by_row), "scoring": "Accuracy is of a single pass."}


def question_in(row: Row) -> str:
    question = with_options(row.text("question"), row)
    return f"{question}\n{INSTRUCTION}" if options_of(row) else question


def scores(reply: str, row: Row) -> bool:
    return bool(is_right(reply, row.text("answer"), question_in(row)))


def accuracy(before: Sequence[bool], after: Sequence[bool], images: Sequence[str]) -> Figures:
    """Before and after treatment, with how many answers it fixed and broke."""
    was, now = ([{"right": right, "rows": 1} for right in side] for side in (before, after))
    return {"rows": len(images), **compare({"it": ACCURACY}, was, now, images)["it"], **changes(before, after)}


def _can_be_scored(row: Row) -> bool:
    """A row that lacks its question or its answer is kept, to fail with a message."""
    question, truth = row.cells.get("question"), row.cells.get("answer")
    return not question or not truth or is_right("", truth, question_in(row)) is not None


def _passes(rows: Sequence[Row]) -> dict[int, list[Row]]:
    """Each question's passes in order, by the number of the first one's row."""
    first_passes = {row.cells.get("index") for row in rows}
    rotations = defaultdict(list)
    firsts = []
    for row in rows:
        index = row.cells.get("index", "")
        first = str(int(index) % ROTATION_STEP) if index.isdecimal() else index
        if first != index and first in first_passes:
            rotations[first].append(row)
        else:
            firsts.append(row)
    return {row.number: [row, *rotations[row.cells.get("index", "")]] for row in firsts}


def _table(questions: Sequence[Sequence[Row]], by_row: dict[int, ChoiceRecord]) -> Figures:
    """By category. A question with a pass that failed is left out."""
    whole = [passes for passes in questions if all(row.number in by_row for row in passes)]
    done = [[by_row[row.number] for row in passes] for passes in whole]
    groups = sorted({passes[0]["group"] for passes in done})
    table = {group: _accuracy([passes for passes in done if passes[0]["group"] == group]) for group in groups}
    return table | {"all": _accuracy(done)} if done else {}


def _accuracy(questions: Sequence[Sequence[ChoiceRecord]]) -> Figures:
    before = [all(record["right"]["original"] for record in passes) for passes in questions]
    after = [all(record["right"]["final"] for record in passes) for passes in questions]
    return accuracy(before, after, [passes[0]["input"]["sha256"] for passes in questions])


def _reasoning(done: Sequence[ImageRecord]) -> dict[str, int]:
    """How many answers were checked by reasoning, how many were compared, and how far those steps could be trusted."""
    rounds = [first for record in done for first in record["rounds"][:1] if "comparison" in first]
    compared = [first for first in rounds if first["comparison"] != "not_compared"]
    footings: Counter[str] = Counter(footing(first.get("premises"), first["cut_off"]) for first in compared)
    return {"answers": len(rounds), "compared": len(compared), **footings} if rounds else {}


def _without_pixels(row: Row) -> Row:
    """Results keep a row's cells, and have no use for a whole image."""
    if not is_inline(row.cells.get("image", "")):
        return row
    return replace(row, cells={column: cell for column, cell in row.cells.items() if column != "image"})
