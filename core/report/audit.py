"""An audit: its random sample, and the spreadsheet in which a person labels that. The sheet shows no verdict of ours.

Each answer has a random key that depends only on the seed, its file and its question. A model's answers are labelled
in the order of their keys, so the first few are a random sample however the results have grown since. A blank above a
label spoils that, because the answers that people skip are not like the others.
"""

import csv
import hashlib
import io
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle, islice, zip_longest
from pathlib import Path

from core import records
from core.errors import InputError
from core.report.answers import Answer, checked
from core.report.media import found
from core.rows import HEADER_LINES, SEPARATORS, Row, column_name, read_rows, read_text, to_csv

SIZE = 100  # answers of each model

COLUMNS = ("row", "model", "media", "soundtrack", "image", "question", "answer", "hallucinated")
BOOKKEEPING = ("id", "drawn_from", "label_format")
WORDS = {True: "yes", False: "no", None: ""}
DRAW = re.compile(r"size (\d+), seed (-?\d+)")
SEEDS_TRIED = 100_000  # for a sheet that does not name its own
Line = list[str]


@dataclass(frozen=True)
class Audit:
    """An audit is a draw of up to `size` answers of each model, with a person's labels.

    `labels` say whether the person finds an answer hallucinated, by its id. Those outside the draw are not used.
    """

    labels: Mapping[str, bool]
    size: int = SIZE
    seed: int = 0

    def sample(self, answers: Sequence[Answer]) -> list[Answer]:
        """Return the answers to label, in order. The models take turns, and a greater size only adds to the end."""
        return [answer for turn in zip_longest(*self._samples(answers).values()) for answer in turn if answer]

    def unlabelled(self, answers: Sequence[Answer]) -> dict[str, list[Answer]]:
        """Return the answers to label next, by model."""
        samples = self._samples(answers).items()
        return {model: [answer for answer in sample if answer.id not in self.labels] for model, sample in samples}

    def skipped(self, answers: Sequence[Answer]) -> dict[str, int]:
        """Count the blanks above each model's last label. A model that has any gets no corrected rate."""
        blanks = {}
        for model, sample in self._samples(answers).items():
            places = [place for place, answer in enumerate(sample, 1) if answer.id in self.labels]
            blanks[model] = max(places, default=0) - len(places)
        return blanks

    def applied(self, answers: Sequence[Answer]) -> list[Answer]:
        """Give the answers those labels that are a random sample. Each stands for an equal share of its model's."""
        skipped = self.skipped(answers)
        used = {answer for answer in self.sample(answers) if answer.id in self.labels and not skipped[answer.author]}
        sizes = Counter(answer.author for answer in used)
        totals = Counter(answer.author for answer in checked(answers))
        weights = {model: totals[model] / size for model, size in sizes.items()}
        return [
            replace(
                answer, label=self.labels[answer.id] if answer in used else None, weight=weights.get(answer.author, 0)
            )
            for answer in answers
        ]

    def _samples(self, answers: Sequence[Answer]) -> dict[str, list[Answer]]:
        samples = defaultdict(list)
        for answer in sorted(checked(answers), key=lambda answer: random_key(answer, self.seed)):
            samples[answer.author].append(answer)
        return {model: samples[model][: self.size] for model in sorted(samples)}


def random_key(answer: Answer, seed: int) -> bytes:
    """Return an answer's key. Models get the same files, which saves work and makes their difference surer."""
    return hashlib.sha256(f"{[seed, answer.stimulus, answer.question]!a} {answer.repeat}".encode()).digest()


def holds_labels(path: Path) -> bool:
    """Return whether a file is the sheet of an audit. Of any other table, only the first lines are read."""
    with suppress(InputError):
        is_table = path.suffix.lower() in (".csv", ".tsv", ".xlsx")
        return is_table and bool(read_rows(path, "id", "hallucinated", "drawn_from", lossy=True))
    return False


def read_sheet(path: str | Path, answers: Sequence[Answer]) -> Audit:
    """Read the labels of these answers. A row is known by its id alone, since spreadsheets sort and reformat rows."""
    by_id = {answer.id: answer for answer in checked(answers)}
    rows = read_rows(path, "id", "hallucinated", lossy=True)  # the cells that count are ASCII in any encoding
    # A row with more cells than the header has only gained notes, if its id is still in its place.
    rows = [replace(row, fault="") if row.keyword("id") in by_id else row for row in rows]
    labels = _labels(rows)
    listed = [by_id[key] for key in dict.fromkeys(row.keyword("id") for row in rows) if key in by_id]
    if not listed:
        results = ", ".join(dict.fromkeys(answer.file for answer in answers)) or "these"
        raise InputError(
            f"{Path(path).name} is an audit of other results than {results}: they have none of its answers."
        )
    if draws := [draw for row in rows if (draw := DRAW.search(row.get("drawn_from")))]:
        return Audit(labels, size=int(draws[0][1]), seed=int(draws[0][2]))
    [(model, size)] = Counter(answer.author for answer in listed).most_common(1)
    return Audit(labels, size, _seed_of([one for one in by_id.values() if one.author == model], set(listed), labels))


def write_sheet(answers: Sequence[Answer], out: Path, size: int = SIZE, seed: int | None = None) -> Audit:
    """Draw a sample into `out`. A sheet that is already there keeps every cell, its seed, and at least its size."""
    if out.suffix.lower() != ".csv":
        raise InputError("--out must name a file that ends in .csv.")
    if not checked(answers):
        raise InputError("No row of these results was checked, so there is nothing to draw.")
    earlier = read_sheet(out, answers) if out.exists() else Audit({}, size)
    audit = Audit(earlier.labels, max(size, earlier.size), earlier.seed if seed is None else seed)
    text = sheet_csv(audit, answers, out.parent)
    out.parent.mkdir(parents=True, exist_ok=True)
    records.write(out, _merged(read_text(out), text, out) if out.exists() else text)
    return audit


def sheet_csv(audit: Audit, answers: Sequence[Answer], folder: Path | None = None) -> str:
    """Return the sheet of the sample, with any other labelled answers under it.

    Its paths lead from `folder`. Without that, media are given by name.
    """
    totals = Counter(answer.author for answer in checked(answers))
    labelled = (answer for answer in checked(answers) if answer.id in audit.labels)
    rows = []
    for answer in dict.fromkeys([*audit.sample(answers), *labelled]):
        row = {
            "row": answer.entry.get("row"),
            "model": answer.author,
            "question": answer.question,
            "answer": answer.text,
            "hallucinated": WORDS[audit.labels.get(answer.id)],
            "id": answer.id,
            "drawn_from": f"{totals[answer.author]} answers, size {audit.size}, seed {audit.seed}",
            "label_format": records.FORMAT,
        }
        for column, wanted in answer.inputs.items():
            file = folder and found(answer, column)
            row[column] = records.path_from(folder, file) if folder and file else wanted["name"]
        rows.append(row)
    columns = [column for column in (*COLUMNS, *BOOKKEEPING) if any(column in row for row in rows)]
    return to_csv(columns, ([row.get(column) for column in columns] for row in rows))


def _labels(rows: Sequence[Row]) -> dict[str, bool]:
    labels: dict[str, bool] = {}
    for row in rows:
        if row.get("hallucinated"):
            label = row.flag("hallucinated")
            if labels.setdefault(row.text("id").lower(), label) != label:
                raise row.error("an earlier row gives the same answer the other label")
    return labels


def _seed_of(answers: Sequence[Answer], listed: set[Answer], labels: dict[str, bool]) -> int:
    """Find the first seed that draws one model's labelled answers before those that its sheet left out, or else 0."""
    labelled = [answer for answer in answers if answer.id in labels]
    later = [answer for answer in answers if answer not in listed] or [one for one in answers if one.id not in labels]
    pairs = list(zip(labelled, cycle(later)))
    for seed in range(SEEDS_TRIED):
        if all(random_key(first, seed) < random_key(second, seed) for first, second in pairs):
            return seed
    return 0


def _merged(old: str, new: str, file: Path) -> str:
    """Put the old sheet's lines, as they were typed, in the order of the new sample, and add the rows that it lacks.

    Lines that are not in the new sample, such as notes, follow it. Only our own `drawn_from` is written over.
    """
    separator, titles, header, lines = _split(old, file)
    _, _, our_header, our_lines = _split(new.removeprefix("\ufeff"), file)
    header += [""] * (max(map(len, lines)) - len(header))
    header += [name for name in our_header if name not in map(column_name, header)]
    names = list(map(column_name, header))
    id_place, draw_place = names.index("id"), names.index("drawn_from")

    ours = {row["id"]: row for row in (dict(zip(our_header, line, strict=True)) for line in our_lines)}
    lines = [line + [""] * (len(header) - len(line)) for line in lines if "".join(line).strip()]
    listed = {line[id_place].strip().lower() for line in lines}
    lines += [[row.get(name, "") for name in names] for key, row in ours.items() if key not in listed]
    places = {key: place for place, key in enumerate(ours)}
    lines.sort(key=lambda line: places.get(line[id_place].strip().lower(), len(places)))
    for line in lines:
        if row := ours.get(line[id_place].strip().lower()):
            line[draw_place] = row["drawn_from"]
        elif DRAW.search(line[draw_place]):
            line[draw_place] = "an earlier draw"

    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([*titles, header, *lines])
    return "\ufeff" + text.getvalue()


def _split(text: str, file: Path) -> tuple[str, list[Line], Line, list[Line]]:
    """Return a sheet's separator, the lines above its header, the header, and the lines under it."""
    for separator in SEPARATORS:
        for place, line in enumerate(islice(csv.reader(io.StringIO(text), delimiter=separator), HEADER_LINES)):
            if {"id", "hallucinated"} <= set(map(column_name, line)):
                lines = list(csv.reader(io.StringIO(text), delimiter=separator))
                return separator, lines[:place], line, lines[place + 1 :]
    raise InputError(f"{file.name} is not CSV, so its cells could not all be kept. Give another --out.")
