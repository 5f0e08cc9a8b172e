"""Read an answer once: its sentences, and the sounds that each claims, with their places in the text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

from core.claims import Claim, Finding, Sentence
from core.english import answers
from core.english.answers import plain_words
from core.english.reader import PlainAnswer, read
from core.english.sentences import Span, is_whole, sentences
from core.english.statements import denies
from core.english.times import Time, order_in, times_in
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
OF_ANY_VOICE = {"voice", "voices", "speech", "person", "someone", "speaker"}  # these do not say who speaks


@dataclass(frozen=True)
class Statement:
    """A sentence of the answer, in plain words. `unread` says why, if it could not be read."""

    span: Span
    topic: Topic
    claims: tuple[Claim, ...] = ()
    unread: str = ""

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
    """The sentences of a raw reply. A yes, a no or a letter claims what its question names."""
    plain = read(answer, question)
    statements = [read_sentence(span, tagger) for span in sentences(plain.text)]
    statements = [replace(one, topic="other", claims=()) if one.span.text.endswith("?") else one for one in statements]
    statements = _with_short_reply(list(_continued(statements)), plain.text, question, tagger)
    unread = [Statement(part.span, "sound", unread=part.reason) for part in plain.unread]
    return sorted([*(_in_raw(one, plain) for one in statements), *unread], key=lambda one: one.span.start)


def counted_once(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Listened sentences in which a sound that is named again is one of the `repeats` of its first claim."""
    firsts: list[Finding] = []
    folded = []
    for sentence in sentences:
        start = len(firsts)
        for finding in sentence["claims"]:
            claim = finding["claim"]
            if first := next((first for first in firsts if _is_repeat(finding, first)), None):
                spans = [*first["claim"].get("repeats", []), claim["span"], *claim.get("repeats", [])]
                first["claim"] = {**first["claim"], "repeats": spans}
            else:
                firsts.append(finding.copy())
        folded.append(sentence | {"claims": firsts[start:]})
    return folded


def _is_repeat(finding: Finding, first: Finding) -> bool:
    """Whether it has the same verdict on the same evidence, as "his voice" has after "a man speaking"."""
    claim, earlier = finding["claim"], first["claim"]
    if finding["verdict"] != first["verdict"] or claim["negated"] != earlier["negated"]:
        return False
    if any(claim.get(field) not in (None, earlier.get(field)) for field in ("during", "part", "after")):
        return False
    if same_sound(claim, earlier):
        return True
    sources = [set(plain_words(one["object"])) - OF_ANY_VOICE for one in (claim, earlier)]
    is_one_source = sources[0] <= sources[1] or sources[1] <= sources[0]
    return claim["kind"] == "sound" and is_one_source and finding.get("subject") == first.get("subject", "")


def read_sentence(span: Span, tagger: "Tagger") -> Statement:
    quotes = _quotations(span.text)
    tokens = [token for token in TOKEN.finditer(span.text) if not _is_inside(token, quotes)]
    spoken = [_quoted(span, quote) for quote in quotes]
    if not any(token[0][0].isalpha() for token in tokens):
        return Statement(span, "sound" if spoken else "other", tuple(spoken))
    topic, found = tagger.tag([token[0] for token in tokens])
    times = [
        time for time in times_in(span.text) if not any(quote.start() < time.end < quote.end() for quote in quotes)
    ]
    named = [sound for tagged in found if (sound := _sound(span, tokens, tagged, times))]
    sounds = _distinct(_timed(span, _with_values(span, named), times))
    if topic == "silence" and not spoken and all(sound["negated"] for sound in sounds):
        if span.text.endswith(":"):  # a long lead-in
            return Statement(span, "sound" if sounds else "other", tuple(sounds))
        if times:  # of a stretch, which is not what a claim of silence is checked against
            return Statement(span, "sound", tuple(sounds))
        return Statement(span, topic, (_claim("silence", "nothing", span.start, span.end),))
    if topic == "refusal":
        sounds = [sound for sound in sounds if not sound["negated"]]
    _group_alternatives(span, sounds)
    _order(span, sounds)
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
        during=None,
        part=None,
        after=None,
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


def _sound(span: Span, tokens: Sequence[re.Match[str]], tagged: "Tagged", times: Sequence[Time]) -> Claim | None:
    """A number, a sign or a time names no sound."""
    pairs = zip(tokens[tagged.first : tagged.stop], tagged.roles, strict=True)
    words = [(token, role) for token, role in pairs if not any(one.start <= token.start() < one.end for one in times)]
    objects = [token[0].lower() for token, role in words if role == "object"]
    actions = [participle(token[0].lower()) for token, role in words if role == "action"]
    if not any(map(str.isalpha, "".join(objects + actions[:1]))):
        return None
    edges = [token for token, _ in words if token[0] != ","]
    start, end = edges[0].start(), edges[-1].end()
    claim = _claim("sound", span.text[start:end], span.start + start, span.start + end)
    claim["object"] = " ".join(objects)
    claim["action"] = actions[0] if actions else ""
    claim["negated"] = tagged.stance == "denied"
    claim["hedged"] = tagged.stance == "hedged"
    return claim


def _between(span: Span, start: int, end: int) -> str:
    """Some of a sentence, by places in the whole text."""
    return span.text[start - span.start : end - span.start]


def _with_values(span: Span, sounds: Sequence[Claim]) -> list[Claim]:
    """ "Siren: wailing" is one sound, where the tagger finds a thing and an action."""
    kept = list(sounds[:1])
    for name, value in pairwise(sounds):
        is_pair = _between(span, name["span"][1], value["span"][0]) == ": "
        if is_pair and not (name["action"] or value["object"] or name["negated"] or value["negated"]):
            name["wording"] += f" {value['wording']}"
            name["action"] = value["action"]
            name["span"][1] = value["span"][1]
        else:
            kept.append(value)
    return kept


def _timed(span: Span, sounds: Sequence[Claim], times: Sequence[Time]) -> list[Claim]:
    """A time belongs to the sound that it follows in one clause, or else to those after it, up to a "then".

    A second time for one sound is a claim of its own, placed on that time.
    """
    times = [replace(time, start=span.start + time.start, end=span.start + time.end) for time in times]
    more = []
    for time, stop in zip(times, [*(time.start for time in times[1:]), span.end], strict=False):
        last = next((sound for sound in reversed(sounds) if sound["span"][0] < time.start), None)
        following = [sound for sound in sounds if time.start <= sound["span"][0] < stop]
        if last and not (following and _is_parted(last, _between(span, last["span"][1], time.end))):
            if _has_time(last):
                last = last | {"span": [time.start, time.end]}
                more.append(last)
            last["during"], last["part"] = time.during, time.part
            continue
        for earlier, sound in zip([None, *following], following, strict=False):
            if earlier and order_in(_between(span, earlier["span"][1], sound["span"][0])):
                break
            sound["during"], sound["part"] = time.during, time.part
    return sorted([*sounds, *more], key=lambda sound: sound["span"])


def _is_parted(sound: Claim, gap: str) -> bool:
    """Whether the time that ends the gap after a sound opens the next clause."""
    is_joined = {"and", "but", "while", "with"}.intersection(plain_words(gap.partition("between")[0]))
    return _has_time(sound) or bool(is_joined or order_in(gap)) or "," in gap.partition("[")[0] or ";" in gap


def _has_time(claim: Claim) -> bool:
    return bool(claim["during"] or claim["part"])


def _order(span: Span, sounds: Sequence[Claim]) -> None:
    """ "A, then B", "B after A" and "After A, B" all put B after A."""
    heard = [sound for sound in sounds if not sound["negated"] and not sound["alternative"]]
    for first, second in pairwise(heard):
        order = order_in(_between(span, first["span"][1], second["span"][0]))
        opening = plain_words(_between(span, span.start, first["span"][0])) if first is heard[0] else []
        if order == "forward" or opening == ["after"]:
            second["after"] = first["span"]
        elif order == "backward" or opening == ["before"]:
            first["after"] = second["span"]


def _continued(statements: Sequence[Statement]) -> Iterator[Statement]:
    """A sentence takes up the one before: a time on a line of its own, or with "Then", its last sound."""
    for earlier, statement in zip([None, *statements], statements, strict=False):
        heard = [sound for sound in statement.sounds if not sound["negated"]]
        if earlier and heard:
            opening = _between(statement.span, statement.span.start, heard[0]["span"][0])
            past = [sound for sound in earlier.sounds if not sound["negated"]]
            if past and order_in(opening) == "forward" and "before" not in plain_words(opening):
                heard[0]["after"] = past[-1]["span"]
            time = next(times_in(earlier.span.text), None)
            if time and not earlier.claims and not is_whole(earlier.span.text) and not any(map(_has_time, heard)):
                for sound in heard:
                    sound["during"], sound["part"] = time.during, time.part
        yield statement


def _distinct(sounds: Sequence[Claim]) -> list[Claim]:
    """Each sound once, where it is first named."""
    kept: list[Claim] = []
    for sound in sounds:
        if earlier := next((earlier for earlier in kept if _adds_nothing(sound, earlier)), None):
            earlier["repeats"] = [*earlier.get("repeats", []), sound["span"]]
        else:
            kept.append(sound)
    return kept


def _adds_nothing(sound: Claim, earlier: Claim) -> bool:
    """As "rain" does after "rain falling"."""
    repeats = sound["object"] in ("", earlier["object"]) and sound["action"] in ("", earlier["action"])
    is_then = not _has_time(sound) or (sound["during"], sound["part"]) == (earlier["during"], earlier["part"])
    return repeats and is_then and sound["negated"] == earlier["negated"]


def _group_alternatives(span: Span, sounds: Sequence[Claim]) -> None:
    """Sounds with "or" between them form a group, with any that a bare comma lists before them.

    Denials form none: "no wind or rain" denies both.
    """
    for earlier, later in reversed(list(pairwise(sounds))):
        gap = _between(span, earlier["span"][1], later["span"][0])
        is_listed = gap.strip() == "," and later["alternative"]
        is_offered = "or" in plain_words(gap)[: None if earlier["hedged"] == later["hedged"] else 1]
        if (is_offered or is_listed) and not (earlier["negated"] or later["negated"]):
            later["group"] = earlier["group"] = later["group"] or later["span"][0]
            later["alternative"] = earlier["alternative"] = True


def _with_short_reply(statements: list[Statement], text: str, question: str, tagger: "Tagger") -> list[Statement]:
    """The statements, with what a yes, a no or a letter claims in the one that gives it."""
    choices = answers.options(question)
    asking = answers.asking(answers.stem(question))
    word = answers.choice_in(text, choices) if choices else answers.yes_or_no_word(text)
    if not word or not (choices or answers.opens_with_auxiliary(question)):
        return statements
    reply = choices.get(word.text, word.text)
    says_yes = answers.yes_or_no(reply) if answers.opens_with_auxiliary(asking) else None
    if says_yes is not None:
        claims = _answered(_claims_of(f"{asking}?", tagger), word, is_denial=not says_yes)
    else:
        claims = _answered(_claims_of(reply, tagger), word, is_denial=denies(asking))
        for claim, time in zip(claims, times_in(asking), strict=False):  # "Which sound is heard at the end?"
            claim["during"], claim["part"] = time.during, time.part
        # The option's own words, after its letter, mean what the letter does.
        echoes = [one for one in statements if answers.contains(f"{word.text} {reply}", one.span.text)]
        for own in (own for echo in echoes for own in echo.sounds):
            own["negated"] = own["negated"] != denies(asking)
    return [_joined(one, claims) if one.span.start <= word.start < one.span.end else one for one in statements]


def _claims_of(text: str, tagger: "Tagger") -> list[Claim]:
    return [claim for span in sentences(text)[:1] for claim in read_sentence(span, tagger).claims]


def _answered(asked: Sequence[Claim], word: Span, is_denial: bool) -> list[Claim]:
    """The question's claims, placed on the word that answers it. "No" to "A and B?" denies only one."""
    asked = [claim for claim in asked if not claim["negated"] and not (is_denial and claim["kind"] == "silence")]
    claims = []
    for claim in asked:
        is_either = len(asked) > 1 and claim["alternative"] != is_denial
        answered = claim.copy()
        answered.pop("repeats", None)
        answered["span"] = [word.start, word.end]
        answered["after"] = None
        answered["negated"] = is_denial
        answered["hedged"] = False
        answered["alternative"] = is_either
        answered["group"] = word.end if is_either else None
        claims.append(answered)
    return claims


def _joined(statement: Statement, answered: Sequence[Claim]) -> Statement:
    """A sentence that goes on to say the same in its own words makes the claim once."""
    claims = list(statement.claims)
    for claim in answered:
        own = next((own for own in statement.claims if same_sound(claim, own)), None)
        if own and own["negated"] == claim["negated"] and not _has_time(claim):
            is_apart = not claim["span"][0] <= own["span"][0] < claim["span"][1]
            own["repeats"] = [*[claim["span"]] * is_apart, *own.get("repeats", [])]
        else:
            claims.append(claim)
    return replace(statement, topic="sound", claims=tuple(sorted(claims, key=lambda claim: claim["span"])))


def _in_raw(statement: Statement, plain: PlainAnswer) -> Statement:
    """With its places in the raw reply, in place of those in the plain text."""
    claims = []
    for claim in statement.claims:
        placed = claim.copy()
        placed["span"] = plain.span(*claim["span"])
        placed["after"] = claim["after"] and plain.span(*claim["after"])
        if "repeats" in claim:
            placed["repeats"] = [plain.span(*span) for span in claim["repeats"]]
        claims.append(placed)
    span = Span(statement.span.text, *plain.span(statement.span.start, statement.span.end))
    return replace(statement, span=span, claims=tuple(claims))
