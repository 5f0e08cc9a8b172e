"""Whether a short answer agrees with its ground truth. What cannot be told is not guessed, and the reason is given."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from string import ascii_uppercase

from core.batch.columns import options_in
from core.english import answers
from core.english.reader import is_foreign
from core.english.turns import reply_in
from core.english.words import ARTICLES, in_digits
from core.rows.cells import Row, listed

MOST_WORDS = 3  # of a truth that matching words can score; a longer one may be put in many ways
LONGEST_REPLY = 40  # words; a longer one may name the truth in passing
VQA_ANSWERS = 10  # to each question; VQA's score is over a half where two of them agree with a reply
CHARTQA_TOLERANCE = 0.05  # of a number, as its own scorer allows
SIDES = {"yes": True, "no": False, "true": True, "false": False}
BINARY = {"1": True, "0": False}
NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
LETTER = re.compile(r"\W{0,4}([A-Z])(?:[.):]\s|\W{0,4}$)")
CLAUSE_END = re.compile(r"[,;.!?]\s|\n|\bbut\b")
OTHER_SCRIPT = re.compile(r"[^\W\d\x00-\u03ff]")  # a letter that is neither Latin nor Greek


class UnscorableError(Exception):
    """A truth or a reply cannot be scored. Its message is a short phrase that says why."""


def is_right(reply: str, question: str, cells: Mapping[str, str]) -> bool:
    """Return whether a reply agrees with the `truth` among a row's cells, or raise `UnscorableError`.

    A refusal is wrong, and so are a few words that give no answer, such as "Maybe".
    """
    text = reply_in(reply, question)
    truth = cells["truth"]
    is_bare = len(answers.plain_words(text)) <= MOST_WORDS
    said = SIDES.get(_plain(text), answers.yes_or_no(text, question))
    if options := _options(question, cells):
        right = _is_right_option(text, truth, options, "letter" in question.lower())
    elif _plain(truth) in SIDES or (_plain(truth) in BINARY and _is_binary(question, text)):
        right = None if said is None else said == (SIDES | BINARY)[_plain(truth)]
    else:
        tolerance = CHARTQA_TOLERANCE if "chartqa" in cells.get("benchmark", "").lower() else 0.0
        right = _matches_any(text, _references(truth), question, tolerance)
        if right and is_bare and len(listed(truth) or []) >= VQA_ANSWERS:  # VQA's scorer takes no word more or less
            right = any(_plain(text) == _plain(whole) for whole, *_ in _references(truth))
    if answers.is_refusal(text) and not (options and LETTER.match(text)):
        return False
    if right is None and (OTHER_SCRIPT.search(text) or not is_bare):
        raise UnscorableError("the reply gives no single answer that can be read")
    return bool(right)


def counts_as_right(reply: str, question: str, cells: Mapping[str, str]) -> bool:
    """Return the same where a reply cannot be left out, so that one which cannot be scored is wrong."""
    with suppress(UnscorableError):
        return is_right(reply, question, cells)
    return False


def with_plain_letters(rows: Sequence[Row]) -> list[Row]:
    """Return the rows with each truth that is a letter, and is also an option's text, made plainly a letter.

    A truth "B" may be option B, or the option that reads "B". The file's other rows show which it means.
    """
    asked = [(row, row.cells.get("truth", ""), _options(row.cells.get("question", ""), row.cells)) for row in rows]
    known = [(truth, options) for _, truth, options in asked if truth and options]
    letters = sum(truth in options and not _by_text(truth, options) for truth, options in known)
    if letters <= sum(truth not in options for truth, options in known if _by_text(truth, options)):
        return list(rows)
    return [
        row.with_cells(truth=f"{truth}. {options[truth]}") if truth in options and _by_text(truth, options) else row
        for row, truth, options in asked
    ]


def _options(question: str, cells: Mapping[str, str]) -> dict[str, str]:
    """Return the options as they were put. The row's own columns are surer than a reading of its question."""
    options = options_in(cells)
    is_as_put = options and all(f"{letter}. {text}" in question for letter, text in options.items())
    return options if is_as_put else answers.options(question)


def _is_right_option(reply: str, truth: str, options: dict[str, str], asks_for_letter: bool) -> bool | None:
    """Return whether the reply chooses the true option, or None if it chooses none. A truth's text comes first."""
    by_text = _by_text(truth, options)
    true = by_text or _chosen(truth, options) or {truth} & set(ascii_uppercase)
    if not true:
        raise UnscorableError("the truth is none of the options")
    chosen = _by_text(reply, options) if by_text and not asks_for_letter else set()
    chosen = chosen or _chosen(reply, options) or _by_text(reply, options)
    return bool(chosen & true) if chosen else None


def _by_text(text: str, options: dict[str, str]) -> set[str]:
    """Return the letters of the options that read just as the text does."""
    words = text.lower().rstrip(".").split()
    return {letter for letter, option in options.items() if words and option.lower().rstrip(".").split() == words}


def _chosen(text: str, options: dict[str, str]) -> set[str]:
    """Return the letter that a text gives or, if the text is short, that of the one option that it asserts."""
    opening = LETTER.match(text)
    if opening and opening[1] in options and not re.search(answers.STATED, text, re.IGNORECASE):
        return {opening[1]}
    if letter := answers.chosen(text, dict.fromkeys(options, "")):
        return {letter}
    # Chinese puts no spaces round the words of an option.
    named = {
        letter
        for letter, option in options.items()
        if _asserts(text, option) or (OTHER_SCRIPT.search(option) and option in text)
    }
    return named if len(named) == 1 and len(text.split()) <= LONGEST_REPLY else set()


def _is_binary(question: str, reply: str) -> bool:
    """Return whether a truth of 1 or 0 stands for yes or no, as in HallusionBench, and is no count."""
    if re.search(r"\bhow (?:many|much)\b", question, re.IGNORECASE) or NUMBER.fullmatch(_plain(reply)):
        return False
    return answers.is_yes_or_no_question(question) or bool(answers.yes_or_no_word(reply))


def _references(truth: str) -> list[list[str]]:
    """Return each truth that will do, as the parts that a reply must have. MM-Vet joins them with <OR> and <AND>."""
    given = listed(truth) or truth.split("<OR>")
    if len(given) >= VQA_ANSWERS:
        plain = list(map(_plain, given))
        given = [one for one, words in zip(given, plain, strict=True) if plain.count(words) > 1] or given
    references = [one.split("<AND>") for one in dict.fromkeys(given)]
    if truth in set(ascii_uppercase):
        raise UnscorableError("the truth is a letter, and the question has no options")
    if all(map(OTHER_SCRIPT.search, given)):
        raise UnscorableError("the truth is not in English")
    if not any(all(0 < len(_plain(part).split()) <= MOST_WORDS for part in parts) for parts in references):
        raise UnscorableError("the truth is not a short answer")
    return references


def _matches_any(reply: str, references: Sequence[Sequence[str]], question: str, tolerance: float) -> bool | None:
    """Return whether the reply gives one of the references, or None if it gives no single answer."""
    *reasons, stated = re.split(answers.STATED, reply, flags=re.IGNORECASE)
    text = stated.partition("\n")[0] if reasons else reply
    words = len(text.split())
    if words > LONGEST_REPLY or OTHER_SCRIPT.search(text) or (words > 2 * MOST_WORDS and is_foreign(text)):
        return None
    [first, *others] = references
    if len(first) == 1 and not others and NUMBER.fullmatch(_plain(first[0])):
        return _is_the_number(text, float(_plain(first[0])), question, tolerance)
    return any(all(_asserts(text, part) for part in parts) for parts in references)


def _is_the_number(reply: str, truth: float, question: str, tolerance: float) -> bool | None:
    """Return whether the one number that a reply adds to its question is the truth, or None if it adds several."""
    numbers = {word for word in _plain(reply).split() if NUMBER.fullmatch(word)}
    new = numbers - set(_plain(question).split()) or numbers
    asserted = [float(number) for number in new if _asserts(reply, number)]
    if len(asserted) > 1:
        return None
    if not numbers and answers.NEGATION.search(reply):  # as in "There are none."
        return truth == 0
    return any(abs(number - truth) <= tolerance * abs(truth) for number in asserted)


def _asserts(reply: str, phrase: str) -> bool:
    """Return whether the reply has the phrase, and neither denies it nor offers it as one of several guesses."""
    clauses = " | ".join(map(_plain, CLAUSE_END.split(reply)))
    words = r"(?: \|)* ".join(map(re.escape, _plain(phrase).split()))
    for found in re.finditer(rf"(?<!\S)(?<!\bor ){words}(?!\S| or\b| is not\b)", clauses):
        if words and not answers.NEGATION.search(clauses[: found.start()].rpartition("|")[2]):
            return True
    return False


def _plain(text: str) -> str:
    """Return the words of a text as VQA's scorer compares them: without articles, and with numbers in digits."""
    spelled = re.sub(r"(?<![\w.])\.(?=\d)", "0.", re.sub(r"n['’]t\b", " not", text.lower()))
    words = answers.plain_words(in_digits(spelled))
    kept = [word for word in words if word not in ARTICLES] or words
    return " ".join(word.rstrip("0").rstrip(".") if "." in word else word for word in kept)
