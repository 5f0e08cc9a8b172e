"""Files of answers as evaluation tools save them, turned into rows with our own columns.

Those are `media` or `image`, `question`, `answer`, `model` and `truth`. A row keeps its other cells.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from string import ascii_letters, ascii_uppercase, digits

from core.english import answers
from core.errors import InputError
from core.rows import Folder, Row, column_name, json_cells, listed, read_rows

# For each of our columns, the names that files give it, with the likeliest first.
MEDIA = {
    "media": ("media", "audio_path", "video_path", "audio", "video", "input_media"),
    "image": ("image", "image_path", "input_media"),
}
QUESTIONS = ("question", "query", "text", "prompt", "input", "instruction")
PREDICTIONS = ("prediction", "filtered_resps", "pred", "model_answer", "model_output", "model_response")
REPLIES = ("response", "output")  # beside an `answer`, either may be the truth
TRUTHS = ("truth", "ground_truth", "gt_answer", "gt", "gold", "target")
OPTIONS = ("options", "choices", "candidates")
AUTHORS = ("model", "model_id", "model_name")
IDS = ("question_id", "index", "doc_id", "id")

NO_PREDICTION = "Failed to obtain answer"  # how VLMEvalKit begins a prediction that it did not get
BASE64 = frozenset(ascii_letters + digits + "+/=")
LONGEST_ID = 64  # characters; VLMEvalKit takes a longer cell for an image


@dataclass(frozen=True)
class Layout:
    """How one tool saves its answers."""

    tool: str
    marks: tuple[str, ...]
    """The columns that together show that it wrote a file."""
    answer: str
    question: str
    key: str
    """The column that numbers its questions."""


LAYOUTS = (
    Layout("lmms-eval", ("filtered_resps",), "filtered_resps", "input", "doc_id"),
    Layout("VLMEvalKit", ("index", "prediction"), "prediction", "question", "index"),
    Layout("LLaVA", ("prompt", "text"), "text", "prompt", "question_id"),
    Layout("LLaVA", ("question_id", "answer_id", "text"), "text", "prompt", "question_id"),
)
PLAIN = Layout("", (), "", "question", "index")


@dataclass(frozen=True)
class Columns:
    """Which column of a file holds each thing. It is empty where none does."""

    media: str
    question: str
    answer: str
    truth: str


def required(media: str, answer_column: str = "", has_questions: bool = False) -> list[str]:
    """The columns by which the header of a file of answers is known. `media` is "media", "image" or empty."""
    if has_questions:
        return ["|".join(IDS)]
    files = "|".join([*MEDIA.get(media, MEDIA["image"] + MEDIA["media"]), "index", "doc_id", "question_id"])
    texts = "|".join([*QUESTIONS, *PREDICTIONS, column_name(answer_column) or "answer"])
    return [files, texts] if media == "image" else [files]


def media_of(rows: Sequence[Row]) -> str:
    """Whether the rows name each an "image" or a clip, which is "media"."""
    named = [media for media, columns in MEDIA.items() if _names(rows) & set(columns) - {"input_media"}]
    if len(named) != 1:
        raise InputError("The columns do not show whether to check sounds or images. Give the settings of one.")
    return named[0]


def standardised(
    rows: Sequence[Row], media: str, folder: Folder, answer_column: str = "", questions: Path | None = None
) -> tuple[list[Row], str]:
    """The rows with our own columns, and a line that says which columns were taken.

    Args:
        rows: As they were read.
        media: Our name for the column of files: "media" or "image".
        folder: Where those files are.
        answer_column: The column to check, in place of the one that the layout shows.
        questions: A file of rows that has the questions and their files, to be joined by id.
    """
    name = rows[0].file.name
    layout = next((one for one in LAYOUTS if set(one.marks) <= _names(rows)), PLAIN)
    answer = _answer_column(rows, layout, answer_column)
    if layout.tool == "lmms-eval":
        rows = [_with_document(row) for row in rows]
    if questions:
        rows = _joined(rows, layout, questions)
    columns = _columns(rows, layout, media, answer)
    if not columns.media:
        advice = "Give its file of questions with --questions." if layout.tool == "LLaVA" else ""
        raise InputError(f"{name} has no {media} column. {advice}".strip())
    if media == "image" and not columns.question:
        raise InputError(f"{name} has no question column.")
    rows = with_shared_images(rows)
    if answer == "answer" and not answer_column and _is_a_benchmark(rows, columns, media):
        raise InputError(
            f"{name} has an answer column and no prediction, as a benchmark's own questions do. "
            "Rename it to truth to have the model answer, or check it with --answer-column answer."
        )
    author = _author(rows[0].file, layout, answer)
    ours = [_standard(replace(row, folder=folder), columns, media, author) for row in rows]
    return _told_apart(ours, media), _note(name, layout, columns, folder)


def is_inline(cell: str) -> bool:
    """Whether a cell holds an image itself, in base64, and not the name of one."""
    return cell.startswith("data:") or (len(cell) > LONGEST_ID and BASE64.issuperset(cell[:1000]))


def options_of(row: Row) -> dict[str, str]:
    """The options of a multiple-choice question by letter, from columns A, B and so on, or from one column of all."""
    cell = next(filter(None, map(row.cells.get, OPTIONS)), "")
    if cell.startswith("{"):
        found = {letter.upper(): text for letter, text in json_cells(cell).items()}
    elif cell.startswith("["):
        lettered = zip(ascii_uppercase, listed(cell) or [], strict=False)
        found = {letter: text.removeprefix(f"{letter}. ") for letter, text in lettered}
    else:
        found = {letter: text for letter in ascii_uppercase if (text := _filled(row, letter.lower()))}
    return found if "A" in found and "B" in found else {}


def with_options(question: str, row: Row) -> str:
    """The question as it was put: after its hint, and before its options."""
    options = options_of(row)
    if not options or answers.options(question):
        return question
    lines = [_filled(row, "hint"), question, *(f"{letter}. {text}" for letter, text in options.items())]
    return "\n".join(filter(None, lines))


def _answer_column(rows: Sequence[Row], layout: Layout, chosen: str) -> str:
    names = _names(rows)
    file = rows[0].file.name
    if chosen:
        if column_name(chosen) not in names:
            raise InputError(f"{file} has no column called {chosen}. It has {', '.join(sorted(names))}.")
        return column_name(chosen)
    sure = names & {layout.answer, *PREDICTIONS}
    likely = names & set(REPLIES)
    if not sure:
        likely |= {name for name in names if "prediction" in name}
    candidates = sorted(sure | likely) if sure else sorted(likely | (names & {"answer"}))
    if len(candidates) > 1:
        raise InputError(
            f"{file} has more than one column that may hold the model's answers: {', '.join(candidates)}. "
            "Choose one with --answer-column."
        )
    return candidates[0] if candidates else ""


def _columns(rows: Sequence[Row], layout: Layout, media: str, answer: str) -> Columns:
    filled = {name for row in rows for name, cell in row.cells.items() if cell} - {answer}
    names = _names(rows) - {answer}
    files = MEDIA[media] if layout.tool == "LLaVA" else (*MEDIA[media], layout.key)
    # A row of sound needs no question, so a `text` beside it is more likely a transcript.
    questions = QUESTIONS if media == "image" or layout is not PLAIN else ()
    is_labelled = all(row.keyword("label") in ("yes", "no", "") for row in rows)  # as POPE's questions are
    return Columns(
        media=_first(files, filled) or _first(files, names),
        question=_first((layout.question, *questions), names),
        answer=answer,
        truth=_first((*TRUTHS, "answer", "label" if is_labelled else ""), filled),
    )


def _is_a_benchmark(rows: Sequence[Row], columns: Columns, media: str) -> bool:
    if columns.truth or "index" not in _names(rows):
        return False
    return columns.media != media or any(is_inline(row.cells.get(media, "")) for row in rows)


def _standard(row: Row, columns: Columns, media: str, author: str) -> Row:
    fault = row.fault
    row = replace(row, fault="")  # a row that fails keeps its cells too
    taken = (columns.question, columns.answer, "input_media", "answer")
    cells = {name: cell for name, cell in row.cells.items() if name not in taken}
    files = _files(row, columns.media)
    replies = _replies(row, columns.answer)
    question = row.get(columns.question).replace("<image>", "").strip()
    cells |= {media: "".join(files[:1]), "question": question and with_options(question, row), "answer": replies[0]}
    if "answer" not in (columns.answer, columns.truth) and row.get("answer"):
        cells["other_answer"] = row.get("answer")
    if truth := _truth(row, columns.truth):
        cells["truth"] = truth
    if named := next(filter(None, map(row.get, AUTHORS)), author):
        cells["model"] = named
    return replace(row, cells=cells, fault=fault or _fault(columns, files, replies))


def _fault(columns: Columns, files: Sequence[str], replies: Sequence[str]) -> str:
    """Only a row of ours may leave its answer for the model to write."""
    if len(files) > 1:
        return f"it names {len(files)} files, and a check takes one"
    if len(replies) > 1:
        return f"its {columns.answer} holds {len(replies)} replies, and a check takes one"
    if replies[0].startswith(NO_PREDICTION):
        return "the model gave no answer to it"
    if replies[0] in ("", "nan") and columns.answer not in ("", "answer"):
        return f"its {columns.answer} is empty"
    return ""


def _replies(row: Row, column: str) -> list[str]:
    """lmms-eval may put a reply in a list. In any other column, a list is the answer, such as of sounds."""
    if column == "filtered_resps" and column in row.lists:
        return row.items(column) or [""]
    return [row.get(column)]


def _files(row: Row, column: str) -> list[str]:
    """lmms-eval may give one image twice: by its name, and whole."""
    cell = _id(row, column) if column in IDS else _filled(row, column)
    files = listed(cell) or [cell]
    inline = list(filter(is_inline, files))
    return inline if 2 * len(inline) >= len(files) else files


def _truth(row: Row, column: str) -> str:
    """LLaVA may rotate the options, and lists the letter that each one had."""
    truth = _filled(row, column)
    letters = row.items("option_char")
    return ascii_uppercase[letters.index(truth)] if truth in letters[: len(ascii_uppercase)] else truth


def _author(file: Path, layout: Layout, answer: str) -> str:
    """Who wrote the answers of a file that does not say. Each tool names its file, or its folder, after the model."""
    if answer in ("", "answer"):
        return ""
    if answer not in (layout.answer, *PREDICTIONS, *REPLIES):
        return answer
    if layout.tool == "lmms-eval" and "__" in file.parent.name:
        return file.parent.name.replace("__", "/")
    return file.stem


def _with_document(row: Row) -> Row:
    """Before version 0.4, lmms-eval saved the benchmark's own row with each sample."""
    cells = {name: cell for name, cell in row.cells.items() if name != "doc"}
    document = {name: cell for name, cell in json_cells(row.cells.get("doc", "")).items() if name != "answer"}
    return replace(row, cells=document | cells)


def with_shared_images(rows: Sequence[Row]) -> list[Row]:
    """To save space, a benchmark's row may give, for its image, the index of the row that holds it."""
    held = {row.cells.get("index"): row.cells["image"] for row in rows if is_inline(row.cells.get("image", ""))}
    return [
        replace(row, cells=row.cells | {"image": held[row.cells["image"]]})
        if row.cells.get("image") and row.cells["image"] in held
        else row
        for row in rows
    ]


def _joined(rows: Sequence[Row], layout: Layout, file: Path) -> list[Row]:
    """Each row with the cells of the question that has its id."""
    questions = with_shared_images(read_rows(file, "|".join(IDS)))
    shared = _first(IDS, _names(rows) & _names(questions))
    key = shared or _first(IDS, _names(rows))
    their_key = shared or _first(IDS, _names(questions))
    if not shared and "doc_id" in (key, their_key):  # which counts rows, and is no other file's id
        raise InputError(f"{rows[0].file.name} has {key} and {file.name} has {their_key}. Give both the same column.")
    asked = _first(QUESTIONS, _names(questions))
    renamed = {asked: "question", "answer": "ground_truth"}
    by_id: dict[str, dict[str, str]] = {}
    for question in questions:
        if question.fault:
            raise question.error(question.fault)
        cells = {renamed.get(name, name): cell for name, cell in question.cells.items()}
        if by_id.setdefault(_id(question, their_key), cells) != cells:
            raise InputError(f"{file.name} has more than one question whose {their_key} is {question.get(their_key)}.")

    def join(row: Row) -> Row:
        found = by_id.get(_id(row, key)) if _id(row, key) else None
        if found is None:
            return replace(row, fault=row.fault or f"{file.name} has no question with its {key}")
        prompt = row.cells.get(layout.question)
        if prompt and not answers.contains(prompt, found.get("question", "").partition("?")[0] or prompt):
            return replace(row, fault=row.fault or f"in {file.name}, another question has its {key}")
        return replace(row, cells=found | {name: cell for name, cell in row.cells.items() if cell or name not in found})

    joined = [join(row) for row in rows]
    if all(row.fault for row in joined):
        raise joined[0].error(joined[0].fault)
    return joined


def _told_apart(rows: Sequence[Row], media: str) -> list[Row]:
    """A file that has moved is found by its name. That must not take train/1.jpg and val/1.jpg for one."""
    found = {}
    origins = defaultdict(set)
    for row in rows:
        written = row.cells.get(media, "")
        if row.folder and not is_inline(written) and len(moved := row.folder.moved(written)) == 1:
            found[row.number] = moved[0]
            origins[moved[0]].add(PureWindowsPath(written).parent)
    return [
        replace(row, fault=f"rows name more than one file called {found[row.number].name}, and only one was found")
        if row.number in found and len(origins[found[row.number]]) > 1
        else row
        for row in rows
    ]


def _note(name: str, layout: Layout, columns: Columns, folder: Folder) -> str:
    source = f"{name} ({layout.tool})" if layout.tool else name
    note = f'Checking the column "{columns.answer}" of {source}'
    if not columns.answer:
        note = f"The model writes each answer, as {source} has no column of answers"
    if columns.truth:
        note += f'. The ground truth is "{columns.truth}"'
    if columns.media not in MEDIA:
        note += f'. Each file is found by its "{columns.media}"'
        note += "" if folder.is_chosen else ", beside the rows unless you give --media-dir"
    return f"{note}."


def _id(row: Row, column: str) -> str:
    """pandas saves 12 as 12.0 in a column that has a gap."""
    return _filled(row, column).removesuffix(".0")


def _filled(row: Row, column: str) -> str:
    """pandas saves an empty cell as "nan"."""
    cell = row.cells.get(column, "")
    return "" if cell == "nan" else cell


def _names(rows: Iterable[Row]) -> set[str]:
    return {name for row in rows for name in row.cells}


def _first(wanted: Iterable[str], present: Collection[str]) -> str:
    return next((name for name in wanted if name in present), "")
