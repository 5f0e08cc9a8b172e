"""Read saved records as the answers of a report, at other cuts if the user asks for them."""

import hashlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from core.claims import PRECEDENCE, Finding, Verdict, combined
from core.errors import InputError
from core.hearing.calibration import require_cuts
from core.hearing.judge import recut
from core.records import TYPED, FailedRow
from core.records.methods import Record
from core.records.saved import from_json, is_failed_row, is_record, iter_saved
from core.render.wording import UNFINISHED, short_name
from core.report.answers import Answer, measured_chance

UNNAMED = "unnamed author"
ID_LENGTH = 12  # hexadecimal digits

Saved = str | Path | Record | Iterable[str | Path | Record | FailedRow]


def read_answers(saved: Saved, cuts: Sequence[float] | None = None, whole: Collection[int] = ()) -> list[Answer]:
    """Read one record at a time, and keep of a batch's rows only what a report shows.

    Args:
        saved: Records, or the files that hold them.
        cuts: Two chances at which to judge the claims again.
        whole: The numbers of the rows that keep all their evidence.
    """
    answers = []
    for entry, source in _entries(saved):
        if is_record(entry):
            record = _at_cuts(entry, cuts) if cuts else entry
            entry = record if "row" not in record or record["row"] in whole else _trimmed(record)
        answers.append(Answer(entry, source, _author(entry)))
    if not answers:
        raise InputError("There is no record to report on.")
    return _named(answers)


def items_of(saved: Saved) -> Iterator[Any]:
    """Yield each record, and each file as a path. A file that is named twice counts once."""
    seen = set()
    for item in [saved] if isinstance(saved, str | Path | dict) else saved:
        if not isinstance(item, str | Path):
            yield item
        elif (file := Path(item)).resolve() not in seen:
            seen.add(file.resolve())
            yield file


def _entries(saved: Saved) -> Iterator[tuple[Record | FailedRow, Path | None]]:
    """Yield each entry with the file that holds it."""
    for number, item in enumerate(items_of(saved), 1):
        if isinstance(item, Path):
            yield from ((entry, item) for entry in iter_saved(item))
        else:
            yield item if is_failed_row(item) else from_json(item, f"Record {number}"), None


def _named(answers: Sequence[Answer]) -> list[Answer]:
    """Give each answer its id, and its author a short name. Two models that would share one keep their full names."""
    short = {answer.author: UNNAMED if answer.author == TYPED else short_name(answer.author) for answer in answers}
    uses = Counter(short.values())
    repeats: Counter[str] = Counter()
    named = []
    for answer in answers:
        content = ascii([answer.author, answer.stimulus, answer.question, answer.text])
        repeats[content] += 1
        digest = hashlib.sha256(f"{content} {repeats[content]}".encode()).hexdigest()
        author = short[answer.author] if uses[short[answer.author]] == 1 else answer.author
        # The letter keeps a spreadsheet from taking the id for a number.
        named.append(replace(answer, author=author, id=f"x{digest[:ID_LENGTH]}"))
    return named


def _author(entry: Record | FailedRow) -> str:
    """Return who answered. A row that failed does not say so, and its cells and options must."""
    if is_record(entry):
        return entry.get("answered_by", TYPED)
    options = {} if "answer" in entry.get("inputs", {}) else entry.get("options", {})
    return str(entry.get("columns", {}).get("model") or options.get("describer") or options.get("model") or TYPED)


def _trimmed(record: Record) -> Record:
    """Return the record without the evidence that no row of a report shows, which is most of its size."""
    sentences = [
        {**sentence, "claims": [_without(finding, "support", "timeline") for finding in sentence["claims"]]}
        for sentence in record["sentences"]
    ]
    lighter = _without(record, "listeners", "targets", "heard", "rounds", "options")
    return cast(Record, lighter | {"input": _without(record["input"], "waveform"), "sentences": sentences})


def _at_cuts(record: Record, cuts: Sequence[float]) -> Record:
    """Judge a record again at other cuts. A claim about an image then goes by its chance alone, if it has one."""
    require_cuts(cuts)
    if record["stop"] in UNFINISHED:
        return record
    if record["kind"] == "hear":
        return recut(record, cuts)
    sentences = []
    for sentence in record["sentences"]:
        moved = [_claim_at_cuts(finding, cuts) for finding in sentence["claims"]]
        if moved != sentence["claims"]:
            unread: list[Verdict] = ["cannot_tell"] if sentence.get("unchecked") else []
            sentence = {**sentence, "claims": moved, "verdict": combined([*unread, *(one["verdict"] for one in moved)])}
        sentences.append(sentence)
    if sentences == record["sentences"]:
        return record
    return {**record, "sentences": sentences, "verdict": combined(sentence["verdict"] for sentence in sentences)}


def _claim_at_cuts(finding: Finding, cuts: Sequence[float]) -> Finding:
    chance = measured_chance(finding)
    verdict = finding["verdict"] if chance is None else PRECEDENCE[bisect_right(cuts, chance)]
    if verdict == finding["verdict"]:
        return finding
    reason = f"{finding['reason']} At these cuts, its chance of {chance:.0%} decides."
    return cast(Finding, _without(finding, "edit", "correction", "stands") | {"verdict": verdict, "reason": reason})


def _without(fields: Mapping[str, object], *names: str) -> dict[str, object]:
    return {name: value for name, value in fields.items() if name not in names}
