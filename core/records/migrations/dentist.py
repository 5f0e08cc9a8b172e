"""Give a Dentist record that an earlier release saved the fields that today's have."""

import re
from collections.abc import Iterator

from core.claims import Sentence
from core.english.answers import chosen, options, yes_or_no_word
from core.english.edits import differences
from core.english.sentences import sentences
from core.records.dentist import Check, ImageRecord, Round
from core.records.outcome import with_outcome


def migrated_image(record: ImageRecord) -> ImageRecord:
    """It gains its sentences and its verdict. One of the first release also gains its spans, edits and outcome."""
    if "sentences" in record:
        return record
    record = record.copy()
    record["sentences"] = [
        Sentence(text=span.text, span=[span.start, span.end], verdict="no_claim", claims=[])
        for span in sentences(record["original"])
    ]
    if "outcome" not in record:
        record["rounds"] = list(_rounds(record))
    return with_outcome(record, record.get("outcome"))


def _rounds(record: ImageRecord) -> Iterator[Round]:
    text = record["original"]
    for old in record["rounds"]:
        new = old.copy()
        new["checks"] = [_placed(check, record["question"], text) for check in old["checks"]]
        if old["revised"] is not None:
            new["edits"] = differences(text, old["revised"])
        if old["reasoning"] is not None:
            # An answer that was left alone may never have been compared, and the record does not say.
            new["comparison"] = "differs" if old["same"] is False else "not_compared"
        yield new
        text = old["revised"] or text


def _placed(check: Check, question: str, text: str) -> Check:
    """A claim is placed where its name is found in the text."""
    if check["kind"] == "option":
        is_chosen = check["about"] == chosen(text, options(question))
        return {**check, "spans": [[0, len(text)]] if is_chosen else []}
    if check["kind"] == "answer" and (word := yes_or_no_word(text)):
        return {**check, "spans": [[word.start, word.end]]}
    named = re.finditer(rf"\b{re.escape(check['about'])}(?:e?s)?\b", text, re.IGNORECASE)
    spans = [list(found.span()) for found in named if check["about"]]
    return {**check, "spans": spans} if spans else check
