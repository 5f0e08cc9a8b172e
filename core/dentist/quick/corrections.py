"""Put the right colour, number or short answer in the place of a wrong one."""

from collections.abc import Sequence
from itertools import takewhile

from core.dentist import existence
from core.dentist.colours import COLOURS
from core.dentist.quick.mentions import Mention, Parsed
from core.english.answers import plain_words
from core.english.edits import Edit, shifted
from core.english.sentences import capitalised
from core.english.words import Word, at, in_letters, with_article
from core.records.dentist import Check


def corrections(answer: str, parsed: Sequence[Parsed], check: Check) -> list[Edit]:
    """At each place of the claim where the sentence around it will still be good English."""
    edits = []
    for start, end in check["spans"]:
        if start == 0 and not answer[end:].strip("."):  # the whole of a short answer
            edits.append(Edit(start=start, end=end, text=_written_like(answer[:end], check["correction"])))
            continue
        sentence = next(one for one in parsed if one.span.start <= start < one.span.end)
        inside = [n for n, word in enumerate(sentence.words) if start <= sentence.span.start + word.start < end]
        if check["kind"] == "colour":
            found = _recoloured(sentence.words, inside[0], inside[-1], check["correction"])
        else:
            found = _recounted(sentence, inside[0], check["correction"])
        edits += shifted(found, sentence.span.start)
    return edits


def _recoloured(words: Sequence[Word], first: int, last: int, colour: str) -> list[Edit]:
    old = " ".join(word.text for word in words[first : last + 1])
    is_plain = set(plain_words(old)) - {"and"} <= set(COLOURS)  # as "red-brick" is not
    beside = takewhile(lambda word: not word.is_("NN"), reversed(words[:first]))
    is_said_already = any(word.lower in colour.split() for word in beside)  # or "black with black stripes" comes of it
    if not is_plain or is_said_already or colour.count(" and ") > 1:
        return []
    edits = [Edit(start=words[first].start, end=words[last].end, text=_written_like(old, colour))]
    before = at(words, first - 1)
    article = with_article(colour).partition(" ")[0]
    if before.lower in ("a", "an") and before.lower != article:
        edits.append(_respelt(before, article))
    return edits


def _recounted(sentence: Parsed, number: int, count: str) -> list[Edit]:
    word = sentence.words[number]
    mention = next(one for one in sentence.mentions if one.phrase.first <= number < one.phrase.stop)
    is_itemised = any(later.lower in ("one", "both", "other", "another") for later in sentence.words[number + 1 :])
    if not mention.phrase.is_plural or is_itemised:
        return []
    if count == "1":
        return _made_single(sentence.words, mention, word)
    return [_respelt(word, count)]


def _made_single(words: Sequence[Word], mention: Mention, number: Word) -> list[Edit]:
    """Only where no verb or pronoun after it would have to change too."""
    phrase = mention.phrase
    is_needed = any(later.is_("VB", "PRP") or later.lower in ("each", "together") for later in words[phrase.stop :])
    if is_needed or phrase.words[0] != number:
        return []
    noun = phrase.words[-1]
    edits = [_respelt(number, "1"), _respelt(noun, existence.one(noun.lower))]
    for earlier in words[max(0, phrase.first - 2) : phrase.first]:
        if earlier.lower == "are" and any(word.is_("EX") for word in words[: phrase.first]):
            edits.append(_respelt(earlier, "is"))
    return edits


def _respelt(word: Word, text: str) -> Edit:
    return Edit(start=word.start, end=word.end, text=_written_like(word.text, text))


def _written_like(old: str, new: str) -> str:
    """In digits or in letters, and with a capital or without, as the old words were."""
    if new.isdigit() and not old.isdigit():
        new = in_letters(int(new))
    return capitalised(new) if old[:1].isupper() else new
