"""Have the model under test draw a short conclusion from its own steps, and compare the answer with it."""

import re
from collections.abc import Callable

from core.dentist.reviewer import Concluded
from core.english import answers
from core.english.edits import Edit
from core.english.sentences import capitalised
from core.english.words import number_in

PROMPT = "{question}\nReasoning: {reasoning}\nGiven this reasoning, what is the final answer? {form}"
SHORT_ANSWER_WORDS = 6
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:[.,]\d+)*")
NOT_COMPARED = Concluded("not_compared")


def conclude(question: str, answer: str, steps: str, cut_off: bool, ask: Callable[[str], str]) -> Concluded:
    """Steps that were cut off have concluded nothing."""

    def drawn(form: str) -> str:
        return ask(PROMPT.format(question=question, reasoning=steps, form=form))

    if cut_off:
        return NOT_COMPARED
    if choices := answers.options(question):
        letter = answers.chosen(steps, choices) or answers.chosen(drawn("Answer with the letter."), choices)
        return _by_letter(answer, letter, choices)
    if answers.is_yes_or_no_question(question):
        return _by_yes_or_no(answer, answers.yes_or_no(answer, question), drawn("Answer yes or no."))
    conclusion = drawn("Answer with a single word, number or phrase.")
    # A conclusion that the steps never reach is just a second guess.
    if not answers.plain_words(conclusion) or not answers.contains(steps, conclusion):
        return NOT_COMPARED
    return _by_words(answer, conclusion)


def as_choice(letter: str, answer: str, choices: dict[str, str]) -> Edit:
    """A bare letter for a bare letter; otherwise with its option's words."""
    is_bare = len(answers.plain_words(answer)) == 1
    return _in_place_of(answer, letter if is_bare else f"{letter}. {choices[letter]}")


def _by_letter(answer: str, letter: str | None, choices: dict[str, str]) -> Concluded:
    if letter is None:
        return NOT_COMPARED
    chosen = answers.chosen(answer, choices)
    if chosen is None:
        return Concluded("not_compared", letter)
    if chosen == letter:
        return Concluded("agrees", letter)
    return Concluded("differs", letter, (as_choice(letter, answer, choices),))


def _by_yes_or_no(answer: str, says_yes: bool | None, reply: str) -> Concluded:
    found = answers.yes_or_no(reply)
    if found is None:
        return NOT_COMPARED
    conclusion = "Yes." if found else "No."
    if says_yes is None:
        return Concluded("not_compared", conclusion)
    if says_yes == found:
        return Concluded("agrees", conclusion)
    return Concluded("differs", conclusion, (_in_place_of(answer, conclusion),))


def _by_words(answer: str, conclusion: str) -> Concluded:
    """A short answer is replaced. A long one argues for what it says, so it can only be marked."""
    if _is_said(conclusion, answer):
        return Concluded("agrees", conclusion)
    stated = list(NUMBER.finditer(answer))
    found = NUMBER.findall(conclusion)
    is_short = len(answers.plain_words(answer)) <= SHORT_ANSWER_WORDS
    if stated and len(found) == 1:
        if _is_said(found[0], answer):
            return Concluded("agrees", conclusion)
        if is_short and len(stated) == 1:
            return Concluded(
                "differs", conclusion, (Edit(start=stated[0].start(), end=stated[0].end(), text=found[0]),)
            )
        return Concluded("differs", conclusion)
    if is_short and len(answers.plain_words(conclusion)) <= SHORT_ANSWER_WORDS:
        if _is_said(answer, conclusion):
            return Concluded("agrees", conclusion)
        return Concluded("differs", conclusion, (_in_place_of(answer, capitalised(conclusion)),))
    return Concluded("not_compared", conclusion)  # other words may mean the same


def _is_said(phrase: str, text: str) -> bool:
    """Whether the text has the phrase's words in a clause that is no more negative than the phrase."""
    wanted = _words(phrase)
    if answers.NEGATION.search(phrase):
        return wanted <= _words(text)
    clauses = re.split(r"[,;.!?]\s|\n", text)
    return wanted <= _words(" ".join(clause for clause in clauses if not answers.NEGATION.search(clause)))


def _words(text: str) -> set[str]:
    words = {str(number_in(word) or word) for word in answers.plain_words(text)}
    return words - {"a", "an", "the"} or words


def _in_place_of(answer: str, text: str) -> Edit:
    return Edit(start=0, end=len(answer), text=text)
