"""An audit: a random sample of each model's answers, for a person to label, and the file that holds it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from core import records
from core.errors import InputError
from core.render.wording import counted
from core.report.answers import Answer, checked
from core.report.media import found, path_from
from core.rows import Row, read_rows, to_csv

SIZE = 100  # answers of each model
COLUMNS = ("row", "model", "media", "soundtrack", "image", "question", "answer", "hallucinated")
BOOKKEEPING = ("id", "drawn_from", "label_format")
WORDS = {True: "yes", False: "no", None: ""}

Labels = Mapping[str, bool]
"""Whether a person finds an answer hallucinated, by the answer's id."""


def draw(answers: Sequence[Answer], size: int = SIZE, seed: int = 0) -> list[Answer]:
    """Up to `size` answers of each model, taking the models in turn.

    Every prefix is a random sample too, and a greater size only adds to the end. Models that answered about the same
    files get the same ones, which makes their difference surer and saves listening twice.
    """
    turns: Counter[tuple[str, str]] = Counter()
    lots = defaultdict(list)
    for answer in checked(answers):
        asked = ascii([seed, answer.stimulus, answer.question])
        turns[answer.author, asked] += 1
        lot = hashlib.sha256(f"{asked} {turns[answer.author, asked]}".encode()).digest()
        lots[answer.author].append((lot, answer))
    samples = [[answer for _, answer in sorted(lots[author])[:size]] for author in sorted(lots)]
    return [answer for turn in zip_longest(*samples) for answer in turn if answer]


def write_sample(answers: Sequence[Answer], out: Path, size: int = SIZE, seed: int = 0) -> list[Answer]:
    """Draw a sample into `out`. Whatever a person has already filled in there is kept."""
    if out.suffix.lower() != ".csv":
        raise InputError("--out must name a file that ends in .csv.")
    drawn = draw(answers, size, seed)
    if not drawn:
        raise InputError("No row of these results was checked, so there is nothing to draw.")
    earlier = _rows_of(out, answers) if out.exists() else []
    labels = _labels(earlier)
    if lost := labels.keys() - {answer.id for answer in drawn}:
        raise InputError(
            f"{out.name} holds {counted(len(lost), 'label')} outside this sample. "
            "Give the same --seed and a greater --size, or another --out."
        )
    out.parent.mkdir(parents=True, exist_ok=True)
    notes = {answer.id: row.cells for answer, row in earlier}
    records.write(out, sample_csv(drawn, answers, labels, out.parent, notes))
    return drawn


def sample_csv(
    drawn: Sequence[Answer],
    answers: Sequence[Answer],
    labels: Labels,
    folder: Path | None = None,
    notes: Mapping[str, Mapping[str, str]] | None = None,
) -> str:
    """The file of an audit. It shows no verdict of ours.

    Args:
        drawn: The sample.
        answers: All that it was drawn from.
        labels: Those so far.
        folder: Where the file will be, from which its paths lead. Without it, media are given by name.
        notes: The cells that the user has added, by id.
    """
    totals = _totals(answers)
    rows = []
    for answer in drawn:
        ours = {"row": answer.entry.get("row"), "model": answer.author, **_media(answer, folder)}
        ours |= {"question": answer.question, "answer": answer.text, "hallucinated": WORDS[labels.get(answer.id)]}
        ours |= {"id": answer.id, "drawn_from": totals[answer.author], "label_format": records.FORMAT}
        rows.append({**(notes or {}).get(answer.id, {}), **ours})
    used = dict.fromkeys(column for row in rows for column in row)
    columns = [column for column in dict.fromkeys([*COLUMNS, *BOOKKEEPING, *used]) if column in used]
    return to_csv(columns, ([row.get(column) for column in columns] for row in rows))


def read_sample(path: str | Path, answers: Sequence[Answer]) -> tuple[list[Answer], Labels]:
    """The answers in the file of an audit, and its labels. It must have been drawn from just these `answers`."""
    rows = _rows_of(Path(path), answers, lossy=True)  # the cells that count are ASCII in any encoding
    totals = _totals(answers)
    for answer, row in rows:
        total = totals[answer.author]
        if _whole_number(row.get("drawn_from")) not in ("", str(total)):
            raise InputError(
                f"{row.file.name} was drawn from {row.get('drawn_from')} answers of {answer.author}, and these results "
                f"have {total}. Run audit on them with --out {row.file.name}, which keeps its labels."
            )
    return list(dict.fromkeys(answer for answer, _ in rows)), _labels(rows)


def with_labels(answers: Sequence[Answer], labels: Labels) -> list[Answer]:
    """Each label stands for as many answers as its model has for each of its labels."""
    totals = _totals(answers)
    sizes = _totals(answer for answer in answers if answer.id in labels)
    return [
        replace(answer, label=labels.get(answer.id), weight=totals[answer.author] / sizes[answer.author])
        if sizes[answer.author]
        else answer
        for answer in answers
    ]


def _rows_of(file: Path, answers: Sequence[Answer], lossy: bool = False) -> list[tuple[Answer, Row]]:
    """Rows are known by their id alone, since a spreadsheet sorts them and takes some texts for dates."""
    by_id = {answer.id: answer for answer in checked(answers)}
    rows = read_rows(file, "id", "hallucinated", lossy=lossy)
    rows = [row for row in rows if row.get("id") or row.get("hallucinated")]
    if strays := [row for row in rows if row.text("id").lower() not in by_id]:
        results = ", ".join(dict.fromkeys(answer.source.name for answer in answers if answer.source)) or "these"
        raise InputError(
            f"{file.name} is an audit of other results than {results}: "
            f"they lack {len(strays):,} of its {counted(len(rows), 'answer')}."
        )
    return [(by_id[row.text("id").lower()], row) for row in rows]


def _labels(rows: Iterable[tuple[Answer, Row]]) -> dict[str, bool]:
    labels: dict[str, bool] = {}
    for answer, row in rows:
        if row.get("hallucinated"):
            label = row.flag("hallucinated")
            if labels.setdefault(answer.id, label) != label:
                raise row.error("an earlier row gives the same answer the other label")
    return labels


def _totals(answers: Iterable[Answer]) -> Counter[str]:
    return Counter(answer.author for answer in checked(answers))


def _media(answer: Answer, folder: Path | None) -> dict[str, str]:
    cells = {}
    for column, wanted in answer.inputs.items():
        cells[column] = wanted["name"]
        if folder and (file := found(answer, column)):
            cells[column] = path_from(folder, file)
    return cells


def _whole_number(cell: str) -> str:
    """Without the decimals and the separators of thousands that a spreadsheet may add."""
    return "".join(filter(str.isdigit, cell.removesuffix(".0").removesuffix(".00").removesuffix(",00")))
