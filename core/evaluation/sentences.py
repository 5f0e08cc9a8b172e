"""The human control and the audio paper's two tables, on labelled sentences."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from core import check_sound
from core.batch.checks import job_for
from core.batch.jobs import successes
from core.claims import PRECEDENCE, Type, Verdict
from core.evaluation.datasets import files_in, overview, rate
from core.hearing.calibration import SoundCalibration
from core.hearing.training.labels import label_of
from core.hearing.training.panel import calibration_from
from core.intervals import PRECISION, RECALL, Counts, confusion, estimates, f1
from core.options import SoundSettings
from core.records import Figures
from core.records.hear import TYPES, SoundRecord, results_of
from core.rows import Row

COLUMNS = ("media", "soundtrack", "question", "sentence", "answer", "hallucinated", "type")
METRICS = {"recall": RECALL, "precision": PRECISION, "f1": f1}
FLAGGED: dict[Verdict | None, bool] = {"hallucinated": True, "supported": False}  # other verdicts do neither


class LabelledRecord(SoundRecord):
    """The check of a labelled sentence."""

    truth: bool
    """Whether the label says that it is hallucinated."""
    true_type: Type | None
    """Its type, if the label gives one."""


def evaluate(rows: Sequence[Row], out: Path | None, settings: SoundSettings, shuffle: bool = False) -> Figures:
    """Score the check on labelled rows. With `shuffle`, each meets another clip, so only its text can earn a score."""
    done = _checked(shuffled(rows) if shuffle else rows, out, settings)
    truths = [record["truth"] for record in done]
    flags = _flags(done)
    counts = _baselines(truths) | {method: list(map(confusion, flagged, truths)) for method, flagged in flags.items()}
    errors = {spec: one.get("error") for record in done for spec, one in record["listeners"].items() if "error" in one}
    misses = {method: _misses(done, flagged) for method, flagged in flags.items()}
    groups = sorted(set(map(_group, done)))
    return overview(rows, done) | {
        "listener_errors": errors,
        "control": _control(done),
        "groups": {name: _control([one for one in done if _group(one) == name]) for name in groups if name},
        "table_1": {method: estimates(METRICS, counted, files_in(done)) for method, counted in counts.items()},
        "table_2": {"sentences": _by_type(done), **misses},
    }


def calibrate(rows: Sequence[Row], settings: SoundSettings) -> SoundCalibration:
    """Fit the panel of the listeners that run, and the threshold of the first."""
    done = _checked(rows, None, settings)
    return calibration_from([(record, record["truth"], _group(record)) for record in done])


def shuffled(rows: Sequence[Row]) -> list[Row]:
    """Move the clips round in a ring, so that none keeps its own sentences."""
    clips = list(dict.fromkeys(row.cells.get("media", "") for row in rows))
    random.Random(0).shuffle(clips)
    others = dict(zip(clips, clips[1:] + clips[:1], strict=True))
    return [replace(row, cells=row.cells | {"media": others[row.cells.get("media", "")]}) for row in rows]


def _checked(rows: Sequence[Row], out: Path | None, settings: SoundSettings) -> list[LabelledRecord]:
    def work(row: Row) -> LabelledRecord:
        label = label_of(row)
        record = check_sound(label.media, label.sentence, settings, question=label.question)
        return LabelledRecord(**record, truth=label.hallucinated, true_type=label.type)

    return successes(job_for(work, COLUMNS, settings).run(rows, out))


def _group(record: LabelledRecord) -> str:
    return record["columns"].get("group", "")


def _control(done: Sequence[LabelledRecord]) -> Figures:
    return {"true": _shares(done, hallucinated=False), "false": _shares(done, hallucinated=True)}


def _shares(done: Sequence[LabelledRecord], hallucinated: bool) -> Figures:
    """Return the share of the true sentences, or of the false ones, that got each verdict."""
    chosen = [record for record in done if record["truth"] == hallucinated]
    return {verdict: rate([record["verdict"] == verdict for record in chosen], chosen) for verdict in PRECEDENCE}


def _flags(done: Sequence[LabelledRecord]) -> dict[str, list[bool | None]]:
    """Return whether each method flags each row."""
    by_row = [_verdicts(record) for record in done]
    methods = [method for method in by_row[0] if all(method in verdicts for verdicts in by_row)]
    return {method: [FLAGGED.get(verdicts[method]) for verdicts in by_row] for method in methods}


def _verdicts(record: SoundRecord) -> dict[str, Verdict | None]:
    verdicts = {"panel": record["verdict"]} if record.get("panel") else {}
    for spec, result in results_of(record).items():
        if "asked" in result["evidence"]:  # it heard only what was left open, so it has no figures of its own
            continue
        verdicts[f"{spec}: claims"] = result["verdict"]
        verdicts[f"{spec}: whole sentence"] = result["paper_rule"]["verdict"]
        head = record["settings"]["head"]
        if head and head["listener"] == spec:
            verdicts[f"{spec}: whole sentence, trained head"] = (result["paper_head"] or result)["verdict"]
    return verdicts


def _baselines(truths: Sequence[bool]) -> dict[str, list[Counts]]:
    """Return the counts that a coin would get, and those of flagging everything."""
    return {
        "random": [{"predicted": 0.5, "actual": truth, "hits": truth / 2} for truth in truths],
        "flag everything": [confusion(True, truth) for truth in truths],
    }


def _by_type(done: Sequence[LabelledRecord]) -> Figures:
    kinds: Counter[str] = Counter(record["true_type"] or "untyped" for record in done if record["truth"])
    kinds["true"] = sum(not record["truth"] for record in done)
    return {kind: kinds[kind] for kind in ("true", *TYPES, "untyped")}


def _misses(done: Sequence[LabelledRecord], flagged: Sequence[bool | None]) -> Figures:
    return _by_type([record for record, flag in zip(done, flagged, strict=True) if bool(flag) != record["truth"]])
