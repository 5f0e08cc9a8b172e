"""Take the false claims out of an answer, in its own words. A sentence that would not read well without them goes."""

import re
from collections.abc import Sequence
from itertools import pairwise

from core.claims import Claim, Finding, Sentence
from core.english.edits import Edit, merged, sentence_removals, shifted, without_items
from core.english.sentences import Span
from core.english.words import can_be
from core.hearing.claims import phrase_of

JOINT = re.compile(r",? (and|or|while|as) |, ")  # all that may stand between two items of a list
LAST_JOINT = re.compile(r"(?:,? (?:and|or|but|while|as well as|followed by)|,) ")
MODAL = re.compile(r" (?:can|could|may|might|will)\b")  # a verb that need not agree with its subject
AGREEING = re.compile(r"\b(?:is|are|was|were)\b")
ALSO = re.compile(r"\balso |\A(?:Also|Additionally|In addition), (\w)")
PAIRED = ("*", '"', "“”", "()", "[]")


def corrections(answer: str, sentences: Sequence[Sentence]) -> list[Edit]:
    """The edits that leave only what was not refuted."""
    findings = [finding for sentence in sentences for finding in sentence["claims"]]
    refuted = [finding["claim"] for finding in findings if finding["verdict"] == "hallucinated"]
    edits = []
    dropped = []
    for number, sentence in enumerate(sentences):
        inside = _inside(sentence, [_is_false(finding, refuted) for finding in sentence["claims"]])
        if inside is None:
            dropped.append(Span(sentence["text"], *sentence["span"]))
            continue
        edits += inside
        if dropped and len(dropped) == number:
            edits += _without_also(sentence)
    return merged([*edits, *sentence_removals(answer, dropped)])


def _is_false(finding: Finding, refuted: Sequence[Claim]) -> bool:
    """A guess goes too, if it only repeats a claim that was refuted."""
    claim = finding["claim"]
    if claim["hedged"] and finding["verdict"] == "cannot_tell":
        return any(phrase_of(claim) == phrase_of(other) for other in refuted)
    return finding["verdict"] == "hallucinated"


def _inside(sentence: Sentence, is_false: Sequence[bool]) -> list[Edit] | None:
    """The edits within a sentence, or None if it has to go."""
    if not any(is_false):
        return []
    text = sentence["text"]
    offset = sentence["span"][0]
    claims = [finding["claim"] for finding in sentence["claims"]]
    kept = [number for number, false in enumerate(is_false) if not false]
    items = _items(text, [(claim["span"][0] - offset, claim["span"][1] - offset) for claim in claims], kept)
    if not items or all(claims[number]["hedged"] for number in kept) or not _comes_apart(text, items, claims, kept):
        return None
    edits = without_items(text, items, kept)
    return shifted(edits, offset) if all(_is_balanced(text[edit["start"] : edit["end"]]) for edit in edits) else None


def _items(text: str, spans: list[tuple[int, int]], kept: Sequence[int]) -> list[tuple[int, int]]:
    """The claims as items of a list, if they are one. At its end, the words after a claim stay or go with it."""
    after = text[spans[-1][1] :].rstrip(".!")
    if not kept or any(one[1] > other[0] for one, other in pairwise(spans)):
        return []
    if _agrees_with_the_whole_list(text[: spans[0][0]], after):
        return []
    last = kept[-1]
    if last < len(spans) - 1:
        gap = text[spans[last][1] : spans[last + 1][0]]
        if not (joint := LAST_JOINT.search(gap) or JOINT.fullmatch(gap)):
            return []
        spans[last] = (spans[last][0], spans[last][1] + joint.start())
        spans[-1] = (spans[-1][0], spans[-1][1] + (0 if MODAL.match(after) else len(after)))
    return spans


def _agrees_with_the_whole_list(before: str, after: str) -> bool:
    """As "both" and "there are" do before it, and "are heard" and "fill the air" after it."""
    if before.lower().endswith(("both ", "are ", "were ")):
        return True
    words = after.split()
    if not words or after.startswith(",") or MODAL.match(after):
        return False
    return can_be(words[0], "VERB") and not words[0].endswith("ing")


def _comes_apart(text: str, items: Sequence[tuple[int, int]], claims: Sequence[Claim], kept: Sequence[int]) -> bool:
    """Whether a plain joint stands on each side of what goes, and what comes after it can do without it."""
    for left, right in pairwise([-1, *kept]):
        sides = [text[items[number][1] : items[number + 1][0]] for number in (left, right - 1) if number >= 0]
        if right > left + 1 and not (all(map(JOINT.fullmatch, sides)) and _stands_alone(claims[right])):
            return False
    verb_comes_last = AGREEING.fullmatch(text[: items[0][0]].rstrip().rpartition(" ")[2])
    return not verb_comes_last or _has_article(claims[0]) == _has_article(claims[kept[0]])


def _stands_alone(claim: Claim) -> bool:
    """Not the "growls" of "a dog barks and growls"."""
    return bool(claim["object"]) or claim["action"] in claim["wording"] or _has_article(claim)


def _has_article(claim: Claim) -> bool:
    return claim["wording"].lower().startswith(("a ", "an "))


def _is_balanced(text: str) -> bool:
    return all(sum(map(text.count, marks)) % 2 == 0 for marks in PAIRED) and text.count("**") % 2 == 0


def _without_also(sentence: Sentence) -> list[Edit]:
    """A sentence that now comes first has nothing to add to."""
    also = ALSO.search(sentence["text"])
    if not also:
        return []
    offset = sentence["span"][0]
    return [Edit(start=offset + also.start(), end=offset + also.end(), text=(also[1] or "").upper())]
