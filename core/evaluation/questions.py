"""How well a reviewer tells perception questions from reasoning ones."""

from collections.abc import Callable, Sequence
from functools import partial

from typing_extensions import TypedDict

from core.batch.checks import tally
from core.dentist import quick
from core.dentist.check import settled
from core.dentist.prompted import PromptedReviewer
from core.dentist.reviewer import UnreadableError
from core.evaluation.datasets import QUESTION, Dataset
from core.intervals import ACCURACY, balanced_accuracy, confusion, estimate
from core.models import defaults, registry
from core.models.adapters import REVIEWER
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import Category
from core.rows import Row

# Whether each label means reasoning. The last three are LLaVA-QA90's.
IS_REASONING = {"perception": False, "reasoning": True, "conv": False, "detail": False, "complex": True}


class ClassifiedQuestion(TypedDict):
    """One question's class, beside its label."""

    kind: str
    classified: Category | None
    """The reviewer's choice, or None if its reply could not be read."""
    truth: bool
    """Whether it is labelled as reasoning."""
    source: str


def evaluate(data: Dataset, settings: ImageSettings) -> Figures:
    def work(row: Row) -> ClassifiedQuestion:
        label = row.keyword("type" if row.get("type") else "category")
        if label not in IS_REASONING:
            raise row.error(f"its type is {label!r}, which is neither perception nor reasoning")
        try:
            found = _classifier(str(settled(settings).reviewer))(row.text("question"))
        except UnreadableError:
            found = None
        source = row.get("source") or "all"
        return ClassifiedQuestion(kind="question", classified=found, truth=IS_REASONING[label], source=source)

    rows = data.rows(QUESTION, "type|category")
    done = data.run(work, rows, settings, ("type", "category", "source"))
    sources = sorted({record["source"] for record in done})
    table = {source: _scores([record for record in done if record["source"] == source]) for source in sources}
    return tally(rows, done) | {"sources": table | {"all": _scores(done)}}


def _classifier(reviewer: str) -> Callable[[str], Category]:
    if reviewer == defaults.QUICK:
        return partial(quick.classify, registry.encoder())
    return PromptedReviewer(registry.get(REVIEWER, reviewer), paper=False).classify


def _scores(done: Sequence[ClassifiedQuestion]) -> Figures:
    counts = [confusion(IS_REASONING.get(record["classified"] or ""), record["truth"]) for record in done]
    return {
        "rows": len(done),
        "unreadable": sum(record["classified"] is None for record in done),
        "accuracy": estimate(ACCURACY, counts, range(len(done))),
        "balanced_accuracy": estimate(balanced_accuracy, counts, range(len(done))),
    }
