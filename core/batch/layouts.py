"""Files of answers as evaluation tools save them, turned into rows with our own columns.

Those are `media` or `image`, `question`, `answer`, `model` and `truth`. A row keeps its other cells.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from string import ascii_uppercase

from core.batch import columns, joining, truth
from core.errors import InputError, OptionError
from core.rows import Folder, Row
from core.rows.cells import cells_of, listed, parsed

NO_PREDICTION = "Failed to obtain answer"  # how VLMEvalKit begins a prediction that it did not get
# VLMEvalKit names a file MODEL_BENCHMARK, and either may have underscores. Most benchmarks' names hold one of these.
MODEL_AND_BENCHMARK = re.compile(r"(.+)_([^_]*(?:Bench|QA|MM|POPE|COCO|AI2D|Math|BLINK|AMBER).*)")
# What lmms-eval's metrics tell of a row.
METRIC_FIELDS = (*columns.IDS, *columns.MEDIA["media"], *columns.MEDIA["image"], "gt_answer")


@dataclass(frozen=True)
class Layout:
    """How one tool saves its answers."""

    tool: str
    marks: tuple[str, ...]
    """The columns that together show that it wrote a file."""
    answer: str
    question: str


LMMS_EVAL = Layout("lmms-eval", ("filtered_resps",), "filtered_resps", "input")
VLMEVALKIT = Layout("VLMEvalKit", ("index", "prediction"), "prediction", "question")
LAYOUTS = (
    LMMS_EVAL,
    VLMEVALKIT,
    Layout("LLaVA", ("prompt", "text"), "text", "prompt"),
    Layout("LLaVA", ("question_id", "answer_id", "text"), "text", "prompt"),
)
PLAIN = Layout("", (), "", "question")


@dataclass(frozen=True)
class Columns:
    """Which column of a file holds each thing. It is empty where none does, or where the user has not said."""

    media: str = ""
    answer: str = ""
    question: str = ""
    truth: str = ""


def required(media: str, chosen: Columns, has_questions: bool) -> list[str]:
    """Return the columns by which the header of a file of answers is known. `media` is "media", "image" or empty."""
    if has_questions:
        return ["|".join(columns.IDS)]
    files = [
        *columns.MEDIA.get(media, columns.MEDIA["image"] + columns.MEDIA["media"]),
        *columns.IDS[:3],
        *columns.CONVERSATIONS,
    ]
    texts = [*columns.QUESTIONS, *columns.PREDICTIONS, *columns.CONVERSATIONS, chosen.answer or "answer"]
    files += filter(None, [chosen.media])
    return ["|".join(files), "|".join(texts)] if media == "image" else ["|".join(files)]


def completed(rows: Sequence[Row], questions: Path | None, each: Callable[[Row], Row]) -> tuple[list[Row], Layout]:
    """Return the rows with the cells that are nested in them or are in the file of `questions`, and their layout."""
    names = columns.names(rows)
    layout = next((one for one in LAYOUTS if set(one.marks) <= names), PLAIN)
    rows = columns.exchanges(rows, last_only=not names.isdisjoint(columns.PREDICTIONS + columns.REPLIES))
    if layout is LMMS_EVAL:
        rows = list(map(_with_nested_cells, rows))
        if (columns.used(rows) - {"audio_id", "image_id"}).isdisjoint(columns.MEDIA["media"] + columns.MEDIA["image"]):
            questions = questions or joining.data_set_beside(rows[0].file)
    if questions:
        rows = joining.joined(rows, layout.question, questions, each)
    return columns.with_shared_images(rows), layout


def media_of(rows: Sequence[Row]) -> str:
    """Return "image" or "media", for whether the rows name images or clips."""
    names = columns.names(rows) - set(columns.EITHER_MEDIA)
    named = [media for media in columns.MEDIA if names & set(columns.MEDIA[media])]
    if len(named) != 1:
        raise InputError("The columns do not show whether to check sounds or images. Give the settings of one.")
    return named[0]


def standardised(
    rows: Sequence[Row], layout: Layout, media: str, folder: Folder, chosen: Columns
) -> tuple[list[Row], str]:
    """Return the rows with our own columns, and a line that says which columns were taken.

    Args:
        rows: What `completed` gave.
        layout: The layout of their file.
        media: Our name for the column of files: "media" or "image".
        folder: Where those files are.
        chosen: The columns that the user names, in place of those that the layout shows.
    """
    file = rows[0].file
    names = columns.names(rows)
    if unknown := {chosen.media, chosen.answer} - names - {""}:
        raise InputError(f"{file.name} has no column called {min(unknown)}. It has {', '.join(sorted(names))}.")
    taken = _columns(rows, layout, media, chosen.media, chosen.answer or _answer_column(names, layout, file))
    if taken.answer == "answer" and not chosen.answer and _is_a_benchmark(rows, taken, media):
        problem = f"{file.name} has an answer column and no prediction, as a benchmark's own questions do."
        remedy = "Rename it to truth to have the model answer, or check it with --answer-column answer."
        raise OptionError(problem, "answer_column", remedy)
    if not taken.media:
        raise _no_media(file, layout, media)
    if media == "image" and not taken.question:
        raise InputError(f"{file.name} has no question column.")
    source = _source(file, layout, taken.answer)
    ours = [_standard(replace(row, folder=folder), taken, media, source) for row in rows]
    return _told_apart(truth.with_plain_letters(ours), media), _note(file, layout, taken)


def _answer_column(names: set[str], layout: Layout, file: Path) -> str:
    sure = names & {layout.answer, *columns.PREDICTIONS}
    likely = names & set(columns.REPLIES)
    if not sure:
        likely |= {name for name in names if "prediction" in name}
        likely |= names & ({"answer"} if likely else {"answer", columns.REPLY})
    candidates = sure | likely
    if len(candidates) > 1:
        listing = ", ".join(sorted(candidates))
        problem = f"{file.name} has more than one column that may hold the model's answers: {listing}."
        raise OptionError(problem, "answer_column", "Choose one with --answer-column.")
    return min(candidates, default="")


def _columns(rows: Sequence[Row], layout: Layout, media: str, media_column: str, answer: str) -> Columns:
    names = columns.names(rows) - {answer}
    used = columns.used(rows) - {answer}
    # VLMEvalKit names its images by their index.
    files = (*columns.MEDIA[media], "index") if layout is VLMEVALKIT else columns.MEDIA[media]
    # A row of sound needs no question, so a `text` beside it is more likely a transcript.
    questions = columns.QUESTIONS if media == "image" or layout is not PLAIN else ()
    truths = [*columns.TRUTHS, "answer"]
    if layout is LMMS_EVAL and {row.cells.get("target") for row in rows} <= {*truths, "caption", "label", "None"}:
        truths.remove("target")  # a task that has none gives the name of a field
    if all(row.keyword("label") in ("yes", "no", "") for row in rows):  # as in POPE's questions
        truths.append("label")
    if columns.REPLY in columns.names(rows):  # ms-swift saves the truth so, and repeats its response as a turn
        is_repeated = all(row.cells.get(columns.REPLY) == row.cells.get(answer) for row in rows)
        truths += ["labels"] if is_repeated else ["labels", columns.REPLY]
    return Columns(
        media=media_column or columns.first(files, used) or columns.first(files, names - {"input_media"}),
        question=columns.first((layout.question, *questions), names),
        answer=answer,
        truth=columns.first(truths, used),
    )


def _is_a_benchmark(rows: Sequence[Row], taken: Columns, media: str) -> bool:
    if taken.truth or "index" not in columns.names(rows):
        return False
    return taken.media != media or any(columns.UNPACKED.fullmatch(row.cells.get(media, "")) for row in rows)


def _no_media(file: Path, layout: Layout, media: str) -> OptionError:
    if layout is LMMS_EVAL:
        problem = f"{file.name} names no media. Put the data set's Parquet files, from the Hub, beside it."
        return OptionError(
            problem, "questions", "Or give one with --questions, or an id that names your files with --media-column."
        )
    if layout.tool == "LLaVA":
        problem = f"{file.name} has no {media} column, and no file of questions gives its rows one."
        return OptionError(problem, "questions", "Give its file of questions with --questions.")
    return OptionError(f"{file.name} has no {media} column.", "media_column", "Name it with --media-column.")


def _standard(row: Row, taken: Columns, media: str, source: dict[str, str]) -> Row:
    fault = row.fault
    row = replace(row, fault="")  # a row that fails keeps its cells too
    dropped = (taken.question, taken.answer, "input_media", "answer")
    cells = source | {name: cell for name, cell in row.cells.items() if name not in dropped}
    files = _files(row, taken.media)
    # lmms-eval may put a reply in a list. In any other column, a list is the answer, such as of sounds.
    is_listed = taken.answer == LMMS_EVAL.answer and taken.answer in row.lists
    replies = (row.items(taken.answer) or [""]) if is_listed else [row.get(taken.answer)]
    question = columns.without_placeholders(row.get(taken.question))
    cells |= {
        media: "".join(files[:1]),
        "question": columns.with_options(question, row.cells) if question else "",
        "answer": replies[0],
    }
    optional = {
        "other_answer": "" if "answer" in (taken.answer, taken.truth) else row.get("answer"),
        "truth": _truth(row, taken.truth),
        "model": next(filter(None, map(row.get, columns.AUTHORS)), source.get("model")),
    }
    cells |= {name: cell for name, cell in optional.items() if cell}
    return replace(row, cells=cells, fault=fault or _fault(taken.answer, files, replies))


def _fault(column: str, files: Sequence[str], replies: Sequence[str]) -> str:
    """Return why a row cannot be checked, if it cannot. Only a row of ours may leave its answer to the model."""
    if len(files) > 1:
        return f"it names {len(files)} files, and a check takes one"
    if len(replies) > 1:
        return f"its {column} holds {len(replies)} replies, and a check takes one"
    if replies[0].startswith(NO_PREDICTION):
        return "the model gave no answer to it"
    if replies[0] in ("", "nan") and column not in ("", "answer"):
        return f"its {column} is empty"
    return ""


def _files(row: Row, column: str) -> list[str]:
    """Return the files that a cell names. lmms-eval may give one image twice: by its name, and whole."""
    cell = columns.id_in(row, column)
    files = listed(cell) if cell.startswith("[") else None
    if files is None:
        return [cell]
    inline = list(filter(columns.UNPACKED.fullmatch, files))
    return inline if 2 * len(inline) >= len(files) else files


def _truth(row: Row, column: str) -> str:
    """Return a row's truth. LLaVA may rotate the options, and lists the letter that each one had."""
    cell = columns.filled(row.cells, column)
    letters = row.items("option_char")
    return ascii_uppercase[letters.index(cell)] if cell in letters[: len(ascii_uppercase)] else cell


def _source(file: Path, layout: Layout, answer: str) -> dict[str, str]:
    """Return the `model`, and perhaps the `benchmark`, that a tool shows in the name of its file or its folder."""
    if answer in ("", "answer"):
        return {}
    if answer not in (layout.answer, *columns.PREDICTIONS, *columns.REPLIES, columns.REPLY):
        return {"model": answer}
    if layout is LMMS_EVAL and "__" in file.parent.name:
        return {"model": file.parent.name.replace("__", "/")}
    if layout is VLMEVALKIT:
        folders = [re.fullmatch(rf"({re.escape(folder.name)})_(.+)", file.stem) for folder in file.parents[:2]]
        if named := next(filter(None, folders), MODEL_AND_BENCHMARK.fullmatch(file.stem)):
            return {"model": named[1], "benchmark": named[2]}
    return {"model": file.stem}


def _with_nested_cells(row: Row) -> Row:
    """Return lmms-eval's row with the ids in its metrics and, from before version 0.4, the benchmark's own row."""
    cells = {name: cell for name, cell in row.cells.items() if name != "doc"}
    metrics = [cells_of(parsed(cell)) for name, cell in cells.items() if name not in ("input", "filtered_resps")]
    ids = {name: metric[name] for metric in metrics for name in METRIC_FIELDS if metric.get(name)}
    document = {name: cell for name, cell in cells_of(parsed(row.cells.get("doc", ""))).items() if name != "answer"}
    return replace(row, cells=ids | document | cells)


def _told_apart(rows: Sequence[Row], media: str) -> list[Row]:
    """Return the rows, with a fault in those such as train/1.jpg and val/1.jpg that would be taken for one file."""
    found = {}
    origins = defaultdict(set)
    for row in rows:
        written = row.cells.get(media, "")
        if row.folder and len(moved := row.folder.moved(written)) == 1:
            found[row.number] = moved[0]
            origins[moved[0]].add(PureWindowsPath(written).parent)
    return [
        replace(row, fault=f"rows name more than one file called {found[row.number].name}, and only one was found")
        if row.number in found and len(origins[found[row.number]]) > 1
        else row
        for row in rows
    ]


def _note(file: Path, layout: Layout, taken: Columns) -> str:
    source = f"{file.name} ({layout.tool})" if layout.tool else file.name
    note = f'Checking the column "{taken.answer}" of {source}'
    if not taken.answer:
        note = f"The model writes each answer, as {source} has no column of answers"
    if taken.truth:
        note += f'. The ground truth is "{taken.truth}"'
    elif layout.tool:
        note += ". No column holds a ground truth, so there will be no accuracy"
    if taken.media not in columns.MEDIA:
        note += f'. Each file is found by its "{taken.media}"'
    return f"{note}."
