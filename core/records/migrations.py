"""Give a record or a calibration that an earlier release saved the fields that today's have.

Fields are only added. What a file held stays where it was, and is no longer read.
"""

import re
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from core.claims import Claim, Finding, Sentence, claim_of, scores
from core.english.answers import chosen, options, yes_or_no_word
from core.english.edits import differences
from core.english.sentences import sentences
from core.fits import Fit
from core.records.outcome import is_disputed, with_outcome

Stored = dict[str, Any]
UNRECORDED: Stored = {"answered_by": "", "cut_off": False, "asides": [], "notes": []}
UNRECORDED_OF_SOUND: Stored = {"opening": "", "declined": False, "heard": [], "panel": None, "targets": {}, "tags": {}}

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
SUBJECTS = {"object": "{about}", "answer": "{about} (yes or no)", "option": "{question}"}
TOPICS = {"object": "object: vqa", "detected_object": "object: detector, vqa", "clause": "clause: vqa"}

# How far under its threshold a score was still in doubt, which records before 0.3.0 did not say.
MARGINS = {"head": 0.05, "whisper": 0.1, "yamnet": 0.3, "clap": 0.03}
# The contest with a sibling as 0.3.0 shipped it, which it lent to older fits of YAMNet.
SHIPPED_DETAIL = {"intercept": 2.0815, "faint": 9.264, "yamnet": 0.8244, "whisper": 0.5458, "whisper listened": 0.4208}


def migrated_image(stored: Any) -> Any:
    """Make claims of a record's checks. One from before 0.3.0 also gains its sentences and its verdict."""
    record: Any = deepcopy({**UNRECORDED, "calibration": None, **stored})
    if record["calibration"]:
        record["calibration"] = migrated_image_calibration(record["calibration"])
    has_sentences = "sentences" in record
    record.setdefault("sentences", _sentences(record["original"]))
    text = record["original"]
    for current in record["rounds"]:
        _migrate_round(current, text, record)
        text = current["revised"] or text
    if has_sentences:
        return scores(record["sentences"]) | record
    return with_outcome(record, record.get("outcome"))


def migrated_image_calibration(stored: Any) -> Any:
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


def migrated_sound(stored: Stored) -> Stored:
    if "tags" in stored:
        return stored
    record = deepcopy(UNRECORDED | UNRECORDED_OF_SOUND | stored)
    record["settings"] = {"calibration": None, "cuts": None, **record["settings"]}
    if record["panel"]:
        record["panel"]["fit"] = _fit(record["panel"]["fit"])
    for target in record["targets"].values():
        target.setdefault("hard_to_hear", target.get("faint"))
    results = {spec: result for spec, result in record["listeners"].items() if "evidence" in result}
    for spec, result in results.items():
        _complete_result(spec.partition(":")[0], result)
    if "edits" not in record:
        record["edits"] = [] if record["corrected"] is None else differences(record["answer"], record["corrected"])
        for judged in (record, *results.values()):
            _place(record["answer"], judged["sentences"])
    for judged in (record, *results.values()):
        for finding in (finding for sentence in judged["sentences"] for finding in sentence["claims"]):
            finding.setdefault("subject", _subject(finding["claim"], record["targets"]))
    return {**record, **scores(record["sentences"])}


def migrated_sound_calibration(stored: Stored) -> Stored:
    """The first release fitted only one listener's threshold."""
    return {"listeners": [stored["listener"]], **stored, "fit": _fit(stored["fit"]) if stored.get("fit") else None}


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


def _fit(fit: Stored) -> Stored:
    """Gather the weights of a fit's two logistic functions under `weights`, by the names of today's features."""
    if "luck" not in fit:
        return fit
    weights = fit["weights"] | fit.get("terms", {})
    weights |= {"intercept": fit["intercept"], "length": fit["luck"], "hard to hear": fit["faint"]}
    if detail := dict(fit.get("detail") or (SHIPPED_DETAIL if "yamnet" in weights else {})):
        weights["sibling"] = round(detail.pop("intercept") - fit["intercept"], 4)
        weights["sibling hard to hear"] = detail.pop("faint")
    for name, weight in detail.items():
        kind, _, listened = name.partition(" ")
        weights[f"{kind} compared" if listened else f"{kind} margin"] = weight
    return {**fit, "weights": weights}


def _complete_result(kind: str, result: Stored) -> None:
    result.setdefault("name", kind)
    result.setdefault("is_cosine", kind.endswith("clap"))
    result.setdefault("margin", MARGINS.get("head" if result["evidence"]["head"] else kind, MARGINS["clap"]))
    for peak in result["evidence"].get("peaks", {}).values():
        peak |= {"sustained": 0.0, "masking": 0.0, "likeness": 1.0} | peak  # no older fit weighs these


def _subject(claim: Claim, targets: Stored) -> str:
    """The first release has no targets, and listened for each claim in its own words. Those become its targets."""
    said = f"{claim['object']} {claim['action']}".strip()
    if claim["kind"] != "sound":
        return "quoted words" if claim["kind"] == "speech" else "silence"
    return str(targets.setdefault(said, {"phrase": said, "hard_to_hear": 0.0})["phrase"].lower())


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
