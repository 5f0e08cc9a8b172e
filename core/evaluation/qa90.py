"""LLaVA-QA90 (Liu et al., 2023): a judge model sees the image and scores both answers."""

import re
from pathlib import Path

from core import ImageSettings, check_image
from core.errors import InputError, ModelError
from core.evaluation.batches import image_job, tally
from core.evaluation.datasets import Dataset, question_of
from core.evaluation.intervals import compare, share
from core.evaluation.jobs import successes
from core.media.image import read_image
from core.models import shelf
from core.models.roles import Decoding, whole
from core.records import Record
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


def evaluate(data: Dataset, settings: ImageSettings, judge: str) -> Record:
    if not judge.startswith("openai:"):
        raise InputError("The judge must be behind an endpoint: --judge openai:MODEL.")

    def work(row: Row) -> Record:
        record = check_image(data.image(row), question_of(row), "", settings)
        # Judges favour one position, so the order alternates.
        order = ("original", "final") if row.number % 2 else ("final", "original")
        return record if "error" in record else record | _judged(judge, data.image(row), record, order)

    rows = data.rows("image", "text|question|instruction")
    columns = ("image", "text", "question", "instruction")
    done = successes(image_job(work, columns, settings, judge=judge).run(rows, data.out))
    before, after = ([record["scores"][when] | {"rows": 1} for record in done] for when in ("original", "final"))
    gains = [
        r["scores"]["final"]["accuracy"] - r["scores"]["original"]["accuracy"]
        for r in done
        if r["final"] != r["original"]
    ]
    return tally(rows, done) | {
        "fixed": sum(gain > 0 for gain in gains),
        "broken": sum(gain < 0 for gain in gains),
        "metrics": compare({name: share(name, "rows") for name in CRITERIA}, before, after, [r["image"] for r in done]),
    }


def scores_in(reply: str) -> dict[str, tuple[float, float]] | None:
    found = {name: re.search(rf"{name}\W+{SCORE}[ ,]+{SCORE}", reply, re.IGNORECASE) for name in CRITERIA}
    scores = {name: (float(pair[1]), float(pair[2])) for name, pair in found.items() if pair}
    return scores if len(scores) == len(CRITERIA) else None


def _judged(spec: str, image: Path, record: Record, order: tuple[str, str]) -> Record:
    from core.models.served import ServedModel  # imports openai

    judge = ServedModel(shelf.parse("model", spec)[1])  # not from the shelf, which would free the model under test
    prompt = PROMPT.format(question=record["question"], first=record[order[0]], second=record[order[1]])
    reply = whole(judge.look(read_image(image)).answer(prompt, Decoding())).text
    if (scores := scores_in(reply)) is None:
        raise ModelError(f"The judge's reply could not be read as scores: {reply[:100]!r}.")
    by_answer = {when: {name: pair[place] for name, pair in scores.items()} for place, when in enumerate(order)}
    return {"scores": by_answer, "judge": judge.card | {"prompt": PROMPT, "reply": reply}}
