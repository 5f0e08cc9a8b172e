"""Either method over rows: the batch that checks answers, what it comes to, and the job that benchmarks build on."""

import hashlib
import json
import os
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, cast

from core import claims
from core.batch import inline, layouts, truth
from core.batch.jobs import Job, Progress, R
from core.checks import follow, settled
from core.errors import InputError, OptionError
from core.intervals import accuracy, proportion
from core.models.specs import Function, is_served, server_for
from core.options import ImageSettings, Settings, SoundSettings, options_of
from core.records import PEOPLE, Figures, RowFields, error_of, fingerprint
from core.records.methods import Record, answer_of, corrected_of
from core.records.saved import from_json, json_values
from core.rows import Folder, Row, column_name, read_rows, rows_from
from core.rows.reading import MissingColumnError
from core.steps import last_record

ROWS_AT_ONCE = 8  # with an endpoint; a local model runs one at a time


def check_row(row: Row, settings: Settings) -> Any:
    """Return the record of one row, which is a `SoundRecord` or an `ImageRecord` as the settings are."""
    method = settings.method
    soundtrack = row.path("soundtrack") if "soundtrack" in method.columns and row.get("soundtrack") else None
    question = row.text("question") if method.caption_question else row.get("question")
    return last_record(follow(row.path(method.media_column), question, row.get("answer"), settings, soundtrack))


@dataclass(frozen=True)
class Batch:
    """Rows of answers, and the settings that check them. The type of the settings chooses the method."""

    rows: Sequence[Row]
    settings: Settings
    note: str = ""
    """A line that says which columns of the file were taken."""
    run_name: str = ""
    """The user's word for the models, where it cannot be known that they are those of an earlier run."""

    @classmethod
    def read(
        cls,
        source: Path | Iterable[Mapping[str, object]],
        settings: Settings | None,
        *,
        answer_column: str = "",
        media_column: str = "",
        media_dir: Path | None = None,
        questions: Path | None = None,
        out: Path | None = None,
        run_name: str = "",
        within: Path | None = None,
        most_rows: int | None = None,
    ) -> "Batch":
        """Return the batch of a file of answers in any layout that is known, or of rows given as dictionaries.

        Args:
            source: The file, or the rows.
            settings: How each row is checked. With none, the defaults of the method whose files the rows name.
            answer_column: The column to check, in place of the one that the layout shows.
            media_column: The column that names or holds each file, likewise.
            media_dir: Where the files are, if not beside the rows.
            questions: The benchmark's own rows, which are joined to the answers.
            out: The file of results, beside which any media inside the rows is saved.
            run_name: The name of the run.
            within: A folder that no path of a row may leave. Media inside the rows is then saved in it.
            most_rows: The number of rows past which the file is refused.
        """
        if media_dir and not media_dir.is_dir():
            raise InputError(f"There is no folder called {media_dir.name}.")
        file = source if isinstance(source, Path) else Path.cwd() / "the list"
        unpacked = within / "unpacked" if within else inline.folder_beside(out or file)
        unpack = partial(inline.unpacked, folder=unpacked)
        media = settings.method.media_column if settings else ""
        chosen = layouts.Columns(column_name(media_column), column_name(answer_column))
        required = layouts.required(media, chosen, bool(questions))
        try:
            if isinstance(source, Path):
                rows = read_rows(file, *required, most=most_rows, each=unpack)
            else:
                rows = rows_from(map(inline.with_images_as_bytes, source), file, *required, each=unpack)
        except MissingColumnError as error:
            if questions or media_column:
                raise
            raise OptionError(str(error), "media_column", "--media-column names any column of files.") from error
        rows, layout = layouts.completed(rows, questions, unpack)
        if most_rows and len(rows) > most_rows:
            raise InputError(f"The conversations in {file.name} hold more than {most_rows:,} answers, the limit here.")
        media = media or layouts.media_of(rows)
        start = media_dir or (questions or file).parent
        folder = Folder(start.absolute(), bool(media_dir or within), within, unpacked)
        rows, note = layouts.standardised(rows, layout, media, folder, chosen)
        return cls(rows, settings or (SoundSettings() if media == "media" else ImageSettings()), note, run_name)

    def filled(self, column: str, value: str) -> "Batch":
        """Return the batch with `value` in each row that leaves this cell empty."""
        rows = [row.with_cells(**{column: row.cells.get(column) or value}) for row in self.rows]
        return replace(self, rows=rows)

    def with_captions(self, file: Path) -> "Batch":
        """Return the batch with one more row for each of people's captions of its files, as a control."""
        method = self.settings.method
        media = method.media_column
        ours = {}
        for row in self.rows:
            with suppress(InputError):  # the row will fail in its turn
                ours[row.path(media).resolve()] = row
        captions = {}  # each counts once, however many rows of the file repeat it
        for source in read_rows(file, media, "captions|caption"):
            places = (source.path(media), replace(source, folder=self.rows[0].folder).path(media))
            if match := ours.get(places[0].resolve()) or ours.get(places[1].resolve()):
                for caption in filter(None, source.items("captions") or source.items("caption")):
                    captions[match.number, caption] = match
        if not captions:
            raise InputError(f"{file.name} has no caption of any {method.medium} in {self.rows[0].file.name}.")
        shared = {"question": method.caption_question, "model": PEOPLE}
        added = [
            replace(match, number=number, cells={media: match.cells[media], "answer": caption, **shared})
            for number, ((_, caption), match) in enumerate(captions.items(), len(self.rows) + 1)
        ]
        return replace(self, rows=[*self.rows, *added])

    def run(self, out: Path) -> Generator[Progress, None, None]:
        """Check the rows that `out` lacks. Closing the generator stops the batch, and keeps the finished rows."""
        job = job_for(
            partial(check_row, settings=self.settings), self.settings.method.columns, self.settings, self.run_name
        )
        with closing(job.lines(self.rows, out)) as lines:
            yield from accumulate(lines, Progress.after, initial=Progress(0, 0, len(self.rows)))

    def summary(self, out: Path) -> Figures:
        """Return the figures of the rows that are saved in `out`. If every one failed, the first error is raised."""
        numbers = {row.number for row in self.rows}
        failures = [line for line in json_values(out) if line["row"] in numbers and "error" in line]
        done = (line for line in json_values(out) if line["row"] in numbers and "error" not in line)
        figures = summarise((from_json(line, f"Row {line['row']} of {out.name}") for line in done), len(failures))
        if failures and figures["rows"] == len(failures):
            raise error_of(failures[0], "Every row failed.")
        return figures


def job_for(
    work: Callable[[Row], R], columns: Sequence[str], settings: Settings, run_name: str = "", **options: object
) -> Job[R]:
    """Return a job whose `work` reads `columns` and runs the models of `settings`, under any other `options`."""
    settings = settled(settings)
    return Job(
        kind=settings.method.kind,
        work=work,
        columns=columns,
        options=_as_saved(settings, options | {"run": run_name or _run_name(settings)}),
        shortfall=lambda record: shortfall(cast(Record, record)) if "outcome" in record else "",
        complete=_scored,
        workers=_workers(settings),
    )


def shortfall(record: Record) -> str:
    """Return why the answer could not be checked, if the cause is a reply that another try may mend."""
    # A judge's failure is the record's own error.
    if record["kind"] != "dentist" or record["outcome"] != "not_checked" or "judge" in record["models"]:
        return ""
    if record["stop"] == "unreadable":
        return "Nothing could be checked, as the reviewer's reply could not be read. Try another reviewer."
    for round_ in record["rounds"]:
        unchecked = [check for check in round_["checks"] if check.get("unchecked")]
        if round_["reasoning"] == "" or any(check.get("question") and not check.get("answer") for check in unchecked):
            return "Nothing could be checked, as the model's replies were empty or could not be read."
    return ""


def summarise(records: Iterable[Record], failed: int) -> dict[str, object]:
    """Return the figures of the records. Answers about one file go together in an interval, as in a report."""
    files = []
    scored = []
    numbers = defaultdict(list)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for record in records:
        files.append(record["input"]["sha256"])
        if right := record.get("right"):
            scored.append((right["original"], right["final"], files[-1]))
        for name, number in _numbers(record).items():
            numbers[name].append(number)
        for name, labels in _labels(record).items():
            counts[name].update(filter(None, labels))

    figures: dict[str, object] = {"rows": len(files) + failed, "failed": failed}
    for name, values in numbers.items():
        if name.endswith("_rate"):
            figures[name] = proportion(values, [1] * len(values), files)
        else:
            figures[name] = round(sum(values) / len(values), 2) if name.startswith("mean_") else sum(values)
    if scored:
        figures["accuracy"] = accuracy(*zip(*scored, strict=True))
    return figures | {name: sorted(count) if name == "listener_errors" else count for name, count in counts.items()}


def _scored(line: RowFields) -> RowFields:
    """Return the line with whether its answer is right, before and after. Its truth may have been edited since."""
    line.pop("right", None)
    line.pop("unscored", None)
    cells = line["columns"]
    if cells.get("truth") and "sentences" in line and "error" not in line:
        record = cast(Record, line)
        try:
            before = truth.is_right(answer_of(record), record["question"], cells)
            after = truth.counts_as_right(corrected_of(record) or "", record["question"], cells)
            line["right"] = {"original": before, "final": after}
        except truth.UnscorableError as error:
            line["unscored"] = str(error)
    return line


def _as_saved(settings: Settings, others: Mapping[str, object]) -> dict[str, object]:
    """Return each option as JSON gives it back. A file goes by its content too, which may change."""
    saved = dict(others)
    for name, option in options_of(type(settings)).items():
        value = getattr(settings, name)
        saved[name] = fingerprint(Path(value)) if value and option.control == "file" else value
    return dict(json.loads(json.dumps(saved)))


def _run_name(settings: Settings) -> str:
    """Return a name that changes with what a model's spec does not show: its server, or its folder of weights.

    Nothing shows that a function is the same, since it may close over any model, so its run is always a new one.
    """
    marks: list[object] = []
    for role, spec in _models(settings).items():
        folder = spec.partition(":")[2]
        if isinstance(spec, Function):
            marks.append(secrets.token_hex())
        elif is_served(spec):
            marks.append(server_for(role, spec).url)
        elif os.path.isdir(folder):
            marks += sorted((file.name, file.stat().st_mtime_ns) for file in Path(folder).iterdir())
    return hashlib.sha256(repr(marks).encode()).hexdigest()[:8]


def _workers(settings: Settings) -> int:
    """Return how many rows run at once. A user's function may not be safe to call from several threads."""
    models = _models(settings).values()
    if any(isinstance(model, Function) for model in models):
        return 1
    return ROWS_AT_ONCE if any(map(is_served, models)) else 1


def _models(settings: Settings) -> dict[str, str]:
    roles = [name for name, option in options_of(type(settings)).items() if option.control == "model"]
    return {role: getattr(settings, role) or "" for role in roles}


def _numbers(record: Record) -> dict[str, int]:
    """Return what the record adds to each figure, whose name says whether it is a rate, a mean or a total."""
    shared = {"hallucination_rate": record["verdict"] == "hallucinated"}
    if record["kind"] == "hear":
        return {**shared, "declined": record.get("declined", False)}
    return {**shared, "correction_rate": record["final"] != record["original"], "mean_rounds": len(record["rounds"])}


def _labels(record: Record) -> dict[str, Iterable[str | None]]:
    """Return what the record adds to each table of counts."""
    shared: dict[str, Iterable[str | None]] = {
        "not_in_accuracy": [record.get("unscored")],
        "answers": [record["verdict"] or "no_claim"],
        "sentences": [sentence["verdict"] for sentence in record["sentences"]],
        "claims": claims.counts(record["sentences"]).elements(),
    }
    if record["kind"] == "hear":
        panel = record.get("panel")
        return shared | {
            "types": [sentence.get("type") for sentence in record["sentences"]],
            "listeners": panel["listeners"] if panel else [record["listener"]],
            "listener_errors": [str(one.get("error", "")) for one in record["listeners"].values()],
        }
    return shared | {
        "outcomes": [record["outcome"]],
        "categories": [str(record["category"])],
        "stops": [record["stop"]],
        "checks": [check["verdict"] for round_ in record["rounds"] for check in round_["checks"]],
    }
