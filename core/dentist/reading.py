"""An answer as the tagger read it, beside its question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.dentist import existence
from core.english import answers
from core.english.edits import Edit
from core.english.parse import Mention, Parse, Word
from core.english.sentences import capitalised
from core.english.words import in_letters, singular

BARE_REPLY_WORDS = 4

Place = tuple[int, int]
"""The start and end of some words of the answer."""


@dataclass(frozen=True)
class ParsedAnswer:
    """The sentences of an answer, and those of its question."""

    question: str
    text: str
    parses: Sequence[Parse]
    asked: Sequence[Parse]

    @property
    def is_bare_reply(self) -> bool:
        """Whether it is a few words, such as "Red", in reply to an open question."""
        question = self.question
        is_open = question.endswith("?") and not (answers.is_yes_or_no_question(question) or answers.options(question))
        is_brief = 0 < len(answers.plain_words(self.text)) <= BARE_REPLY_WORDS
        return is_open and is_brief and not answers.is_refusal(self.text)

    @property
    def whole(self) -> Place:
        """The place of a short answer, without its full stop."""
        return 0, len(self.text.rstrip("."))

    @property
    def descriptions(self) -> list[Parse]:
        """The sentences with claims of their own. A choice has none, nor has "Yes, there is a dog"."""
        if choices := answers.options(self.question):
            return [parse for parse in self.parses if not answers.chosen(parse.span.text, choices)]
        if not answers.is_yes_or_no_question(self.question) or answers.yes_or_no(self.text, self.question) is None:
            return list(self.parses)
        restating = answers.stems(f"{self.question} yes no not I")
        return [parse for parse in self.parses if not answers.stems(parse.span.text) <= restating]

    def mentions(self, *stances: str) -> Iterator[tuple[Parse, Mention]]:
        """Yield each thing in one of these stances, if the tagger is sure, and read the words before it alike."""
        for parse in self.descriptions:
            for mention in parse.mentions:
                is_one_name = mention.named and parse.between(*place_of(mention.named)) == mention.named
                cues = {word.stance for word in parse.between(0, mention.head.start)[-len(mention.words) - 1 :]}
                is_meant = cues.isdisjoint({"denied", "compared", "supposed"} - {mention.stance})
                if mention.is_sure and is_one_name and is_meant and mention.stance in stances:
                    yield parse, mention

    def supposes(self, mention: Mention) -> bool:
        """Tell whether a thing comes from an "if" of the question, and so need not be in the image."""
        supposed = (word for parse in self.asked for word in parse.words if word.stance == "supposed")
        return any(singular(word.lower) == singular(mention.head.lower) for word in supposed)

    def swapped(self, place: Sequence[int], new: str) -> Edit:
        """Put new words in a place: in digits or in letters, and with a capital or without, as the old ones were."""
        start, end = place
        old = self.text[start:end]
        if new.isdigit() and not old.isdigit():
            new = in_letters(int(new))
        return Edit(start=start, end=end, text=capitalised(new) if old[:1].isupper() else new)


def name_of(mention: Mention) -> str:
    """Give a thing's name in the singular."""
    return existence.one(mention.name) if mention.head.is_plural else mention.name


def is_part(parse: Parse, mention: Mention) -> bool:
    """Tell whether a name is of scenery, or may be of a part or an owner: "the truck's bed", "the front of the bed"."""
    neighbours = (*parse.between(0, mention.span.start)[-1:], *parse.between(mention.span.end, parse.span.end)[:1])
    is_tied = mention.words[0].lower == "the" and any(word.lower == "of" for word in neighbours)
    return mention.is_scenery or is_tied or any(word.is_("POS") for word in (*neighbours, *mention.words))


def place_of(words: Sequence[Word]) -> Place:
    return words[0].start, words[-1].end


def is_within(word: Word, places: Sequence[Sequence[int]]) -> bool:
    return any(start <= word.start < end for start, end in places)


def spelt(parse: Parse, words: Sequence[Word]) -> str:
    """Give some words as they are written, but for the capital that opens a sentence."""
    span = parse.text_of(words)
    first = words[0]
    is_opening = first == parse.words[0] and first.text != "I" and not first.text[1:].isupper()
    return first.lower + span.text[len(first.text) :] if is_opening else span.text


def existence_question(mention: Mention, qualities: str = "") -> str:
    """Ask whether a thing is in the image. "Any" suits both stuff and things, where nothing says which it is."""
    phrase = f"{qualities} {mention.name}".strip()
    if mention.head.is_plural:
        return f"Are there any {phrase} in the image?"
    is_counted = mention.words[0].lower in ("a", "an") or existence.is_everyday(mention.name)
    return existence.question_about(phrase) if is_counted else f"Is there any {phrase} in the image?"
