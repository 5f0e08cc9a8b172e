"""How well a reviewer tells perception questions from reasoning ones."""

from collections.abc import Callable

from core import ImageSettings, records
from core.dentist.check import settled
from core.dentist.prompted import PromptedReviewer
from core.dentist.reviewer import UnreadableError
from core.evaluation.batches import image_job, tally
from core.evaluation.datasets import Dataset, question_of
from core.evaluation.intervals import ACCURACY, balanced_accuracy, confusion, estimate
from core.evaluation.jobs import successes
from core.models import shelf
from core.records import Record
from core.rows import Row

# Whether each label means reasoning. The last three are LLaVA-QA90's.
IS_REASONING = {"perception": False, "reasoning": True, "conv": False, "detail": False, "complex": True}


def evaluate(data: Dataset, settings: ImageSettings) -> Record:
    def work(row: Row) -> Record:
        label = row.keyword("type" if row.get("type") else "category")
        if label not in IS_REASONING:
            raise row.error(f"its type is {label!r}, which is neither perception nor reasoning")
        try:
            found = _classifier(str(settled(settings).reviewer))(question_of(row))
        except UnreadableError:
            found = None
        return records.new("question", classified=found, truth=IS_REASONING[label], source=row.get("source") or "all")

    rows = data.rows("question|text|instruction", "type|category")
    done = successes(
        image_job(work, ("question", "text", "instruction", "type", "category"), settings).run(rows, data.out)
    )
    sources = sorted({record["source"] for record in done})
    table = {source: _scores([record for record in done if record["source"] == source]) for source in sources}
    return tally(rows, done) | {"sources": table | {"all": _scores(done)}}


def _classifier(reviewer: str) -> Callable[[str], str]:
    if reviewer != "quick":
        return PromptedReviewer(shelf.get("reviewer", reviewer), paper=False).classify
    from core.dentist.quick.reviewer import classify  # imports scikit-learn

    return classify


def _scores(done: list[Record]) -> Record:
    counts = [confusion(IS_REASONING.get(record["classified"]), record["truth"]) for record in done]
    return {
        "rows": len(done),
        "unreadable": sum(record["classified"] is None for record in done),
        "accuracy": estimate(ACCURACY, counts, range(len(done))),
        "balanced_accuracy": estimate(balanced_accuracy, counts, range(len(done))),
    }
