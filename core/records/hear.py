"""The record of one check of an answer against a soundtrack. Every time is in seconds from the start of the clip."""

from typing import Literal, cast

from typing_extensions import NotRequired, TypedDict

from core.claims import Sentence, Type, Verdict
from core.fits import Fit
from core.records import CheckOptions, CheckRecord, Fingerprint

Kind = Literal["sound", "speech", "silence", "detail"]
"""A claim is of a sound, of spoken words, of silence, or of a detail that no listener can check."""
Voice = Literal["man", "woman", "child", "girl"]

TYPES: dict[Type, str] = {
    "A": "object and action wrong",
    "B": "object right, action wrong",
    "C": "action right, object wrong",
}


class Heard(TypedDict):
    """A sound that a listener does hear, with the stretch in which it is best heard."""

    wording: str
    start: float
    end: float
    score: float
    """Its score in the listener's unit; for YAMNet, the chance of the class."""
    clear: bool
    """Whether it is sure enough to be shown as more than a guess."""
    named: NotRequired[bool]
    """Whether the answer says that it is there."""


class Sibling(TypedDict):
    """Another sound of a claimed sound's family, which is heard where that would be."""

    wording: str
    margin: float
    """How far the claimed sound leads it, in logarithms of chance or in standard deviations."""
    type: Type
    """The type that the claim has, if this is the true sound."""
    clear: bool
    """Whether it is heard well enough to be named as what is there."""
    family: NotRequired[str]
    """What both are a kind of, if that is heard."""


class Peak(TypedDict):
    """The stretch in which a listener of every moment best hears a sound, and what it measures around that."""

    start: float
    end: float
    timeline: list[float]
    """How clearly the sound is heard, from 0 to 1, in equal stretches of the whole clip."""
    sustained: float
    """The logarithm of its mean level, in the ten seconds that hold most of it."""
    masking: float
    """The mean chance of sound that may cover it there: speech or music or, under speech, anything else."""
    likeness: float
    """How near the listener's nearest class is to it in meaning, as a cosine."""
    sibling: NotRequired[Sibling]
    """The sibling that does best against it there."""


class Evidence(TypedDict):
    """All that a listener measured. Verdicts are drawn from this alone, so a threshold moves without a model."""

    spans: list[list[float]]
    """The start and end of each window that it heard. Silent windows are left out."""
    phrases: dict[str, list[float]]
    """The score of each claimed or everyday sound, in each window."""
    sentences: dict[str, list[float]]
    """The score of each whole sentence, in each window."""
    head: dict[str, list[float]]
    """A trained head's chance that each text is true, in each window."""
    transcript: str | None
    """The words that it heard, if the answer claims any and it can hear words."""
    partial: NotRequired[bool]
    """Whether the transcript leaves out some of the clip."""
    asked: NotRequired[list[str]]
    """The claimed sounds that it listened for, if another listener had settled the rest."""
    peaks: NotRequired[dict[str, Peak]]
    """The peak of each claimed sound, and of each stretch that one is claimed in, if it hears every moment."""
    voiced: NotRequired[list[list[float]]]
    """Each run of clear pitch in speech: its start, its length, its pitch in Hz, and the chance of a child."""
    classes: NotRequired[list[Heard]]
    """Its own strongest classes, if it has any."""


class WholeSentence(TypedDict):
    """A sentence with the verdict of its best score in any window. The score is None if the clip is silent."""

    text: str
    verdict: Verdict
    score: float | None


class PaperRule(TypedDict):
    """The published rule: a sentence is hallucinated if its score is under the threshold, and the worst decides."""

    verdict: Verdict
    threshold: float
    sentences: list[WholeSentence]


class Result(TypedDict):
    """One listener's own result. Its verdict, sentences and corrected answer mean what the record's do."""

    name: str
    verdict: Verdict
    sentences: list[Sentence]
    corrected: str
    threshold: float
    """The score from which a sound is supported."""
    margin: float
    """How far under the threshold a score is still in doubt."""
    unit: str
    """What its scores are."""
    scale: list[float]
    """The usual lowest and highest score."""
    caveat: str
    """How far to trust it."""
    is_cosine: bool
    """Whether it is a CLAP, for which `paper_rule` was published."""
    heard: list[Heard]
    """Its own guesses, best first."""
    paper_rule: PaperRule
    """The paper's zero-shot classifier."""
    paper_head: PaperRule | None
    """The paper's trained classifier, if a head was given."""
    evidence: Evidence


class Failure(TypedDict):
    """A listener that gave no result, and why not."""

    error: str


class Panel(TypedDict):
    """How the listeners' evidence became one verdict."""

    listeners: list[str]
    """The specs of the listeners that were weighed."""
    unfitted: list[str]
    """The specs of those that have no fit. They are shown, and move no verdict."""
    fit: Fit
    """The fit as it was used, with any cuts that the user chose."""


class Target(TypedDict):
    """What the listeners listen for, to check a claimed sound."""

    phrase: str
    """A phrase such as "dog barking". Every claim of speech has the same one."""
    hard_to_hear: float
    """How much it is like the brief or featureless sounds that listeners often miss, from 0 to 1."""
    siblings: NotRequired[list[str]]
    """The everyday sounds that are nearest to it in meaning, without being it."""
    voices: NotRequired[list[Voice]]
    """Whose voice the speech is said to be."""


class Repeat(TypedDict):
    """A claim of the real answer, and whether the describer also makes it with nothing to hear."""

    wording: str
    also_without_sound: bool


class Control(TypedDict):
    """The result of "Did it listen?": the answer over a soundtrack of zeros, beside each claim of the real one."""

    answer: str
    cut_off: bool
    claims: list[Repeat]


class SoundInput(Fingerprint):
    """The clip, with its length and the sound that was heard."""

    seconds: float
    sound: Literal["none", "silent", "audible"]
    """It is "none" without a sound track."""
    waveform: list[float]
    """The peak level in equal stretches."""


class HeadInfo(Fingerprint):
    """A trained head's file, with the spec of the listener that it was trained for."""

    listener: str


class SoundOptions(CheckOptions):
    """`SoundSettings` as they were used."""

    describer: str
    listeners: list[str]
    head: HeadInfo | None
    thresholds: dict[str, float]
    control: bool
    cuts: list[float] | None


class SoundRecord(CheckRecord):
    """Everything that was found of one answer about one clip."""

    kind: Literal["hear"]
    input: SoundInput
    soundtrack: NotRequired[Fingerprint]
    """The file whose sound took the place of the clip's own."""
    answer: str
    """The raw text that was checked."""
    opening: str
    """The start of `answer`, where we wrote it for a describer that cannot hear."""
    declined: bool
    """Whether the answer refuses to say what is heard, and claims nothing."""
    listener: str | None
    """The key of `listeners` in whose unit the scores of `sentences` are."""
    panel: Panel | None
    """It is None if the verdicts are that listener's alone, as with a head or a threshold of the user's."""
    targets: dict[str, Target]
    """The target of each claimed sound, by its object and action."""
    tags: dict[str, str]
    """The tagger's labels of each plain sentence, by its text, so that other cuts need no model to correct it."""
    verdict: Verdict | None
    """The verdict of the worst sentence. It is None until a listener has finished."""
    corrected: str | None
    """The answer without the hallucinations that could be removed. It is empty if nothing else is left."""
    heard: list[Heard]
    """What the listeners do hear, best first."""
    listeners: dict[str, Result | Failure]
    """Each listener's own result, by its spec."""
    control: NotRequired[Control]
    settings: SoundOptions
    stop: Literal["finished", "cancelled", "failed"]


def results_of(record: SoundRecord) -> dict[str, Result]:
    """Return the results of the listeners that ran, in the order of the settings."""
    outcomes = record["listeners"]
    specs = [spec for spec in (*record["settings"]["listeners"], *outcomes) if spec in outcomes]
    return {spec: cast(Result, outcomes[spec]) for spec in specs if "evidence" in outcomes[spec]}
