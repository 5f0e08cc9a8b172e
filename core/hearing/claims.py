"""The claims of one sentence about sound: its sounds, its spoken words, and the details that no listener can check."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from core.claims import Claim, claim_of
from core.english.answers import plain_words
from core.english.parse import Mention, Parse, Word, trimmed
from core.english.sentences import QUOTATION, Span
from core.english.times import Time, order_in
from core.english.words import lemma, participle
from core.records.hear import Kind

Vouched = Mapping[Mention, Collection[Word]]
"""The words of each mention that a check of its sound covers."""


@dataclass(frozen=True)
class Statement:
    """A sentence of the answer, in plain words. `unread` says why, if it could not be read."""

    span: Span
    claims: Sequence[Claim] = ()
    unread: str = ""
    is_refusal: bool = False

    @property
    def sounds(self) -> list[Claim]:
        return [claim for claim in self.claims if claim["kind"] == "sound"]


def phrase_of(claim: Claim) -> str:
    """Return a claim's source and action, such as "dog barking"."""
    return f"{claim['object']} {claim['action']}".strip()


def same_sound(one: Claim, other: Claim) -> bool:
    """Whether two claims name one sound: "dogs barking" repeats "a dog" and "barking", but not "a dog growling"."""
    if one["kind"] != "sound" or other["kind"] != "sound":
        return one["kind"] == other["kind"] and plain_words(one["wording"]) == plain_words(other["wording"])
    objects = (lemma(one["object"], "NOUN"), lemma(other["object"], "NOUN"))
    comparable = [first == second for first, second in (objects, (one["action"], other["action"])) if first and second]
    return bool(comparable) and all(comparable)


def claim_on(span: Span, kind: Kind, source: str = "", action: str = "") -> Claim:
    """Make a plain assertion of some words."""
    claim = claim_of(kind, span.text, [(span.start, span.end)], source)
    return claim | {"action": action, "group": None, "during": None, "part": None, "after": None}


def sound_of(mention: Mention) -> Claim:
    """Make the claim of a whole mention, with its stance."""
    action = participle(mention.action.lower) if mention.action else ""
    claim = claim_on(mention.span, "sound", mention.name, action)
    return claim | {"negated": mention.stance == "denied", "hedged": mention.stance == "guessed"}


def claims_in(parse: Parse, vouched: Vouched, times: Mapping[Mention, Sequence[Time]]) -> list[Claim]:
    """Return a sentence's claims in order. Whatever it says that no check covers is a claim of the kind "detail"."""
    if parse.says("silence") and all(mention.stance == "denied" for mention in parse.mentions):
        is_of_a_stretch = any(word.role == "time" for word in parse.words) or parse.span.text.endswith(":")
        return [claim_on(parse.span, "detail" if is_of_a_stretch else "silence")]
    mentions = [
        one for one in parse.mentions if vouched[one] and not (parse.says("refusal") and one.stance == "denied")
    ]
    sounds = {mention: _sound(parse, mention, vouched[mention], times.get(mention, ())) for mention in mentions}
    for group in parse.alternatives:
        for mention in group:
            if mention in sounds and mention.stance != "denied":  # "no wind or rain" denies both
                sounds[mention].update({"alternative": True, "group": group[0].span.start})
    _order(parse, list(sounds.values()))
    again = [claim for one in mentions for claim in _set_times(parse, sounds[one], times.get(one, ()))]
    details = unvouched(parse, _covered(parse, mentions, vouched, times))
    claims = [*sounds.values(), *again, *_spoken(parse), *(claim_on(span, "detail") for span in details)]
    return sorted(claims, key=lambda claim: claim["span"])


def quotation(parse: Parse, span: Span) -> Claim:
    """Make the claim that some words are spoken. If they are not quoted, its `object` holds those that must be."""
    if any(span.text in quote for quote in QUOTATION.findall(parse.span.text)):
        return claim_on(span, "speech")
    words = [word.lower for word in parse.between(span.start, span.end) if word.is_content and not word.is_("PRP")]
    return claim_on(span, "speech" if words else "detail", " ".join(words))


def _sound(parse: Parse, mention: Mention, vouched: Collection[Word], times: Sequence[Time]) -> Claim:
    """An assertion is placed on the words that will be checked. A denial stands or falls whole."""
    claim = sound_of(mention)
    if claim["negated"]:
        left = [word for word in mention.words if word not in vouched and word.role != "time"]
        says_more = any(word.is_claimed and word.is_content for word in left)
        return claim | {"qualified": says_more or parse.says("reported") or not all(map(_is_checkable, times))}
    words = [word for word in mention.words if word in vouched]
    before = parse.between(mention.span.start, words[0].start)
    opening = () if any(word.is_content for word in before) else before  # its article
    span = parse.text_of([*opening, *words])
    return claim | {"wording": span.text, "span": [span.start, span.end]}


def _is_checkable(time: Time) -> bool:
    return time.is_sure and bool(time.during or time.part) and time.part != "throughout"


def _set_times(parse: Parse, sound: Claim, times: Sequence[Time]) -> Iterator[Claim]:
    """Give `sound` its first time, and yield a copy of it for each further one."""
    for number, time in enumerate(filter(_is_checkable, times)):
        claim = sound.copy() if number else sound
        assert time.part != "throughout"
        claim["during"], claim["part"] = time.during, time.part
        if number:
            is_here = parse.span.start <= time.start < parse.span.end
            yield claim | {"span": [time.start, time.end]} if is_here else claim


def _covered(
    parse: Parse, checked: Sequence[Mention], vouched: Vouched, times: Mapping[Mention, Sequence[Time]]
) -> set[Word]:
    """Return the words that need no finding of their own: those of checked sounds, and of their times and order."""
    covered = {word for one in checked for word in (one.words if one.stance == "denied" else vouched[one])}
    mentioned = {word for mention in parse.mentions for word in mention.words}
    for run in parse.runs(lambda word: word.stance != "asserted"):
        around = set(run) - mentioned  # such as "do not hear" or "probably"
        guesses_more = any(word.stance == "guessed" and word.is_("NN") for word in around)
        if any(mention.head in run for mention in checked) and not guesses_more:
            covered |= around
    every = [(time, _is_checkable(time) and bool(vouched[one])) for one, own in times.items() for time in own]
    covered |= {word for time, _ in every for word in parse.between(time.start, time.end)}
    covered -= {word for time, is_checked in every if not is_checked for word in parse.between(time.start, time.end)}
    ordering = [run for run in parse.runs(lambda word: word.is_content and word not in mentioned) if len(run) == 1]
    # "Followed" and "preceded" put sounds in order only with their "by".
    return covered | {word for (word,) in ordering if order_in(f"{word.text} by")}


def _spoken(parse: Parse) -> list[Claim]:
    """What a speaker is denied to say is not checked, and what one is only guessed to say is never refuted."""
    stances = {mention.stance for mention in parse.mentions}
    spans = parse.spans("reported")
    if "denied" in stances:
        return [claim_on(span, "detail") for span in spans]
    return [quotation(parse, span) | {"hedged": "guessed" in stances} for span in spans]


def _order(parse: Parse, sounds: Sequence[Claim]) -> None:
    """Put B after A in "A, then B", "B after A" and "After A, B"."""
    heard = [sound for sound in sounds if not sound["negated"] and not sound["alternative"]]
    for first, second in pairwise(heard):
        order = order_in(untimed_text(parse, first["span"][1], second["span"][0]))
        opening = untimed_text(parse, 0, first["span"][0]) if first is heard[0] else ""
        if order == "forward" or opening == "after":
            second["after"] = first["span"]
        elif order == "backward" or opening == "before":
            first["after"] = second["span"]


def untimed_text(parse: Parse, start: int, end: int) -> str:
    """Return the words between two places, less any time: "after 3 seconds" orders no two sounds."""
    return " ".join(word.lower for word in parse.between(start, end) if word.role != "time")


def unvouched(parse: Parse, vouched: Collection[Word]) -> list[Span]:
    """The stretches of a sentence that claim something, and are not among the words that were checked."""
    spans = []
    for run in parse.runs(lambda word: word not in vouched and (word.is_claimed or word.is_inner_sign)):
        if content := [word for word in run if word.is_content]:
            spans.append(parse.text_of([trimmed(run)[0], content[-1]]))
    return spans
