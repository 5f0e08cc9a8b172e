"""Either method over rows, and the rates by which two models can be compared."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean

from core import ImageSettings, SoundSettings, check_image, check_sound, records
from core.dentist.check import settled
from core.evaluation.intervals import estimate, share
from core.evaluation.jobs import Job, successes
from core.hearing.check import listeners_for
from core.records import Record
from core.rows import Row

ROWS_AT_ONCE = 8  # with an endpoint; a local model runs one at a time


def sound_job(work: Callable[[Row], Record], columns: Sequence[str], settings: SoundSettings, **options: object) -> Job:
    listeners, head = listeners_for(settings)
    named = records.plain(settings) | {"listeners": listeners, "head": head and head.card} | options
    return Job("hear", work, columns, named, _workers(settings.describer))


def image_job(work: Callable[[Row], Record], columns: Sequence[str], settings: ImageSettings, **options: object) -> Job:
    settings = settled(settings)
    named = records.plain(settings) | options
    if settings.calibration:
        named["calibration"] = records.fingerprint(Path(settings.calibration))
    return Job("dentist", work, columns, named, _workers(settings.model, str(settings.reviewer)))


def hear(rows: Sequence[Row], out: Path, settings: SoundSettings) -> Record:
    job = sound_job(
        lambda row: check_sound(row.path("media"), row.get("answer"), settings), ("media", "answer"), settings
    )
    done = successes(job.run(rows, out))
    sentences = [sentence for record in done for sentence in record["sentences"]]
    return tally(rows, done) | {
        "hallucination_rate": _rate([record["verdict"] == "hallucinated" for record in done]),
        "answers": dict(Counter(record["verdict"] for record in done)),
        "sentences": dict(Counter(sentence["verdict"] for sentence in sentences)),
        "types": dict(Counter(sentence["type"] for sentence in sentences if sentence["type"])),
        "listeners": dict(Counter(record["listener"] for record in done)),
    }


def dentist(rows: Sequence[Row], out: Path, settings: ImageSettings) -> Record:
    def work(row: Row) -> Record:
        return check_image(row.path("image"), row.text("question"), row.get("answer"), settings)

    done = successes(image_job(work, ("image", "question", "answer"), settings).run(rows, out))
    checks = [check for record in done for round_ in record["rounds"] for check in round_["checks"]]
    return tally(rows, done) | {
        "correction_rate": _rate([record["final"] != record["original"] for record in done]),
        "mean_rounds": round(mean(len(record["rounds"]) for record in done), 2),
        "categories": dict(Counter(str(record["category"]) for record in done)),
        "stops": dict(Counter(record["stop"] for record in done)),
        "checks": dict(Counter(check["verdict"] for check in checks)),
    }


def tally(rows: Sequence[Row], done: Sequence[Record]) -> Record:
    """Rows that failed are in no figure, so every summary says how many there were."""
    return {"rows": len(rows), "failed": len(rows) - len(done)}


def _rate(flags: Sequence[bool]) -> Record:
    return estimate(share("flagged", "rows"), [{"flagged": flag, "rows": 1} for flag in flags], range(len(flags)))


def _workers(*specs: str) -> int:
    return ROWS_AT_ONCE if any(spec.startswith("openai:") for spec in specs) else 1
