"""Take the false claims out of an answer, in its own words. A sentence that would not read well without them goes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from core.claims import Claim, Finding, Sentence
from core.english.edits import Edit, merged, removal, sentence_removals
from core.english.sentences import Span
from core.english.words import can_be
from core.hearing.claims import phrase_of

JOINT = re.compile(r",? (and|or|while|as) |, ")  # all that may stand between two items of a list
LAST_JOINT = re.compile(r"(?:,? (?:and|or|but|while|as well as|followed by)|,) ")
MODAL = re.compile(r" (?:can|could|may|might|will)\b")  # a verb that need not agree with its subject
AGREEING = re.compile(r"\b(?:is|are|was|were)\b")
ALSO = re.compile(r"\balso |\A(?:Also|Additionally|In addition), (\w)")
PAIRED = ("*", '"', "“”", "()", "[]")


@dataclass(frozen=True)
class Listing:
    """A sentence's claims, with the text before the first, between each two, and after the last."""

    claims: Sequence[Claim]
    before: str
    gaps: Sequence[str]
    after: str

    def start(self, number: int) -> int:
        return self.claims[number]["span"][0]

    def end(self, number: int) -> int:
        return self.claims[number]["span"][1]


def corrections(answer: str, sentences: Sequence[Sentence]) -> list[Edit]:
    """The edits that leave only what was not refuted."""
    findings = [finding for sentence in sentences for finding in sentence["claims"]]
    refuted = [finding["claim"] for finding in findings if finding["verdict"] == "hallucinated"]
    edits = []
    dropped = []
    for number, sentence in enumerate(sentences):
        inside = _inside(answer, sentence, [_is_false(finding, refuted) for finding in sentence["claims"]])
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


def _inside(answer: str, sentence: Sentence, is_false: Sequence[bool]) -> list[Edit] | None:
    """The edits within a sentence, or None if it has to go."""
    claims = [finding["claim"] for finding in sentence["claims"]]
    if not any(is_false):
        return []
    only_guesses_remain = all(false or claim["hedged"] for claim, false in zip(claims, is_false, strict=True))
    if only_guesses_remain or any(one["span"][1] > other["span"][0] for one, other in pairwise(claims)):
        return None
    listing = Listing(
        claims,
        before=answer[sentence["span"][0] : claims[0]["span"][0]],
        gaps=[answer[one["span"][1] : other["span"][0]] for one, other in pairwise(claims)],
        after=answer[claims[-1]["span"][1] : sentence["span"][1]].rstrip(".!"),
    )
    if _agrees_with_the_whole_list(listing):
        return None

    edits = []
    for false, run in groupby(range(len(claims)), key=is_false.__getitem__):
        if false:
            numbers = list(run)
            found = _without(listing, numbers[0], numbers[-1] + 1)
            if found is None or not all(_is_balanced(answer[edit["start"] : edit["end"]]) for edit in found):
                return None
            edits += found
    return edits


def _agrees_with_the_whole_list(listing: Listing) -> bool:
    """As "both" and "there are" do before it, and "are heard" and "fill the air" after it."""
    if listing.before.lower().endswith(("both ", "are ", "were ")):
        return True
    words = listing.after.split()
    if not words or listing.after.startswith(",") or MODAL.match(listing.after):
        return False
    return can_be(words[0], "VERB") and not words[0].endswith("ing")


def _without(listing: Listing, first: int, stop: int) -> list[Edit] | None:
    """Remove the claims from `first` up to but not including `stop`."""
    if stop == len(listing.claims):
        return _without_last(listing, first)
    if not JOINT.fullmatch(listing.gaps[stop - 1]) or not _stands_alone(listing.claims[stop]):
        return None
    if first == 0:
        edits = _without_first(listing, stop)
    elif JOINT.fullmatch(listing.gaps[first - 1]):
        edits = [removal(listing.end(first - 1), listing.end(stop - 1))]
    else:
        return None
    leaves_a_pair = len(listing.claims) - (stop - first) == 2
    if edits and leaves_a_pair and listing.gaps[-1] in (", and ", ", or "):
        edits.append(removal(listing.end(-2), listing.end(-2) + 1))
    return edits


def _without_first(listing: Listing, stop: int) -> list[Edit] | None:
    kept = listing.claims[stop]
    if not listing.before:
        return [Edit(start=listing.start(0), end=listing.start(stop) + 1, text=kept["wording"][0].upper())]
    verb_comes_last = AGREEING.fullmatch(listing.before.rstrip().rpartition(" ")[2])
    if verb_comes_last and _has_article(listing.claims[0]) != _has_article(kept):
        return None
    return [removal(listing.start(0), listing.start(stop))]


def _without_last(listing: Listing, first: int) -> list[Edit] | None:
    """What follows the last claim goes with it, unless it is the verb of the whole list."""
    gap = listing.gaps[first - 1]
    joint = LAST_JOINT.search(gap) or JOINT.fullmatch(gap)
    if not joint:
        return None
    end = listing.end(-1)
    if not MODAL.match(listing.after):
        end += len(listing.after)
    edits = [removal(listing.end(first - 1) + joint.start(), end)]

    last_joint = JOINT.fullmatch(listing.gaps[-1])
    if first > 1 and listing.gaps[first - 2] == ", " and last_joint and last_joint[1]:
        comma = listing.end(first - 2)
        edits.append(Edit(start=comma, end=comma + 1, text=f" {last_joint[1]}"))
    return edits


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
