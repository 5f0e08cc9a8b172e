"""A whole answer as statements: each sentence's claims, what a yes, a no or a letter claims, and their raw places."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from core.claims import Claim
from core.english import answers
from core.english.parse import Mention, Parse, trimmed
from core.english.reader import PlainAnswer, read
from core.english.sentences import Span
from core.english.statements import denies
from core.english.times import order_in, timed
from core.hearing.claims import (
    Statement,
    Vouched,
    claim_on,
    claims_in,
    quotation,
    same_sound,
    untimed_text,
)
from core.models import registry

if TYPE_CHECKING:
    from core.english.tagger import Tagger

SAME_CLAIM = ("negated", "qualified", "during", "part")  # two claims of one sound are one if these agree
ASKS_FOR_WORDS = re.compile(r"transcri|\bwh(?:at|ich)\b.*\b(?:sa(?:ys?|id|ying)|words?|lyrics|topic|about)\b", re.I)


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
            if self.is_transcript and not (parse.spans("reported") or parse.says("refusal") or parse.says("silence")):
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
    reply = _short_reply(plain.text, question, tagger)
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


def _short_reply(text: str, question: str, tagger: "Tagger") -> ShortReply | None:
    choices = answers.options(question)
    asking = answers.asking(answers.stem(question))
    word = answers.choice_in(text, choices) if choices else answers.yes_or_no_word(text)
    if not word or not (choices or answers.opens_with_auxiliary(question)):
        return None
    chosen = choices.get(word.text, word.text)
    says_yes = answers.yes_or_no(chosen) if answers.opens_with_auxiliary(asking) else None
    asked = tagger.parse(Span(f"{asking}?", 0, len(asking) + 1), "sound")
    if says_yes is not None:
        return ShortReply(word, asked, not says_yes)
    is_timed = any(one.role == "time" for one in asked.words)
    return ShortReply(word, tagger.parse(Span(chosen, 0, len(chosen)), "sound"), denies(asking), is_timed)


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
