"""POPE (Li et al., 2023): yes-or-no questions about whether an object is in an image."""

from collections.abc import Sequence
from dataclasses import replace

from core.batch.checks import check_row
from core.dentist import fitting
from core.english.answers import yes_or_no
from core.english.reader import read
from core.evaluation.datasets import QUESTION, Dataset, files_in, overview
from core.intervals import (
    ACCURACY,
    PRECISION,
    RECALL,
    Counts,
    changes,
    compare,
    confusion,
    estimates,
    f1,
    share,
)
from core.media.image import read_image
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import Calibration, ImageRecord
from core.rows import Row

METRICS = {
    "accuracy": ACCURACY,
    "precision": PRECISION,
    "recall": RECALL,
    "f1": f1,
    "yes_rate": share("predicted", "rows"),
}
SCORING = (
    "A reply that is neither yes nor no is wrong here. POPE's own scorer takes any reply for yes unless its first "
    'sentence has "No", "no" or "not"; its figures are given too.'
)

Answers = dict[str, bool | None]
"""What each method says: yes, no, or neither."""


class PopeRecord(ImageRecord):
    """A treatment, with the right answer and those of simpler methods."""

    truth: bool
    baselines: Answers


def evaluate(data: Dataset, settings: ImageSettings, repeats: int = 0) -> Figures:
    """Score the model's answers. With `repeats`, that many are also sampled, for the appendix's two baselines."""

    def work(row: Row) -> PopeRecord:
        truth = row.flag("label")
        record: ImageRecord = check_row(row, settings)
        baselines = fitting.baselines(read_image(row.path("image")), row.text("question"), settings)
        if repeats:
            sampled = [check_row(row, replace(settings, seed=seed)) for seed in range(repeats)]
            baselines |= _repeated(sampled)
        return PopeRecord(**record, truth=truth, baselines=baselines)

    rows = [
        row.with_cells(answer="", label=row.cells.get("label") or row.cells.get("answer", ""))
        for row in data.rows("image", QUESTION, "label|answer")
    ]
    done = data.run(work, rows, settings, ["label"], repeats=repeats)
    return overview(rows, done) | _figures(done)


def calibrate(data: Dataset, settings: ImageSettings) -> Calibration:
    """Fit the model's calibration, and each witness's weight beside it, to rows that `fitting.labelled` can read."""
    rows = data.rows("image", f"{QUESTION}|true", "label|answer|false")
    labelled = {row.number: fitting.labelled(row, "" if row.get("true") else row.text("question")) for row in rows}
    fitting.require_both([one for questions in labelled.values() for one in questions])

    def work(row: Row) -> dict[str, list[fitting.Answered]]:
        return {"examples": fitting.examples(read_image(row.path("image")), labelled[row.number], settings)}

    return fitting.fit(settings, [one for row in data.run(work, rows, settings) for one in row["examples"]])


def as_pope_reads(reply: str) -> bool:
    """Return whether POPE's own scorer takes the reply for a yes."""
    first_sentence = reply.partition(".")[0]
    return {"No", "no", "not"}.isdisjoint(first_sentence.replace(",", "").split(" "))


def _figures(done: Sequence[PopeRecord]) -> dict[str, object]:
    images = files_in(done)

    def counted(said: Sequence[bool | None]) -> list[Counts]:
        return [confusion(answer, record["truth"]) for answer, record in zip(said, done, strict=True)]

    original = [_said(record, record["original"]) for record in done]
    final = [_said(record, record["final"]) for record in done]
    before = counted(original)
    after = counted(final)
    official_before = counted([as_pope_reads(record["original"]) for record in done])
    official_after = counted([as_pope_reads(record["final"]) for record in done])
    metrics = {name: METRICS[name] for name in ("accuracy", "f1", "yes_rate")}
    baselines = {
        name: estimates(metrics, counted([record["baselines"][name] for record in done]), images)
        for name in done[0]["baselines"]
    }
    return {
        **changes([bool(row["right"]) for row in before], [bool(row["right"]) for row in after]),
        "neither_yes_nor_no": {"original": original.count(None), "final": final.count(None)},
        "scoring": SCORING,
        "metrics": compare(METRICS, before, after, images),
        "by_popes_scorer": compare(METRICS, official_before, official_after, images),
        "baselines": baselines,
    }


def _said(record: ImageRecord, answer: str) -> bool | None:
    return yes_or_no(read(answer, record["question"]).text, record["question"])


def _repeated(sampled: Sequence[ImageRecord]) -> Answers:
    """Return two baselines, which take a reply with no fault. Failing that, one gives up and the other corrects."""
    for record in sampled:
        if record["final"] == record["original"]:
            return dict.fromkeys(("direct_rejection", "repeated_correction"), _said(record, record["original"]))
    return {"direct_rejection": None, "repeated_correction": _said(sampled[0], sampled[0]["final"])}
