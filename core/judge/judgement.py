"""Turn a judge's reply into the answer's sentences and claims, and trust it no further than its quotes can be found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import shorten

from rapidfuzz.fuzz import partial_ratio

from core.claims import PRECEDENCE, Finding, Sentence, claim_of, combined, left_unchecked
from core.english.edits import Edit
from core.english.sentences import Span, sentences
from core.english.turns import Aside, body_of
from core.judge.quotes import corrections, locate, overlaps, plain
from core.judge.reply import JudgeReply, QuotedClaim

NOT_QUOTED = "the judge gave no verdict on it"
MISQUOTED = "the judge found a fault near here, but did not quote it exactly"
TOO_SMALL = "It may be too small a model to be a judge."
NEAR_MISS = 75  # of 100: how like a part of a sentence a quote must be, to be taken for a misquotation of it


@dataclass(frozen=True)
class Judgement:
    """What a judge has decided of an answer so far. Only a finished one has edits and notes."""

    reply: JudgeReply
    asides: list[Aside]
    sentences: list[Sentence]
    edits: list[Edit]
    notes: list[str]


def _blanked(answer: str, asides: Sequence[Aside]) -> str:
    """Return the answer at its own length, with spaces in the place of `asides`."""
    for aside in asides:
        start, end = aside["span"]
        answer = answer[:start] + " " * (end - start) + answer[end:]
    return answer


def shown_of(answer: str, asides: Sequence[Aside]) -> str:
    """Return what a judge is shown of a raw reply: not its thinking, its echoed prompt or a turn that it made up."""
    return _blanked(answer, [aside for aside in asides if aside["kind"] != "markup"])


def judgement_of(answer: str, question: str, reply: JudgeReply, may_edit: bool = False) -> Judgement:
    """Place the reply's claims in the answer. Every span counts in `answer` as it was given."""
    asides = body_of(answer, question).asides
    spans = sentences(_blanked(answer, asides))
    located = locate([claim.quote for claim in reply.claims], shown_of(answer, asides))
    placed = []
    lost = []
    for claim, places in zip(reply.claims, located, strict=True):
        if _are_one_claim(places, spans):
            placed += [_finding(claim, place, may_edit) for place in places]
        else:
            lost.append(claim)
    found = _without_conflicts(placed)
    edits = corrections(answer, spans, found) if may_edit else []
    return Judgement(reply, asides, list(_sentences(answer, spans, found, lost)), edits, _notes(lost, found))


def _are_one_claim(places: Sequence[Span], spans: Sequence[Span]) -> bool:
    """Tell whether a quote has one place in the sentences, or else one in each repeat of the same sentence."""
    holding = [span.text for span in spans if any(span.start < one.end and one.start < span.end for one in places)]
    if len(places) == 1:
        return bool(holding)
    return len(holding) == len(places) and len(set(holding)) == 1


def _finding(quoted: QuotedClaim, place: Span, may_edit: bool) -> Finding:
    claim = claim_of("statement", " ".join(place.text.replace("**", "").split()), [(place.start, place.end)])
    finding = Finding(claim=claim, verdict=quoted.verdict, reason=quoted.reason, question=quoted.question)
    if may_edit and quoted.verdict == "hallucinated" and quoted.instead:
        finding["correction"] = quoted.instead
    return finding


def _without_conflicts(placed: Sequence[Finding]) -> list[Finding]:
    """Keep the worst verdict on the same words, and no tick on words that hold a fault. Keep the text's order."""
    kept: list[Finding] = []
    for finding in sorted(placed, key=lambda finding: PRECEDENCE.index(finding["verdict"])):
        start, end = finding["claim"]["span"]
        inside = [other for other in kept if start <= other["claim"]["span"][0] and other["claim"]["span"][1] <= end]
        is_repeat = any(other["claim"]["span"] == [start, end] for other in inside)
        hides_a_fault = finding["verdict"] == "supported" and any(other["verdict"] != "supported" for other in inside)
        if not (is_repeat or hides_a_fault):
            kept.append(finding)
    return sorted(kept, key=lambda finding: finding["claim"]["span"])


def _sentences(
    answer: str, spans: Sequence[Span], found: Sequence[Finding], lost: Sequence[QuotedClaim]
) -> Iterator[Sentence]:
    """List each claim in the first sentence that it touches. It bears on every sentence that it touches."""
    faults = [plain(claim.quote).lower() for claim in lost if claim.verdict != "supported"]
    earlier: list[Finding] = []
    for span in spans:
        made = [finding for finding in found if overlaps(finding, span)]
        if not (made or any(map(str.isalnum, span.text))):  # such as the rule of a table
            continue
        verdicts = [finding["verdict"] for finding in made]
        own = [finding for finding in made if finding not in earlier]
        earlier = made
        text = answer[span.start : span.end]
        sentence = Sentence(text=text, span=[span.start, span.end], verdict=combined(verdicts), claims=own)
        is_misquoted = any(partial_ratio(fault, plain(text).lower()) >= NEAR_MISS for fault in faults)
        if is_misquoted or not made:
            sentence = left_unchecked(sentence, MISQUOTED if is_misquoted else NOT_QUOTED)
        yield sentence


def _notes(lost: Sequence[QuotedClaim], found: Sequence[Finding]) -> list[str]:
    if not lost:
        return []
    quotes = shorten("; ".join(f"“{claim.quote}” ({claim.verdict.replace('_', ' ')})" for claim in lost), 300)
    note = f"These quotes of the judge’s have no one place in the answer, so they mark nothing: {quotes}."
    return [note if found else f"{note} {TOO_SMALL}"]
