"""From evidence to verdicts. No model runs here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

import numpy as np

from core.english.answers import plain_words
from core.hearing.claims import Claim, claims_of
from core.hearing.evidence import Evidence, Trace, head_text
from core.hearing.rivals import Type, type_of
from core.hearing.vocabulary import PHRASES

Verdict = Literal["hallucinated", "cannot_tell", "supported", "no_claim"]
PRECEDENCE: tuple[Verdict, ...] = ("hallucinated", "cannot_tell", "supported", "no_claim")

# Places among the vocabulary.
LEADING = 3
NEAR_THE_TOP = len(PHRASES) // 10
PLAUSIBLE = len(PHRASES) // 3
# Shares of a quotation's words that the transcript has in order.
QUOTED, MISQUOTED = 0.75, 0.4
HEAD_THRESHOLD, HEAD_MARGIN = 0.5, 0.05


@dataclass(frozen=True)
class Cut:
    """Scores from `threshold` up support a claim. Those within `margin` below it are close calls."""

    threshold: float
    margin: float


@dataclass(frozen=True)
class Finding:
    """The verdict on one claim. `start` and `end` are the seconds of its best support, unless that is none."""

    claim: Claim
    verdict: Verdict
    reason: str
    score: float | None = None
    rank: int | None = None
    type: Type | None = None
    start: float | None = None
    end: float | None = None
    support: Trace = ()


@dataclass(frozen=True)
class Sentence:
    """A sentence with the figures of the claim that decides it."""

    text: str
    verdict: Verdict
    score: float | None
    threshold: float
    type: Type | None
    start: float | None
    end: float | None
    claims: tuple[Finding, ...]


def combined(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=PRECEDENCE.index, default="no_claim")


def judge(sentence: str, evidence: Evidence, cut: Cut) -> Sentence:
    findings = _excuse_alternatives([_finding(sentence, claim, evidence, cut) for claim in claims_of(sentence)])
    if not findings:
        return Sentence(sentence, "no_claim", None, cut.threshold, None, None, None, ())
    worst = min(findings, key=lambda one: (PRECEDENCE.index(one.verdict), one.claim.negated, one.score or 0))
    return Sentence(sentence, worst.verdict, worst.score, cut.threshold, worst.type, worst.start, worst.end, findings)


def _finding(sentence: str, claim: Claim, evidence: Evidence, cut: Cut) -> Finding:
    if not evidence.spans:
        is_true = claim.negated or claim.kind == "silence"
        kind: Type | None = "A" if claim.kind == "sound" and not is_true else None
        return Finding(claim, "supported" if is_true else "hallucinated", "There is no sound at all.", type=kind)
    if claim.kind == "silence":
        return Finding(claim, "hallucinated", "The track is not silent.")
    if claim.kind == "speech":
        return _speech(claim, evidence.transcript)
    return _sound(claim, evidence, cut, evidence.head.get(head_text(sentence, claim)))


def _sound(claim: Claim, evidence: Evidence, cut: Cut, by_head: Trace | None) -> Finding:
    support = by_head or evidence.phrases[claim.phrase]
    window = int(np.argmax(support))
    score, rank = support[window], evidence.rank(claim.phrase, window)
    presence = _by_score(score, cut) if by_head else _by_score_and_rank(score, rank, len(support), cut)
    reason = f"It ranks {rank} among {len(PHRASES)} everyday sounds."
    finding = Finding(claim, presence, reason, score, rank, support=support)
    if presence != "hallucinated":
        finding = replace(finding, start=evidence.spans[window][0], end=evidence.spans[window][1])
    if claim.negated:
        return replace(finding, verdict=_denial(presence, rank))
    return replace(finding, type=type_of(claim, evidence)) if presence == "hallucinated" else finding


def _by_score(score: float, cut: Cut) -> Verdict:
    if score >= cut.threshold:
        return "supported"
    return "hallucinated" if score < cut.threshold - cut.margin else "cannot_tell"


def _by_score_and_rank(score: float, rank: int, windows: int, cut: Cut) -> Verdict:
    """The two must agree. The more windows, the likelier a good rank by luck, so the better it has to be."""
    match _by_score(score, cut):
        case "supported" if rank <= max(LEADING, PLAUSIBLE // ((windows + 1) // 2)):
            return "supported"
        case "cannot_tell" if rank <= LEADING:
            return "supported"
        case "hallucinated" if rank > NEAR_THE_TOP:
            return "hallucinated"
        case _:
            return "cannot_tell"


def _denial(presence: Verdict, rank: int) -> Verdict:
    """ "There is no music" is false only if music is plainly there."""
    if presence == "hallucinated":
        return "supported"
    return "hallucinated" if presence == "supported" and rank <= LEADING else "cannot_tell"


def _speech(claim: Claim, transcript: str | None) -> Finding:
    if transcript is None:
        return Finding(claim, "cannot_tell", "CLAP cannot check wording. The whisper listener can.")
    share = _share_spoken(plain_words(claim.wording), plain_words(transcript))
    verdict = _by_score(share, Cut(QUOTED, QUOTED - MISQUOTED))
    return Finding(claim, verdict, f"The transcript has {share:.0%} of these words, in order.")


def _share_spoken(quoted: Sequence[str], spoken: Sequence[str]) -> float:
    """Only a stretch little longer than the quotation counts: a long transcript has any few words somewhere."""
    starts = [place for place, word in enumerate(spoken) if word in quoted]
    stretches = (spoken[start : start + len(quoted) * 3 // 2] for start in starts)
    matches = (SequenceMatcher(None, quoted, stretch, autojunk=False).get_matching_blocks() for stretch in stretches)
    return max((sum(block.size for block in blocks) / len(quoted) for blocks in matches), default=0.0)


def _excuse_alternatives(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    """ "A violin or a cello" is as true as the truer of the two."""
    options = [finding.verdict for finding in findings if finding.claim.alternative]
    best = max(options, key=PRECEDENCE.index, default=PRECEDENCE[-1])
    return tuple(
        replace(finding, verdict=best, type=None, reason="It is offered as an alternative to a likelier sound.")
        if finding.claim.alternative and finding.verdict != best
        else finding
        for finding in findings
    )
