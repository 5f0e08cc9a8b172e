"""The claims of an answer about sound: its sounds, spoken words and unchecked details, and what a yes or no claims."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from core.claims import Claim, claim_of
from core.english import answers
from core.english.parse import Mention, Parse, Word, trimmed
from core.english.reader import PlainAnswer, read
from core.english.sentences import QUOTATION, Span
from core.english.statements import denies
from core.english.times import Time, order_in, timed
from core.english.words import lemma, participle
from core.models import registry
from core.records.hear import Kind

Vouched = Mapping[Mention, Collection[Word]]
"""The words of each mention that a check of its sound covers."""

SAME_CLAIM = ("negated", "qualified", "during", "part")  # two claims of one sound are one if these agree
ASKS_FOR_WORDS = re.compile(r"transcri|\bwh(?:at|ich)\b.*\b(?:sa(?:ys?|id|ying)|words?|lyrics|topic|about)\b", re.I)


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
        return one["kind"] == other["kind"] and answers.plain_words(one["wording"]) == answers.plain_words(
            other["wording"]
        )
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
    runs = parse.runs(lambda word: word not in vouched and (word.is_claimed or word.is_inner_sign))
    content = {run: [word for word in run if word.is_content] for run in runs}
    return [parse.text_of([trimmed(run)[0], words[-1]]) for run, words in content.items() if words]


@dataclass(frozen=True)
class ShortReply:
    """A yes, a no or a letter, with the question or the option that it affirms or denies."""

    word: Span
    asked: Parse
    is_denial: bool
    is_timed_elsewhere: bool = False
    """Whether an option is chosen for a time that only the question gives."""


@dataclass(frozen=True)
class Answer:
    """A raw reply as the tagger read it."""

    plain: PlainAnswer
    parses: Sequence[Parse]
    reply: ShortReply | None
    is_transcript: bool
    """Whether the question asks what is said, so that the answer's words are not claims of sound."""

    @property
    def mentions(self) -> list[Mention]:
        parses = [*self.parses, self.reply.asked] if self.reply else self.parses
        return [mention for parse in parses for mention in parse.mentions]

    @property
    def whole_claims(self) -> list[Claim]:
        """The claims as they are made, whether or not a listener could check all of their words."""
        statements = self.statements({mention: mention.words for mention in self.mentions})
        return [claim for statement in statements for claim in statement.claims if claim["kind"] in ("sound", "speech")]

    @property
    def asserted(self) -> list[Claim]:
        return [claim for claim in self.whole_claims if not claim["negated"]]

    def statements(self, vouched: Vouched) -> list[Statement]:
        """Return every sentence with its claims, placed in the raw reply."""
        times = timed(self.parses)
        statements: list[Statement] = []
        for parse in self.parses:
            claims = [] if parse.span.text.endswith("?") else claims_in(parse, vouched, times)
            if self.is_transcript and not (parse.says("reported") or parse.says("refusal") or parse.says("silence")):
                claims = _as_spoken(parse, claims)
            if self.reply and parse.span.start <= self.reply.word.start < parse.span.end:
                claims = _with_reply(claims, self.reply, vouched)
            statements.append(Statement(parse.span, claims, is_refusal=parse.says("refusal")))
            _continue_order(parse, statements[-2:])
        unread = [Statement(part.span, unread=part.reason) for part in self.plain.unread]
        return sorted([*(_in_raw(one, self.plain) for one in statements), *unread], key=lambda one: one.span.start)


def read_answer(answer: str, question: str = "") -> Answer:
    from core.english.tagger import Tagger  # imports torch

    tagger = Tagger(registry.encoder())
    plain = read(answer, question)
    reply = _short_reply(plain.text, question, lambda span: tagger.parse(span, "sound"))
    return Answer(plain, tagger.read(plain.text, "sound"), reply, not reply and bool(ASKS_FOR_WORDS.search(question)))


def _as_spoken(parse: Parse, claims: list[Claim]) -> list[Claim]:
    """Take a sentence for the words that are spoken, unless it only leads up to them or denies a sound."""
    words = trimmed(parse.words)
    if not words or parse.span.text.endswith(":") or any(claim["negated"] for claim in claims):
        return claims
    return [quotation(parse, parse.text_of(words))]


def _continue_order(parse: Parse, statements: Sequence[Statement]) -> None:
    """Put the first sound of a sentence that opens with "Then" after the last sound of the one before."""
    heard = [[sound for sound in one.sounds if not sound["negated"]] for one in statements]
    if len(heard) == 2 and all(heard):
        opening = untimed_text(parse, 0, heard[1][0]["span"][0])
        if order_in(opening) == "forward" and "before" not in opening:
            heard[1][0]["after"] = heard[0][-1]["span"]


def _short_reply(text: str, question: str, parse: Callable[[Span], Parse]) -> ShortReply | None:
    choices = answers.options(question)
    asking = answers.asking(answers.stem(question))
    word = answers.choice_in(text, choices) if choices else answers.yes_or_no_word(text)
    if not word or not (choices or answers.opens_with_auxiliary(question)):
        return None
    chosen = choices.get(word.text, word.text)
    says_yes = answers.yes_or_no(chosen) if answers.opens_with_auxiliary(asking) else None
    asked = parse(Span(f"{asking}?", 0, len(asking) + 1))
    if says_yes is not None:
        return ShortReply(word, asked, not says_yes)
    is_timed = any(one.role == "time" for one in asked.words)
    return ShortReply(word, parse(Span(chosen, 0, len(chosen))), denies(asking), is_timed)


def _with_reply(own: list[Claim], reply: ShortReply, vouched: Vouched) -> list[Claim]:
    """Add what a short reply claims. A sentence that goes on to say the same in its own words claims it once."""
    place = [reply.word.start, reply.word.end]
    claims = [claim for claim in own if claim["span"][0] >= place[1] or claim["span"][1] <= place[0]]
    for claim in _answered(reply, vouched):
        echo = next((echo for echo in claims if same_sound(claim, echo)), None)
        if echo and answers.contains(reply.asked.span.text, echo["wording"]) and len(reply.word.text) == 1:
            claims.remove(echo)  # an option's own words, after its letter, mean what the letter does
            claims.append(claim | {"span": place, "repeats": [echo["span"]]})
        elif echo and all((echo.get(field) or None) == (claim.get(field) or None) for field in SAME_CLAIM):
            echo["repeats"] = [place]
        else:
            claims.append(claim | {"span": place})
    return sorted(claims, key=lambda claim: claim["span"])


def _answered(reply: ShortReply, vouched: Vouched) -> Iterator[Claim]:
    """Yield the claims of what was asked, affirmed or denied. A "No" to "A and B?" denies only one of them."""
    asked = claims_in(reply.asked, vouched, timed([reply.asked]))
    claims = [claim for claim in asked if not claim["negated"] and (claim["kind"] == "sound" or not reply.is_denial)]
    if len(reply.word.text) == 1:  # the option "None of these" reads as silence, but does not claim it
        claims = [claim for claim in claims if claim["kind"] != "silence"]
    loses_time = reply.is_timed_elsewhere or any(claim.get("after") for claim in asked)
    if not claims or (not reply.is_denial and (loses_time or len(claims) < len(asked))):
        yield claim_on(reply.asked.span, "detail")
    for claim in claims:
        # A yes to "A or B?" and a no to "A and B?" each claim only one of the two.
        is_either = len(claims) > 1 and claim["alternative"] != reply.is_denial
        answered = claim | {"after": None, "negated": reply.is_denial, "hedged": False, "alternative": is_either}
        answered["group"] = reply.word.end if is_either else None
        if reply.is_denial and (loses_time or len(claims) < len(asked)):
            answered["qualified"] = True
            answered["wording"] = reply.asked.span.text
        yield answered


def _in_raw(statement: Statement, plain: PlainAnswer) -> Statement:
    """Put a statement's places in the raw reply, in place of those in the plain text."""
    claims = []
    for claim in statement.claims:
        placed = claim | {"span": plain.span(*claim["span"])}
        if earlier := claim.get("after"):
            placed["after"] = plain.span(*earlier)
        if "repeats" in claim:
            placed["repeats"] = [plain.span(*span) for span in claim["repeats"]]
        claims.append(placed)
    span = Span(statement.span.text, *plain.span(statement.span.start, statement.span.end))
    return replace(statement, span=span, claims=claims)
