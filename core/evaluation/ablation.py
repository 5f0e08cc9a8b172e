"""The Dentist paper's ablation: each treatment, and each limit on rounds, on the same first answers."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from core.dentist import check
from core.dentist.loop import treat
from core.dentist.record import Finished, Revised, RoundStarted, Step, fold
from core.errors import ModelError
from core.evaluation.datasets import Dataset, files_in, overview
from core.evaluation.mmbench import is_right, questions_in
from core.intervals import accuracy
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import Branch, Category, ImageRecord
from core.rows import Row
from core.steps import last_record, unfolding

VARIANTS: dict[Branch, str] = {
    "auto": "Dentist",
    "none": "No classification",
    "perception": "Perception only",
    "reasoning": "Reasoning only",
}
CATEGORIES: tuple[Category, ...] = get_args(Category)
LABELS = ("type", "l2_category", "category")  # MMBench's second level has names such as "logic_reasoning"


class AblationRecord(ImageRecord):
    """Dentist's own treatment, and by branch, the final answer under a limit of one round, of two, and so on."""

    finals: dict[Branch, list[str]]


def evaluate(data: Dataset, settings: ImageSettings) -> Figures:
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
        figures[category] = {name: _accuracy(part, branch) for branch, name in VARIANTS.items() if part}
    limits = range(1, settings.rounds + 1)
    return figures | {"rounds": {str(limit): _accuracy(done, "auto", limit) for limit in limits}}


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


def _accuracy(done: Sequence[AblationRecord], branch: Branch, limit: int = 0) -> Figures:
    """Return the accuracy of one treatment, under the settings' limit on rounds if none is given."""
    before = [is_right(record["original"], record) for record in done]
    after = [is_right(record["finals"][branch][limit - 1], record) for record in done]
    return accuracy(before, after, files_in(done))
