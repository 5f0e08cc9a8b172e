"""Take one noun phrase out of a sentence, with as little else as grammar allows."""

import re
from collections.abc import Sequence

from core.dentist.existence import indefinite
from core.english.phrases import NounPhrase, noun_phrases
from core.english.sentences import capitalised, listed
from core.english.words import FINITE, Word, at, lemma, third_person

# Participles that say nothing once their complement is gone: "a cup placed [on a desk]".
LEANING = set(
    "placed located positioned situated set surrounded filled covered topped accompanied adorned decorated lined made "
    "attached mounted dressed equipped leaning resting hanging looking sitting featuring consisting".split()
)
OPENS_A_CLAUSE = ("and", "but", "while", "with", "as", "which", "who", "where", "that", "including")

Extent = tuple[int, int]
"""Words from the first up to but not including the second."""


def without(sentence: str, words: Sequence[Word], phrase: NounPhrase) -> str:
    """Try a list item, a phrase that hangs on something else, a predicate and a clause. Or else nothing is left."""
    extents = _extents(words)
    extent = next(extent for extent in extents if extent[0] <= phrase.first < extent[1])
    if shorter := _without_item(sentence, words, extents, extent):
        return shorter
    for cut in (_with_commas(words, _adjunct(words, extent)), _predicate(words, extent), _clause(words, extent)):
        if cut and (shorter := _tidy(sentence[: words[cut[0]].start] + sentence[words[cut[1] - 1].end :], sentence)):
            return shorter
    return ""


def _extents(words: Sequence[Word]) -> list[Extent]:
    """Noun phrases, joined across "of" and "'s"."""
    extents: list[Extent] = []
    for phrase in noun_phrases(words):
        link = at(words, phrase.first - 1)
        is_place = extents and words[extents[-1][1] - 1].lower in ("front", "top", "left", "right", "image", "view")
        if (
            extents
            and extents[-1][1] == phrase.first - 1
            and (link.tag == "POS" or (link.lower == "of" and not is_place))
        ):
            extents[-1] = (extents[-1][0], phrase.stop)
        else:
            extents.append((phrase.first, phrase.stop))
    return extents


def _without_item(sentence: str, words: Sequence[Word], extents: Sequence[Extent], extent: Extent) -> str:
    """ "a cup, a fork, and a knife" less the fork is "a cup and a knife"."""
    items, conjunction = _list_around(words, extents, extent)
    if not conjunction:
        return ""
    kept = [item for item in items if item != extent]
    texts = [sentence[words[first].start : words[stop - 1].end] for first, stop in kept]
    if items[0] == extent:
        texts[0] = _with_opener(words[extent[0]], words[kept[0][0]], texts[0])
    elif words[items[0][0]].lower == "both":
        texts[0] = texts[0].partition(" ")[2]
    if len(kept) == 1:
        texts[0] = re.sub(r"^an? (?:combination|mixture|mix|blend) of ", "", texts[0])
    before, after = sentence[: words[items[0][0]].start], sentence[words[items[-1][1] - 1].end :]
    is_one = len(kept) == 1 and words[kept[0][1] - 1].tag == "NN"
    verb = at(words, items[-1][1])
    if is_one and (verb.is_("VBP") or verb.tag == "VB" or verb.lower == "were"):
        after = after.replace(verb.text, third_person(verb.lower), 1)
    if len(kept) == 1 or items[0] == extent:
        be = "are" if words[kept[0][1] - 1].tag == "NNS" else "is"
        before = re.sub(r"(?<=[Tt]here )(?:is|are)(?= (?:also )?$)", be, before)
    return _tidy(before + listed(texts, conjunction) + after, sentence)


def _list_around(words: Sequence[Word], extents: Sequence[Extent], extent: Extent) -> tuple[list[Extent], str]:
    """The list that an extent is an item of, and its conjunction; no conjunction if it is in none."""
    items = [extents[0]]
    for following in extents[1:]:
        gap = [word.lower for word in words[items[-1][1] : following[0]]]
        is_subject = at(words, items[0][0] - 1).lower in ("while", "but", "that", "where")
        has_verb = any(word.is_(*FINITE) for word in words[: following[0]])
        opens_clause = has_verb and not is_subject and at(words, following[1]).is_(*FINITE)
        closes_list = gap in (["and"], ["or"]) or (gap in ([",", "and"], [",", "or"]) and len(items) > 1)
        if closes_list and not opens_clause:
            if extent in (*items, following):
                return [*items, following], gap[-1]
            items = [following]
        else:
            is_lead_in = at(words, items[-1][0] - 1).is_("IN") and not any(w.is_("VB") for w in words[: following[0]])
            items = [*items, following] if gap == [","] and not is_lead_in else [following]
    return [], ""


def _with_opener(dropped: Word, first: Word, text: str) -> str:
    """In "a fork and knife", the knife inherits the article."""
    if dropped.lower in ("a", "an") and first.tag in ("NN", "JJ") and not text.endswith("s"):
        return indefinite(text)
    return f"the {text}" if dropped.lower == "the" and not first.is_("DT", "PRP$", "CD") else text


def _adjunct(words: Sequence[Word], extent: Extent) -> Extent | None:
    """ "on a bench" or "holding a racket", where the sentence stands without it."""
    first, stop = extent
    while at(words, first - 1).is_("IN", "TO") or (
        at(words, first).lower == "of" and at(words, first - 1).lower != "image"
    ):
        first -= 1 if at(words, first - 1).is_("IN", "TO") else _place_length(words, first)
        if first < 0 or not (words[first].is_("IN", "TO")):
            return None
    opener = at(words, first)
    if first == extent[0] or opener.lower in ("with", "including", "as") or at(words, stop).is_("VBG", "VBN", "WDT"):
        stop = _end_of_phrase(words, stop)  # what follows is about the thing that goes
    before = at(words, first - 1)
    is_last = not at(words, stop).is_("IN", "TO")
    if first == extent[0] or (before.lower in LEANING and is_last and not _is_be(at(words, first - 2))):
        if not before.is_("VBG", "VBN") and before.lower not in LEANING:
            return None
        first -= 1
    while at(words, first - 1).is_("RB"):
        first -= 1
    before = at(words, first - 1)
    if before.is_("CC"):
        return (first - 1, stop) if not at(words, stop).is_("VB") else None
    needs_more = before.is_("TO", "VBZ") or before.lower in LEANING - {"sitting", "resting"}
    needs_more = needs_more or (before.is_("JJ") and opener.lower in ("for", "of", "to"))  # "is responsible for"
    is_subject = first == 0 and at(words, stop).tag != ","
    return None if _is_be(before) or (needs_more and is_last) or is_subject else (first, stop)


def _with_commas(words: Sequence[Word], cut: Extent | None) -> Extent | None:
    """An aside between a subject and its verb takes both of its commas along."""
    if cut and at(words, cut[0] - 1).text == at(words, cut[1]).text == "," and at(words, cut[1] + 1).is_(*FINITE):
        return cut[0] - 1, cut[1] + 1
    return cut


def _predicate(words: Sequence[Word], extent: Extent) -> Extent | None:
    """Either half of "is wearing a coat and is stirring a pot"."""
    verb = next((n for n, word in enumerate(words) if word.is_(*FINITE)), len(words))
    joint = next((n for n in range(verb, len(words)) if words[n].lower == "and" and at(words, n + 1).is_(*FINITE)), 0)
    if not joint or extent[0] < verb or any(word.is_(*FINITE) for word in words[verb + 1 : joint]):
        return None
    return (verb, joint + 1) if extent[0] < joint else (joint, len(words) - words[-1].is_("."))


def _place_length(words: Sequence[Word], of: int) -> int:
    """How far before its "of" a phrase such as "in front of" or "to the left of" begins."""
    return 3 if at(words, of - 2).lower == "the" else 2


def _end_of_phrase(words: Sequence[Word], start: int) -> int:
    """The next punctuation, conjunction or main verb."""
    ends = (
        n
        for n in range(start, len(words))
        if words[n].is_(",", ".", ":", "CC", *FINITE) and not at(words, n - 1).is_("WDT", "WP")
    )
    return next(ends, len(words))


def _clause(words: Sequence[Word], extent: Extent) -> Extent | None:
    """The clause around an extent, where another can stand alone."""
    breaks = [
        n
        for n, word in enumerate(words)
        if (word.text == "," and (at(words, n + 1).lower in OPENS_A_CLAUSE or at(words, n + 1).is_("VBG")))
        or word.text == ";"
        or (word.lower in ("and", "while", "but") and at(words, n - 1).text != "," and _is_clause(words[n + 1 :]))
    ]
    breaks = [n for n in breaks if any(word.is_(*FINITE) for word in words[:n])]
    end = len(words) - words[-1].is_(".")
    if earlier := [n for n in breaks if n < extent[0]]:
        later = [n for n in breaks if n >= extent[1] and _is_clause(words[n + 2 :])]
        return earlier[-1], next(iter(later), end)
    for n in breaks:
        start = n + 1 + (words[n].text == ",")
        if words[start - 1].lower in ("and", "but", "while", ";") and _is_clause(words[start:]):
            return 0, start
    return None


def _is_clause(words: Sequence[Word]) -> bool:
    """Whether the words begin with a subject of their own and a verb."""
    subject = next((phrase.stop for phrase in noun_phrases(words) if phrase.first == 0), 0) or at(words, 0).is_("EX")
    return bool(subject) and at(words, subject).is_(*FINITE)


def _is_be(word: Word) -> bool:
    return lemma(word.lower, "VERB") == "be" or word.lower == "seen"


def _tidy(text: str, original: str) -> str:
    text = re.sub(r"\s+([,.;:!?])", r"\1", " ".join(text.split()))
    text = re.sub(r"[,;]+(?=[,.;!?]|$)", "", text).lstrip(",; ")
    return "" if not re.search(r"\w", text) else capitalised(text) if original[:1].isupper() else text
