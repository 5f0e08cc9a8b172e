"""Either method over rows, and the rates by which two models can be compared."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import mean
from typing import cast

from core import check_image, check_sound, records
from core.batch import earlier
from core.batch.jobs import Job, R, successes
from core.dentist import check as dentist_check
from core.errors import InputError
from core.hearing import check as hearing_check
from core.intervals import Estimate, proportion
from core.models import defaults
from core.options import ImageSettings, SoundSettings
from core.records import Figures
from core.records.dentist import ImageRecord
from core.records.hear import SoundRecord
from core.records.saved import KINDS, from_json
from core.rows import Row

ROWS_AT_ONCE = 8  # with an endpoint; a local model runs one at a time
SOUND_FILES = ("media", "soundtrack")
QUESTIONS = ("question", "query", "text")  # AMBER's name for the column, and POPE's, after our own
PEOPLE = "people"  # the author of a caption


def sound_job(work: Callable[[Row], R], columns: Sequence[str], settings: SoundSettings, **options: object) -> Job[R]:
    """A job that checks sounds with `settings`. `options` are whatever else decides its records."""
    settled = hearing_check.settled(settings)
    return Job(
        kind="hear",
        work=work,
        columns=columns,
        options=_as_saved(asdict(settled) | options, "head", "calibration"),
        earlier_options=[one | options for one in earlier.sound_options(settings, settled)],
        files=lambda row: {name: row.path(name) for name in SOUND_FILES if name in columns and row.get(name)},
        reopen=_reopened,
        workers=_workers(settled.describer),
    )


def image_job(
    work: Callable[[Row], R],
    columns: Sequence[str],
    settings: ImageSettings,
    *,
    image: Callable[[Row], Path] = lambda row: row.path("image"),
    **options: object,
) -> Job[R]:
    """A job that treats answers with `settings`. `image` finds a row's file, and `options` are as for sound."""
    settled = dentist_check.settled(settings)
    return Job(
        kind="dentist",
        work=work,
        columns=columns,
        options=_as_saved(asdict(settled) | options, "calibration"),
        earlier_options=[one | options for one in earlier.image_options(settled)],
        files=lambda row: {"image": image(row)},
        reopen=_reopened,
        shortfall=_shortfall,
        workers=_workers(settled.model, str(settled.reviewer)),
    )


def hear(rows: Sequence[Row], out: Path, settings: SoundSettings) -> Figures:
    """Check each row's answer, or else the describer's, against its `media`."""

    def work(row: Row) -> SoundRecord:
        soundtrack = row.path("soundtrack") if row.get("soundtrack") else None
        question = row.get("question")
        return check_sound(row.path("media"), row.get("answer"), settings, question=question, soundtrack=soundtrack)

    job = sound_job(work, ("media", "answer", "question", "soundtrack"), settings)
    done = successes(job.run(rows, out))
    sentences = [sentence for record in done for sentence in record["sentences"]]
    return tally(rows, done) | {
        "hallucination_rate": _rate([record["verdict"] == "hallucinated" for record in done], done),
        "answers": Counter(record["verdict"] for record in done),
        "declined": sum(record.get("declined", False) for record in done),
        "sentences": Counter(sentence["verdict"] for sentence in sentences),
        "types": Counter(sentence["type"] for sentence in sentences if sentence["type"]),
        "listeners": Counter(spec for record in done for spec in _deciders(record)),
        "listener_errors": _listener_errors(done),
    }


def dentist(rows: Sequence[Row], out: Path, settings: ImageSettings) -> Figures:
    """Treat each row's answer, or else the model's, to its question about its `image`."""
    named = {column for row in rows for column in row.cells}
    question = next((column for column in QUESTIONS if column in named), "question")

    def work(row: Row) -> ImageRecord:
        return check_image(row.path("image"), row.text(question), row.get("answer"), settings)

    job = image_job(work, ("image", question, "answer"), settings)
    done = successes(job.run(rows, out))
    checks = [check for record in done for round_ in record["rounds"] for check in round_["checks"]]
    return tally(rows, done) | {
        "correction_rate": _rate([record["final"] != record["original"] for record in done], done),
        "outcomes": Counter(record["outcome"] for record in done),
        "mean_rounds": round(mean(len(record["rounds"]) for record in done), 2),
        "categories": Counter(str(record["category"]) for record in done),
        "stops": Counter(record["stop"] for record in done),
        "checks": Counter(check["verdict"] for check in checks),
    }


def with_captions(rows: Sequence[Row], captioned: Sequence[Row]) -> list[Row]:
    """The rows, and after them one for each of people's captions of their clips, as a control."""
    clips = {row.path("media").resolve(): row for row in rows if row.cells.get("media") and not row.fault}
    together = list(rows)
    for source in captioned:
        if row := clips.get(source.path("media").resolve()):
            for caption in dict.fromkeys(source.items("captions")):
                cells = {"media": row.cells["media"], "answer": caption, "model": PEOPLE}
                together.append(Row(len(together) + 1, cells, row.file))
    if len(together) == len(rows):
        raise InputError(f"{captioned[0].file.name} has no caption of any clip in {rows[0].file.name}.")
    return together


def tally(rows: Sequence[Row], done: Sequence[Mapping[str, object]]) -> dict[str, object]:
    """Rows that failed are in no figure, so every summary says how many there were."""
    counts: dict[str, object] = {"rows": len(rows), "failed": len(rows) - len(done)}
    if resumed := sum(map(earlier.was_saved_by_it, done)):
        counts["checked_by_an_earlier_release"] = resumed
    return counts


def _as_saved(options: dict[str, object], *files: str) -> dict[str, object]:
    """The options as JSON gives them back. Those that are `files` go by their content, which may change."""
    for name in files:
        if options[name]:
            options[name] = records.fingerprint(Path(str(options[name])))
    return dict(json.loads(json.dumps(options)))


def _reopened(saved: Mapping[str, object], name: str) -> object:
    """A benchmark may save something other than the record of a check, which is taken as it is."""
    if saved.get("kind") in KINDS and "input" in saved:
        return from_json(saved, name)
    return saved


def _shortfall(record: Mapping[str, object]) -> str:
    if "outcome" not in record:
        return ""
    return shortfall(cast(ImageRecord, record))


def _deciders(record: SoundRecord) -> Sequence[str | None]:
    if panel := record.get("panel"):
        return panel["listeners"]
    return [record["listener"]]


def _listener_errors(done: Sequence[SoundRecord]) -> list[str]:
    """Each message once, however many rows had it."""
    outcomes = [outcome for record in done for outcome in record["listeners"].values()]
    return sorted({str(outcome.get("error")) for outcome in outcomes if "error" in outcome})


def _rate(flags: Sequence[bool], done: Sequence[SoundRecord | ImageRecord]) -> Estimate:
    """Answers about one file are right or wrong together, which widens the interval, as in a report."""
    return proportion(flags, [1] * len(flags), [record["input"]["sha256"] for record in done])


def _workers(*specs: str) -> int:
    return ROWS_AT_ONCE if any(map(defaults.is_served, specs)) else 1


def shortfall(record: ImageRecord) -> str:
    """Why the answer could not be checked, if empty or unreadable replies are the cause. Another try may do better."""
    if record["outcome"] != "not_checked":
        return ""
    if record["stop"] == "unreadable":
        return "Nothing could be checked, as the reviewer's reply could not be read. Try another --reviewer."
    for round_ in record["rounds"]:
        if round_["reasoning"] == "" or any(check["verdict"] == "unreadable" for check in round_["checks"]):
            return "Nothing could be checked, as the model's replies were empty or could not be read."
    return ""
