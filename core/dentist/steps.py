"""The steps of a treatment, and the record that they add up to."""

from dataclasses import dataclass
from typing import Any, Literal

from core import records
from core.dentist.reviewer import Category, Check
from core.models.roles import Card, Reply
from core.models.shelf import Loading
from core.records import Record

Stop = Literal["converged", "limit", "unreadable", "cancelled", "failed"]
STOPS: dict[Stop, str] = {
    "converged": "The last round changed no claim, so the loop stopped.",
    "limit": "The answer was still changing at the last round, so the first round's result stands.",
    "unreadable": "The reviewer's reply could not be read, twice, so the last answer stands.",
    "cancelled": "The run was stopped before it finished.",
    "failed": "A model or server failed, so the last answer stands.",
}


@dataclass(frozen=True)
class Started:
    input: Record
    question: str
    settings: Record


@dataclass(frozen=True)
class Ready:
    """The models, once they are loaded, and again at the end with the tokens that they used."""

    models: dict[str, Card]
    calibration: Record | None


@dataclass(frozen=True)
class Answering:
    """The original answer so far. `by` is a model's spec, or "user"."""

    reply: Reply
    by: str
    seconds: float


@dataclass(frozen=True)
class Classified:
    """`category` is None when classification is switched off."""

    category: Category | None


@dataclass(frozen=True)
class RoundStarted:
    pass


@dataclass(frozen=True)
class Asking:
    """The sub-questions are written, and the model is about to answer them."""


@dataclass(frozen=True)
class Checked:
    check: Check


@dataclass(frozen=True)
class Reasoning:
    reply: Reply


@dataclass(frozen=True)
class Revised:
    text: str


@dataclass(frozen=True)
class Compared:
    same: bool


@dataclass(frozen=True)
class Unreadable:
    task: str
    reply: str


@dataclass(frozen=True)
class Finished:
    stop: Stop
    final: str
    seconds: float = 0.0
    error: str | None = None


RoundStep = Asking | Checked | Reasoning | Revised | Compared
Step = Started | Loading | Ready | Answering | Classified | RoundStarted | RoundStep | Unreadable | Finished


def fold(record: Record, step: Step) -> Record:
    """The record after one more step. Until the last, it reads as that of a cancelled run."""
    match step:
        case Started(image, question, settings):
            empty: Record = {"original": "", "category": None, "rounds": [], "stop": "cancelled", "final": ""}
            facts = {"input": image, "settings": settings, "models": {}, "seconds": {"answer": 0.0, "check": 0.0}}
            return records.new("dentist", question=question, **empty, **facts)
        case Ready(models, calibration):
            return record | {"models": models, "calibration": calibration}
        case Answering(reply, by, seconds):
            written = {"original": reply.text, "final": reply.text, "cut_off": reply.cut_off, "answered_by": by}
            return record | written | {"seconds": record["seconds"] | {"answer": round(seconds, 3)}}
        case Classified(category):
            return record | {"category": category}
        case RoundStarted():
            return record | {
                "rounds": [*record["rounds"], {"checks": [], "reasoning": None, "revised": None, "same": None}]
            }
        case Checked(check):
            return _in_round(record, checks=[*record["rounds"][-1]["checks"], records.plain(check)])
        case Reasoning(reply):
            return _in_round(record, reasoning=reply.text, cut_off=reply.cut_off)
        case Revised(text):
            return _in_round(record, revised=text)
        case Compared(same):
            return _in_round(record, same=same) | ({} if same else {"final": record["rounds"][-1]["revised"]})
        case Unreadable(task, text):
            return record | {"unreadable": {"task": task, "reply": text}}
        case Finished(stop, final, seconds, error):
            timed = {"seconds": record["seconds"] | {"check": round(seconds, 3)}}
            return record | {"stop": stop, "final": final} | timed | ({"error": error} if error else {})
        case _:
            return record


def _in_round(record: Record, **fields: Any) -> Record:
    *earlier, current = record["rounds"]
    return record | {"rounds": [*earlier, current | fields]}
