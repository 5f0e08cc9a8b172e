"""The sub-questions of the `quick` reviewer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from core.dentist import existence
from core.dentist.colours import colours_in
from core.dentist.quick.attributes import Attribute, attributes
from core.dentist.quick.mentions import Parsed
from core.dentist.sub_questions import SubQuestion, about_colour, about_count, about_object, is_right_answer
from core.english import answers
from core.english.sentences import Span, sentences
from core.english.words import number_in

SHORT_ANSWER_WORDS = 4
MOST_QUESTIONS = 96  # for one answer; each costs the model's time, and the claims after them are left unchecked
ANSWERING_WORDS = {"yes", "no", "not", "is", "are", "can", "i"}


def descriptions(question: str, answer: str) -> list[Span]:
    """The sentences with claims of their own. A choice has none, nor has "Yes, there is a dog"."""
    if answers.options(question):
        return []
    spans = sentences(answer)
    if not answers.is_yes_or_no_question(question) or answers.yes_or_no(answer, question) is None:
        return spans
    restating = set(answers.plain_words(question)) | answers.FRAME | ANSWERING_WORDS
    return [span for span in spans if not restating.issuperset(answers.plain_words(span.text))]


def about_claims(parsed: Sequence[Parsed]) -> list[SubQuestion]:
    """One for each object, colour, number and place, however often the answer repeats it."""
    asked = []
    for sentence in parsed:
        asked += sorted(_about(sentence), key=lambda one: one.spans)
    return merged(asked)[:MOST_QUESTIONS]


def about_short_answer(question: str, answer: str) -> list[SubQuestion]:
    """A bare "Yes", "B" or "Red" claims nothing until it is joined to its question."""
    spans = sentences(answer)
    if not spans:
        return []
    if answers.is_yes_or_no_question(question):
        return _about_yes_or_no(question, answer, spans[0])
    if answers.options(question):
        return _about_options(question, answer, spans[0])
    if len(answers.plain_words(answer)) <= SHORT_ANSWER_WORDS and question.endswith("?"):
        return [_about_few_words(question, answer)]
    return []


def _about_yes_or_no(question: str, answer: str, first: Span) -> list[SubQuestion]:
    says_yes = answers.yes_or_no(answer, question)
    if says_yes is None:
        return []
    where = answers.yes_or_no_word(answer) or first
    text = question[: question.find("?") + 1] or question
    return [SubQuestion(text, "answer", existence.sought(question), ((where.start, where.end),), says_yes)]


def _about_options(question: str, answer: str, first: Span) -> list[SubQuestion]:
    choices = answers.options(question)
    chosen = answers.chosen(answer, choices)
    if chosen is None:
        return []
    texts = {letter: is_right_answer(answers.stem(question), option) for letter, option in choices.items()}
    asked = []
    for letter, text in texts.items():
        spans = ((first.start, first.end),) if letter == chosen else ()
        others = tuple(other for other in texts.values() if other != text)
        asked.append(SubQuestion(text, "option", letter, spans, claims_yes=letter == chosen, other_options=others))
    return asked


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
        yield about_object(mention.name, sentence.place(mention.named))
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
    text = existence.question_about(name, attribute.value)
    return SubQuestion(text, "position", name, (span,), presupposes=(name, attribute.landmark))


def _about_few_words(question: str, answer: str) -> SubQuestion:
    words = answers.plain_words(answer)
    span = (0, len(answer.rstrip(".")))
    name = existence.coloured(question)
    if name and words and set(words) - {"and"} == set(colours_in(answer)):
        return about_colour(name, " and ".join(colours_in(answer)), span)
    name = existence.counted(question)
    if name and len(words) == 1 and (count := number_in(words[0])):
        return about_count(name, count, span)
    return SubQuestion(is_right_answer(question, answer), "other", "", (span,), value=answer, open_question=question)
