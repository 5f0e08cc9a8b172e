"""Give a record that was saved by an earlier release the fields that today's have."""

import re

from core.dentist.outcome import final_edits, outcome_of
from core.dentist.record import Check, ImageRecord, Round
from core.english.answers import yes_or_no_word
from core.english.edits import differences


def upgraded(record: ImageRecord) -> ImageRecord:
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
