"""Give a record that an earlier release saved the fields that today's have. No verdict changes."""

import re
from collections.abc import Sequence
from copy import deepcopy

from core.claims import Sentence
from core.english.answers import yes_or_no_word
from core.english.edits import differences
from core.records.dentist import Check, ImageRecord, Round
from core.records.hear import SoundRecord, results_of
from core.records.outcome import final_edits, outcome_of


def migrated_sound(record: SoundRecord) -> SoundRecord:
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


def migrated_image(record: ImageRecord) -> ImageRecord:
    """No verdict changes. A claim gets its spans where its name is found in the text."""
    if "outcome" in record:
        return record
    record = record.copy()
    text = record["original"]
    rounds = []
    for old in record["rounds"]:
        rounds.append(_round(old, text))
        text = old["revised"] or text
    record["rounds"] = rounds
    record["edits"] = final_edits(record)
    record["outcome"] = outcome_of(record)
    return record


def _round(old: Round, text: str) -> Round:
    new = old.copy()
    new["checks"] = [_placed(check, text) for check in old["checks"]]
    if old["revised"] is not None:
        new["edits"] = differences(text, old["revised"])
    if old["reasoning"] is not None:
        # An answer that was left alone may never have been compared, and the record does not say.
        new["comparison"] = "differs" if old["same"] is False else "not_compared"
    return new


def _placed(check: Check, text: str) -> Check:
    spans = []
    if check["kind"] == "answer" and (word := yes_or_no_word(text)):
        spans = [[word.start, word.end]]
    elif check["about"] and check["kind"] != "option":
        named = re.finditer(rf"\b{re.escape(check['about'])}(?:e?s)?\b", text, re.IGNORECASE)
        spans = [list(found.span()) for found in named]
    placed = check.copy()
    if spans:
        placed["spans"] = spans
    return placed
