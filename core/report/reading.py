"""Read saved records as the answers of a report, at other cuts if the user asks for them."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path
from typing import Any, cast

from core.claims import Finding, Verdict, combined
from core.errors import InputError
from core.fits import by_cuts
from core.hearing.calibration import require_cuts
from core.hearing.results import recut
from core.records import TYPED, FailedRow
from core.records.methods import Record
from core.records.saved import from_json, is_record, iter_saved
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
            record = at_cuts(entry, cuts) if cuts else entry
            entry = record if "row" not in record or record["row"] in whole else _trimmed(record)
        answers.append(Answer(entry, source, _author(entry)))
    if not answers:
        raise InputError("There is no record to report on.")
    return _named(_once_each(answers))


def items_of(saved: Saved) -> list[Any]:
    """List each record, and each file as a path."""
    given = [saved] if isinstance(saved, str | Path | dict) else saved
    return [Path(item) if isinstance(item, str) else item for item in given]


def at_cuts(record: Record, cuts: Sequence[float]) -> Record:
    """Return the record as it is judged at these cuts. A judge's verdicts rest on no chance, and stay."""
    require_cuts(cuts)
    if record["stop"] in UNFINISHED or "judge" in record["models"]:
        return record
    if record["kind"] == "hear":
        return recut(record, cuts)
    sentences = []
    verdicts: list[Verdict] = []
    for sentence in record["sentences"]:
        moved = [_claim_at_cuts(finding, cuts) for finding in sentence["claims"]]
        unread: list[Verdict] = ["cannot_tell"] if sentence.get("unchecked") else []
        verdicts.append(combined([*unread, *(finding["verdict"] for finding in moved)]))
        sentences.append(
            sentence if moved == sentence["claims"] else sentence | {"claims": moved, "verdict": verdicts[-1]}
        )
    if sentences == record["sentences"]:
        return record
    return {**record, "sentences": sentences, "verdict": combined(verdicts), "edits": [], "final": record["original"]}


def _entries(saved: Saved) -> Iterator[tuple[Record | FailedRow, Path | None]]:
    """Yield each entry with the file that holds it."""
    for number, item in enumerate(items_of(saved), 1):
        if isinstance(item, Path):
            yield from ((entry, item) for entry in iter_saved(item))
        else:
            yield item if "bad_input" in item else from_json(item, f"Record {number}"), None


def _once_each(answers: Sequence[Answer]) -> list[Answer]:
    """Leave out each run of rows that only repeats another, as a copy of a file does, or two files joined end to end.

    A single row is never left out for being like another, since two models often give the same short answer.
    """
    runs = [[answers[0]]]
    for last, answer in pairwise(answers):
        if last.source != answer.source or last.entry.get("row", 0) >= answer.entry.get("row", 0):
            runs.append([])
        runs[-1].append(answer)
    originals: dict[str, Answer] = {}
    copies: Counter[Answer] = Counter()
    for run in sorted(runs, key=len, reverse=True):
        keys = list(map(_identity, run))
        if not all(key in originals for key in keys):
            originals |= dict(zip(keys, run, strict=True))
        copies.update(originals[key] for key in keys)
    return [replace(answer, copies=copies[answer] - 1) for answer in answers if answer in copies]


def _identity(answer: Answer) -> str:
    """Sum up which row it is, and how it was checked. A lone record has no row, and is told by how long it took."""
    place = answer.entry.get("row", answer.entry.get("seconds"))
    return ascii([place, _content(answer), *map(answer.entry.get, ("columns", "settings", "method", "error"))])


def _content(answer: Answer) -> str:
    return ascii([answer.author, answer.stimulus, answer.question, answer.text])


def _named(answers: Sequence[Answer]) -> list[Answer]:
    """Give each answer its id, and short names for its author and its file. Two that would clash keep longer ones."""
    short = {one.author: UNNAMED if one.author == TYPED else short_name(one.author) for one in answers}
    uses = Counter(short.values())
    paths = {one.source: one.source.absolute().parts for one in answers if one.source}
    names_clash = len({parts[-1] for parts in paths.values()}) < len(paths)
    depth = len(commonprefix(list(paths.values()))) if names_clash else -1  # noqa: RUF071 (it is given parts)
    said: Counter[str] = Counter()
    asked: Counter[tuple[str, str, str]] = Counter()
    named = []
    for answer in answers:
        content = _content(answer)
        prompt = (answer.author, answer.stimulus, answer.question)
        said[content] += 1
        asked[prompt] += answer.verdict != "failed"
        digest = hashlib.sha256(f"{content} {said[content]}".encode()).hexdigest()
        author = short[answer.author] if uses[short[answer.author]] == 1 else answer.author
        file = "/".join(paths[answer.source][depth:]) if answer.source else ""
        # The letter keeps a spreadsheet from taking the id for a number.
        named.append(replace(answer, author=author, id=f"x{digest[:ID_LENGTH]}", file=file, repeat=asked[prompt]))
    return named


def _author(entry: Record | FailedRow) -> str:
    """Return who answered. A row that failed does not say so, and its cells and options must."""
    if is_record(entry):
        return entry["answered_by"] or TYPED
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


def _without(fields: Mapping[str, object], *names: str) -> dict[str, object]:
    return {name: value for name, value in fields.items() if name not in names}


def _claim_at_cuts(finding: Finding, cuts: Sequence[float]) -> Finding:
    """Judge a claim about an image by its chance alone. One that is unchecked, or only a guess, stays as it is."""
    chance = measured_chance(finding)
    if chance is None or finding.get("unchecked") or finding["claim"]["hedged"] or finding["claim"]["alternative"]:
        return finding
    verdict = by_cuts(chance, cuts)
    if verdict == finding["verdict"]:
        return finding
    reason = f"At these cuts, its chance of {chance:.0%} decides."
    return {**finding, "verdict": verdict, "reason": reason, "edit": "kept", "correction": "", "stands": False}
