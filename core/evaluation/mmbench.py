"""MMBench (Liu et al., 2023): multiple-choice questions by category. Rows without options are scored as MM-Vet's.

MMBench's files hold each question once for every rotation of its options. The single pass scores only the first.
CircularEval counts a question as right only if every rotation is.
"""

import base64
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from core import check_image
from core.batch.checks import image_job
from core.batch.jobs import successes
from core.english import answers
from core.evaluation.datasets import Dataset, overview
from core.intervals import ACCURACY, changes, compare
from core.options import ImageSettings
from core.records import Figures
from core.records.dentist import ImageRecord
from core.rows import Row, read_rows

LETTERS = "ABCDEFGH"
INSTRUCTION = "Answer with the letter."
ROTATION_STEP = 1_000_000  # what MMBench adds to a question's index for each rotation
LONGEST_OPEN_ANSWER = 40  # characters; longer ones cannot be scored by matching words
LONGEST_PATH = 255


class ChoiceRecord(ImageRecord):
    """A treatment, with its category, and whether its "original" and "final" answers are right."""

    group: str


@dataclass(frozen=True)
class Scored:
    """One question, before and after treatment."""

    group: str
    image: str
    was_right: bool
    is_right: bool


def evaluate(data: Dataset, settings: ImageSettings) -> Figures:
    """`where` and `limit` choose questions, and each brings its rotations along."""
    everything = read_rows(data.file, "image", "question", "answer")
    by_index = {row.cells.get("index"): row for row in everything}
    # A rotation gives the index of the row that holds its image.
    holders = {row.number: by_index.get(row.cells.get("image", ""), row) for row in everything}

    def work(row: Row) -> ChoiceRecord:
        truth = row.text("answer")
        choices = _options(row)
        with TemporaryDirectory() as folder:
            image = _image(holders[row.number], data, Path(folder))
            record = check_image(image, _question(row, choices), "", settings)
        right = {
            "original": is_right(record["original"], truth, choices),
            "final": is_right(record["final"], truth, choices),
        }
        return ChoiceRecord(**record, right=right, group=row.get("category") or "all")

    questions = _questions(everything)
    unlimited = replace(data, limit=None).select([passes[0] for passes in questions.values()])
    firsts = data.select([row for row in unlimited if len(row.cells.get("answer", "")) <= LONGEST_OPEN_ANSWER])
    chosen = [questions[row.number] for row in firsts]
    rows = [_without_pixels(row) for passes in chosen for row in passes]
    job = image_job(work, ("index", "question", "answer"), settings, image=lambda row: data.image(holders[row.number]))
    done = successes(job.run(rows, data.out))

    by_row = {record["row"]: record for record in done}
    too_long = sum(len(row.cells.get("answer", "")) > LONGEST_OPEN_ANSWER for row in unlimited)
    figures = overview(rows, done) | {"questions": len(chosen), "too_long_to_score": too_long}
    figures["accuracy"] = _table([passes[:1] for passes in chosen], by_row)
    if len(rows) == len(chosen):
        return figures | {"scoring": "Accuracy is of a single pass. These rows have no rotations for CircularEval."}
    return figures | {"circular_eval": _table(chosen, by_row), "scoring": "Accuracy is of a single pass."}


def is_right(reply: str, truth: str, choices: dict[str, str]) -> bool:
    if choices:
        return answers.chosen(reply, choices) == truth.upper()
    return any(all(answers.contains(reply, part) for part in option.split("<AND>")) for option in truth.split("<OR>"))


def _questions(rows: Sequence[Row]) -> dict[int, list[Row]]:
    """Each question's passes in order, by the number of the first one's row."""
    first_passes = {row.cells.get("index") for row in rows}
    rotations = defaultdict(list)
    firsts = []
    for row in rows:
        index = row.cells.get("index", "")
        first = str(int(index) % ROTATION_STEP) if index.isdecimal() else index
        if first != index and first in first_passes:
            rotations[first].append(row)
        else:
            firsts.append(row)
    return {row.number: [row, *rotations[row.cells.get("index", "")]] for row in firsts}


def _table(questions: Sequence[Sequence[Row]], by_row: dict[int, ChoiceRecord]) -> Figures:
    """By category. A question with a pass that failed is left out."""
    scored = []
    for passes in questions:
        if all(row.number in by_row for row in passes):
            done = [by_row[row.number] for row in passes]
            was_right = all(record["right"]["original"] for record in done)
            now_right = all(record["right"]["final"] for record in done)
            scored.append(Scored(done[0]["group"], done[0]["input"]["sha256"], was_right, now_right))
    groups = sorted({one.group for one in scored})
    table = {group: _scores([one for one in scored if one.group == group]) for group in groups}
    return table | {"all": _scores(scored)} if scored else {}


def _scores(scored: Sequence[Scored]) -> Figures:
    before = [{"right": one.was_right, "rows": 1} for one in scored]
    after = [{"right": one.is_right, "rows": 1} for one in scored]
    accuracy = compare({"accuracy": ACCURACY}, before, after, [one.image for one in scored])["accuracy"]
    moved = changes([one.was_right for one in scored], [one.is_right for one in scored])
    return {"rows": len(scored), **accuracy, **moved}


def _options(row: Row) -> dict[str, str]:
    if row.get("options").startswith("{"):
        return dict(json.loads(row.get("options")))
    return {letter: text for letter in LETTERS if (text := _filled(row, letter.lower()))}


def _question(row: Row, choices: dict[str, str]) -> str:
    lines = [_filled(row, "hint"), row.text("question")]
    if choices:
        lines += [f"{letter}. {text}" for letter, text in choices.items()]
        lines.append(INSTRUCTION)
    return "\n".join(filter(None, lines))


def _filled(row: Row, column: str) -> str:
    """pandas saves an empty cell as "nan"."""
    return "" if row.get(column) == "nan" else row.get(column)


def _names_a_file(row: Row) -> bool:
    """The official file holds each image in its row, in base64, which has no full stops."""
    cell = row.cells.get("image", "")
    return "." in cell and len(cell) <= LONGEST_PATH


def _without_pixels(row: Row) -> Row:
    """Results keep a row's cells, and have no use for a whole image."""
    if _names_a_file(row):
        return row
    return replace(row, cells={column: cell for column, cell in row.cells.items() if column != "image"})


def _image(row: Row, data: Dataset, folder: Path) -> Path:
    if _names_a_file(row):
        return data.image(row)
    file = folder / f"row-{row.number}"
    try:
        file.write_bytes(base64.b64decode(row.text("image")))
    except ValueError as error:
        raise row.error("its image is neither a file name nor base64") from error
    return file
