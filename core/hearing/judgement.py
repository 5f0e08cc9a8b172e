"""A record's own verdicts, drawn from its listeners' evidence, and drawn again when the user moves a cut."""

from collections.abc import Sequence
from typing import cast

from core.english.edits import edited
from core.english.sentences import Span
from core.errors import InputError
from core.hearing.calibration import are_cuts
from core.hearing.claims import Statement
from core.hearing.correction import corrections
from core.hearing.evidence import Reading
from core.hearing.panel import Hearing, Together
from core.hearing.profiles import hears_every_moment
from core.hearing.record import Panel, Result, Sentence, SoundRecord
from core.hearing.result import result_of
from core.hearing.tagger.examples import Topic
from core.hearing.verdicts import combined, judged


def results_of(record: SoundRecord) -> dict[str, Result]:
    """Those of the listeners that ran, in the order of the settings."""
    results = {}
    for spec in dict.fromkeys([*record["settings"]["listeners"], *record["listeners"]]):
        outcome = record["listeners"].get(spec)
        if outcome and "evidence" in outcome:
            results[spec] = cast(Result, outcome)
    return results


def hearing_of(record: SoundRecord, listeners: Sequence[str]) -> Hearing:
    results = results_of(record)
    return Hearing({spec: results[spec]["evidence"] for spec in listeners}, record["input"]["seconds"])


def decided(record: SoundRecord, lead: str, panel: Panel | None) -> SoundRecord:
    """The record with the verdicts of `panel`, or else with those of `lead` alone."""
    results = results_of(record)
    sentences = results[lead]["sentences"]
    if panel:
        reading = _reading(record, results[lead])
        hearing = hearing_of(record, panel["listeners"])
        judge = Together(hearing, reading.targets, panel["fit"], lead, results[lead]["threshold"])
        sentences = [judged(statement, judge, reading.targets) for statement in reading.statements]
    edits = corrections(record["answer"], sentences)
    best_namer = next(filter(hears_every_moment, results), lead)
    return {
        **record,
        "listener": lead,
        "panel": panel,
        "verdict": combined(sentence["verdict"] for sentence in sentences),
        "sentences": sentences,
        "corrected": edited(record["answer"], edits),
        "edits": edits,
        "heard": results[best_namer]["heard"],
    }


def recut(record: SoundRecord, cuts: Sequence[float]) -> SoundRecord:
    """The same record with the panel's cuts moved. No model runs."""
    panel = record.get("panel")
    if not (panel and record["listener"]):
        raise InputError("One listener decided these verdicts alone, so it has a threshold in place of cuts.")
    require_cuts(cuts)
    moved: Panel = {**panel, "fit": {**panel["fit"], "cuts": list(cuts)}}
    return decided({**record, "settings": {**record["settings"], "cuts": list(cuts)}}, record["listener"], moved)


def rejudge(record: SoundRecord, listener: str, threshold: float) -> SoundRecord:
    """The same record as one listener judges it alone, at `threshold`. No model runs."""
    before = results_of(record)[listener]
    result = result_of(_reading(record, before), listener, before["evidence"], threshold)
    changed = record.copy()
    changed["settings"] = {**record["settings"], "thresholds": {listener: threshold}}
    changed["listeners"] = {**record["listeners"], listener: result}
    return decided(changed, listener, None)


def require_cuts(cuts: Sequence[float]) -> None:
    if not are_cuts(cuts):
        raise InputError("The cuts are two chances from 0 to 1, the lower one first.")


def _reading(record: SoundRecord, result: Result) -> Reading:
    """The claims as they were found. The answer is not parsed again."""
    statements = []
    for sentence, whole in zip(result["sentences"], result["paper_rule"]["sentences"], strict=True):
        topic = "refusal" if whole["verdict"] == "no_claim" and not sentence.get("unchecked") else _topic(sentence)
        claims = tuple(finding["claim"] for finding in sentence["claims"])
        statements.append(Statement(Span(sentence["text"], *sentence["span"]), topic, claims))
    return Reading(record["answer"], statements, record.get("targets", {}))


def _topic(sentence: Sentence) -> Topic:
    return "sound" if sentence["claims"] or sentence.get("unchecked") else "other"
