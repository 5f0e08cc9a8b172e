"""MMBench (Liu et al., 2023): multiple-choice questions by category. Rows without options are scored as MM-Vet's."""

import base64
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from core import ImageSettings, check_image
from core.english import answers
from core.evaluation.batches import image_job, tally
from core.evaluation.datasets import Dataset
from core.evaluation.intervals import ACCURACY, changes, compare
from core.evaluation.jobs import successes
from core.records import Record
from core.rows import Row, read_rows

LETTERS = "ABCDEFGH"
INSTRUCTION = "Answer with the letter."
LONGEST_OPEN_ANSWER = 40  # characters; longer ones cannot be scored by matching words
LONGEST_PATH = 255


def evaluate(data: Dataset, settings: ImageSettings) -> Record:
    everything = read_rows(data.file, "image", "question", "answer")
    rows = data.select([row for row in everything if len(row.cells.get("answer", "")) <= LONGEST_OPEN_ANSWER])
    by_index = {row.cells.get("index"): row for row in everything}

    def work(row: Row) -> Record:
        truth, choices = row.text("answer"), _options(row)
        with TemporaryDirectory() as folder:
            # The rotations of one question give the index of the row that holds their image.
            image = _image(by_index.get(row.text("image"), row), data, Path(folder))
            record = check_image(image, _question(row, choices), "", settings)
        right = {when: is_right(record[when], truth, choices) for when in ("original", "final")}
        return record | {"right": right, "group": row.get("category") or "all"}

    done = successes(image_job(work, ("index", "question", "answer"), settings).run(rows, data.out))
    groups = sorted({record["group"] for record in done})
    table = {name: _scores([record for record in done if record["group"] == name]) for name in groups}
    return tally(rows, done) | {"accuracy": table | {"all": _scores(done)}}


def is_right(reply: str, truth: str, choices: dict[str, str]) -> bool:
    if choices:
        return answers.chosen(reply, choices) == truth.upper()
    return any(all(answers.contains(reply, part) for part in option.split("<AND>")) for option in truth.split("<OR>"))


def _scores(done: list[Record]) -> Record:
    before, after = ([record["right"][when] for record in done] for when in ("original", "final"))
    counts = ([{"right": right, "rows": 1} for right in side] for side in (before, after))
    accuracy = compare({"accuracy": ACCURACY}, next(counts), next(counts), [r["input"]["sha256"] for r in done])
    return {"rows": len(done), **accuracy["accuracy"], **changes(before, after)}


def _options(row: Row) -> dict[str, str]:
    if row.get("options").startswith("{"):
        return dict(json.loads(row.get("options")))
    return {letter: text for letter in LETTERS if (text := row.get(letter.lower())) not in ("", "nan")}


def _question(row: Row, choices: dict[str, str]) -> str:
    hint = [row.get("hint")] if row.get("hint") not in ("", "nan") else []
    options = [*(f"{letter}. {text}" for letter, text in choices.items()), INSTRUCTION] if choices else []
    return "\n".join([*hint, row.text("question"), *options])


def _image(row: Row, data: Dataset, folder: Path) -> Path:
    """The official file holds each image in its row, in base64, which has no full stops."""
    cell = row.text("image")
    if "." in cell and len(cell) <= LONGEST_PATH:
        return data.image(row)
    file = folder / f"row-{row.number}"
    try:
        file.write_bytes(base64.b64decode(cell))
    except ValueError as error:
        raise row.error("its image is neither a file name nor base64") from error
    return file
