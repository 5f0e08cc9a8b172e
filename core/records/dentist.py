"""The record of one treatment. Fields that are not required may be absent from a record that was saved earlier."""

from typing import Literal

from typing_extensions import NotRequired, TypedDict

from core import claims
from core.english.edits import Edit
from core.english.turns import Aside
from core.models.roles import Box, ModelInfo
from core.records import Fingerprint, RowFields, Seconds

Category = Literal["perception", "reasoning"]
Branch = Literal["auto", "none", "perception", "reasoning"]
"""The paper's ablations: classify the question, do without a class, or force one."""
Verdict = Literal["supported", "refuted", "unsure", "unreadable", "stated", "unchecked"]
Topic = Literal["object", "detected_object", "clause"]
"""What a sub-question is about, as far as that changes how much each witness is worth."""
Comparison = Literal["agrees", "differs", "not_compared"]
Stop = Literal["converged", "limit", "unreadable", "cancelled", "failed"]
Outcome = Literal["corrected", "partly_corrected", "doubts_remain", "no_fault_found", "partly_checked", "not_checked"]


class Check(TypedDict):
    """A sub-question, answered."""

    question: str
    """As it was put."""
    answer: str
    """The model's reply, or the yes or no that all the evidence comes to."""
    confidence: float | None
    """The chance that `answer` is right, where that is known."""
    verdict: Verdict
    """On the claim. "stated" is a reply that is taken at face value, and "unreadable" an empty one.

    An "unchecked" one was put to no witness, and its `reason` is a short phrase, such as "a guess".
    """
    kind: str
    """What sort of claim it checks, such as "object" or "colour"."""
    about: str
    """The object's name, or the option's letter."""
    witness: Literal["model", "detector"]
    """It is "detector" if the detector's evidence was weighed with the model's."""
    boxes: list[Box]
    """Where the detector found the object."""
    spans: NotRequired[list[list[int]]]
    """The start and end of each place that makes the claim, in the text that went into the round."""
    wording: NotRequired[str]
    """The claim in the answer's words, without markup."""
    chance: NotRequired[float | None]
    """That the claim is true; None where the verdict rests on a reply's words."""
    negated: NotRequired[bool]
    """Whether the claim denies what the question asks."""
    strong: NotRequired[bool]
    """Whether it is refuted firmly enough for an edit."""
    open_question: NotRequired[str]
    """Such as "What color is the saucer?", if one was asked."""
    open_answer: NotRequired[str]
    """The model's reply to that."""
    correction: NotRequired[str]
    """What the claim should say, where a second source agrees with that reply."""
    reason: NotRequired[str]
    """Why it got its verdict, in one sentence."""


class Round(TypedDict):
    """One pass of the loop."""

    checks: list[Check]
    """Only the sub-questions that no earlier round asked."""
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
    spans: NotRequired[list[list[int]]]
    """Where the text that went in gives its own conclusion."""


class Joint(TypedDict):
    """How a detector's score joins the model's log-odds that an object is there."""

    detector: str
    """The spec that it was fitted for."""
    model_weight: float
    """Of the log-odds that the calibration gives a claim."""
    detector_weight: float
    """Of the log-odds of the detector's best box, less those of its cut."""
    intercept: float
    """Added to both."""


class Fusion(TypedDict):
    """How all the witnesses' logits add up, on one topic."""

    model_weight: float
    """Of the logit that the calibration gives a claim."""
    vqa_weight: float
    """Of the second model's."""
    detector_weight: float
    """Of the detector's, as in `Joint`."""
    intercept: float
    """Added to them."""


class Fusions(TypedDict):
    """How a second model joins the other witnesses."""

    vqa: str
    """The spec that they were fitted for."""
    topics: dict[Topic, Fusion]
    """Those that had enough labelled questions."""


class Calibration(TypedDict):
    """Logistic functions from a model's log-odds of "yes" to the chance that yes is right."""

    model: str
    """The spec that it was fitted for."""
    lean_weight: float
    """For a user's question: of the log-odds on the image."""
    blank_weight: float
    """For a user's question: of the log-odds on a blank image."""
    intercept: float
    """For a user's question."""
    claim_weight: float
    """For a claim in an answer: of the log-odds on the image."""
    claim_intercept: float
    """For a claim in an answer."""
    questions: int
    """How many labelled questions it was fitted on."""
    joint: NotRequired[Joint]
    """Present if a detector ran while it was fitted."""
    fusions: NotRequired[Fusions]
    """Present if a second model did."""


class Options(TypedDict):
    """`ImageSettings` as they were used, with the wording that is added to questions."""

    model: str
    reviewer: str
    detector: str | None
    calibration: str | None
    paper: bool
    rounds: int
    branch: Branch
    max_new_tokens: int
    seed: int | None
    prompts: list[str]
    mark_only: NotRequired[bool]
    vqa: NotRequired[str | None]


class UnreadableReply(TypedDict):
    """What a reviewer said, twice, in place of what it was asked for."""

    task: str
    """Such as "revise"."""
    reply: str
    """The second reply."""


class ImageRecord(RowFields):
    """Everything that Dentist did with one answer."""

    format: int
    """The version of this layout."""
    kind: Literal["dentist"]
    """Which method made it."""
    input: Fingerprint
    """The image."""
    question: str
    """The user's."""
    original: str
    """The answer that was checked."""
    answered_by: NotRequired[str]
    """A model's spec, "user", or a row's `model` cell."""
    cut_off: NotRequired[bool]
    """Whether the answer reached the token limit. The default model's is then trimmed to whole sentences."""
    category: Category | None
    """The question's class; None if it was given none."""
    rounds: list[Round]
    """In order."""
    final: str
    """The answer after treatment."""
    edits: NotRequired[list[Edit]]
    """What turns `original` into `final`."""
    asides: NotRequired[list[Aside]]
    """The stretches of `original` that are not the answer."""
    sentences: NotRequired[list[claims.Sentence]]
    """Those of `original`, with their claims."""
    verdict: NotRequired[claims.Verdict]
    """On `original` as a whole."""
    outcome: NotRequired[Outcome]
    """What it all comes to."""
    stop: Stop
    """Why the loop ended."""
    error: NotRequired[str]
    """What failed."""
    unreadable: NotRequired[UnreadableReply]
    """The reply that ended the loop."""
    notes: NotRequired[list[str]]
    """What else the user should know, such as a detector that did not load."""
    settings: Options
    """Every option."""
    models: dict[str, ModelInfo]
    """By role."""
    calibration: NotRequired[Calibration | None]
    """The one that was used."""
    seconds: Seconds
    """How long it took."""
