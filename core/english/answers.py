"""Short answers: yes or no, and multiple choice."""

import re

NEGATION = re.compile(r"\b(?:no|not|never|neither|nor|none|nothing|nobody|without|cannot)\b|n['’]t\b", re.IGNORECASE)
YES_OR_NO = re.compile(r"\W*(?:answer\W+)?(yes|no)\b(?!\s+(?:one|idea|way)\b|-\w)", re.IGNORECASE)
DOUBT = re.compile(r"\b(?:maybe|perhaps|possibly|sure|know|tell|unclear|determine|idea|or no)\b", re.IGNORECASE)
THERE_IS = re.compile(
    r"\W*(?:there (?:is|are)|there['’]s|I (?:can|do|see)|the \w+ (?:does|shows|contains))", re.IGNORECASE
)
AUXILIARY = r"(?:is|are|was|were|do|does|did|has|have|can|could|will|would|should)\b"
OPTION = re.compile(r"(?:^|\s)\(?([A-H])[.):]\s+(.+?)(?=\s+\(?[A-H][.):]\s|\n\s*(?:Answer|Please)\b|\Z)", re.DOTALL)


def yes_or_no(reply: str) -> bool | None:
    """True for yes, False for no, and None for anything else, such as "Maybe" or "His eyes are closed"."""
    first = re.split(r"[.!\n]", reply.strip(), maxsplit=1)[0]
    if said := YES_OR_NO.match(first):
        return None if re.match(r"\W*(?:or|and) no\b", first[said.end() :], re.IGNORECASE) else said[1].lower() == "yes"
    if THERE_IS.match(first) and not DOUBT.search(first):
        return not NEGATION.search(first)
    return None


def is_yes_or_no_question(question: str) -> bool:
    """Not "Is it red or blue?", nor the polite "Can you describe it?"."""
    asked = re.split(r"(?<=[.!])\s+|\n", question.partition("?")[0].strip())[-1]
    polite = re.match(r"(?:can|could|would|will) you (?!see\b)", asked, re.IGNORECASE)
    either = re.search(r"\bor (?!not?\b)", asked)
    return bool(re.match(AUXILIARY, asked, re.IGNORECASE)) and not (polite or either or options(question))


def options(question: str) -> dict[str, str]:
    """The lettered options of a multiple-choice question."""
    found = {letter: text.strip() for letter, text in OPTION.findall(question)}
    return found if {"A", "B"} <= found.keys() else {}


def stem(question: str) -> str:
    """A multiple-choice question without its options."""
    first = OPTION.search(question)
    return question[: first.start()].strip() if first and options(question) else question


def chosen(reply: str, choices: dict[str, str]) -> str | None:
    """The letter that a reply gives, or the one option whose words it repeats."""
    stated = re.findall(r"(?:[Aa]nswer|[Oo]ption|[Cc]hoice)(?: is)?\W+([A-H])\b(?! (?!is\b|because\b)[a-z])", reply)
    leading = re.match(r"\W*([A-H])(?:[.):,*]|\s*$|\n)", reply)
    if letter := (stated[-1] if stated else leading and leading[1]):
        return letter if letter in choices else None
    named = [letter for letter, text in choices.items() if contains(reply, text)]
    return named[0] if len(named) == 1 else None


def plain_words(text: str) -> list[str]:
    """Lower-case words and numbers, without punctuation."""
    return re.findall(r"(?<![\w])-?\d+(?:\.\d+)?|[^\W\d_]+|\d+", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text.lower()))


def contains(text: str, phrase: str) -> bool:
    """Whether `text` has the whole words of `phrase`, in order."""
    return f" {' '.join(plain_words(phrase))} " in f" {' '.join(plain_words(text))} "
