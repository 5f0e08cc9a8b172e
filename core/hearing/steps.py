"""The steps of a check, and the record that they add up to."""

from dataclasses import dataclass

from core import records
from core.hearing.evidence import Evidence, Listening
from core.hearing.result import Result, result_of
from core.models.roles import Card, Reply
from core.models.shelf import Loading
from core.records import Record

HEADLINE = ("verdict", "sentences", "corrected", "heard")


@dataclass(frozen=True)
class Started:
    input: Record
    question: str
    settings: Record


@dataclass(frozen=True)
class Answering:
    """The answer so far. `describer` is None when the user typed it."""

    reply: Reply
    describer: Card | None = None
    seconds: float = 0.0


@dataclass(frozen=True)
class Judged:
    listener: Card
    result: Result
    seconds: float


@dataclass(frozen=True)
class ListenerFailed:
    listener: str
    error: str


@dataclass(frozen=True)
class AnsweringMuted:
    """The answer so far over a soundtrack of zeros, and which of the real answer's sounds it repeats."""

    reply: Reply
    claims: dict[str, bool]


@dataclass(frozen=True)
class Finished:
    pass


Step = Started | Loading | Answering | Listening | Judged | ListenerFailed | AnsweringMuted | Finished


def fold(record: Record, step: Step) -> Record:
    """The record after one more step. Until the last, it reads as that of a cancelled run."""
    match step:
        case Started(media, question, settings):
            empty: Record = {"answer": "", "listener": None, "verdict": None, "sentences": [], "corrected": None}
            facts = {"input": media, "question": question, "settings": settings, "models": {}, "stop": "cancelled"}
            return records.new("hear", **empty, listeners={}, **facts, seconds={"answer": 0.0, "check": 0.0})
        case Answering(reply, describer, seconds):
            return record | {
                "answer": reply.text,
                "cut_off": reply.cut_off,
                "answered_by": describer["spec"] if describer else "user",
                "models": {"describer": describer} if describer else {},
                "seconds": record["seconds"] | {"answer": round(seconds, 3)},
            }
        case Judged(card, result, seconds):
            return _with_result(record, card["spec"], result) | {
                "models": record["models"] | {card["spec"]: card},
                "seconds": record["seconds"] | {"check": round(record["seconds"]["check"] + seconds, 3)},
            }
        case ListenerFailed(listener, error):
            return record | {"listeners": record["listeners"] | {listener: {"error": error}}}
        case AnsweringMuted(reply, claims):
            repeats = [{"wording": wording, "also_without_sound": also} for wording, also in claims.items()]
            return record | {"control": {"answer": reply.text, "cut_off": reply.cut_off, "claims": repeats}}
        case Finished():
            return record | {"stop": "finished"}
        case _:
            return record


def rejudge(record: Record, listener: str, threshold: float) -> Record:
    """The same record at another threshold. No model runs."""
    evidence = records.typed(Evidence, record["listeners"][listener]["evidence"])
    settings = record["settings"] | {"thresholds": record["settings"]["thresholds"] | {listener: threshold}}
    return _with_result(record, listener, result_of(record["answer"], listener, evidence, threshold)) | {
        "settings": settings
    }


def _with_result(record: Record, listener: str, result: Result) -> Record:
    """The headline is the first listener that ran."""
    fields = records.plain(result)
    headline = {"listener": listener} | {name: fields[name] for name in HEADLINE}
    is_headline = record["listener"] in (None, listener)
    return record | {"listeners": record["listeners"] | {listener: fields}} | (headline if is_headline else {})
