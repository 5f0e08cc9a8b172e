"""The claims and the verdict of either kind of record, in one form, so that they can be counted alike."""

from dataclasses import dataclass
from typing import Literal

from core.claims import Finding
from core.hearing.targets import target_of
from core.records.dentist import Check, ImageRecord, Round
from core.records.hear import SoundRecord
from core.records.saved import Record
from core.render.marks import State, marks_of, wording_of

Verdict = Literal["hallucinated", "undecided", "supported", "no_claim", "failed"]
"""From worst to best, and then the two that only a whole answer can have."""

# The verdicts of marks, checks, comparisons and treatments. "stated" is a reply that no one weighed.
VERDICTS: dict[str, Verdict] = {
    "hallucinated": "hallucinated",
    "struck": "hallucinated",
    "refuted": "hallucinated",
    "differs": "hallucinated",
    "corrected": "hallucinated",
    "partly_corrected": "hallucinated",
    "cannot_tell": "undecided",
    "doubt": "undecided",
    "unsure": "undecided",
    "unreadable": "undecided",
    "stated": "undecided",
    "not_compared": "undecided",
    "doubts_remain": "undecided",
    "supported": "supported",
    "agrees": "supported",
    "no_fault_found": "supported",
    "no_claim": "no_claim",
    "not_checked": "no_claim",
}


@dataclass(frozen=True)
class Claim:
    """One claim of an answer, with its verdict."""

    text: str
    """Its wording, or the sub-question that checked it."""
    subject: str
    """A name that it shares with the same claim in other answers, such as "dog barking"."""
    kind: str
    verdict: Verdict
    reason: str
    chance: float | None = None
    """That the claim is true."""
    is_guess: bool = False
    start: float | None = None
    """The second from which its sound is heard."""
    end: float | None = None


def claims_of(record: Record) -> list[Claim]:
    """What the answer claimed before any correction."""
    if record["kind"] == "hear":
        return [_sound_claim(mark.finding, mark.state, record) for mark in marks_of(record) if mark.finding]
    if not record["rounds"]:
        return []
    first = record["rounds"][0]  # later rounds check the revisions, which are not the model's work
    claims = [_image_claim(check) for check in first["checks"]]
    if not claims and "comparison" in first:
        claims.append(_conclusion(first, record))
    return claims


def verdict_of(record: Record) -> Verdict:
    """The verdict on the whole answer, as it was before any correction."""
    if "error" in record or record["stop"] == "cancelled":
        return "failed"
    if record["kind"] == "hear":
        return VERDICTS[record["verdict"] or "no_claim"]
    verdicts = {claim.verdict for claim in claims_of(record)}
    if "hallucinated" in verdicts:  # even if it was only marked
        return "hallucinated"
    if verdicts and record["outcome"] == "not_checked":  # it claims something, which could not be settled
        return "undecided"
    return VERDICTS[record["outcome"]]


def _sound_claim(finding: Finding, state: State, record: SoundRecord) -> Claim:
    """It is counted as it is marked, so that a false guess is only undecided."""
    claim = finding["claim"]
    subject = target_of(claim, record.get("targets", {}))["phrase"]
    if claim["kind"] == "speech":
        subject = "quoted words"
    elif claim["kind"] == "silence":
        subject = "silence"

    chance = finding.get("chance")
    if claim["negated"] and claim["kind"] == "sound":
        subject = f"{subject} (denied)"
        if chance is not None:
            chance = round(1 - chance, 4)
    return Claim(
        text=wording_of(claim),
        subject=subject.lower(),
        kind=claim["kind"],
        verdict=VERDICTS[state],
        reason=finding["reason"],
        chance=chance,
        is_guess=claim["hedged"],
        start=finding["start"],
        end=finding["end"],
    )


def _image_claim(check: Check) -> Claim:
    subject = check["about"].lower()
    if check["kind"] == "option" or not subject:
        subject = check["question"]
    elif check["kind"] in ("count", "colour", "position"):
        subject = f"{subject} ({check['kind']})"
    elif check["kind"] == "answer":
        subject = f"{subject} (yes or no)"
    verdict = VERDICTS[check["verdict"]]
    if verdict == "hallucinated" and not check.get("strong", True):
        verdict = "undecided"
    return Claim(
        text=check["question"],
        subject=subject,
        kind=check["kind"],
        verdict=verdict,
        reason=check.get("reason", check["answer"]),
        chance=check.get("chance"),
    )


def _conclusion(first: Round, record: ImageRecord) -> Claim:
    """An answer that was checked by reasoning is one claim."""
    reason = "The model's steps reached no conclusion."
    if conclusion := first.get("conclusion"):
        reason = f"Step by step, the model concludes: {conclusion}"
    return Claim(
        text=record["question"],
        subject="a conclusion",
        kind="conclusion",
        verdict=VERDICTS[first["comparison"]],
        reason=reason,
    )
