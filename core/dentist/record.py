"""The steps of a treatment, and the record that they add up to."""

from dataclasses import dataclass

from core.claims import Finding, Sentence, findings, places_of
from core.english.edits import Edit
from core.english.turns import Aside
from core.judge.judgement import Judgement
from core.models.roles import ModelInfo, Reply
from core.records import FORMAT, METHOD, TYPED, Fingerprint, Seconds
from core.records.dentist import (
    Calibration,
    Category,
    Check,
    Comparison,
    ImageRecord,
    Options,
    Round,
    Stop,
    UnreadableReply,
)
from core.records.outcome import as_check, with_outcome
from core.steps import Loading, Noted, Started


@dataclass(frozen=True)
class Ready:
    """The models, once they are loaded, and again at the end with the tokens that they used."""

    models: dict[str, ModelInfo]
    calibration: Calibration | None


@dataclass(frozen=True)
class Answering:
    """The original answer so far. `by` is a model's spec, or "user"."""

    reply: Reply
    by: str
    seconds: float

    @property
    def doing(self) -> str:
        return "Reading the answer" if self.by == TYPED else "The model is writing"


@dataclass(frozen=True)
class Split:
    """The answer's sentences, as yet without claims, and the stretches of the reply that are not the answer."""

    sentences: list[Sentence]
    asides: list[Aside]


@dataclass(frozen=True)
class Classified:
    """The question's class, which is None when classification is switched off, and the record's `cannot_judge`."""

    category: Category | None
    cannot_judge: str = ""


@dataclass(frozen=True)
class RoundStarted:
    """Another pass of the loop begins."""


@dataclass(frozen=True)
class Asking:
    """The sub-questions are written, and the model is about to answer them."""

    doing = "The model is answering sub-questions"


@dataclass(frozen=True)
class Checked:
    """A new sub-question has its verdict."""

    finding: Finding


@dataclass(frozen=True)
class Judged:
    """What a judge has decided in this round so far. It takes the place of what it had decided before."""

    judgement: Judgement
    doing = "The judge is looking"


@dataclass(frozen=True)
class Covered:
    """Each object that is clearly in the image, and whether the answer names it."""

    present: dict[str, bool]


@dataclass(frozen=True)
class Reasoning:
    """The model's steps so far."""

    reply: Reply
    doing = "The model is writing"


@dataclass(frozen=True)
class Reasoned:
    """What the steps come to, and how the answer stands to that."""

    conclusion: str
    comparison: Comparison
    concluded: Finding
    premises: list[Finding] | None
    """None if they were not checked."""


@dataclass(frozen=True)
class Revised:
    """The round's result so far, and the edits that make it."""

    text: str
    edits: list[Edit]


@dataclass(frozen=True)
class Compared:
    """Whether the round's result agrees with what went in."""

    same: bool


@dataclass(frozen=True)
class Finished:
    """The loop has ended."""

    stop: Stop
    final: str
    seconds: float = 0.0
    error: str | None = None
    unreadable: UnreadableReply | None = None


RoundStep = Checked | Judged | Reasoning | Reasoned | Revised | Compared
Step = (
    Started
    | Loading
    | Noted
    | Ready
    | Answering
    | Split
    | Classified
    | RoundStarted
    | Asking
    | Covered
    | Finished
    | RoundStep
)


def fold(record: ImageRecord, step: Step) -> ImageRecord:
    """Return the record after one more step."""
    record = record.copy()
    match step:
        case Ready(models, calibration):
            record |= {"models": record["models"] | models, "calibration": calibration}
        case Answering(reply, by, seconds):
            record |= {"original": reply.text, "final": reply.text, "cut_off": reply.cut_off, "answered_by": by}
            record["seconds"] = Seconds(answer=round(seconds, 3), check=0.0)
        case Split(sentences, asides):
            record |= {"sentences": sentences, "asides": asides}
        case Classified(category, cannot_judge):
            record["category"] = category
            if cannot_judge:
                record["cannot_judge"] = cannot_judge
        case RoundStarted():
            record["rounds"] = [*record["rounds"], Round(checks=[], reasoning=None, revised=None, same=None)]
        case Checked() | Judged() | Reasoning() | Reasoned() | Revised() | Compared():
            current = _in_round(record["rounds"][-1], step)
            record["rounds"] = [*record["rounds"][:-1], current]
            if current["same"] is False:
                record["final"] = current["revised"] or ""
            if isinstance(step, Judged) and len(record["rounds"]) == 1:
                judged = step.judgement
                record |= {"category": judged.reply.category, "sentences": judged.sentences, "asides": judged.asides}
        case Covered(present) if len(record["rounds"]) == 1:
            record["present"] = present
        case Finished(stop, final, seconds, error, unreadable):
            record |= {"stop": stop, "final": final, "seconds": {**record["seconds"], "check": round(seconds, 3)}}
            if error:
                record["error"] = error
            if unreadable:
                record["unreadable"] = unreadable
    return with_outcome(record)


def empty_record(image: Fingerprint, question: str, settings: Options) -> ImageRecord:
    return ImageRecord(
        format=FORMAT,
        kind="dentist",
        method=METHOD,
        question=question,
        original="",
        category=None,
        sentences=[],
        score=None,
        share_checked=None,
        rounds=[],
        stop="cancelled",
        final="",
        notes=[],
        answered_by=TYPED,
        cut_off=False,
        asides=[],
        edits=[],
        calibration=None,
        verdict="no_claim",
        outcome="not_checked",
        input=image,
        settings=settings,
        models={},
        seconds=Seconds(answer=0.0, check=0.0),
    )


def _in_round(current: Round, step: RoundStep) -> Round:
    match step:
        case Checked(finding):
            return current | {"checks": _with_check(current["checks"], finding)}
        case Judged(judgement):
            checks = [as_check(finding) for finding in findings(judgement.sentences)]
            return current | {"checks": checks, "reasoning": judgement.reply.steps or None}
        case Reasoning(reply):
            return current | {"reasoning": reply.text, "cut_off": reply.cut_off}
        case Reasoned(conclusion, comparison, concluded, premises):
            current = current | {"conclusion": conclusion, "comparison": comparison, "concluded": concluded}
            return current if premises is None else current | {"premises": list(map(as_check, premises))}
        case Revised(text, edits):
            return current | {"revised": text, "edits": edits}
        case Compared(same):
            return current | {"same": same}


def _with_check(checks: list[Check], new: Finding) -> list[Check]:
    """A claim that is made again only gains a place."""
    for number, old in enumerate(checks):
        if old["question"] and (old["question"], old["verdict"]) == (new.get("question"), new["verdict"]):
            repeated = old.copy()
            repeated["claim"] = {**old["claim"], "repeats": old["spans"][1:] + places_of(new)}
            return [*checks[:number], as_check(repeated), *checks[number + 1 :]]
    return [*checks, as_check(new)]
