"""Give a Dentist record or calibration that an earlier release saved the fields that today's have."""

import re
from copy import deepcopy
from typing import Any

from core.claims import Finding, Sentence, claim_of, scores
from core.english.answers import chosen, options, yes_or_no_word
from core.english.edits import differences
from core.english.sentences import sentences
from core.fits import Fit
from core.records.outcome import is_disputed, with_outcome

Stored = dict[str, Any]

CUTS, QUESTION_CUTS = [0.085, 0.6], [0.4, 0.5]  # no release stored a calibration's cuts, so it takes today's
# What each of the six verdicts that a check used to have says of its claim.
VERDICTS: dict[str, Stored] = {
    "supported": {"verdict": "supported"},
    "refuted": {"verdict": "hallucinated"},
    "unsure": {"verdict": "cannot_tell", "stands": True},
    "unreadable": {"verdict": "cannot_tell", "unchecked": True},
    "unchecked": {"verdict": "cannot_tell", "unchecked": True},
    "stated": {"verdict": "cannot_tell", "believed": True},
}
UNRECORDED = {"answered_by": "", "cut_off": False, "asides": [], "notes": [], "calibration": None}
SUBJECTS = {"object": "{about}", "answer": "{about} (yes or no)", "option": "{question}"}
TOPICS = {"object": "object: vqa", "detected_object": "object: detector, vqa", "clause": "clause: vqa"}


def migrated_image(stored: Any) -> Any:
    """Make claims of a record's checks. One from before 0.3.0 also gains its sentences and its verdict."""
    record: Any = deepcopy({**UNRECORDED, **stored})
    if record["calibration"]:
        record["calibration"] = migrated_calibration(record["calibration"])
    has_sentences = "sentences" in record
    record.setdefault("sentences", _sentences(record["original"]))
    text = record["original"]
    for current in record["rounds"]:
        _migrate_round(current, text, record)
        text = current["revised"] or text
    if has_sentences:
        return scores(record["sentences"]) | record
    return with_outcome(record, record.get("outcome"))


def migrated_calibration(stored: Any) -> Any:
    """Gather a calibration's separate weights into named fits."""
    if "fits" in stored:
        return stored
    witnesses = {}
    weights = {
        "claim": {"on_image": stored["claim_weight"], "intercept": stored["claim_intercept"]},
        "question": {
            "on_image": stored["lean_weight"],
            "on_blank": stored["blank_weight"],
            "intercept": stored["intercept"],
        },
    }
    if joint := stored.get("joint"):
        witnesses["detector"] = joint["detector"]
        weights["object: detector"] = _named(joint)
    if fusions := stored.get("fusions"):
        witnesses["vqa"] = fusions["vqa"]
        weights |= {TOPICS[topic]: _named(fusion) for topic, fusion in fusions["topics"].items()}
    fits = {name: Fit(weights=own, cuts=QUESTION_CUTS if name == "question" else CUTS) for name, own in weights.items()}
    return stored | {"witnesses": witnesses, "fits": fits}


def _named(weights: Stored) -> dict[str, float]:
    return {name.removesuffix("_weight"): value for name, value in weights.items() if name != "detector" and value}


def _sentences(text: str) -> list[Sentence]:
    return [
        Sentence(text=one.text, span=[one.start, one.end], verdict="no_claim", claims=[]) for one in sentences(text)
    ]


def _migrate_round(current: Stored, text: str, record: Stored) -> None:
    """Bring a round up to date in place. `text` is what went into it."""
    for check in current["checks"]:
        _migrate_check(check, text, record["question"])
    for premise in current.get("premises", []):
        _migrate_check(premise, current["reasoning"], "")
    if current["revised"] is not None:
        current.setdefault("edits", differences(text, current["revised"]))
    if current["reasoning"] is not None and "outcome" not in record:
        # In 0.1.0, an answer that was left alone may never have been compared, and the record does not say.
        current["comparison"] = "differs" if current["same"] is False else "not_compared"
    if "comparison" in current and "concluded" not in current:
        current["concluded"] = _concluded(current, text)


def _migrate_check(check: Stored, text: str, question: str) -> None:
    if "claim" in check:
        return
    spans = check.setdefault("spans", _places(check, text, question))
    is_other_option = check["kind"] == "option" and not spans
    check |= VERDICTS["stated" if is_other_option else check["verdict"]]
    if check["verdict"] == "hallucinated" and not check.get("strong", True):
        check["verdict"] = "cannot_tell"

    wording = check.get("wording") or (text[slice(*spans[0])] if spans else check["question"])
    is_negated = check.get("negated", False)
    if wording.lower().rstrip(".") in ("yes", "no"):
        wording, is_negated = check["question"], wording.lower().startswith("no")
    if is_negated and check.get("chance") is not None:
        check["chance"] = round(1 - check["chance"], 3)
    check["claim"] = claim_of(check["kind"], wording, spans, check["about"], is_negated)
    check["subject"] = SUBJECTS.get(check["kind"], "{about} ({kind})").format(**check)
    check.setdefault("reason", check["answer"])


def _places(check: Stored, text: str, question: str) -> list[list[int]]:
    """Place a claim of 0.1.0 where its name is found in the text."""
    if check["kind"] == "option" and check["about"] != chosen(text, options(question)):
        return []
    if check["kind"] == "option" or check["verdict"] == "stated":
        return [[0, len(text)]]
    if check["kind"] == "answer" and (word := yes_or_no_word(text)):
        return [[word.start, word.end]]
    named = re.finditer(rf"\b{re.escape(check['about'])}(?:e?s)?\b", text, re.IGNORECASE)
    return [list(found.span()) for found in named if check["about"]]


def _concluded(current: Stored, text: str) -> Finding:
    """Judge an answer's conclusion as the release that saved it did."""
    spans = current.get("spans") or [sentence["span"] for sentence in _sentences(text)]
    claim = claim_of("conclusion", text[slice(*spans[0])] if spans else text, spans)
    reason = f"Step by step, the model concludes “{current.get('conclusion') or current['revised']}”"
    finding = Finding(claim=claim, verdict="cannot_tell", reason=reason, subject="a conclusion")
    premises = current.get("premises")  # where there are none, the steps were believed
    if current["comparison"] == "not_compared":
        return {**finding, "unchecked": True, "reason": "not compared with the model's steps"}
    if premises is not None and (current.get("cut_off") or any(map(is_disputed, premises))):
        return {**finding, "stands": True}
    if current["comparison"] == "agrees":
        return {**finding, "verdict": "supported"}
    is_borne_out = premises is None or any(premise["verdict"] == "supported" for premise in premises)
    return {**finding, "verdict": "hallucinated"} if is_borne_out else finding
