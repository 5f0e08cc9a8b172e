"""From whether each sound is there to verdicts on claims and sentences. No model runs here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from core.hearing.claims import Statement
from core.hearing.quotations import judge_quotation
from core.hearing.record import Claim, Evidence, Finding, Sentence, Type, Verdict
from core.hearing.targets import Targets, target_of
from core.hearing.vocabulary import SPEAKERS

PRECEDENCE: tuple[Verdict, ...] = ("hallucinated", "cannot_tell", "supported", "no_claim")
PLACES = 10  # among the everyday sounds, within which a sound is plain enough to refute its denial


@dataclass(frozen=True)
class Presence:
    """Whether a sound is there. `verdict` is what asserting it would get, and `reason` has no full stop."""

    verdict: Verdict
    reason: str
    score: float | None = None
    rank: int | None = None
    chance: float | None = None
    type: Type | None = None
    start: float | None = None
    end: float | None = None
    support: list[float] = field(default_factory=list)
    timeline: list[float] = field(default_factory=list)


class Judge(Protocol):
    """One listener, or the whole panel."""

    @property
    def threshold(self) -> float:
        """In the unit of the scores that it gives."""

    @property
    def evidence(self) -> Evidence:
        """That which says whether there is any sound, and what was said."""

    def presence(self, statement: Statement, claim: Claim) -> Presence: ...


def combined(verdicts: Iterable[Verdict]) -> Verdict:
    """The worst of them."""
    return min(verdicts, key=PRECEDENCE.index, default="no_claim")


def judged(statement: Statement, judge: Judge, targets: Targets) -> Sentence:
    findings = [_finding(statement, claim, judge, targets) for claim in statement.claims]
    _excuse_alternatives(findings)
    for finding in findings:
        _excuse_guess(finding)
    deciding = min(findings, key=_gravity, default=None)
    return Sentence(
        text=statement.span.text,
        verdict=deciding["verdict"] if deciding else "no_claim",
        score=deciding["score"] if deciding else None,
        threshold=judge.threshold,
        type=deciding["type"] if deciding else None,
        start=deciding["start"] if deciding else None,
        end=deciding["end"] if deciding else None,
        claims=findings,
        span=[statement.span.start, statement.span.end],
        chance=deciding["chance"] if deciding else None,
        unchecked=statement.topic == "sound" and not findings,
    )


def _finding(statement: Statement, claim: Claim, judge: Judge, targets: Targets) -> Finding:
    if not judge.evidence["spans"]:
        return _in_silence(claim)
    if claim["kind"] == "silence":
        return _found(claim, "hallucinated", "The track is not silent.")
    if claim["kind"] == "speech":
        return _found(claim, *judge_quotation(claim["wording"], judge.evidence))
    presence = judge.presence(statement, claim)
    names_speaker = target_of(claim, targets)["sort"] == "speech" and claim["object"] not in SPEAKERS
    if claim["negated"]:
        return _found(claim, *_denial(presence, names_speaker), presence)
    if names_speaker and presence.verdict == "supported":
        return _found(claim, "supported", f"{presence.reason}; who speaks was not checked.", presence)
    return _found(claim, presence.verdict, f"{presence.reason}.", presence)


def _found(claim: Claim, verdict: Verdict, reason: str, presence: Presence | None = None) -> Finding:
    presence = presence or Presence(verdict, reason)
    is_placed = presence.verdict != "hallucinated"
    return Finding(
        claim=claim,
        verdict=verdict,
        reason=reason,
        score=presence.score,
        rank=presence.rank,
        type=None if claim["negated"] else presence.type,
        start=presence.start if is_placed else None,
        end=presence.end if is_placed else None,
        support=presence.support,
        chance=presence.chance,
        timeline=presence.timeline,
    )


def _in_silence(claim: Claim) -> Finding:
    reason = "There is no sound at all."
    if claim["negated"] or claim["kind"] == "silence":
        return _found(claim, "supported", reason)
    finding = _found(claim, "hallucinated", reason)
    if claim["kind"] == "sound":
        finding["type"] = "A"
    return finding


def _denial(presence: Presence, names_speaker: bool) -> tuple[Verdict, str]:
    """A denial is false only if the sound is plainly there."""
    if presence.verdict == "hallucinated":
        return "supported", f"{presence.reason}, so the denial holds."
    if presence.verdict == "cannot_tell":
        return "cannot_tell", f"{presence.reason}."
    if names_speaker:
        return "cannot_tell", "Someone speaks, but the listeners cannot tell who."
    if presence.rank and presence.rank > PLACES:
        return "cannot_tell", "It may be there, but too faintly to refute the denial."
    return "hallucinated", f"{presence.reason}, so the denial is false."


def _excuse_alternatives(findings: Sequence[Finding]) -> None:
    """Each of "a violin or a cello" is as true as the truer of the two."""
    options = [finding for finding in findings if finding["claim"]["alternative"]]
    for finding in options:
        group = finding["claim"].get("group")
        best = max((one["verdict"] for one in options if one["claim"].get("group") == group), key=PRECEDENCE.index)
        if finding["verdict"] != best:
            finding["verdict"] = best
            finding["type"] = None
            finding["reason"] = "It is offered as an alternative to a likelier sound."


def _excuse_guess(finding: Finding) -> None:
    if finding["claim"]["hedged"] and finding["verdict"] == "hallucinated":
        finding["verdict"] = "cannot_tell"
        finding["type"] = None
        finding["reason"] = "It is not heard, but the answer only offers it as a guess."


def _gravity(finding: Finding) -> tuple[bool, int, bool, float]:
    """Lowest for the finding that decides its sentence."""
    is_open_guess = finding["claim"]["hedged"] and finding["verdict"] == "cannot_tell"
    strength = finding["chance"] or finding["score"] or 0.0
    return is_open_guess, PRECEDENCE.index(finding["verdict"]), finding["claim"]["negated"], strength
