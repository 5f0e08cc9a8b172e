"""The record of one check of an answer against a soundtrack."""

from typing import Literal, cast

from typing_extensions import NotRequired, TypedDict

from core import claims
from core.claims import Sentence, Type, Verdict
from core.english.edits import Edit
from core.english.turns import Aside
from core.fits import Fit
from core.models.roles import ModelInfo
from core.records import Fingerprint, RowFields, Seconds

Kind = Literal["sound", "speech", "silence"]
Voice = Literal["man", "woman", "child", "girl"]


class Heard(TypedDict):
    """A sound that a listener does hear."""

    wording: str
    """Its name."""
    score: float
    """In the listener's unit; for YAMNet, the chance that it gives the class."""
    start: float
    """The second from which it is best heard."""
    end: float
    """The second until which it is."""
    clear: bool
    """Whether it is sure enough to be shown as more than a guess."""
    named: NotRequired[bool]
    """Whether the answer says that it is there."""


class Sibling(TypedDict):
    """Another sound of a claimed sound's family, which is heard where that would be."""

    wording: str
    """Its name."""
    margin: float
    """By how much the claimed sound leads it; in logarithms of chance, or in standard deviations."""
    type: Type
    """Of the claim, if this is the true sound."""
    clear: bool
    """Whether it is heard well enough to be named as what is there."""
    family: NotRequired[str]
    """What both are a kind of, if that is heard."""


class Peak(TypedDict):
    """Where a listener that hears every moment finds a sound."""

    start: float
    """In seconds."""
    end: float
    """In seconds."""
    timeline: list[float]
    """As in a finding."""
    sustained: float
    """The logarithm of its mean level, in the ten seconds that hold most of it. The rest are of those seconds too."""
    masking: float
    """The mean chance of speech or music."""
    likeness: float
    """How near its own classes are to it in meaning, as a cosine."""
    sibling: NotRequired[Sibling]
    """The one that does best against it."""
    source: NotRequired[str]
    """The class that stands for its source, if none stands for its action."""


class Scores(TypedDict):
    """All that a listener measured. Verdicts are drawn from this alone, so a threshold moves without a model."""

    spans: list[list[float]]
    """The first and last second of each window that it heard. Silent windows are left out."""
    phrases: dict[str, list[float]]
    """The score of each claimed or everyday sound, in each window."""
    sentences: dict[str, list[float]]
    """The score of each whole sentence, in each window."""
    head: dict[str, list[float]]
    """A trained head's chance that each text is true, in each window."""
    transcript: str | None
    """The words that it heard, if the answer quotes any and it can hear words."""
    asked: NotRequired[list[str]]
    """The claimed sounds that it listened for, if another listener had settled the rest."""
    peaks: NotRequired[dict[str, Peak]]
    """Of each claimed sound, and of each stretch that one is claimed in, if it hears every moment."""
    voiced: NotRequired[list[list[float]]]
    """Each run of clear pitch in speech: its start, its seconds, its pitch in Hz, and the chance of a child."""
    classes: NotRequired[list[Heard]]
    """Its own strongest classes, if it has any."""
    partial: NotRequired[bool]
    """Whether the transcript leaves out some of the clip."""


class WholeSentence(TypedDict):
    """A sentence as the paper judges it."""

    text: str
    """The sentence."""
    verdict: Verdict
    """By its score alone."""
    score: float | None
    """Its best in any window; None if the clip is silent."""


class PaperRule(TypedDict):
    """The published rule on its own: a sentence is hallucinated if its score is under the threshold."""

    verdict: Verdict
    """That of the worst sentence."""
    threshold: float
    """The paper's, for CLAP."""
    sentences: list[WholeSentence]
    """Every sentence of the answer."""


class Result(TypedDict):
    """One listener's own result."""

    verdict: Verdict
    """That of the worst sentence."""
    threshold: float
    """The score from which a sound is supported."""
    margin: float
    """A score within this under the threshold is a close call."""
    unit: str
    """What its scores are."""
    scale: list[float]
    """The usual lowest and highest score."""
    caveat: str
    """How far to trust it."""
    is_cosine: bool
    """Whether it is a CLAP, for which `paper_rule` was published."""
    sentences: list[Sentence]
    """Every sentence of the answer."""
    corrected: str
    """The answer without what this listener refutes."""
    heard: list[Heard]
    """Its own guesses, best first."""
    paper_rule: PaperRule
    """The paper's zero-shot classifier."""
    paper_head: PaperRule | None
    """The paper's trained classifier, if a head was given."""
    evidence: Scores
    """What all this was drawn from."""


class Failure(TypedDict):
    """A listener that gave no result."""

    error: str
    """Why not."""


class Panel(TypedDict):
    """How the listeners' evidence became one verdict."""

    listeners: list[str]
    """The specs of those that were weighed."""
    unfitted: list[str]
    """Those that have no fit. They are shown, and move no verdict."""
    fit: Fit
    """As it was used, with any cuts that the user chose."""


class Target(TypedDict):
    """What the listeners listen for, to check a claimed sound."""

    phrase: str
    """Such as "dog barking". Every claim of speech has the same one."""
    hard_to_hear: float
    """How much it is like the brief or featureless sounds that listeners often miss, from 0 to 1."""
    siblings: NotRequired[list[str]]
    """The everyday sounds that are nearest to it in meaning, without being it."""
    voices: NotRequired[list[Voice]]
    """Whose voice it is said to be."""


class Repeat(TypedDict):
    """A claim of the real answer, beside the answer without sound."""

    wording: str
    """The claim's."""
    also_without_sound: bool
    """Whether the describer makes it with nothing to hear."""


class Control(TypedDict):
    """The result of "Did it listen?"."""

    answer: str
    """The describer's, over a soundtrack of zeros."""
    cut_off: bool
    """Whether that reached the token limit."""
    claims: list[Repeat]
    """Each sound that the real answer asserts."""


class SoundInput(Fingerprint):
    """The clip, with the sound that was heard."""

    seconds: float
    """Its length."""
    sound: Literal["none", "silent", "audible"]
    """It is "none" without a sound track."""
    waveform: list[float]
    """The peak level in equal stretches."""


class HeadInfo(Fingerprint):
    """A trained head's file."""

    listener: str
    """The spec that it was trained for."""


class SoundOptions(TypedDict):
    """`SoundSettings` as they were used."""

    describer: str
    listeners: list[str]
    head: HeadInfo | None
    thresholds: dict[str, float]
    control: bool
    max_new_tokens: int
    seed: int | None
    calibration: str | None
    cuts: list[float] | None
    judge: NotRequired[str | None]


class SoundRecord(RowFields, claims.Scores):
    """Everything that was found of one answer about one clip."""

    format: int
    """The version of this layout."""
    kind: Literal["hear"]
    """Which method made it."""
    input: SoundInput
    """The clip."""
    soundtrack: NotRequired[Fingerprint]
    """The file whose sound took the place of the clip's own."""
    notes: list[str]
    """What else the user should know, such as which track was heard."""
    question: str
    """As it was put to the describer."""
    answer: str
    """The text that was judged."""
    opening: str
    """The start of `answer`, where we wrote it for a describer that cannot hear."""
    answered_by: str
    """A model's spec, "user", or a row's `model` cell."""
    cut_off: bool
    """Whether the answer reached the token limit."""
    declined: bool
    """Whether the answer refuses to say what is heard, and claims nothing."""
    asides: list[Aside]
    """The stretches of `answer` that are not the answer, such as thinking."""
    listener: str | None
    """The key of `listeners` in whose unit the scores of `sentences` are."""
    panel: Panel | None
    """None if the verdicts are that listener's alone, as with a head or a threshold of the user's."""
    targets: dict[str, Target]
    """For each claimed sound, by its object and action."""
    verdict: Verdict | None
    """That of the worst sentence; None until a listener has finished."""
    sentences: list[Sentence]
    """Every sentence of the answer."""
    corrected: str | None
    """The answer without its hallucinations. It is empty if nothing else is left."""
    edits: list[Edit]
    """What turns `answer` into `corrected`."""
    heard: list[Heard]
    """What the listeners do hear, best first."""
    listeners: dict[str, Result | Failure]
    """By spec."""
    control: NotRequired[Control]
    """Present if it was asked for."""
    settings: SoundOptions
    """Every option."""
    models: dict[str, ModelInfo]
    """The describer under "describer", and each listener under its spec."""
    stop: Literal["finished", "cancelled", "failed"]
    """How the run ended."""
    error: NotRequired[str]
    """What failed."""
    seconds: Seconds
    """How long it took."""


def results_of(record: SoundRecord) -> dict[str, Result]:
    """Those of the listeners that ran, in the order of the settings."""
    results = {}
    for spec in dict.fromkeys([*record["settings"]["listeners"], *record["listeners"]]):
        outcome = record["listeners"].get(spec)
        if outcome and "evidence" in outcome:
            results[spec] = cast(Result, outcome)
    return results


TYPES: dict[Type, str] = {
    "A": "object and action wrong",
    "B": "object right, action wrong",
    "C": "action right, object wrong",
}
