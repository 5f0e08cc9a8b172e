"""Have the model under test draw a short conclusion from its own steps."""

import re
from collections.abc import Callable

from core.english import answers
from core.english.sentences import capitalised

PROMPT = "{question}\nReasoning: {reasoning}\nGiven this reasoning, what is the final answer? {form}"
SHORT_ANSWER_WORDS = 6
NUMBER = r"-?\d+(?:[.,]\d+)*"
STATED_NUMBER = re.compile(rf"([^.\n]* (?:is|are) [$€£]?)({NUMBER})((?:%| \w+)?\.)(?=\s|$)")  # "The total is $4."


def conclude(question: str, answer: str, reasoning: str, ask: Callable[[str], str]) -> str:
    """Only a choice, a yes or no, a number or a few words can be compared. An explanation is left as it is."""

    def drawn(form: str) -> str:
        return ask(PROMPT.format(question=question, reasoning=reasoning, form=form))

    if choices := answers.options(question):
        letter = answers.chosen(reasoning, choices) or answers.chosen(drawn("Answer with the letter."), choices)
        return as_choice(letter, answer, choices) if letter and letter != answers.chosen(answer, choices) else answer
    if answers.is_yes_or_no_question(question):
        found = answers.yes_or_no(drawn("Answer yes or no."))
        return answer if found in (None, answers.yes_or_no(answer)) else "Yes." if found else "No."
    if stated := STATED_NUMBER.match(answer):
        return _with_number(stated, reasoning, drawn("Answer with a single number.")) or answer
    wants_a_number = re.search(r"\bhow (?:many|much)\b", question, re.IGNORECASE) and re.search(r"\d", answer)
    if len(answers.plain_words(answer)) > SHORT_ANSWER_WORDS and not wants_a_number:
        return answer
    short = drawn("Answer with a single word, number or phrase.")
    is_brief = 0 < len(answers.plain_words(short)) <= SHORT_ANSWER_WORDS
    # A conclusion that the steps never reach is just a second guess.
    is_new = is_brief and answers.contains(reasoning, short) and not answers.contains(answer, short)
    return capitalised(short) if is_new else answer


def _with_number(stated: re.Match[str], reasoning: str, conclusion: str) -> str | None:
    """The opening sentence with the number that the steps end on. What followed it explained the old number."""
    found, reached = re.findall(NUMBER, conclusion), re.findall(NUMBER, reasoning)
    is_new = found and found[-1:] == reached[-1:] and found[-1] != stated[2]
    return f"{stated[1]}{found[-1]}{stated[3]}" if is_new else None


def as_choice(letter: str, answer: str, choices: dict[str, str]) -> str:
    """A bare letter for a bare letter; otherwise with its option's words."""
    return letter if len(answers.plain_words(answer)) == 1 else f"{letter}. {choices[letter]}"
