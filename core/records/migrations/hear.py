"""Give a sound record or calibration that an earlier release saved the fields that today's have.

Fields are only added. What a file held stays where it was, and is no longer read.
"""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from core.claims import Claim, Sentence, scores
from core.english.edits import differences

Saved = dict[str, Any]

# How far under its threshold a score was still in doubt, which records before 0.3.0 did not say.
MARGINS = {"head": 0.05, "whisper": 0.1, "yamnet": 0.3, "clap": 0.03}
# The contest with a sibling as 0.3.0 shipped it, which it lent to older fits of YAMNet.
SHIPPED_DETAIL = {"intercept": 2.0815, "faint": 9.264, "yamnet": 0.8244, "whisper": 0.5458, "whisper listened": 0.4208}
EMPTY = {"notes": [], "opening": "", "answered_by": "", "cut_off": False, "declined": False, "asides": [], "heard": []}


def migrated_sound(saved: Saved) -> Saved:
    if "tags" in saved:
        return saved
    record = deepcopy({**EMPTY, "panel": None, "targets": {}, "tags": {}, **saved})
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


def migrated_calibration(saved: Saved) -> Saved:
    """The first release fitted only one listener's threshold."""
    return {"listeners": [saved["listener"]], **saved, "fit": _fit(saved["fit"]) if saved.get("fit") else None}


def _fit(fit: Saved) -> Saved:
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


def _complete_result(kind: str, result: Saved) -> None:
    result.setdefault("name", kind)
    result.setdefault("is_cosine", kind.endswith("clap"))
    result.setdefault("margin", MARGINS.get("head" if result["evidence"]["head"] else kind, MARGINS["clap"]))
    for peak in result["evidence"].get("peaks", {}).values():
        peak |= {"sustained": 0.0, "masking": 0.0, "likeness": 1.0} | peak  # no older fit weighs these


def _subject(claim: Claim, targets: Saved) -> str:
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
