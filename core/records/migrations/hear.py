"""Give a sound record that an earlier release saved the fields that today's have."""

from collections.abc import Sequence
from copy import deepcopy

from core.claims import Claim, Sentence
from core.english.edits import differences
from core.records.hear import SoundRecord, results_of

# How far under its threshold a score was still in doubt, which records did not yet say.
MARGINS = {"head": 0.05, "whisper": 0.1, "yamnet": 0.3, "clap": 0.03}


def migrated_sound(record: SoundRecord) -> SoundRecord:
    """Its claims gain their places in the answer and their subjects, and its listeners their margins."""
    if "method" in record:
        return record
    record = deepcopy(record)
    for spec, result in results_of(record).items():
        listener = spec.partition(":")[0]
        result["is_cosine"] = listener.endswith("clap")
        result["margin"] = MARGINS.get("head" if result["evidence"]["head"] else listener, MARGINS["clap"])
    if "edits" not in record and record["corrected"] is not None:
        record["edits"] = differences(record["answer"], record["corrected"])
        _place(record["answer"], record["sentences"])
        for result in results_of(record).values():
            _place(record["answer"], result["sentences"])
    for sentence in record["sentences"]:
        for finding in sentence["claims"]:
            finding["subject"] = _subject(finding["claim"], record)
    return record


def _subject(claim: Claim, record: SoundRecord) -> str:
    """Without targets, each claim was listened for in its own words."""
    phrase = f"{claim['object']} {claim['action']}".strip()
    if target := record.get("targets", {}).get(phrase):
        phrase = target["phrase"]
    return {"speech": "quoted words", "silence": "silence"}.get(claim["kind"], phrase.lower())


def _place(answer: str, judged: Sequence[Sentence]) -> None:
    """A claim whose wording is not the answer's own is placed on its object, or else on its whole sentence."""
    cursor = 0
    for sentence in judged:
        start, cursor = sentence["span"] = _found(answer, [sentence["text"]], cursor, len(answer)) or [cursor, cursor]
        for finding in sentence["claims"]:
            claim = finding["claim"]
            wordings = [claim["wording"], claim["object"], claim["action"]]
            claim["span"] = _found(answer, wordings, start, cursor) or [start, cursor]


def _found(answer: str, wordings: Sequence[str], start: int, end: int) -> list[int] | None:
    for wording in filter(None, wordings):
        for form in (wording, wording[0].upper() + wording[1:]):
            place = answer.find(form, start, end)
            if place >= 0:
                return [place, place + len(form)]
    return None
