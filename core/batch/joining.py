"""Join a file of answers to the benchmark's own rows, which have the files and the truth."""

import glob
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from core.batch import columns
from core.english import answers
from core.errors import InputError
from core.rows import Row, read_rows

SHARD = re.compile(r"(.+)-(\d{5})-of-(\d{5})(?:-\w+)?\.parquet")  # as Hugging Face names the parts of a split


def data_set_beside(file: Path) -> Path | None:
    """Return the Parquet file in the same folder, if there is one data set and no other."""
    firsts = [other for other in file.parent.glob("*.parquet") if int(_shard(other)[1]) == 0 and other != file]
    return firsts[0] if len(firsts) == 1 else None


def joined(rows: Sequence[Row], prompt_column: str, file: Path, each: Callable[[Row], Row]) -> list[Row]:
    """Return each row with the cells of the question in `file` that has its id and its prompt."""
    questions = _questions(file, each)
    ours, theirs = columns.names(rows), columns.names(questions)
    shared = [name for name in columns.IDS if name in ours & theirs][:1]
    if file.suffix.lower() == ".parquet" and "doc_id" in ours - theirs:
        # lmms-eval's doc_id is a place in the data set. It is trusted only if everything else agrees with it.
        placed = [question.with_cells(doc_id=str(place)) for place, question in enumerate(questions)]
        found = _matched(rows, prompt_column, placed, {key: key for key in (*shared, "doc_id")})
        can_tell = shared or len(rows) == len(questions) or len({one.get("question") for one in questions}) > 1
        if can_tell and not any(row.fault for row in found):
            return found
        if not shared:
            raise InputError(f"{file.name} is not the data set of {rows[0].file.name}: their questions do not line up.")
    key, their_key = (columns.first(shared or columns.IDS, names) for names in (ours, theirs))
    if not their_key or (not shared and "doc_id" in (key, their_key)):  # which counts rows, and is no other file's id
        raise InputError(
            f"{rows[0].file.name} has {key} and {file.name} has {their_key or 'no id'}. Give both the same column."
        )
    found = _matched(rows, prompt_column, questions, {key: their_key})
    if all(row.fault for row in found):
        raise found[0].error(found[0].fault)
    return found


def _shard(file: Path) -> tuple[str, ...]:
    """Return the split that a file is part of, its number from 0, and how many parts there are."""
    found = SHARD.fullmatch(file.name)
    return found.groups() if found else (file.stem, "0", "1")


def _questions(file: Path, each: Callable[[Row], Row]) -> list[Row]:
    """Return the rows of the file, or of every part of its split, with any answer as a truth."""
    split, _, count = _shard(file)
    parts = sorted(file.parent.glob(f"{glob.escape(split)}-?????-of-{count}*.parquet")) or [file]
    if len(parts) != int(count):
        raise InputError(f"{file.name} is one of {int(count)} parts of a data set. Put them all in one folder.")
    rows = [row for part in parts for row in read_rows(part, "|".join(columns.IDS + columns.QUESTIONS), each=each)]
    rows = columns.with_shared_images(columns.exchanges(rows))
    asked = columns.first(columns.QUESTIONS, columns.names(rows))
    renamed = {asked: "question", "answer": "gold_answer", columns.REPLY: "gold_answer"}
    return [replace(row, cells={renamed.get(name, name): row.get(name) for name in row.cells}) for row in rows]


def _matched(rows: Sequence[Row], prompt_column: str, questions: Sequence[Row], keys: dict[str, str]) -> list[Row]:
    """Return the joined rows. `keys` has each column of ids in the rows, with its name in the questions."""
    by_id = defaultdict(list)
    for question in questions:
        by_id[tuple(columns.id_in(question, key) for key in keys.values())].append(question.cells)
    file = questions[0].file.name
    key = next(iter(keys))

    def join(row: Row) -> Row:
        ids = tuple(columns.id_in(row, key) for key in keys)
        if not all(ids) or ids not in by_id:
            return replace(row, fault=row.fault or f"{file} has no question with its {key}")
        fits = [_fit(row.cells.get(prompt_column, ""), cells.get("question", "")) for cells in by_id[ids]]
        best, *others = [cells for cells, fit in zip(by_id[ids], fits, strict=True) if fit == max(fits)]
        if not max(fits):
            return replace(row, fault=row.fault or f"in {file}, another question has its {key}")
        if any(cells != best for cells in others):
            return replace(row, fault=row.fault or f"{file} has more than one question with its {key} and its prompt")
        return replace(row, cells=best | {name: cell for name, cell in row.cells.items() if cell or name not in best})

    return list(map(join, rows))


def _fit(prompt: str, question: str) -> int:
    """Return how well a question fits a prompt, which may add hints and instructions to it. 0 is not at all."""
    question = columns.without_placeholders(question)
    if not prompt or not question:
        return 1
    if question in prompt:
        return 1 + len(question)
    return int(answers.contains(prompt, question.partition("?")[0]))
