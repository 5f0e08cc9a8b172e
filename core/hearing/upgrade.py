"""Give a record of the first release the places in its text that later ones carry."""

from collections.abc import Sequence
from copy import deepcopy

from core.english.edits import differences
from core.hearing.judgement import results_of
from core.hearing.record import Sentence, SoundRecord


def upgraded(record: SoundRecord) -> SoundRecord:
    """No verdict changes, and no field is lost."""
    if "edits" in record or record["corrected"] is None:
        return record
    edits = differences(record["answer"], record["corrected"])
    record = deepcopy(record)
    record["edits"] = edits
    _place(record["answer"], record["sentences"])
    for result in results_of(record).values():
        _place(record["answer"], result["sentences"])
    return record


def _place(answer: str, sentences: Sequence[Sentence]) -> None:
    """A claim whose wording is not the answer's own is placed on its object, or else on its whole sentence."""
    cursor = 0
    for sentence in sentences:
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
