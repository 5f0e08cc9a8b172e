"""The human control and the audio paper's two tables, on labelled sentences."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from core import check_sound
from core.batch.checks import sound_job, tally
from core.batch.jobs import successes
from core.claims import PRECEDENCE, Type, Verdict
from core.hearing.calibration import SoundCalibration
from core.hearing.training.labels import label_of
from core.intervals import PRECISION, RECALL, Counts, balanced_accuracy, confusion, estimate, f1, proportion
from core.options import SoundSettings
from core.records import Figures
from core.records.hear import TYPES, SoundRecord, results_of
from core.rows import Row

COLUMNS = ("media", "soundtrack", "question", "sentence", "answer", "hallucinated", "type")
METRICS = {"recall": RECALL, "precision": PRECISION, "f1": f1}
FLAGGED: dict[Verdict | None, bool] = {"hallucinated": True, "supported": False}  # other verdicts do neither
COMMONEST = 5


class LabelledRecord(SoundRecord):
    """The check of a labelled sentence."""

    truth: bool
    """Whether it is hallucinated."""
    true_type: Type | None
    """Its type, if the label gives one."""


def evaluate(rows: Sequence[Row], out: Path | None, settings: SoundSettings, shuffle: bool = False) -> Figures:
    """With `shuffle`, each sentence meets another clip's sound: what is left of a score then came from the text."""
    done = _checked(shuffled(rows) if shuffle else rows, out, settings)
    truths = [record["truth"] for record in done]
    flags = _flags(done)
    counts = _baselines(truths)
    for method, flagged in flags.items():
        counts[method] = list(map(confusion, flagged, truths))
    errors = {spec: one.get("error") for record in done for spec, one in record["listeners"].items() if "error" in one}
    misses = {method: _misses(done, flagged) for method, flagged in flags.items()}
    groups = sorted(set(map(_group, done)))
    return tally(rows, done) | {
        "listener_errors": errors,
        "control": _control(done),
        "groups": {name: _control([one for one in done if _group(one) == name]) for name in groups if name},
        "table_1": {method: _metrics(done, counted) for method, counted in counts.items()},
        "table_2": {"sentences": _by_type(done), **misses},
        "balanced_accuracy": {method: _against_each_type(done, counts[method]) for method in flags},
        "verdicts": dict(Counter(record["verdict"] for record in done)),
        "estimated_types": _estimated_types(done),
        "commonest_words": {kind: _commonest(done, kind) for kind in TYPES},
    }


def calibrate(rows: Sequence[Row], settings: SoundSettings) -> SoundCalibration:
    """Fit the panel of the listeners that run, and the threshold of the first."""
    from core.hearing.training.panel import calibration_from

    done = _checked(rows, None, settings)
    return calibration_from([(record, record["truth"], _group(record)) for record in done])


def shuffled(rows: Sequence[Row]) -> list[Row]:
    """The clips go round in a ring, so that none keeps its own sentences."""
    clips = list(dict.fromkeys(row.cells.get("media", "") for row in rows))
    random.Random(0).shuffle(clips)
    others = dict(zip(clips, clips[1:] + clips[:1], strict=True))
    return [replace(row, cells=row.cells | {"media": others[row.cells.get("media", "")]}) for row in rows]


def _checked(rows: Sequence[Row], out: Path | None, settings: SoundSettings) -> list[LabelledRecord]:
    def work(row: Row) -> LabelledRecord:
        label = label_of(row)
        record = check_sound(label.media, label.sentence, settings, question=label.question)
        return LabelledRecord(**record, truth=label.hallucinated, true_type=label.type)

    return successes(sound_job(work, COLUMNS, settings).run(rows, out))


def _clips(done: Sequence[LabelledRecord]) -> list[str]:
    return [record["input"]["sha256"] for record in done]


def _group(record: LabelledRecord) -> str:
    return record["columns"].get("group", "")


def _control(done: Sequence[LabelledRecord]) -> Figures:
    return {"true": _shares(done, hallucinated=False), "false": _shares(done, hallucinated=True)}


def _shares(done: Sequence[LabelledRecord], hallucinated: bool) -> Figures:
    """The share of the true sentences, or of the false ones, that got each verdict."""
    chosen = [record for record in done if record["truth"] == hallucinated]
    shares: dict[str, object] = {}
    for verdict in PRECEDENCE:
        hits = [record["verdict"] == verdict for record in chosen]
        shares[verdict] = proportion(hits, [1] * len(hits), _clips(chosen))
    return shares


def _flags(done: Sequence[LabelledRecord]) -> dict[str, list[bool | None]]:
    """Whether each method flags each row."""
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
    """A coin's expected counts, and flagging everything."""
    return {
        "random": [{"predicted": 0.5, "actual": truth, "hits": truth / 2} for truth in truths],
        "flag everything": [confusion(True, truth) for truth in truths],
    }


def _metrics(done: Sequence[LabelledRecord], counts: Sequence[Counts]) -> Figures:
    return {name: estimate(metric, counts, _clips(done)) for name, metric in METRICS.items()}


def _by_type(done: Sequence[LabelledRecord]) -> Figures:
    kinds: Counter[str] = Counter(record["true_type"] or "untyped" for record in done if record["truth"])
    kinds["true"] = sum(not record["truth"] for record in done)
    return {kind: kinds[kind] for kind in ("true", *TYPES, "untyped")}


def _misses(done: Sequence[LabelledRecord], flagged: Sequence[bool | None]) -> Figures:
    return _by_type([record for record, flag in zip(done, flagged, strict=True) if bool(flag) != record["truth"]])


def _against_each_type(done: Sequence[LabelledRecord], counts: Sequence[Counts]) -> Figures:
    """True sentences against each type, and against all. A sentence that is neither flagged nor cleared is wrong."""
    kinds = sorted({record["true_type"] for record in done if record["true_type"]})
    clips = _clips(done)
    table = {}
    for kind in (*kinds, "all"):
        kept = [n for n, record in enumerate(done) if not record["truth"] or kind in ("all", record["true_type"])]
        table[kind] = estimate(balanced_accuracy, [counts[n] for n in kept], [clips[n] for n in kept])
    return table


def _estimated_types(done: Sequence[LabelledRecord]) -> Figures:
    """For the hallucinations that were caught: a row for each true type, and a column for each estimate."""
    pairs: Counter[tuple[Type | None, Type | None]] = Counter()
    for record in done:
        if caught := [sentence for sentence in record["sentences"] if sentence["verdict"] == "hallucinated"]:
            pairs[record["true_type"], caught[0]["type"]] += 1
    return {kind: {guess or "left out": pairs[kind, guess] for guess in (*TYPES, None)} for kind in TYPES}


def _commonest(done: Sequence[LabelledRecord], kind: Type) -> Figures:
    sentences = [sentence for record in done if record["true_type"] == kind for sentence in record["sentences"]]
    claims = [finding["claim"] for sentence in sentences for finding in sentence["claims"]]
    nouns = Counter(claim["object"] for claim in claims if claim["object"])
    verbs = Counter(claim["action"] for claim in claims if claim["action"])
    return {"nouns": list(dict(nouns.most_common(COMMONEST))), "verbs": list(dict(verbs.most_common(COMMONEST)))}
