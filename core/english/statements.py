"""A `name: value` line, a table's row or an object in JSON, as plain statements. A "no" or "none" makes a denial."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from core.english.answers import CONTRAST, DOUBT, NEGATION, opens_with_auxiliary, plain_words, stems
from core.english.sentences import is_whole
from core.english.times import STAMP
from core.english.traced import Traced, joined, written
from core.english.words import DETERMINERS, can_be, is_function_word, is_noun, singular

PRESENT = set("yes true present presence visible audible heard detected seen found exists ✓ ✔ ✅ ☑".split())
ABSENT = set("absent missing false null nil n/a ✗ ✘ ✖ ❌ ❎ ×".split())
OF_THE_INPUT = {"clip", "audio", "video", "recording", "scene", "at", "all", "observed"}
# Names under which a value is the answer to the question, so that "Answer: no" denies no answer.
ANSWERS = set("answer response reply result verdict conclusion prediction output choice option".split())
NAMES = {"name", "label", "object", "sound", "event"}
TIMES = {"start", "begin", "onset", "end", "stop", "offset"}
SEPARATORS = (": ", " - ", " – ", " — ", "\t", " = ", "：", ":")
CLAUSE_ENDS = ",.;(–—"
NEW_THING = re.compile(r"\b(?:an?|no) (?!(?:\w+ ){1,2}of\b|(?:\w+ )?\w+:$)(\w+)")  # not "a mix of", nor "a few things:"
LONGEST_NAME = 6  # words

Cell = tuple[str, Traced]
"""A value, after the name of its column or its key."""


def of_line(line: Traced, question: str = "") -> list[Traced]:
    """The statements of a line, which may hold several `name: value` pairs.

    Under a yes-or-no `question`, a yes or no beside a name that was not asked about is left as the answer.
    """
    statements: list[Traced] = []
    while pair := _pair(line):
        name, value = pair
        if len(name.text) > len("No") and presence(name.text) is False:  # "Not heard: rain"
            return [*statements, denial(value)]
        cut = min((place for place in map(value.text.find, CLAUSE_ENDS) if place >= 0), default=len(value.text))
        is_there = presence(value.text[:cut], name.text)
        if value.text in ("0", "0.0"):
            is_there, cut = False, len(value.text)
        if is_there is None or is_answer(name.text) or (question and not stems(name.text) & stems(question)):
            break
        line = value[cut:].strip(f"{CLAUSE_ENDS}) ")
        if is_there and line and not _pair(line):
            return [*statements, _with_details(name, [line])]
        statements.append(stated(name, is_there))
    return [*statements, line] if line else statements


def of_row(cells: Sequence[Cell]) -> list[Traced]:
    """The statements of a table's row.

    One cell names the thing, or else the columns do. A yes or no is about it, unless its column asks more.
    """
    said = [(column, value, says) for column, value in cells if (says := presence(value.text)) is not None]
    worded = [(column, value) for column, value in cells if plain_words(value.text) and presence(value.text) is None]
    denied = [denial(value) for column, value in worded if presence(column) is False]
    cells = [(column, value) for column, value in worded if presence(column) is not False]
    named = [cell for cell in cells if cell[1].text[0].isalpha() or _has_more_than_times(cell[1].text)]
    naming = next((cell for cell in named if NAMES & stems(cell[0])), named[0] if named else None)
    others = [cell for cell in cells if cell is not naming]
    details = [value for column, value in others if not _is_number(value.text) and not is_time(column)]
    if times := [value for column, value in others if is_time(column)]:  # a start and an end, as one range
        details.append(joined([joined(times, " to "), written(" s" if _is_number(times[-1].text) else "")]))
    columns = [(written(column, value.places[0]), says) for column, value, says in said if is_particular(column)]
    if not naming:
        return [_with_details(stated(name, says), details) for name, says in columns if says or not details] + denied
    name = naming[1]
    if name.text.endswith("?"):
        return [name, *(value for _, value, _ in said), *details]
    # A column such as "Present" or "Absent" gives its yes a sense.
    about = [says == asked for column, _, says in said if (asked := presence(f"yes {column}")) is not None]
    about += [False for column, value in others if (column.lower(), value.text) == ("count", "0")]
    if about[:1] == [False] or any(presence(value.text, name.text) is False for value in details):
        return [denial(name), *details]
    return [_with_details(name, details + [column for column, says in columns if says]), *denied]


def of_question(question: Traced, is_yes: bool) -> Traced | None:
    """What a reply says by answering a question of its own. None unless that asks whether something is there."""
    words = question.strip("?").split(" ")
    first = next((number for number, word in enumerate(words) if stems(word.text)), 0)
    opening = plain_words(joined(words[:first], " ").text)
    is_name = not first and len(words) <= LONGEST_NAME // 2 and not question.text.startswith(("Wh", "How"))  # "Siren?"
    if not (is_name or {"there", "hear", "see", "a", "an", "any"}.intersection(opening)):
        return None
    if opening[-1:] in (["a"], ["an"]):
        first -= 1
    return stated(joined(words[first:], " "), is_yes)


def is_claim(title: str) -> bool:
    """Whether a heading or a lead-in may claim something, and so is left for the tagger to read.

    It may if it brings in a thing, says what one does, or sets what follows beside one.
    """
    words = plain_words(title)
    if words[:1] != ["here"] and any(map(is_particular, NEW_THING.findall(title.lower()))):
        return True
    for first, second, third in zip(words, words[1:], [*words[2:], ""], strict=False):
        is_beside = second == "the" and not is_function_word(first) and is_particular(third)
        is_lead_in = not third and title.endswith(":") and not second.endswith("ing")  # "Key elements include:"
        acts = is_noun(first) and can_be(second, "VERB") and not (is_lead_in or is_function_word(second))
        if is_beside or (acts and is_particular(first) and is_particular(second)):
            return True
    return False


def names_a_thing(text: str) -> bool:
    """Whether a text opens with a noun phrase, as "a loud bell" does, and "loud" and "in the distance" do not."""
    words = dropwhile(lambda word: word in DETERMINERS, plain_words(text))
    return any(map(is_noun, takewhile(lambda word: not is_function_word(word), words)))


def is_particular(name: str) -> bool:
    """Whether a name is of some particular thing, unlike "sounds", "the clip" or "answer"."""
    general = " ".join([*NAMES, *TIMES, *OF_THE_INPUT, *PRESENT, *ABSENT])
    return bool(stems(NEGATION.sub(" ", name)) - stems(general)) and not is_answer(name)


def lacks_subject(text: str) -> bool:
    """Whether a text only tells of the heading or the key above it, as "loud", "none" and "It wails." do."""
    words = plain_words(text)
    return words[:1] in (["it"], ["they"]) or presence(text) is not None or not any(map(is_noun, words))


def stated(name: Traced, is_there: bool) -> Traced:
    return name if is_there else denial(name)


def presence(value: str, name: str = "") -> bool | None:
    """Whether a value says that the thing of that name is there, if it says nothing more."""
    words = {value.lower(), *plain_words(value), *(sign for sign in value if not sign.isascii())}
    if stems(NEGATION.sub(" ", value)) - stems(" ".join([name, *PRESENT, *ABSENT, *OF_THE_INPUT])):
        return None
    if NEGATION.search(value) or words & ABSENT:
        return False
    return True if words & PRESENT else None


def denies(lead_in: str) -> bool:
    """Whether a lead-in says that what follows is absent, as "I do not hear:" does."""
    clause = CONTRAST.split(lead_in.rpartition(",")[2])[-1]
    words = set(plain_words(clause))
    is_negative = bool(NEGATION.search(clause) or words & ABSENT) and "without" not in words
    return is_negative != ("except" in words) and not DOUBT.search(clause)


def denial(name: Traced) -> Traced:
    """The statement "There is no …" of a name. A sentence, or a name that is denied already, stays as it is."""
    words = plain_words(name.text)
    if not words or NEGATION.search(name.text) or (is_whole(name.text) and len(words) > LONGEST_NAME // 2):
        return name
    if words[0] in DETERMINERS and len(words) > 1:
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
    words = line.split(" ")
    for mark, others in ((words[0], words[1:]), (words[-1], words[:-1])):
        if others and not plain_words(mark.text) and presence(mark.text) is not None:  # a tick or a cross
            return joined(others, " "), mark
    return None


def _with_details(name: Traced, details: Sequence[Traced]) -> Traced:
    return joined([name, joined(details, ", ")], ": ") if details else name


def _has_more_than_times(value: str) -> bool:
    return any(word.isalpha() and not is_function_word(word) for word in plain_words(STAMP.sub(" ", value)))


def _is_number(value: str) -> bool:
    return value.strip("%").replace(".", "", 1).isdigit()


def is_time(column: str) -> bool:
    return bool(TIMES.intersection(plain_words(column)))
