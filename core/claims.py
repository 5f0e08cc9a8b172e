"""The result of either method: an answer's sentences, the claims in each, and their verdicts.

Whatever marks text, counts claims or works out a rate reads these, and never asks which method made them.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

from typing_extensions import NotRequired, TypedDict

from core.models.roles import Box

Verdict = Literal["hallucinated", "cannot_tell", "supported", "no_claim"]
PRECEDENCE: tuple[Verdict, ...] = ("hallucinated", "cannot_tell", "supported", "no_claim")
CHANCE_OF_VERDICT: dict[Verdict, float] = {"hallucinated": 0.0, "cannot_tell": 0.5, "supported": 1.0}
Type = Literal["A", "B", "C"]
"""The audio paper's types of hallucination: all wrong, the action wrong, or the object wrong."""

Places = Sequence[Sequence[int]]


class Claim(TypedDict):
    """What a stretch of the answer says."""

    kind: str
    """What sort of claim it is, such as "sound", "speech" (quoted words), "silence", "object" or "colour"."""
    wording: str
    """The answer's words, or the question's if the answer is a yes or no."""
    span: NotRequired[list[int]]
    """Its start and end in the answer, in characters. It is absent if the claim could not be placed."""
    repeats: NotRequired[list[list[int]]]
    """The other spans that make the same claim."""
    object: str
    """What it is about, such as "dog". It may be empty."""
    action: str
    """What that does, such as "barking". It may be empty."""
    negated: bool
    """Whether it is denied."""
    hedged: bool
    """Whether it is only a guess."""
    qualified: NotRequired[bool]
    """Whether a denial says more than was checked, as "not speaking French" does, and so cannot be refuted."""
    alternative: bool
    """Whether it is one of several that are joined by "or"."""
    group: NotRequired[int | None]
    """A number that it shares with its alternatives."""
    during: NotRequired[list[float] | None]
    """The seconds that the answer gives for it."""
    part: NotRequired[Literal["start", "middle", "end", "first half", "second half"] | None]
    """The part of the clip that the answer puts it in."""
    after: NotRequired[list[int] | None]
    """The span of the claim that it is said to follow."""


class SoundEvidence(TypedDict, total=False):
    """What listeners found of a claim."""

    score: float | None
    """The lead listener's best score for the sound, in its own unit."""
    rank: int | None
    """The sound's place among the everyday sounds, from 1."""
    type: Type | None
    """The type of a hallucination, if what is heard instead is clear."""
    start: float | None
    """The second from which the sound is best heard; None if it is not heard."""
    end: float | None
    """The second until which it is best heard."""
    instead: str
    """What is heard in its place, such as "cello"."""
    support: list[float]
    """The lead listener's score in each of its windows."""
    timeline: list[float]
    """How clearly the sound is heard, from 0 to 1, in equal stretches of the whole clip."""


class ImageEvidence(TypedDict, total=False):
    """What witnesses said of a claim."""

    question: str
    """The sub-question that checked it."""
    answer: str
    """The reply to that."""
    witnesses: dict[str, bool | None]
    """Each witness's own yes or no, by its role. It is None for one that was undecided."""
    open_question: str
    """A question such as "What color is the saucer?", if one was asked."""
    open_answer: str
    """The model's reply to that."""
    believed: bool
    """Whether the reply is taken at face value, as in the published method, and so judges nothing."""
    boxes: list[Box]
    """Where a detector found its object."""


class Finding(SoundEvidence, ImageEvidence):
    """A claim, with its verdict and the evidence for that."""

    claim: Claim
    """What was judged."""
    verdict: Verdict
    """The verdict, which is never "no_claim"."""
    reason: str
    """Why it got that verdict, in one sentence."""
    chance: NotRequired[float | None]
    """The chance that what it names is there. For a denial, that is the chance that the denial is false."""
    subject: NotRequired[str]
    """A name that it shares with the same claim in other answers, such as "dog barking"."""
    edit: NotRequired[Literal["removed", "replaced", "kept"]]
    """What became of a hallucination, where the answer is corrected in place."""
    correction: NotRequired[str]
    """The words that were put in its place."""
    stands: NotRequired[bool]
    """Whether a claim in doubt only lacks confirmation, and no witness disputes it."""
    unchecked: NotRequired[bool]
    """Whether it cannot be told because nothing could check it. Its `reason` is then a short phrase."""


class Sentence(TypedDict):
    """A sentence of the answer. One about sound also has the figures of the claim that decides it."""

    text: str
    """Its words, without any list marker."""
    span: NotRequired[list[int]]
    """Its start and end in the answer, in characters."""
    verdict: Verdict
    """The verdict of its worst claim. A guess that cannot be confirmed counts only if there is no other claim."""
    claims: list[Finding]
    """Its claims, in the order of the text."""
    unchecked: NotRequired[bool]
    """Whether it seems to claim something that was not checked."""
    reason: NotRequired[str]
    """Why it was not checked, in a short phrase such as "not in English"."""
    chance: NotRequired[float | None]
    score: NotRequired[float | None]
    threshold: NotRequired[float]
    """The lead listener's threshold, in the unit of `score`."""
    type: NotRequired[Type | None]
    start: NotRequired[float | None]
    end: NotRequired[float | None]


class Scores(TypedDict):
    """The two numbers by which answers can be ranked or filtered."""

    score: float | None
    """From 0 to 1, higher for a more faithful answer. It is None if no claim was checked."""
    share_checked: float | None
    """The share of the answer's claims that were put to a witness. It is None if the answer claims nothing."""


def combined(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the worst of the verdicts."""
    return min(verdicts, key=PRECEDENCE.index, default="no_claim")


def left_unchecked(sentence: Sentence, reason: str) -> Sentence:
    """Say why some of a sentence was not checked, which keeps it from being supported."""
    return sentence | {"verdict": combined([sentence["verdict"], "cannot_tell"]), "unchecked": True, "reason": reason}


def findings(sentences: Iterable[Sentence]) -> list[Finding]:
    """Return every claim, as it is marked and counted."""
    return [_in_sentence(finding, sentence) for sentence in sentences for finding in sentence["claims"]]


def counts(sentences: Iterable[Sentence]) -> Counter[Verdict]:
    """Count the claims that have each verdict."""
    return Counter(finding["verdict"] for finding in findings(sentences))


def scores(sentences: Sequence[Sentence]) -> Scores:
    """Score an answer by its least likely claim, so that padding it with true ones gains nothing.

    A sentence that was not checked, and in which no claim was found, counts as one claim.
    """
    found = findings(sentences)
    checked = [finding for finding in found if not finding.get("unchecked")]
    unread = [sentence for sentence in sentences if sentence.get("unchecked") and not sentence["claims"]]
    total = len(found) + len(unread)
    return Scores(
        score=min(map(chance_true, checked), default=None),
        share_checked=round(len(checked) / total, 4) if total else None,
    )


def chance_true(finding: Finding) -> float:
    """Return the chance that a checked claim is true. A verdict that rests on no measured chance stands in for one."""
    chance = finding.get("chance")
    if chance is None:
        return CHANCE_OF_VERDICT[finding["verdict"]]
    return round(1 - chance, 4) if finding["claim"]["negated"] else chance


def claim_of(kind: str, wording: str, places: Places, about: str = "", negated: bool = False) -> Claim:
    """Make a plain assertion or denial, at the first of its places."""
    claim = Claim(kind=kind, wording=wording, object=about, action="", negated=negated, hedged=False, alternative=False)
    if places:
        claim["span"] = list(places[0])
    if places[1:]:
        claim["repeats"] = [list(place) for place in places[1:]]
    return claim


def places_of(finding: Finding) -> list[list[int]]:
    """Return the span of a claim, and those of its repeats."""
    claim = finding["claim"]
    return [claim["span"], *claim.get("repeats", [])] if "span" in claim else []


def _in_sentence(finding: Finding, sentence: Sentence) -> Finding:
    """A stored record may call a guess or an alternative false in a sentence that it does not condemn."""
    if finding["verdict"] == "hallucinated" and sentence["verdict"] != "hallucinated":
        return {**finding, "verdict": "cannot_tell"}
    return finding
