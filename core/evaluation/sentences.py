"""The audio paper's two tables, on labelled sentences."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from core import SoundSettings, check_sound
from core.evaluation.batches import sound_job, tally
from core.evaluation.intervals import PRECISION, RECALL, Counts, balanced_accuracy, confusion, estimate, f1
from core.evaluation.jobs import successes
from core.hearing import calibration
from core.hearing.calibration import Calibration
from core.hearing.labels import label_of
from core.hearing.rivals import TYPES
from core.records import Record
from core.rows import Row

COLUMNS = ("media", "sentence", "hallucinated", "type")
METRICS = {"recall": RECALL, "precision": PRECISION, "f1": f1}
FLAGGED = {"hallucinated": True, "supported": False}  # any other verdict flags nothing, and clears nothing
COMMONEST = 5


def evaluate(rows: Sequence[Row], out: Path | None, settings: SoundSettings, shuffle: bool = False) -> Record:
    """With `shuffle`, each sentence meets another clip's sound: what is left of a score then came from the text."""
    done = _checked(_shuffled(rows) if shuffle else rows, out, settings)
    clips, truths = [record["media"] for record in done], [record["truth"] for record in done]
    flags = _flags(done)
    counts = _baselines(truths) | {method: list(map(confusion, flagged, truths)) for method, flagged in flags.items()}
    return tally(rows, done) | {
        "listener_errors": {name: one["error"] for name, one in done[0]["listeners"].items() if "error" in one},
        "table_1": {
            method: {name: estimate(metric, rows, clips) for name, metric in METRICS.items()}
            for method, rows in counts.items()
        },
        "table_2": {"sentences": _by_type(done)} | {m: _misses(done, flagged) for m, flagged in flags.items()},
        "balanced_accuracy": {method: _against_each_type(done, counts[method]) for method in flags},
        "verdicts": dict(Counter(record["verdict"] for record in done)),
        "estimated_types": _estimated_types(done),
        "commonest_words": {kind: _commonest([r for r in done if r["true_type"] == kind]) for kind in TYPES},
    }


def calibrate(rows: Sequence[Row], settings: SoundSettings) -> Calibration:
    """Fit the threshold of the first listener that runs, to each row's weakest claim of a sound."""
    scores, truths = [], []
    done = _checked(rows, None, settings)
    for record in done:
        claimed = [
            one["score"] for one in _findings(record) if one["score"] is not None and not one["claim"]["negated"]
        ]
        if claimed:
            scores.append(min(claimed))
            truths.append(record["truth"])
    return calibration.fit(done[0]["listener"], scores, truths)


def _checked(rows: Sequence[Row], out: Path | None, settings: SoundSettings) -> list[Record]:
    def work(row: Row) -> Record:
        label = label_of(row)
        return check_sound(label.media, label.sentence, settings) | {
            "truth": label.hallucinated,
            "true_type": label.type,
        }

    return successes(sound_job(work, COLUMNS, settings).run(rows, out))


def _shuffled(rows: Sequence[Row]) -> list[Row]:
    clips = list(dict.fromkeys(row.cells.get("media", "") for row in rows))
    others = dict(zip(clips, random.Random(0).sample(clips, len(clips)), strict=True))
    return [replace(row, cells=row.cells | {"media": others[row.cells.get("media", "")]}) for row in rows]


def _flags(done: Sequence[Record]) -> dict[str, list[bool | None]]:
    """Whether each method flags each row."""
    flags = {}
    for name in done[0]["listeners"]:
        results = [record["listeners"].get(name, {}) for record in done]
        methods = {
            "claims": results,
            "whole sentence": [result.get("paper_rule") for result in results],
            "whole sentence, trained head": [result.get("paper_head") for result in results],
        }
        for method, outcomes in methods.items():
            if any(outcome and "verdict" in outcome for outcome in outcomes):
                flags[f"{name}: {method}"] = [FLAGGED.get((outcome or {}).get("verdict", "")) for outcome in outcomes]
    return flags


def _baselines(truths: Sequence[bool]) -> dict[str, list[Counts]]:
    """A coin's expected counts, and flagging everything."""
    return {
        "random": [{"predicted": 0.5, "actual": truth, "hits": truth / 2} for truth in truths],
        "flag everything": [confusion(True, truth) for truth in truths],
    }


def _by_type(done: Sequence[Record]) -> Record:
    kinds = Counter(record["true_type"] or ("untyped" if record["truth"] else "true") for record in done)
    return {kind: kinds[kind] for kind in ("true", *TYPES, "untyped")}


def _misses(done: Sequence[Record], flagged: Sequence[bool | None]) -> Record:
    return _by_type([record for record, flag in zip(done, flagged, strict=True) if bool(flag) != record["truth"]])


def _against_each_type(done: Sequence[Record], counts: Sequence[Counts]) -> Record:
    """True sentences against each type, and against all. A sentence that is neither flagged nor cleared is wrong."""
    table = {}
    for kind in (*sorted({record["true_type"] for record in done} - {None}), "all"):
        kept = [n for n, record in enumerate(done) if not record["truth"] or kind in ("all", record["true_type"])]
        table[kind] = estimate(balanced_accuracy, [counts[n] for n in kept], [done[n]["media"] for n in kept])
    return table


def _estimated_types(done: Sequence[Record]) -> Record:
    """For the hallucinations that were caught: a row for each true type, and a column for each estimate."""
    pairs = Counter(
        (record["true_type"], next(one["type"] for one in record["sentences"] if one["verdict"] == "hallucinated"))
        for record in done
        if record["verdict"] == "hallucinated"
    )
    return {kind: {guess or "left out": pairs[kind, guess] for guess in (*TYPES, None)} for kind in TYPES}


def _commonest(done: Sequence[Record]) -> Record:
    claims = [finding["claim"] for record in done for finding in _findings(record)]
    words = {"nouns": Counter(c["object"] for c in claims), "verbs": Counter(c["action"] for c in claims)}
    return {part: [word for word, _ in found.most_common() if word][:COMMONEST] for part, found in words.items()}


def _findings(record: Record) -> list[Record]:
    return [finding for sentence in record["sentences"] for finding in sentence["claims"]]
