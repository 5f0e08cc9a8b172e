"""LLaVA-QA90 (Liu et al., 2023): a judge model sees the image and scores both answers."""

import re
from pathlib import Path

from core.batch.checks import check_row
from core.english.turns import reply_in
from core.errors import InputError, ModelError
from core.evaluation.datasets import QUESTION, Dataset, files_in, overview
from core.intervals import compare, share
from core.media.image import read_image
from core.models import registry
from core.models.adapters import JUDGE
from core.models.roles import Decoding, ModelInfo, whole
from core.models.specs import is_served
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import ImageRecord
from core.rows import Row

CRITERIA = ("accuracy", "detailedness", "logicality")
PROMPT = """\
Two assistants answered a question about this image. Score each from 1 to 10 on three things.
Accuracy: nothing in the answer contradicts the image or is missing from it.
Detailedness: the answer gives the detail that the question needs. Invented detail does not count.
Logicality: its conclusions follow from what is in the image.
The order of the answers means nothing.

Question: {question}

First answer: {first}

Second answer: {second}

Reply with these three lines and nothing else:
Accuracy: <first score> <second score>
Detailedness: <first score> <second score>
Logicality: <first score> <second score>"""
SCORE = r"(10|[1-9](?:\.\d+)?)(?:/10)?(?!\d)"


class JudgeInfo(ModelInfo):
    """What the judge is, with what it was asked and what it said."""

    prompt: str
    reply: str


class JudgedRecord(ImageRecord):
    """A treatment, with the scores of its "original" and "final" answers by criterion, unless it failed."""

    scores: dict[str, dict[str, float]]
    judge: JudgeInfo | None


def evaluate(data: Dataset, settings: ImageSettings, judge: str) -> Figures:
    """Score the model's answers before and after treatment."""
    if not is_served(judge):
        raise InputError("The judge must be behind an endpoint: --judge openai:MODEL.")

    def work(row: Row) -> JudgedRecord:
        record: ImageRecord = check_row(row, settings)
        if "error" in record:
            return JudgedRecord(**record, scores={}, judge=None)
        # Judges favour one position, so the order alternates.
        return _judged(judge, row.path("image"), record, original_first=row.number % 2 == 1)

    rows = [row.with_cells(answer="") for row in data.rows("image", QUESTION)]
    done = data.run(work, rows, settings, scorer=judge)
    before = [record["scores"]["original"] | {"rows": 1} for record in done]
    after = [record["scores"]["final"] | {"rows": 1} for record in done]
    changed = [record["scores"] for record in done if record["final"] != record["original"]]
    gains = [scores["final"]["accuracy"] - scores["original"]["accuracy"] for scores in changed]
    return overview(rows, done) | {
        "fixed": sum(gain > 0 for gain in gains),
        "broken": sum(gain < 0 for gain in gains),
        "metrics": compare({name: share(name, "rows") for name in CRITERIA}, before, after, files_in(done)),
    }


def scores_in(reply: str) -> dict[str, tuple[float, float]] | None:
    """Return the first and second answers' scores on each criterion, or None if any is missing."""
    scores = {}
    for name in CRITERIA:
        pair = re.search(rf"{name}\W+{SCORE}[ ,]+{SCORE}", reply, re.IGNORECASE)
        if pair is None:
            return None
        scores[name] = (float(pair[1]), float(pair[2]))
    return scores


def _judged(spec: str, image: Path, record: ImageRecord, original_first: bool) -> JudgedRecord:
    judge = registry.get(JUDGE, spec)
    texts = {"original": reply_in(record["original"]), "final": reply_in(record["final"])}
    order = ("original", "final") if original_first else ("final", "original")
    prompt = PROMPT.format(question=record["question"], first=texts[order[0]], second=texts[order[1]])
    reply = whole(judge.decide(read_image(image), prompt, Decoding())).text
    pairs = scores_in(reply_in(reply))
    if pairs is None:
        raise ModelError(f"The judge's reply could not be read as scores: {reply[:100]!r}.")
    scores = {when: {name: pair[place] for name, pair in pairs.items()} for place, when in enumerate(order)}
    return JudgedRecord(**record, scores=scores, judge=JudgeInfo(**judge.info, prompt=PROMPT, reply=reply))
