"""What is joined in a sentence: its clauses and its lists of things, and how to take items out of a list."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.dentist import existence
from core.dentist.mentions import Mention, Parsed
from core.english.edits import Edit, without_items
from core.english.words import FINITE, Word, at, noun_phrases, third_person, with_article

NEEDS_SEVERAL = ("between", "both", "either", "each", "together", "they", "their", "them", "mixture", "combination")
JOINS_CLAUSES = ("and", "but", "while", "as", ";")
SUBJECT_AFTER = ("", ",", ";", "and", "but", "while", "as", "that", "where")


@dataclass(frozen=True)
class Item:
    """A noun phrase with what "of" or "'s" ties to it: the words from `first` up to but not including `stop`."""

    first: int
    stop: int
    mention: Mention | None
    """The first thing that it names: the bottle of "a bottle of wine", and the dogs of "a pair of dogs"."""


@dataclass(frozen=True)
class Series:
    """Items that are joined by commas and a conjunction. Most are of one item."""

    items: tuple[Item, ...]

    @property
    def first(self) -> int:
        return self.items[0].first

    @property
    def stop(self) -> int:
        return self.items[-1].stop


def clauses_in(sentence: Parsed) -> list[range]:
    """The words of each stretch with a subject and a verb of its own, without the joints and the full stop."""
    words = sentence.words
    end = len(words)
    while end and words[end - 1].is_("."):
        end -= 1
    subjects = {series.first: series.stop for series in series_in(sentence)}
    clauses = []
    first = 0
    for number, word in enumerate(words[:end]):
        start = number + 1
        if word.lower not in JOINS_CLAUSES or not any(one.is_(*FINITE) for one in words[first:number]):
            continue
        verb = start + 1 if at(words, start).tag in ("EX", "PRP") else subjects.get(start)
        if verb and at(words, verb).is_(*FINITE):
            clauses.append(range(first, number - (words[number - 1].text == ",")))
            first = start
    return [*clauses, range(first, end)]


def series_in(sentence: Parsed) -> list[Series]:
    """Every item of the sentence is in exactly one."""
    words = sentence.words
    found: list[Series] = []
    run: list[Item] = []
    for item in items_in(sentence):
        gap = [word.lower for word in words[run[-1].stop : item.first]] if run else []
        closes = gap in (["and"], ["or"]) or (gap in ([",", "and"], [",", "or"]) and len(run) > 1)
        if closes and not _opens_a_clause(words, run[0], item):
            found.append(Series((*run, item)))
            run = []
        elif gap == [","] and not _is_lead_in(words, run[0]):
            run.append(item)
        else:
            found += [Series((alone,)) for alone in run]
            run = [item]
    return found + [Series((alone,)) for alone in run]


def shortened(sentence: Parsed, series: Series, kept: Sequence[Item]) -> list[Edit]:
    """Edits that leave only `kept`, or none if the list does not come apart safely."""
    words = sentence.words
    agreement = _agreement(words, series, kept)
    if agreement is None or not _comes_apart(words, series, kept):
        return []
    items = [(words[item.first].start, words[item.stop - 1].end) for item in series.items]
    numbers = [series.items.index(item) for item in kept]
    return agreement + without_items(sentence.span.text, items, numbers, _article(words, series, kept[0]))


def items_in(sentence: Parsed) -> list[Item]:
    words = sentence.words
    mentions = {mention.phrase.first: mention for mention in sentence.mentions}
    items: list[Item] = []
    for phrase in noun_phrases(words):
        mention = mentions.get(phrase.first)
        stop = mention.phrase.stop if mention else phrase.stop
        link = at(words, phrase.first - 1)
        if items and items[-1].stop == phrase.first - 1 and (link.is_("POS") or link.lower == "of"):
            before = items.pop()
            # "A bowl of soup" is a bowl, but "the horse's rider" is no horse.
            named = mention if link.is_("POS") else before.mention or mention
            items.append(Item(before.first, stop, named))
        else:
            items.append(Item(phrase.first, stop, mention))
    return items


def _opens_a_clause(words: Sequence[Word], first: Item, last: Item) -> bool:
    """In "a man holds a cup and a dog sleeps", the cup and the dog are no list."""
    is_subject = at(words, first.first - 1).lower in ("while", "but", "that", "where")
    has_verb = any(word.is_(*FINITE) for word in words[: first.first])
    return has_verb and not is_subject and at(words, last.stop).is_(*FINITE)


def _is_lead_in(words: Sequence[Word], item: Item) -> bool:
    """A sentence such as "On the table, a cup and a fork…" does not list the table."""
    has_verb = any(word.is_("VB") for word in words[: item.first])
    return words[0].is_("IN", "TO", "RB") and at(words, item.first - 1).is_("IN", "TO") and not has_verb


def _comes_apart(words: Sequence[Word], series: Series, kept: Sequence[Item]) -> bool:
    around = words[max(0, series.first - 1) :]
    if any(word.lower in NEEDS_SEVERAL for word in around):
        return False
    is_introduced = at(words, series.first - 1).lower in (":", "including")
    if is_introduced and any(word.is_("CD") for word in words[: series.first]):  # "three pets: …"
        return False
    after = at(words, series.stop)
    before = at(words, series.first - 1)
    if kept[-1] != series.items[-1] and after.is_("W", "POS"):  # what follows may be about the last item alone
        return False
    if after.is_("VBG", "VBN"):  # "a man riding a horse and a dog running"
        return not before.is_("VBG", "IN") and kept[-1] == series.items[-1]
    return True


def _agreement(words: Sequence[Word], series: Series, kept: Sequence[Item]) -> list[Edit] | None:
    """The change that a verb needs to suit what is left; None if that verb cannot be found."""
    is_plural = _is_plural(words, kept[0])
    before = [word for word in words[max(0, series.first - 3) : series.first] if not word.is_("RB")]
    if len(before) >= 2 and before[-2].is_("EX") and before[-1].lower in ("is", "are"):
        verb = "are" if is_plural else "is"
        return [] if before[-1].lower == verb else [Edit(start=before[-1].start, end=before[-1].end, text=verb)]
    is_subject = at(words, series.first - 1).lower in SUBJECT_AFTER
    if len(kept) > 1 or is_plural or not is_subject:
        return []
    verbs = [n for n in range(series.stop, len(words)) if words[n].is_("VBP") or words[n].lower == "were"]
    if verbs == [series.stop] or (not verbs and at(words, series.stop).tag == "VB"):
        plural_verb = words[series.stop]
        return [Edit(start=plural_verb.start, end=plural_verb.end, text=third_person(plural_verb.lower))]
    return None if verbs else []


def _article(words: Sequence[Word], series: Series, item: Item) -> str:
    """In "a fork and knife", the knife inherits the article."""
    dropped = words[series.first]
    word = words[item.first]
    if word.is_("DT", "PRP$", "CD"):
        return ""
    if dropped.lower in ("a", "an"):
        is_stuff = existence.takes_no_article(words[item.stop - 1].lower)
        return "" if is_stuff or _is_plural(words, item) else with_article(word.text).partition(" ")[0]
    return dropped.lower if dropped.lower == "the" or dropped.is_("PRP$") else ""


def _is_plural(words: Sequence[Word], item: Item) -> bool:
    if words[item.first].lower in ("a", "an") and at(words, item.first + 1).lower != "few":
        return False
    last = words[item.stop - 1]
    return last.is_("NNS") or last.lower == "people"
