"""Take the false claims out of an answer. Where they cannot be cut cleanly, the others are restated in their words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from core.claims import Claim, Finding, Sentence
from core.english.answers import AUXILIARY, NEGATION, plain_words
from core.english.edits import Edit, edited, sentence_removals, shifted, without_items
from core.english.reader import PlainAnswer, read
from core.english.sentences import ENDINGS, Span, capitalised, listed
from core.english.statements import denial
from core.english.traced import written
from core.english.words import FINITE, participle, tag, with_article
from core.hearing.claims import phrase_of

# A list's own joints say nothing of the items. The others relate the two that they stand between, and no third.
JOINT = re.compile(
    r"(?P<related>,? (?:(?:and )?then|but|as well as|followed by|along with) )|,? (?:and|or|while|as) |, "
)
ALSO = re.compile(r"\balso |\A(?:Also|Additionally|In addition|Then|Next),? (\w)")
NEEDS_SEVERAL = {
    "both",
    "either",
    "neither",
    "between",
    "mix",
    "combination",
    "two",
    "three",
    "only",
    "all",
    "together",
}
OPPOSITES = {"yes": "no", "no": "yes"}
PAIRED = ('"', "“”", "()", "[]")


@dataclass(frozen=True)
class Placed:
    """A claim, where it stands in the plain words of its sentence."""

    claim: Claim
    start: int
    end: int
    is_false: bool
    is_idle: bool
    """Whether it is false, or a guess that was not confirmed, and so no reason to keep its sentence."""


def corrections(answer: str, sentences: Sequence[Sentence], question: str = "") -> list[Edit]:
    """The edits of a raw reply that leave only what was not refuted."""
    plain = read(answer, question)
    findings = [finding for sentence in sentences for finding in sentence["claims"]]
    refuted = {phrase_of(finding["claim"]) for finding in findings if finding["verdict"] == "hallucinated"}
    edits = []
    dropped = []
    for number, (span, own) in enumerate(_whole_sentences(plain, sentences)):
        claims = _placed(plain, span, own, refuted)
        if any(claim.is_false for claim in claims):
            mended = _mended(span.text, claims)
            edits += shifted(mended, span.start)
            dropped += [] if mended else [span]
        elif not claims and plain.is_under(span, dropped):  # "It is loud.", in the list item of a false sound
            dropped.append(span)
        elif dropped and len(dropped) == number:
            edits += shifted(_without_also(span.text), span.start)
    return plain.edits([*edits, *sentence_removals(plain.text, dropped)])


def _whole_sentences(plain: PlainAnswer, sentences: Sequence[Sentence]) -> Iterator[tuple[Span, list[Finding]]]:
    """Each in the plain text. A very long one was read in pieces, which end at a comma."""
    first = None
    findings: list[Finding] = []
    for sentence in sentences:
        start, end = plain.sentence_in_text(*sentence["span"])
        first = start if first is None else first
        findings += sentence["claims"]
        if not plain.text.startswith(", ", end - 1) or sentence is sentences[-1]:
            if first < end:
                yield Span(plain.text[first:end], first, end), findings
            first, findings = None, []


def _placed(plain: PlainAnswer, span: Span, findings: Sequence[Finding], refuted: set[str]) -> list[Placed]:
    """Each place of each claim, in order. A guess is false too, if it only repeats a claim that was refuted."""
    placed = []
    for finding in findings:
        claim = finding["claim"]
        is_guess = claim["hedged"] and finding["verdict"] == "cannot_tell"
        is_false = finding["verdict"] == "hallucinated" or (is_guess and phrase_of(claim) in refuted)
        for place in [claim["span"], *claim.get("repeats", [])]:
            start, end = plain.in_text(*place)
            placed.append(Placed(claim, start - span.start, end - span.start, is_false, is_false or is_guess))
    return sorted(placed, key=lambda claim: (claim.start, claim.end))


def _mended(text: str, claims: Sequence[Placed]) -> list[Edit]:
    """The edits within a sentence; none if it has to go, since nothing but a guess would be left."""
    if word := [claim for claim in claims if _is_reply(text, claim)]:
        left = _answered_again(text, word, [claim for claim in claims if claim not in word])
    elif all(claim.is_idle for claim in claims):
        return []
    elif edits := _cut(text, claims):
        return edits
    else:
        left = _restated(text, claims)
    return [Edit(start=0, end=len(text), text=left)] if left else []


def _is_reply(text: str, claim: Placed) -> bool:
    words = text[claim.start : claim.end].lower()
    return words in OPPOSITES or len(words) == 1


def _answered_again(text: str, word: Sequence[Placed], others: Sequence[Placed]) -> str:
    """A false yes or no is turned round, and a false letter is denied. What follows it is mended like any sentence."""
    reply = text[word[0].start : word[0].end]
    if any(claim.is_false for claim in word):
        reply = OPPOSITES.get(reply.lower(), f"not {reply}")
    start = len(text) - len(text[word[0].end :].lstrip(" ,.:;)-–—"))
    if any(claim.start < start for claim in others) or "only" in plain_words(text):  # "No, I only hear rain"
        return f"{capitalised(reply)}. {_restated(text, others)}".strip()
    moved = [replace(claim, start=claim.start - start, end=claim.end - start) for claim in others]
    rest = text[start:] if others else ""
    if any(claim.is_false for claim in others):
        edits = _mended(rest, moved)
        rest = edited(rest, edits) if edits else ""
    return f"{capitalised(reply)}, {_inside_a_sentence(rest)}" if rest else f"{capitalised(reply)}."


def _cut(text: str, claims: Sequence[Placed]) -> list[Edit]:
    """The edits that take the false claims out of a list; none if what is left might not read well."""
    kept = [number for number, claim in enumerate(claims) if not claim.is_false]
    items = [(claim.start, claim.end) for claim in claims]
    before = text[: claims[0].start]
    after = text[claims[-1].end :].rstrip("".join(ENDINGS))
    if any(one.end > other.start for one, other in pairwise(claims)) or NEEDS_SEVERAL & set(
        plain_words(before + after)
    ):
        return []
    if not _comes_apart(text, claims, kept):
        return []
    last = kept[-1]
    has_verb = _has_verb(before) or _is_clause(claims[last].claim)
    if last < len(claims) - 1:  # the words up to the next joint are about the last claim that stays
        joint = JOINT.search(text, claims[last].end, claims[last + 1].start)
        if not joint or _is_subordinate(before):
            return []
        items[last] = (claims[last].start, joint.start())
        has_verb = has_verb or _has_verb(text[claims[last].end : joint.start()])
        is_shared = not has_verb and not _is_clause(claims[-1].claim) and _opens_with_modal(after)
        items[-1] = (claims[-1].start, claims[-1].end + (0 if is_shared else len(after)))
    if not has_verb and not _opens_with_modal(after) and any(word.is_("VB") for word in tag(f"They{after}")):
        return []  # a verb such as "are heard" or "fill the air" agrees with the whole list
    edits = without_items(text, items, kept)
    return edits if all(_is_balanced(text[edit["start"] : edit["end"]]) for edit in edits) else []


def _comes_apart(text: str, claims: Sequence[Placed], kept: Sequence[int]) -> bool:
    """Whether plain joints stand round what goes, and the claim after it can take its place."""
    for left, right in pairwise([-1, *kept]):
        if right == left + 1:
            continue
        gone, heir = claims[left + 1], claims[right]
        sides = [JOINT.fullmatch(text, claims[n].end, claims[n + 1].start) for n in (left, right - 1) if n >= 0]
        if not all(side and (left < 0 or not side["related"]) for side in sides) or not _stands_alone(heir.claim):
            return False
        if any(gone.claim[stance] != heir.claim[stance] for stance in ("negated", "hedged")):
            return False
        if left < 0 and gone.start and _is_clause(gone.claim) != _is_clause(heir.claim):
            return False
    opening = plain_words(text[: claims[0].start])[-1:]
    if opening in (["is"], ["was"]):
        return _has_article(claims[0].claim) == _has_article(claims[kept[0]].claim)
    return opening not in (["are"], ["were"]) or not _has_article(claims[kept[0]].claim)


def _restated(text: str, claims: Sequence[Placed]) -> str:
    """Each clause as a sentence, and the other sounds as one list. Alternatives stay together."""
    kept = {id(one.claim): one.claim for one in claims if not one.is_idle}.values()
    said = []
    heard = []
    for _, run in groupby(kept, key=lambda claim: claim.get("group") or id(claim)):
        claim, *alternatives = run
        wording = " or ".join(map(_wording, [claim, *alternatives]))
        if claim["negated"] and not NEGATION.search(wording):
            said.append(denial(written(wording.replace("anyone", "one"))).text)
        elif claim["hedged"]:
            said.append(f"Possibly {wording}.")
        elif _is_clause(claim) and _stands_alone(claim) and claim["action"] != "saying":
            said.append(f"{capitalised(wording)}.")
        else:
            heard.append(wording)
    if heard:
        said.append(f"{capitalised(listed(heard))}{' can be heard.' if text.endswith(ENDINGS) or said else ''}")
    return " ".join(dict.fromkeys(said))


def _wording(claim: Claim) -> str:
    """Its words, as they can stand inside another sentence."""
    wording = claim["wording"]
    if claim["kind"] == "speech":
        return f'the words "{wording}"'
    if claim["action"] == "saying":  # which needs the words that were said
        return f"{with_article(claim['object']) if _has_article(claim) else claim['object']} speaking".strip()
    if not _stands_alone(claim):
        return claim["action"]
    return _inside_a_sentence(wording)


def _inside_a_sentence(words: str) -> str:
    keeps_capital = words[1:2].isupper() or words.startswith(("I ", "I'"))
    return words if keeps_capital else words[0].lower() + words[1:]


def _is_clause(claim: Claim) -> bool:
    """As "a dog barks" and "a dog is barking" are, and "a dog barking" and "the bark of a dog" are not."""
    words = plain_words(claim["wording"])
    if claim["kind"] != "sound" or any(map(AUXILIARY.fullmatch, words)):
        return claim["kind"] == "sound"
    if not claim["action"]:
        return _has_verb(" ".join(word for word in words if word != "sounds"))
    is_named = any(participle(word) == claim["action"] and after == "of" for word, after in pairwise(words))
    return not (claim["action"] in words or "being" in words or is_named)


def _has_verb(words: str) -> bool:
    return any(word.is_(*FINITE) or word.lower in ("hear", "heard") for word in tag(words))


def _opens_with_modal(words: str) -> bool:
    """A verb such as "can" need not agree with its subject."""
    return any(word.is_("MD") for word in tag(words)[:1])


def _is_subordinate(opening: str) -> bool:
    """As "While" or "With the sound of" makes the first claim, which then needs the rest of its sentence."""
    return "," not in opening and not _has_verb(opening) and any(word.is_("IN", "W") for word in tag(opening)[:1])


def _stands_alone(claim: Claim) -> bool:
    """Not the "growls" of "a dog barks and growls"."""
    return bool(claim["object"]) or claim["action"] in claim["wording"].lower() or _has_article(claim)


def _has_article(claim: Claim) -> bool:
    return claim["wording"].lower().startswith(("a ", "an "))


def _is_balanced(text: str) -> bool:
    return all(sum(map(text.count, marks)) % 2 == 0 for marks in PAIRED)


def _without_also(text: str) -> list[Edit]:
    """A sentence that now comes first has nothing to add to, or to follow."""
    also = ALSO.search(text)
    return [Edit(start=also.start(), end=also.end(), text=(also[1] or "").upper())] if also else []
