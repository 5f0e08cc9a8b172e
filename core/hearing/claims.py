"""Read an answer once: its sentences, and the sounds that each claims, with their places in the text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from core.claims import Claim
from core.english.answers import opens_with_auxiliary, plain_words, yes_or_no_word
from core.english.sentences import Span, sentences
from core.english.words import TOKEN, lemma, participle
from core.hearing.tagger import Topic
from core.records.hear import Kind

if TYPE_CHECKING:
    from core.hearing.tagger.network import Tagged, Tagger

QUOTE = re.compile(r"[\"“]([^\"“”]+)(?:[\"”]|$)|(?<!\w)['‘](\w.{0,300}?)['’](?!\w)")
SAYING = re.compile(
    r"\b(?:sa(?:ys?|id|ying)|words?|phrase|lyrics|voice)\b"
    r"|\b(?:shout|yell|whisper|ask|tell|sing|speak|exclaim|repl|announc|scream)",
    re.IGNORECASE,
)
WRITTEN = re.compile(r"\b(?:sign|text|caption|label|screen|title|titled|called|song)\b", re.IGNORECASE)
OR = re.compile(r"\bor\b", re.IGNORECASE)
MOST_CLAIMS = 80  # in one answer; each costs listening time, and the sentences after them are left unchecked


@dataclass(frozen=True)
class Statement:
    """A sentence of the answer, read."""

    span: Span
    topic: Topic
    claims: tuple[Claim, ...] = ()

    @property
    def sounds(self) -> list[Claim]:
        return [claim for claim in self.claims if claim["kind"] == "sound"]


def phrase_of(claim: Claim) -> str:
    """What a listener listens for, such as "dog barking"."""
    return f"{claim['object']} {claim['action']}".strip()


def same_sound(one: Claim, other: Claim) -> bool:
    """Whether two claims name one sound: "dogs barking" repeats "a dog" and "barking", but not "a dog growling"."""
    if one["kind"] != "sound" or other["kind"] != "sound":
        return plain_words(one["wording"]) == plain_words(other["wording"])
    objects = (lemma(one["object"], "NOUN"), lemma(other["object"], "NOUN"))
    comparable = [first == second for first, second in (objects, (one["action"], other["action"])) if first and second]
    return bool(comparable) and all(comparable)


def read_answer(answer: str, tagger: "Tagger", question: str = "") -> list[Statement]:
    """A yes or no claims what its question asks about. A question in the answer claims nothing."""
    word = yes_or_no_word(answer) if opens_with_auxiliary(question) else None
    statements = []
    room = MOST_CLAIMS
    for span in sentences(answer):
        statement = Statement(span, "other") if span.text.endswith("?") else read_sentence(span, tagger)
        if word and span.start <= word.start < span.end:
            statement = _joined(statement, word, read_sentence(sentences(question)[0], tagger))
        room -= len(statement.claims)
        statements.append(statement if room >= 0 else replace(statement, claims=()))
    return statements


def read_sentence(span: Span, tagger: "Tagger") -> Statement:
    quotes = _quotations(span.text)
    tokens = [token for token in TOKEN.finditer(span.text) if not _is_inside(token, quotes)]
    spoken = [_quoted(span, quote) for quote in quotes]
    if not any(token[0][0].isalpha() for token in tokens):
        return Statement(span, "sound" if spoken else "other", tuple(spoken))
    topic, found = tagger.tag([token[0] for token in tokens])
    sounds = _distinct([_sound(span, tokens, tagged) for tagged in found])
    if topic == "silence" and not spoken and all(sound["negated"] for sound in sounds):
        return Statement(span, topic, (_claim("silence", "nothing", span.start, span.end),))
    if topic == "refusal":
        sounds = [sound for sound in sounds if not sound["negated"]]
    _group_alternatives(span, sounds)
    claims = sorted([*sounds, *spoken], key=lambda claim: claim["span"])
    return Statement(span, "sound" if claims else topic, tuple(claims))


def _claim(kind: Kind, wording: str, start: int, end: int) -> Claim:
    return Claim(
        kind=kind,
        wording=wording,
        object="",
        action="",
        negated=False,
        hedged=False,
        alternative=False,
        span=[start, end],
        group=None,
    )


def _quotations(sentence: str) -> list[re.Match[str]]:
    """The quoted words, if they are said to be spoken."""
    unquoted = QUOTE.sub(" ", sentence)
    if SAYING.search(unquoted) and not WRITTEN.search(unquoted):
        return [quote for quote in QUOTE.finditer(sentence) if plain_words(quote[0])]
    return []


def _is_inside(token: re.Match[str], quotes: Sequence[re.Match[str]]) -> bool:
    return any(quote.start() <= token.start() < quote.end() for quote in quotes)


def _quoted(span: Span, quote: re.Match[str]) -> Claim:
    words = quote[1] or quote[2]
    return _claim("speech", words.strip(" ,"), span.start + quote.start(), span.start + quote.end())


def _sound(span: Span, tokens: Sequence[re.Match[str]], tagged: "Tagged") -> Claim:
    start = tokens[tagged.first].start()
    end = tokens[tagged.stop - 1].end()
    objects = []
    actions = []
    for token, role in zip(tokens[tagged.first : tagged.stop], tagged.roles, strict=True):
        if role == "object":
            objects.append(token[0].lower())
        elif role == "action":
            actions.append(participle(token[0].lower()))
    claim = _claim("sound", span.text[start:end].replace("*", ""), span.start + start, span.start + end)
    claim["object"] = " ".join(objects)
    claim["action"] = actions[0] if actions else ""
    claim["negated"] = tagged.stance == "denied"
    claim["hedged"] = tagged.stance == "hedged"
    return claim


def _distinct(sounds: Sequence[Claim]) -> list[Claim]:
    """Each sound once, where it is first named. A number or a sign names none."""
    kept: list[Claim] = []
    for sound in sounds:
        if any(map(str.isalpha, phrase_of(sound))) and not any(_adds_nothing(sound, earlier) for earlier in kept):
            kept.append(sound)
    return kept


def _adds_nothing(sound: Claim, earlier: Claim) -> bool:
    """As "rain" does after "rain falling"."""
    repeats = sound["object"] in ("", earlier["object"]) and sound["action"] in ("", earlier["action"])
    return repeats and sound["negated"] == earlier["negated"]


def _group_alternatives(span: Span, sounds: Sequence[Claim]) -> None:
    """Sounds with "or" between them form a group, with any that a bare comma lists before them.

    Denials form none: "no wind or rain" denies both.
    """
    for earlier, later in reversed(list(pairwise(sounds))):
        gap = span.text[earlier["span"][1] - span.start : later["span"][0] - span.start]
        is_listed = gap.strip() == "," and later["alternative"]
        is_offered = OR.search(gap) if earlier["hedged"] == later["hedged"] else OR.match(gap.strip(" ,"))
        if (is_offered or is_listed) and not (earlier["negated"] or later["negated"]):
            later["group"] = earlier["group"] = later["group"] or later["span"][0]
            later["alternative"] = earlier["alternative"] = True


def _joined(statement: Statement, word: Span, question: Statement) -> Statement:
    """The sentence, with the question's claims placed on its yes or no. "No" to "A and B?" denies only one."""
    says_no = word.text.lower() == "no"
    asked = [claim for claim in question.claims if not claim["negated"]]
    joined = []
    for claim in asked:
        is_either = len(asked) > 1 and claim["alternative"] != says_no
        answered = claim.copy()
        answered["span"] = [word.start, word.end]
        answered["negated"] = says_no
        answered["hedged"] = False
        answered["alternative"] = is_either
        answered["group"] = word.end if is_either else None
        if not any(same_sound(answered, own) and own["negated"] == says_no for own in statement.claims):
            joined.append(answered)
    return Statement(statement.span, "sound", (*joined, *statement.claims))
