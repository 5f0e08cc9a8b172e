"""The sub-questions of the `quick` reviewer. Each has the form "Is there…?", which takes nothing for granted."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from core.dentist import existence
from core.dentist.colours import colours_in
from core.dentist.quick.attributes import Attribute, attributes
from core.dentist.quick.mentions import Parsed
from core.dentist.reviewer import SubQuestion
from core.english import answers
from core.english.sentences import sentences
from core.english.words import in_letters, number_in, plural

SHORT_ANSWER_WORDS = 4
MOST_QUESTIONS = 96  # for one answer; each costs the model's time, and the claims after them are left unchecked


def about_claims(parsed: Sequence[Parsed]) -> list[SubQuestion]:
    """One for each object, colour, number and place, however often the answer repeats it."""
    asked = [one for sentence in parsed for one in sorted(_about(sentence), key=lambda one: one.spans)]
    return merged(asked)[:MOST_QUESTIONS]


def about_short_answer(question: str, answer: str) -> list[SubQuestion]:
    """A bare "Yes", "B" or "Red" claims nothing until it is joined to its question."""
    spans = sentences(answer)
    if not spans:
        return []
    first = ((spans[0].start, spans[0].end),)
    if answers.is_yes_or_no_question(question):
        says_yes = answers.yes_or_no(answer, question)
        word = answers.yes_or_no_word(answer)
        text = question[: question.find("?") + 1] or question
        where = ((word.start, word.end),) if word else first
        return [] if says_yes is None else [SubQuestion(text, "answer", existence.sought(question), where, says_yes)]
    if choices := answers.options(question):
        chosen = answers.chosen(answer, choices)
        stem = answers.stem(question)
        return [
            SubQuestion(proposing(stem, text), "option", letter, first if letter == chosen else (), letter == chosen)
            for letter, text in choices.items()
            if chosen
        ]
    if len(answers.plain_words(answer)) > SHORT_ANSWER_WORDS or not question.endswith("?"):
        return []
    return [_about_few_words(question, answer)]


def proposing(question: str, answer: str) -> str:
    return f'Is "{" ".join(answer.split()).rstrip(".")}" the right answer to "{" ".join(question.split())}"?'


def about_colour(name: str, colour: str, span: tuple[int, int]) -> SubQuestion:
    open_question = f"What color {existence.be(name)} the {name}?"  # the models' own spelling
    text = existence.question_about(f"{colour} {name}")
    return SubQuestion(text, "colour", name, (span,), value=colour, open_question=open_question)


def about_count(name: str, count: int, span: tuple[int, int], is_total: bool = True) -> SubQuestion:
    names = plural(name)
    text = f"Is there only one {name}" if count == 1 else f"Are there {in_letters(count)} {names}"
    open_question = f"How many {names} are there?"
    return SubQuestion(f"{text} in the image?", "count", name, (span,), True, str(count), open_question, is_total)


def merged(asked: Iterable[SubQuestion]) -> list[SubQuestion]:
    """Each question once, with all of its places."""
    by_text: dict[str, SubQuestion] = {}
    for one in asked:
        first = by_text.setdefault(one.text, one)
        if one.claims_yes == first.claims_yes:
            by_text[one.text] = replace(first, spans=tuple(dict.fromkeys(first.spans + one.spans)))
    return list(by_text.values())


def _about(sentence: Parsed) -> Iterator[SubQuestion]:
    for mention in sentence.mentions:
        yield SubQuestion(existence.question_about(mention.name), "object", mention.name, (sentence.place(mention.named),))
    for attribute in attributes(sentence):
        yield _about_attribute(sentence, attribute)


def _about_attribute(sentence: Parsed, attribute: Attribute) -> SubQuestion:
    name = attribute.mention.name
    span = sentence.place(attribute.words)
    if attribute.kind == "colour":
        return about_colour(name, attribute.value, span)
    if attribute.kind == "count":
        is_total = any(word.is_("EX") or word.lower in ("only", "total") for word in sentence.words)
        return about_count(name, int(attribute.value), span, is_total)
    return SubQuestion(existence.question_about(name, attribute.value), "position", name, (span,))


def _about_few_words(question: str, answer: str) -> SubQuestion:
    words = answers.plain_words(answer)
    span = (0, len(answer.rstrip(".")))
    name = existence.coloured(question)
    if name and words and set(words) - {"and"} == set(colours_in(answer)):
        return about_colour(name, " and ".join(colours_in(answer)), span)
    name = existence.counted(question)
    if name and len(words) == 1 and (count := number_in(words[0])):
        return about_count(name, count, span)
    return SubQuestion(proposing(question, answer), "other", "", (span,), value=answer, open_question=question)
