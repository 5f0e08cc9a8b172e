"""How well a reviewer tells perception questions from reasoning ones."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from core.dentist.check import settled
from core.dentist.loop import UnreadableError
from core.dentist.reviewers import PromptedReviewer, classify
from core.evaluation.datasets import QUESTION, Dataset, overview
from core.intervals import ACCURACY, balanced_accuracy, confusion, estimate
from core.models import defaults, registry
from core.models.adapters import REVIEWER
from core.options import ImageSettings
from core.records import Figures
from core.rows import Row

# Whether each label means reasoning. The last three are LLaVA-QA90's.
IS_REASONING = {"perception": False, "reasoning": True, "conv": False, "detail": False, "complex": True}


def evaluate(data: Dataset, settings: ImageSettings) -> Figures:
    """Score the reviewer's class for each question against its label, by source."""

    def work(row: Row) -> dict[str, Any]:
        label = row.keyword("type" if row.get("type") else "category")
        if label not in IS_REASONING:
            raise row.error(f"its type is {label!r}, which is neither perception nor reasoning")
        found = _classified(row.text("question"), str(settled(settings).reviewer))
        return {
            "kind": "question",
            "classified": found,
            "truth": IS_REASONING[label],
            "source": row.get("source") or "all",
        }

    rows = data.rows(QUESTION, "type|category")
    done = data.run(work, rows, settings, ("type", "category", "source"))
    sources = sorted({record["source"] for record in done})
    table = {source: _scores([record for record in done if record["source"] == source]) for source in sources}
    return overview(rows, done) | {"sources": table | {"all": _scores(done)}}


def _classified(question: str, reviewer: str) -> str | None:
    """Return the question's class, or None if the reviewer's reply could not be read."""
    if reviewer == defaults.QUICK:
        return classify(registry.encoder(), question)
    with suppress(UnreadableError):
        return PromptedReviewer(registry.get(REVIEWER, reviewer), paper=False).classify(question)
    return None


def _scores(done: Sequence[Mapping[str, Any]]) -> Figures:
    counts = [confusion(IS_REASONING.get(record["classified"]), record["truth"]) for record in done]
    return {
        "rows": len(done),
        "unreadable": sum(record["classified"] is None for record in done),
        "accuracy": estimate(ACCURACY, counts, range(len(done))),
        "balanced_accuracy": estimate(balanced_accuracy, counts, range(len(done))),
    }
