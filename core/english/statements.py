"""A `name: value` line, a table's row or an object in JSON, as plain statements. A "no" or "none" makes a denial."""

from collections.abc import Sequence

from core.english.answers import CONTRAST, DOUBT, NEGATION, opens_with_auxiliary, plain_words, stems
from core.english.sentences import is_whole
from core.english.traced import Traced, joined, written
from core.english.words import singular

PRESENT = set("yes true present presence visible audible heard detected seen found exists ✓ ✔ ✅".split())
ABSENT = set("absent missing false ✗ ✘ ❌".split())
OF_THE_INPUT = {"clip", "audio", "video", "recording", "scene", "at", "all", "observed"}
# Names under which a value is the answer to the question, so that "Answer: no" denies no answer.
ANSWERS = set("answer response reply result verdict conclusion prediction output choice option".split())
NAMES = {"name", "label", "object", "sound", "event"}
TIMES = {"start", "begin", "onset", "end", "stop", "offset"}
SEPARATORS = (": ", " - ", " – ", " — ", "\t")
CLAUSE_ENDS = ",.;(–—"
LONGEST_NAME = 6  # words

Cell = tuple[str, Traced]
"""A value, after the name of its column or its key."""


def of_line(line: Traced, question: str = "") -> list[Traced]:
    """Under a yes-or-no `question`, a yes or no beside any other name than its own is the answer to it."""
    statements: list[Traced] = []
    while pair := _pair(line):
        name, value = pair
        if len(name.text) > len("No") and presence(name.text) is False:  # "Not heard: rain"
            return [*statements, denial(value)]
        cut = min((place for place in map(value.text.find, CLAUSE_ENDS) if place >= 0), default=len(value.text))
        is_there = False if value.text == "0" else presence(value.text[:cut], name.text)
        if is_there is None or is_answer(name.text) or (question and not stems(name.text) & stems(question)):
            break
        line = value[cut:].strip(f"{CLAUSE_ENDS}) ")
        if is_there and line and not _pair(line):
            return [*statements, joined([name, line], ": ")]
        statements.append(name if is_there else denial(name))
    return [*statements, line] if line else statements


def of_row(cells: Sequence[Cell]) -> list[Traced]:
    """One cell names the thing. A yes or no is about it, unless its column asks something else."""
    cells = [(column, value) for column, value in cells if plain_words(value.text) or presence(value.text) is not None]
    named = [cell for cell in cells if cell[1].text[0].isalpha() and presence(cell[1].text) is None]
    if not named:
        return []
    naming = next((cell for cell in named if NAMES & stems(cell[0])), named[0])
    name = naming[1]
    others = [cell for cell in cells if cell is not naming]
    is_there: bool | None = None
    details = []
    for column, value in others:
        says = presence(value.text, name.text)
        if says is None and not _is_number(value.text) and not _is_time(column):
            details.append(value)
        elif says is not None and is_there is None and presence(f"yes {column}"):
            is_there = says
    details += _times(others)
    if is_there is False:
        return [denial(name), *details]
    return [joined([name, joined(details, ", ")], ": ")] if details else [name]


def presence(value: str, name: str = "") -> bool | None:
    """Whether a value says that the thing of that name is there, if it says nothing more."""
    words = {*plain_words(value), *(sign for sign in value if not sign.isascii())}
    if stems(NEGATION.sub(" ", value)) - stems(" ".join([name, *PRESENT, *ABSENT, *OF_THE_INPUT])):
        return None
    if NEGATION.search(value) or words & ABSENT:
        return False
    return True if words & PRESENT else None


def denies(lead_in: str) -> bool:
    """Whether what it introduces is absent, as after "I do not hear:"."""
    clause = CONTRAST.split(lead_in.rpartition(",")[2])[-1]
    words = set(plain_words(clause))
    is_negative = bool(NEGATION.search(clause) or words & ABSENT) and "without" not in words
    return is_negative != ("except" in words) and not DOUBT.search(clause)


def denial(name: Traced) -> Traced:
    """A sentence, or words that deny it already, stay as they are."""
    words = plain_words(name.text)
    if not words or NEGATION.search(name.text) or (is_whole(name.text) and len(words) > LONGEST_NAME // 2):
        return name
    if words[0] in ("a", "an", "any", "the") and len(words) > 1:
        name = name[len(words[0]) :].strip()
    verb = "is" if singular(words[-1]) == words[-1] else "are"
    opening = Traced(name.text[0].lower()[0], name.places[:1])
    return joined([written(f"There {verb} no "), opening, name[1:], written("" if is_whole(name.text) else ".")])


def is_answer(name: str) -> bool:
    return len(name) == 1 or bool(ANSWERS.intersection(plain_words(name))) or opens_with_auxiliary(name)


def _pair(line: Traced) -> tuple[Traced, Traced] | None:
    for separator in SEPARATORS:
        name, found, _ = line.text.partition(separator)
        if found and 0 < len(plain_words(name)) <= LONGEST_NAME and not is_whole(name) and ". " not in name:
            return line[: len(name)].strip(), line[len(name) + len(separator) :].strip()
    return None


def _is_number(value: str) -> bool:
    return value.strip("%").replace(".", "", 1).isdigit()


def _is_time(column: str) -> bool:
    return bool(TIMES.intersection(plain_words(column)))


def _times(cells: Sequence[Cell]) -> list[Traced]:
    """A start and an end in cells of their own, as one range."""
    times = [value for column, value in cells if _is_time(column)]
    unit = " s" if times and _is_number(times[-1].text) else ""
    return [joined([joined(times, " to "), written(unit)])] if times else []
