"""The record of what Dentist did with one answer."""

from typing import Literal

from typing_extensions import NotRequired, TypedDict

from core import claims
from core.english.edits import Edit
from core.fits import Fit
from core.records import CheckOptions, CheckRecord, Fingerprint

Category = Literal["perception", "reasoning"]
Branch = Literal["auto", "none", "perception", "reasoning"]
"""The paper's ablations: classify the question, do without a class, or force one."""
Comparison = Literal["agrees", "differs", "not_compared"]
Stop = Literal["converged", "limit", "unreadable", "cancelled", "failed"]
Outcome = Literal["corrected", "partly_corrected", "doubts_remain", "no_fault_found", "partly_checked", "not_checked"]


class Check(claims.Finding):
    """A claim as one round judged it. Its spans count in the text that went into that round.

    `kind`, `about` and `spans` repeat the claim's kind, its object and its places.
    """

    kind: str
    about: str
    spans: list[list[int]]
    confidence: float | None
    """The chance that `answer` is right, where that is known."""
    witness: Literal["model", "detector"]
    """It is "detector" if the detector's evidence was weighed with the model's."""


class Round(TypedDict):
    """One pass of the loop."""

    checks: list[Check]
    """The claims that no earlier round judged."""
    reasoning: str | None
    """The model's steps."""
    revised: str | None
    """The round's result."""
    same: bool | None
    """Whether that agrees with what went in."""
    cut_off: NotRequired[bool]
    """Whether the steps reached the token limit."""
    conclusion: NotRequired[str]
    """What the steps come to."""
    comparison: NotRequired[Comparison]
    """How the answer stands to that."""
    edits: NotRequired[list[Edit]]
    """What turns the text that went in into `revised`."""
    premises: NotRequired[list[Check]]
    """The checks of what the steps say is in the image. Their spans count in the steps."""
    concluded: NotRequired[claims.Finding]
    """The verdict that the steps give on the answer's own conclusion."""


class Calibration(TypedDict):
    """The fits that turn the witnesses' log-odds of yes into the chance that yes is right."""

    model: str
    """The spec of the model under test that it was fitted for."""
    witnesses: dict[str, str]
    """The spec of each witness that it was fitted with, by the witness's name."""
    questions: int
    """How many labelled questions it was fitted on."""
    fits: dict[str, Fit]
    """The model's own fits are "claim" and "question". Each other is named like "object: detector, vqa"."""


class Options(CheckOptions):
    """`ImageSettings` as they were used, with the wording that is added to questions."""

    model: str
    reviewer: str
    detector: str | None
    paper: bool
    rounds: int
    branch: Branch
    prompts: list[str]
    mark_only: NotRequired[bool]
    vqa: NotRequired[str | None]


class UnreadableReply(TypedDict):
    """The second of two replies that a reviewer gave to a task such as "revise", neither in the form asked for."""

    task: str
    reply: str


class ImageRecord(CheckRecord):
    """Everything that Dentist did with one answer."""

    kind: Literal["dentist"]
    input: Fingerprint
    original: str
    """The answer that was checked."""
    category: Category | None
    """The question's class; None if it was given none."""
    cannot_judge: NotRequired[str]
    """What the image is, such as "a chart", if the built-in witnesses cannot read it."""
    rounds: list[Round]
    final: str
    """The answer after treatment."""
    verdict: claims.Verdict
    """The verdict on `original` as a whole."""
    outcome: Outcome
    stop: Stop
    unreadable: NotRequired[UnreadableReply]
    """The reply that ended the loop."""
    settings: Options
    calibration: Calibration | None
