"""Whether a short answer agrees with the ground truth that came with it."""

from core.english import answers
from core.english.reader import read
from core.english.words import number_in
from core.rows import listed

MOST_WORDS = 3  # of a truth that matching words can score; a longer one may be put in many ways


def is_right(reply: str, truth: str, question: str) -> bool | None:
    """None if the truth is not an option, a yes or no, or a few words. Any of a list of truths will do."""
    text = read(reply, question).text
    if options := answers.options(question):
        letter = answers.chosen(truth, options)
        return None if letter is None else answers.chosen(text, options) == letter
    words = answers.plain_words(truth)
    if words in (["yes"], ["no"]):
        return answers.yes_or_no(text, question) is (words == ["yes"])
    # MM-Vet joins the parts of a truth in this way.
    choices = [choice.split("<AND>") for choice in listed(truth) or truth.split("<OR>")]
    if not all(_is_short(part) for parts in choices for part in parts):
        return None
    return any(all(answers.contains(_plain(text), _plain(part)) for part in parts) for parts in choices)


def _is_short(truth: str) -> bool:
    """A lone letter names an option that the question does not show."""
    return 0 < len(answers.plain_words(truth)) <= MOST_WORDS and not (len(truth) == 1 and truth.isalpha())


def _plain(text: str) -> str:
    """Its words, with numbers in digits."""
    words = (word.removesuffix(".0") for word in answers.plain_words(text))
    return " ".join(word if number_in(word) is None else str(number_in(word)) for word in words)
