"""MMBench (Liu et al., 2023), and the ablation that the Dentist paper runs on it.

Its questions are multiple-choice, by category. Rows without options are scored as MM-Vet's.
MMBench's files hold each question once for every rotation of its options. The single pass scores only the first.
CircularEval counts a question as right only if every rotation is. As in MMBench, a reply that cannot be read is wrong.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from core.batch import truth
from core.batch.columns import options_in, with_options, with_shared_images
from core.dentist import check
from core.dentist.loop import treat
from core.dentist.record import Finished, Revised, RoundStarted, Step, fold
from core.errors import ModelError
from core.evaluation.datasets import Dataset, files_in, overview
from core.intervals import accuracy
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import Branch, Category, ImageRecord
from core.rows import Row
from core.steps import last_record, unfolding

INSTRUCTION = "Answer with the letter."
ROTATION_STEP = 1_000_000  # what MMBench adds to a question's index for each rotation


VARIANTS: dict[Branch, str] = {
    "auto": "Dentist",
    "none": "No classification",
    "perception": "Perception only",
    "reasoning": "Reasoning only",
}
CATEGORIES: tuple[Category, ...] = get_args(Category)
LABELS = ("type", "l2_category", "category")  # MMBench's second level has names such as "logic_reasoning"


def evaluate(data: Dataset, settings: ImageSettings) -> Figures:
    """Score the questions that `where` and `limit` choose, each of which brings its rotations along."""
    questions, unscorable = questions_in(data)
    rows = [row for passes in questions for row in passes]
    done = data.check(rows, settings)
    by_row = {record["row"]: record for record in done}
    figures = overview(rows, done) | {
        "questions": len(questions),
        "too_long_to_score": unscorable,
        "accuracy": _table([passes[:1] for passes in questions], by_row),
    }
    if len(rows) == len(questions):
        return figures | {"scoring": "Accuracy is of a single pass. These rows have no rotations for CircularEval."}
    return figures | {"circular_eval": _table(questions, by_row), "scoring": "Accuracy is of a single pass."}


def questions_in(data: Dataset) -> tuple[list[list[Row]], int]:
    """Return the passes of each chosen question whose truth can be scored, and how many others there are."""
    rows = with_shared_images(data.read("image", "question", "answer"))
    passes = _passes(replace(data, where=(), limit=None).select(truth.with_plain_letters(list(map(_as_asked, rows)))))
    wanted = replace(data, limit=None).select([first for first, *_ in passes.values()])
    scorable = [row for row in wanted if _can_be_scored(row)]
    return [passes[row.number] for row in data.select(scorable)], len(wanted) - len(scorable)


def _as_asked(row: Row) -> Row:
    """Return the row with its whole question, for the model to answer."""
    question = row.cells.get("question", "")
    if question and options_in(row.cells):
        question = f"{with_options(question, row.cells)}\n{INSTRUCTION}"
    return row.with_cells(question=question, answer="", truth=row.cells.get("answer", ""))


def _can_be_scored(row: Row) -> bool:
    with suppress(truth.UnscorableError):
        return not truth.is_right("", row.cells["question"], row.cells)
    return False


def is_right(reply: str, record: ImageRecord) -> bool:
    return truth.counts_as_right(reply, record["question"], record["columns"])


class AblationRecord(ImageRecord):
    """Dentist's own treatment, and by branch, the final answer under a limit of one round, of two, and so on."""

    finals: dict[Branch, list[str]]


def evaluate_ablation(data: Dataset, settings: ImageSettings) -> Figures:
    """Score rows as for MMBench. Questions are split by their labels, or else as Dentist classified them."""

    def work(row: Row) -> AblationRecord:
        finals: dict[Branch, list[str]] = {}

        def steps() -> Iterator[Step]:
            """Treat one case in every way, so that its witnesses write each answer and each reply once."""
            case = yield from check.prepare(row.path("image"), row.text("question"), "", settings)
            own = list(check.run(case, settings))
            yield from own
            for branch in VARIANTS:
                variant = own if branch == "auto" else treat(case, settings.rounds, branch)
                finals[branch] = _by_limit(variant, settings.rounds)

        return AblationRecord(**last_record(unfolding(steps(), fold)), finals=finals)

    questions, unscorable = questions_in(data)
    rows = [first for first, *_ in questions]
    done = data.run(work, rows, settings, ablation=True)
    labels = list(map(_label, done))
    figures = overview(rows, done) | {
        "too_long_to_score": unscorable,
        "split_by_the_classifier": labels.count(None),
    }
    for category in CATEGORIES:
        part = [record for record, label in zip(done, labels, strict=True) if (label or record["category"]) == category]
        figures[category] = {name: _treatment_accuracy(part, branch) for branch, name in VARIANTS.items() if part}
    limits = range(1, settings.rounds + 1)
    return figures | {"rounds": {str(limit): _treatment_accuracy(done, "auto", limit) for limit in limits}}


def _passes(rows: Sequence[Row]) -> dict[int, list[Row]]:
    """Return each question's passes, which are itself and then its rotations, by the number of the first one's row."""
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


def _table(questions: Sequence[Sequence[Row]], by_row: dict[int, ImageRecord]) -> Figures:
    """Return the accuracy by category. A question with a pass that failed is left out."""
    whole = [passes for passes in questions if all(row.number in by_row for row in passes)]
    done = [[by_row[row.number] for row in passes] for passes in whole]
    categories = sorted({passes[0]["columns"].get("category", "") for passes in done} - {""})
    table = {name: [passes for passes in done if passes[0]["columns"].get("category") == name] for name in categories}
    return {name: _accuracy(part) for name, part in (table | {"all": done}).items() if part}


def _accuracy(questions: Sequence[Sequence[ImageRecord]]) -> Figures:
    before = [all(is_right(record["original"], record) for record in passes) for passes in questions]
    after = [all(is_right(record["final"], record) for record in passes) for passes in questions]
    return accuracy(before, after, files_in([passes[0] for passes in questions]))


def _by_limit(steps: Iterable[Step], most: int) -> list[str]:
    """Return the final answer under each limit. A loop that is stopped early returns its first round's result."""
    rounds = 0
    first = final = ""
    for step in steps:
        match step:
            case RoundStarted():
                rounds += 1
            case Revised(text) if rounds == 1:
                first = text
            case Finished(error=str(error)):
                raise ModelError(error)
            case Finished():
                final = step.final
    return [final if limit >= rounds else first for limit in range(1, most + 1)]


def _label(record: ImageRecord) -> Category | None:
    cells = (record["columns"].get(column, "").lower() for column in LABELS)
    return next((category for cell in cells for category in CATEGORIES if category in cell), None)


def _treatment_accuracy(done: Sequence[AblationRecord], branch: Branch, limit: int = 0) -> Figures:
    """Return the accuracy of one treatment, under the settings' limit on rounds if none is given."""
    before = [is_right(record["original"], record) for record in done]
    after = [is_right(record["finals"][branch][limit - 1], record) for record in done]
    return accuracy(before, after, files_in(done))
