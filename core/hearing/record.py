"""The steps of a check, and the record that they add up to."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.english.turns import Aside
from core.hearing.claims import Statement
from core.hearing.evidence import Listening
from core.hearing.judged import Judged, with_judgement, with_listener
from core.hearing.results import decided, result_of
from core.models.roles import ModelInfo, Profile, Reply
from core.records import FORMAT, METHOD, TYPED, Seconds
from core.records.hear import Control, Evidence, Failure, Panel, SoundInput, SoundOptions, SoundRecord, Target
from core.steps import Loading, Noted, Started


@dataclass(frozen=True)
class Describing:
    """The answer so far. `describer` is None when the user typed it."""

    reply: Reply
    describer: ModelInfo | None = None
    seconds: float = 0.0

    @property
    def doing(self) -> str:
        return "The model is writing" if self.describer else "Reading the answer"


@dataclass(frozen=True)
class ClaimsFound:
    """The answer's claims have been found."""

    targets: dict[str, Target]
    declined: bool
    asides: list[Aside]
    tags: dict[str, str]
    seconds: float


@dataclass(frozen=True)
class Listened:
    """One listener has measured the claims of these statements."""

    listener: ModelInfo
    profile: Profile
    evidence: Evidence
    statements: Sequence[Statement]
    seconds: float


@dataclass(frozen=True)
class ListenerFailed:
    """One listener has none, and the others carry on."""

    listener: str
    error: str


@dataclass(frozen=True)
class Weighed:
    """All have listened. The verdicts are those of `panel`, or else those of `lead` alone."""

    lead: str
    panel: Panel | None


@dataclass(frozen=True)
class DescribingMuted:
    """The answer so far over a soundtrack of zeros."""

    control: Control
    doing = "The model is answering over silence"


@dataclass(frozen=True)
class Done:
    """Nothing more follows."""


Step = (
    Started
    | Loading
    | Describing
    | Noted
    | Judged
    | ClaimsFound
    | Listening
    | Listened
    | ListenerFailed
    | Weighed
    | DescribingMuted
    | Done
)


def fold(record: SoundRecord, step: Step) -> SoundRecord:
    """Return the record after one more step."""
    record = record.copy()
    match step:
        case Describing(reply, describer, seconds):
            return {
                **record,
                "answer": reply.text,
                "opening": reply.opening,
                "cut_off": reply.cut_off,
                "answered_by": describer["spec"] if describer else TYPED,
                "models": {"describer": describer} if describer else {},
                "seconds": Seconds(answer=round(seconds, 3), check=0.0),
            }
        case ClaimsFound(targets, declined, asides, tags, seconds):
            record.update({"targets": targets, "declined": declined, "asides": asides, "tags": tags})
            record["seconds"] = _later(record["seconds"], seconds)
        case Listened(info, profile, evidence, statements, seconds):
            result = result_of(record, info["spec"], profile, evidence, statements)
            record["listeners"] = {**record["listeners"], info["spec"]: result}
            record["models"] = {**record["models"], info["spec"]: info}
            record["seconds"] = _later(record["seconds"], seconds)
            if "judge" in record["models"]:
                return with_listener(record, info["spec"], result)
        case Judged():
            return with_judgement(record, step)
        case ListenerFailed(listener, error):
            record["listeners"] = {**record["listeners"], listener: Failure(error=error)}
        case Weighed(lead, panel):
            asked = [spec for spec in record["settings"]["listeners"] if spec in record["listeners"]]
            record["listeners"] = {spec: record["listeners"][spec] for spec in asked}
            return decided(record, lead, panel)
        case DescribingMuted(control):
            record["control"] = control
        case Done():
            record["stop"] = "finished"
    return record


def empty_record(clip: SoundInput, question: str, settings: SoundOptions, notes: Sequence[str]) -> SoundRecord:
    return SoundRecord(
        format=FORMAT,
        kind="hear",
        method=METHOD,
        question=question,
        answer="",
        opening="",
        answered_by="",
        cut_off=False,
        declined=False,
        asides=[],
        panel=None,
        targets={},
        tags={},
        edits=[],
        heard=[],
        score=None,
        share_checked=None,
        listener=None,
        verdict=None,
        sentences=[],
        corrected=None,
        listeners={},
        input=clip,
        notes=list(notes),
        settings=settings,
        models={},
        stop="cancelled",
        seconds=Seconds(answer=0.0, check=0.0),
    )


def _later(seconds: Seconds, more: float) -> Seconds:
    return Seconds(answer=seconds["answer"], check=round(seconds["check"] + more, 3))
