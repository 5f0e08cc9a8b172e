"""Sub-questions, and their wording. Each asks "Is there…?", which takes nothing for granted."""

from dataclasses import dataclass

from core.dentist import existence
from core.english.words import in_letters, plural
from core.records.dentist import Kind

Place = tuple[int, int]
"""The start and end of some words of the answer."""


@dataclass(frozen=True)
class SubQuestion:
    """A question about the image, and the claim that it checks."""

    text: str
    kind: Kind = "other"
    about: str = ""
    """The name of the object, or the letter of the option."""
    spans: tuple[Place, ...] = ()
    """Where the answer makes the claim."""
    claims_yes: bool | None = True
    """The answer's side of the question; None if that is not known."""
    value: str = ""
    """The colour, number or short answer that is claimed."""
    open_question: str = ""
    """A question whose reply could take the place of `value`."""
    is_total: bool = True
    """Whether a number is of all such things, as "two men wave" need not be."""
    presupposes: tuple[str, ...] = ()
    """The objects without which it is not worth asking."""
    other_options: tuple[str, ...] = ()
    """The same question about each of the other options, of which only one is right."""


def about_object(name: str, span: Place) -> SubQuestion:
    return SubQuestion(existence.question_about(name), "object", name, (span,))


def about_colour(name: str, colour: str, span: Place) -> SubQuestion:
    open_question = f"What color {existence.be(name)} the {name}?"  # the models' own spelling
    return SubQuestion(is_coloured(name, colour), "colour", name, (span,), value=colour, open_question=open_question)


def about_count(name: str, count: int, span: Place, is_total: bool = True) -> SubQuestion:
    names = plural(name)
    text = f"Are there {in_letters(count)} {names} in the image?"
    if count == 1:
        text = f"Is there only one {name} in the image?"
    open_question = f"How many {names} are there?"
    return SubQuestion(
        text=text,
        kind="count",
        about=name,
        spans=(span,),
        value=str(count),
        open_question=open_question,
        is_total=is_total,
        presupposes=(name,),
    )


def is_coloured(name: str, colour: str) -> str:
    return existence.question_about(f"{colour} {name}")


def is_right_answer(question: str, answer: str) -> str:
    return f'Is "{" ".join(answer.split()).rstrip(".")}" the right answer to "{" ".join(question.split())}"?'
