"""Take the false claims out of an answer, in its own words. A sentence that would not read well without them goes."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from core.english.edits import Edit, merged, removal, sentence_removals
from core.english.sentences import Span
from core.english.words import can_be
from core.hearing.record import Claim, Sentence

JOINT = re.compile(r",? (?:and|or|while|as) |, ")  # all that may stand between two items of a list
LAST_JOINT = re.compile(r"(?:,? (?:and|or|but|while|as well as|followed by)|,) ")
MODAL = re.compile(r" (?:can|could|may|might|will)\b")
AGREEING_VERB = re.compile(r"\b(?:is|are|was|were|both)\b")
ALSO = re.compile(r"\balso |\A(?:Also|Additionally|In addition), (\w)")
PAIRED = ("*", '"', "“”", "()", "[]")


def corrections(answer: str, sentences: Sequence[Sentence]) -> list[Edit]:
    """The edits that leave only what was not refuted."""
    edits = []
    dropped = []
    for number, sentence in enumerate(sentences):
        inside = _inside(answer, sentence)
        if inside is None:
            dropped.append(Span(sentence["text"], *sentence["span"]))
            continue
        edits += inside
        if dropped and len(dropped) == number:
            edits += _without_also(sentence)
    return merged([*edits, *sentence_removals(answer, dropped)])


def _inside(answer: str, sentence: Sentence) -> list[Edit] | None:
    """The edits within a sentence, or None if it has to go."""
    claims = [finding["claim"] for finding in sentence["claims"]]
    is_false = [finding["verdict"] == "hallucinated" for finding in sentence["claims"]]
    if not any(is_false):
        return []
    is_certain = [not (false or claim["hedged"]) for claim, false in zip(claims, is_false, strict=True)]
    if not any(is_certain) or any(one["span"][1] > other["span"][0] for one, other in pairwise(claims)):
        return None

    edits = []
    for false, run in groupby(range(len(claims)), key=is_false.__getitem__):
        if false:
            numbers = list(run)
            found = _without(answer, sentence, claims, numbers[0], numbers[-1] + 1)
            if found is None or not all(_is_balanced(answer[edit["start"] : edit["end"]]) for edit in found):
                return None
            edits += found
    return edits


def _without(answer: str, sentence: Sentence, claims: Sequence[Claim], first: int, stop: int) -> list[Edit] | None:
    """Remove the claims from `first` up to but not including `stop`."""
    gaps = [answer[one["span"][1] : other["span"][0]] for one, other in pairwise(claims)]
    if stop == len(claims):
        return _without_last(answer, sentence, claims, gaps, first)
    if not JOINT.fullmatch(gaps[stop - 1]) or not _stands_alone(claims[stop]):
        return None
    if first == 0:
        return _without_first(answer, sentence, claims[0], claims[stop])
    if not JOINT.fullmatch(gaps[first - 1]):
        return None
    end = claims[stop - 1]["span"][1]
    leaves_a_pair = first == 1 and stop == len(claims) - 1
    if leaves_a_pair and gaps[stop - 1] != ", " and gaps[stop - 1].startswith(","):
        end += 1
    return [removal(claims[first - 1]["span"][1], end)]


def _without_first(answer: str, sentence: Sentence, gone: Claim, kept: Claim) -> list[Edit] | None:
    start = gone["span"][0]
    end = kept["span"][0]
    before = answer[sentence["span"][0] : start]
    after = answer[kept["span"][1] : sentence["span"][1]]
    if not before:
        return (
            None if AGREEING_VERB.match(after.strip()) else [Edit(start=start, end=end + 1, text=answer[end].upper())]
        )
    if AGREEING_VERB.search(before[-6:]) and _has_article(gone) != _has_article(kept):
        return None
    return [removal(start, end)]


def _without_last(
    answer: str, sentence: Sentence, claims: Sequence[Claim], gaps: Sequence[str], first: int
) -> list[Edit] | None:
    """What follows the last claim goes with it, unless it is the verb of the whole list."""
    gap = gaps[first - 1]
    joints = list(LAST_JOINT.finditer(gap))
    if not joints and not JOINT.fullmatch(gap):
        return None
    start = claims[first - 1]["span"][1] + (joints[0].start() if joints else 0)
    end = claims[-1]["span"][1]
    tail = answer[end : sentence["span"][1]].rstrip(".!")
    if not MODAL.match(tail):
        if _holds_the_verb(tail):
            return None
        end += len(tail)
    edits = [removal(start, end)]
    conjunction = JOINT.fullmatch(gaps[-1])
    if first > 1 and gaps[first - 2] == ", " and conjunction and conjunction[0].strip(", "):
        comma = claims[first - 2]["span"][1]
        edits.append(Edit(start=comma, end=comma + 1, text=f" {conjunction[0].strip(', ')}"))
    return edits


def _holds_the_verb(tail: str) -> bool:
    """Whether what follows a list goes on with the sentence, as "fill the air" does."""
    words = tail.split()
    if not words or tail.startswith(","):
        return False
    return bool(AGREEING_VERB.search(tail)) or (can_be(words[0], "VERB") and not words[0].endswith("ing"))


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
