"""Have the model under test draw a short conclusion from its own steps, and compare the answer with it.

Letters, numbers, yes and no are compared exactly. Anything else is left to an entailment model.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from core.english import answers
from core.english.edits import Edit
from core.english.sentences import Span, capitalised, sentences
from core.english.words import NUMBERS
from core.models.roles import Entailment
from core.records.dentist import Comparison

PROMPT = "{question}\nReasoning: {reasoning}\nGiven this reasoning, what is the final answer? {form}"
SHORT_ANSWER_WORDS = 6
NUMBER = re.compile(rf"(?<![\w.])-?\d+(?:[.,]\d+)*|\b(?:{'|'.join(NUMBERS)})\b", re.IGNORECASE)
ENTAILED = 2 / 3  # the chance from which one text is taken to follow from another
CONTRADICTED = 0.5


@dataclass(frozen=True)
class Concluded:
    """How an answer stands to the model's steps, and the edits that follow from them."""

    comparison: Comparison
    conclusion: str = ""
    edits: tuple[Edit, ...] = ()
    said: Span | None = None
    """The sentence in which the answer gives its own conclusion; None for the whole answer."""
    is_argued: bool = True
    """Whether the steps lead up to the conclusion. If they only state it, it is no more than a second guess."""


def conclude(question: str, answer: str, steps: str, cut_off: bool, ask: Callable[[str], str]) -> Concluded:
    """Draw the conclusion and compare it exactly. One that comes back "not_compared" is left for `by_meaning`."""

    def drawn(form: str) -> str:
        return ask(PROMPT.format(question=without_instructions(question), reasoning=steps, form=form))

    if choices := answers.options(question):
        letter = answers.chosen(steps, choices) or answers.chosen(drawn("Answer with the letter."), choices)
        echo = answers.plain_words(f"Answer {letter} {choices.get(letter or '', '')}")
        return replace(_by_letter(answer, letter, choices), is_argued=not set(answers.plain_words(steps)) <= set(echo))
    if answers.is_yes_or_no_question(question) or answers.yes_or_no_word(answer):
        if answers.DOUBT.search(sentences(steps)[0].text) and not answers.yes_or_no_word(steps):
            return Concluded("not_compared")  # pressed for a yes or a no, steps that cannot tell come out as no
        return _by_yes_or_no(question, answer, answers.yes_or_no(drawn("Answer yes or no.")))
    if answers.plain_words(answer) == answers.plain_words(steps):
        last = sentences(answer)[-1]
        return Concluded("not_compared") if cut_off else Concluded("agrees", last.text, said=last)
    conclusion = drawn("Answer with a single word, number or phrase.")
    if not _is_reached(conclusion, steps):
        return Concluded("not_compared")
    return _by_number(answer, conclusion, steps)


def by_meaning(question: str, answer: str, conclusion: str, model: Entailment) -> Concluded:
    """Compare a conclusion with an answer's first and last sentences. Only a short answer is replaced."""
    spans = sentences(answer)
    ends = list(dict.fromkeys([spans[-1], spans[0]]))
    asked = answers.stem(without_instructions(question))
    pairs = [
        (f"{context}{premise}", f"{context}{hypothesis}")
        for end in ends
        for context in ("", f"{asked} ")
        for premise, hypothesis in ((conclusion, end.text), (end.text, conclusion))
    ]
    entailment, contradiction = np.moveaxis(model.judge(pairs).reshape(len(ends), -1, 2), -1, 0)
    # The model takes unrelated fragments for contradictions, but seldom both ways, with the question and without.
    agreeing = [end for end, chances in zip(ends, entailment, strict=True) if chances.max() >= ENTAILED]
    differing = [end for end, chances in zip(ends, contradiction, strict=True) if chances.min() >= CONTRADICTED]
    if agreeing and not differing:
        return Concluded("agrees", conclusion, said=agreeing[0])
    if agreeing or not differing:
        return Concluded("not_compared", conclusion)
    if is_short(answer) and is_short(conclusion) and not answers.options(question):
        return Concluded("differs", conclusion, (_in_place_of(answer, capitalised(conclusion)),))
    return Concluded("differs", conclusion, said=differing[0])


def without_instructions(question: str) -> str:
    """Cut off a closing "Answer with a single word", which would leave no room for steps."""
    return answers.AFTER_OPTIONS.split(question)[0]


def as_choice(letter: str, answer: str, choices: dict[str, str]) -> Edit:
    """Replace an answer with a letter, and with its option's words unless the answer was a bare letter too."""
    is_bare = len(answers.plain_words(answer)) == 1
    return _in_place_of(answer, letter if is_bare else f"{letter}. {choices[letter]}")


def _by_letter(answer: str, letter: str | None, choices: dict[str, str]) -> Concluded:
    if letter is None:
        return Concluded("not_compared")
    chosen = answers.chosen(answer, choices)
    if chosen is None:
        return Concluded("not_compared", choices[letter])
    if chosen != letter:
        return Concluded("differs", letter, (as_choice(letter, answer, choices),))
    said = next((span for span in sentences(answer) if answers.chosen(span.text, choices) == letter), None)
    return Concluded("agrees", letter, said=said)


def _by_yes_or_no(question: str, answer: str, is_yes: bool | None) -> Concluded:
    says_yes = answers.yes_or_no(answer, question)
    if is_yes is None or says_yes is None:
        return Concluded("not_compared")
    conclusion = "Yes." if is_yes else "No."
    if says_yes != is_yes:
        return Concluded("differs", conclusion, (_in_place_of(answer, conclusion),))
    word = answers.yes_or_no_word(answer)
    return Concluded("agrees", conclusion, said=_sentence_at(word.start if word else 0, answer))


def _by_number(answer: str, conclusion: str, steps: str) -> Concluded:
    """An answer opens with its result, or else ends on it."""
    found = list(NUMBER.finditer(conclusion))
    stated = list(NUMBER.finditer(answer))
    is_pronoun = bool(found) and found[0][0] == "one" and found[0].start() > 0  # "the red one"
    if len(found) != 1 or is_pronoun or not stated:
        return Concluded("not_compared", conclusion)
    result = stated[-1] if any(map(str.isalpha, answer[: stated[0].start()])) else stated[0]
    said = _sentence_at(result.start(), answer)
    if _value(result[0]) == _value(found[0][0]):
        return Concluded("agrees", conclusion, said=said)
    edit = Edit(start=result.start(), end=result.end(), text=found[0][0])
    edits = (edit,) if is_short(answer) and len(stated) == 1 else ()
    # A number that the steps open with was counted or guessed, and not worked out from another.
    opening = NUMBER.search(steps)
    is_argued = opening is not None and _value(opening[0]) != _value(found[0][0])
    return Concluded("differs", conclusion, edits, said, is_argued)


def _is_reached(conclusion: str, steps: str) -> bool:
    """A conclusion that the steps never reach is just a second guess."""
    words = set(map(_value, answers.plain_words(conclusion))) - answers.FRAME
    return bool(words) and words <= set(map(_value, answers.plain_words(steps)))


def _value(word: str) -> str | float:
    """Give the same value for "six", "6" and "6.0"."""
    if word.lower() in NUMBERS:
        return NUMBERS.index(word.lower())
    try:
        return float(".".join(answers.plain_words(word)))  # a comma that groups no thousands is a decimal point
    except ValueError:
        return word


def is_short(text: str) -> bool:
    return len(answers.plain_words(text)) <= SHORT_ANSWER_WORDS


def _sentence_at(place: int, text: str) -> Span:
    return next(span for span in sentences(text) if place < span.end)


def _in_place_of(answer: str, text: str) -> Edit:
    return Edit(start=0, end=len(answer), text=text)
