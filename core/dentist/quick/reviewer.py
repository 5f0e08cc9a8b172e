"""The `quick` reviewer's five tasks."""

import re
from collections.abc import Callable, Sequence
from typing import cast

from core.dentist import existence
from core.dentist.quick import conclusion, mentions, revision
from core.dentist.quick.probe import probe
from core.dentist.reviewer import Category, Check, SubQuestion, absent_objects
from core.english import answers
from core.english.sentences import Span, capitalised, sentences
from core.models.roles import Card

SHORT_ANSWER_WORDS = 4


def classify(question: str) -> Category:
    return cast(Category, probe("question_classes").classes([answers.stem(question)])[0])


class QuickReviewer:
    """`ask` puts a question to the model under test, and returns its short answer."""

    def __init__(self, encoder: Card, ask: Callable[[str], str]) -> None:
        self.card = {"spec": "quick", "encoder": encoder, "prompts": {"conclude": conclusion.PROMPT}}
        self.ask = ask
        # Load the lexicons and fit the probes now, so that the time counts as loading.
        self.sub_questions("", "Two dogs sit on a red sofa.")
        probe("question_classes")

    def classify(self, question: str) -> Category:
        return classify(question)

    def passages(self, answer: str) -> list[Span]:
        """All of it at once, so that its sub-questions go through the model in one pass."""
        return [Span(answer, 0, len(answer))]

    def sub_questions(self, question: str, passage: str) -> list[SubQuestion]:
        asked = [*_direct(question, passage), *(q for s in sentences(passage) for q in mentions.sub_questions(s.text))]
        first_of_each = {sub_question.text: sub_question for sub_question in reversed(asked)}
        return [first_of_each[text] for text in dict.fromkeys(sub_question.text for sub_question in asked)]

    def revise(self, question: str, passage: str, checks: Sequence[Check]) -> str:
        """Counts, colours and positions are flagged by their checks, and never edited."""
        objects = [check for check in checks if check.kind == "object"]
        absent = absent_objects(checks)
        present = {check.about for check in objects} - set(absent)
        direct = next((check for check in checks if check.kind == "answer"), None)
        if direct and answers.is_yes_or_no_question(question):
            return _answer_again(question, passage, direct, absent, present)
        if choices := answers.options(question):
            return _choose_again(passage, choices, checks)
        return revision.remove(passage, absent, present) or revision.denial(absent) if absent else passage

    def conclude(self, question: str, answer: str, reasoning: str) -> str:
        return conclusion.conclude(question, answer, reasoning, self.ask)

    def agree(self, question: str, before: str, after: str) -> bool:
        """This reviewer never rephrases, so any change of words is a change of claims."""
        return answers.plain_words(before) == answers.plain_words(after)


def _direct(question: str, answer: str) -> list[SubQuestion]:
    """A bare "Yes", "B" or "Red" claims nothing until it is joined to its question."""
    if answers.is_yes_or_no_question(question):
        thing, says_yes = existence.sought(question), answers.yes_or_no(answer)
        text = question[: question.find("?") + 1] or question
        return [SubQuestion(text, "answer", thing.name if thing else "", claims_yes=says_yes is not False)]
    if choices := answers.options(question):
        chosen = answers.chosen(answer, choices)
        return [
            SubQuestion(_proposing(answers.stem(question), text), "option", letter, claims_yes=letter == chosen)
            for letter, text in choices.items()
        ]
    is_short = 0 < len(answers.plain_words(answer)) <= SHORT_ANSWER_WORDS and question.endswith("?")
    return [SubQuestion(_proposing(question, answer), "other")] if is_short else []


def _proposing(question: str, answer: str) -> str:
    return f'Is "{" ".join(answer.split()).rstrip(".")}" the right answer to "{" ".join(question.split())}"?'


def _answer_again(question: str, answer: str, direct: Check, absent: list[str], present: set[str]) -> str:
    """The first sentence gives the yes or no. Any others are a description."""
    first = sentences(answer)[0]
    opening, rest = first.text, answer[first.end :]
    found, stated = answers.yes_or_no(direct.answer), answers.yes_or_no(answer)
    if direct.verdict not in ("unsure", "unreadable") and found is not None and found != stated:
        thing, is_bare = existence.sought(question), len(answers.plain_words(opening)) == 1
        word = "Yes" if found else "No"
        is_plain = thing and not thing.count and not is_bare
        opening = f"{word}, {existence.statement_about(direct.about, found)}" if is_plain else f"{word}."
        if stated is None and not answers.DOUBT.search(first.text) and not answers.NEGATION.search(first.text):
            opening, rest = f"{word}.", f" {answer}"
        absent = absent if found else [*absent, direct.about]
    elif (said := answers.YES_OR_NO.match(opening)) and revision.remove(opening, absent, present) != opening:
        opening, rest = f"{said[1].capitalize()}.", " " + capitalised(re.sub(r"^\W+", "", answer[said.end() :]))
    gap = rest[: len(rest) - len(rest.lstrip())]
    return (opening + gap + revision.remove(rest.strip(), absent, present)).strip()


def _choose_again(answer: str, choices: dict[str, str], checks: Sequence[Check]) -> str:
    """Change the choice only if it is refuted and exactly one other option is affirmed."""
    firm = {c.about: answers.yes_or_no(c.answer) for c in checks if c.kind == "option" and c.verdict != "unsure"}
    affirmed, chosen = [letter for letter, is_right in firm.items() if is_right], answers.chosen(answer, choices)
    if len(affirmed) == 1 and (chosen is None or firm.get(chosen) is False):
        return conclusion.as_choice(affirmed[0], answer, choices)
    return answer
