"""What a treatment comes to: its claims placed in the answer's sentences, its edits, and a verdict on the whole."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import cast

from core.claims import (
    Finding,
    Places,
    Sentence,
    Verdict,
    claim_of,
    combined,
    findings,
    left_unchecked,
    places_of,
    scores,
)
from core.english.edits import Edit, differences
from core.english.reader import read
from core.records.dentist import Check, ImageRecord, Outcome, Round

REVISED = "The reviewer made this change. The rounds show what it went by."
REVIEWED = "The reviewer read the model's replies to its sub-questions, and changed nothing here."
CONCLUSION = "a conclusion"
NOT_ASKED = "no sub-question was asked about it"
NOT_THE_CONCLUSION = "only the conclusion was checked"


def as_check(finding: Finding) -> Check:
    """Add the flat fields that a round gives each of its claims."""
    chance = finding.get("chance")
    flat = {
        "kind": finding["claim"]["kind"],
        "about": finding["claim"]["object"],
        "spans": places_of(finding),
        "confidence": None if chance is None else round(max(chance, 1 - chance), 3),
        "witness": "detector" if "detector" in finding.get("witnesses", {}) else "model",
    }
    return cast(Check, {"question": "", "answer": "", "boxes": [], **finding, **flat})


def is_disputed(finding: Finding) -> bool:
    """Tell whether the evidence is against a claim, be it enough to condemn it or not."""
    is_open = finding.get("stands") or finding.get("unchecked") or finding.get("believed")
    return finding["verdict"] != "supported" and not is_open


def with_outcome(record: ImageRecord, stored: Outcome | None = None) -> ImageRecord:
    """Fill in every field that follows from a record's rounds. A `stored` outcome is kept."""
    record = record.copy()
    record["edits"] = _final_edits(record)
    if record["rounds"] and "judge" not in record["models"]:  # a judge's sentences come with their claims
        record["sentences"] = list(_sentences(record))
    record["outcome"] = stored or _outcome(record)
    record["verdict"] = _verdict(record)
    return {**record, **scores(record["sentences"])}


def doubts(record: ImageRecord) -> list[Check]:
    """List the disputed claims that are still in the final answer."""
    rounds = record["rounds"][:1] if record["stop"] == "limit" else record["rounds"]
    remaining = []
    for number, current in enumerate(rounds):
        later_edits = [later["edits"] for later in rounds[number:] if later["same"] is False]
        remaining += [check for check in current["checks"] if is_disputed(check) and _survives(check, later_edits)]
    return remaining


def touches(edit: Edit, span: Sequence[int]) -> bool:
    return _overlaps((edit["start"], edit["end"]), [span])


def _final_edits(record: ImageRecord) -> list[Edit]:
    if record["final"] == record["original"]:
        return []
    if record["rounds"] and record["rounds"][0]["revised"] == record["final"]:
        return record["rounds"][0]["edits"]
    return differences(record["original"], record["final"])


def _outcome(record: ImageRecord) -> Outcome:
    is_finished = record["stop"] == "converged"
    conclusions = [current["concluded"] for current in record["rounds"] if "concluded" in current and current["same"]]
    is_doubted = any(map(is_disputed, conclusions)) or bool(doubts(record))
    if record["final"] != record["original"]:
        return "corrected" if is_finished and not is_doubted else "partly_corrected"
    if is_doubted:
        return "doubts_remain"
    verdicts = {finding["verdict"] for finding in findings(record["sentences"])}
    if not is_finished or "supported" not in verdicts:
        return "not_checked"
    is_whole = verdicts == {"supported"} and not any(sentence.get("unchecked") for sentence in record["sentences"])
    return "no_fault_found" if is_whole else "partly_checked"


def _verdict(record: ImageRecord) -> Verdict:
    if record["outcome"] == "no_fault_found":
        return "supported"
    worst = combined(sentence["verdict"] for sentence in record["sentences"])
    if worst == "hallucinated" or (worst, record["outcome"]) == ("no_claim", "not_checked"):
        return worst
    return "cannot_tell"


def _sentences(record: ImageRecord) -> Iterator[Sentence]:
    """List each claim in the sentence that first makes it. It bears on every sentence that makes it."""
    found = sorted(_findings(record), key=_start)
    ends = [sentence["span"][1] for sentence in record["sentences"][:-1]]
    for number, old in enumerate(record["sentences"]):
        listed = [finding for finding in found if bisect_right(ends, _start(finding)) == number]
        made = listed + [finding for finding in found if _overlaps(old["span"], places_of(finding)[1:])]
        reason = old.get("reason") or (_why_unchecked(old, made, record["rounds"][0]) if found else "")
        if medium := record.get("cannot_judge"):
            reason = f"the built-in witnesses cannot read {medium}"
        elif (
            len(made) == 1
            and made[0].get("unchecked")
            and made[0].get("subject") != CONCLUSION
            and _is_all_of(old, made[0])
        ):
            reason, listed, made = made[0]["reason"], [], []
        sentence: Sentence = {**old, "claims": listed, "verdict": combined(one["verdict"] for one in made)}
        yield left_unchecked(sentence, reason) if reason else sentence


def _why_unchecked(sentence: Sentence, made: Sequence[Finding], first: Round) -> str:
    """Give no reason for a sentence that was checked, or that the first round may yet come to."""
    if made or first["same"] is None:
        return ""
    if any(_overlaps(sentence["span"], check["spans"] or [sentence["span"]]) for check in first["checks"]):
        return ""
    return NOT_ASKED if first["checks"] else NOT_THE_CONCLUSION


def _findings(record: ImageRecord) -> list[Finding]:
    """Only the first round speaks of the original answer. Later ones check revisions, which are not the model's."""
    first = record["rounds"][0]
    remaining = doubts(record)
    found = []
    for check in first["checks"]:
        if not check.get("believed"):
            finding = cast(Finding, {name: value for name, value in check.items() if name in Finding.__annotations__})
            places = check["spans"] or [[0, len(record["original"])]]
            edits = [edit for edit in record["edits"] if any(touches(edit, place) for place in places)]
            found.append(_with_edit(finding, [] if check in remaining else edits, record["original"]))
    if concluded := first.get("concluded"):
        found = [one for one in found if one["verdict"] == "hallucinated" or places_of(one) != places_of(concluded)]
        found.append(_with_edit(concluded, [], record["original"]))
        if concluded["verdict"] == "hallucinated" and record["edits"] and len(found) == 1:
            found[-1].update({"edit": "replaced", "correction": read(record["final"], record["question"]).text})
    if all(finding.get("edit", "kept") == "kept" for finding in found):
        found += [_revision(edit, record["original"]) for edit in record["edits"]]
    return [*found, *_unrevised_sentences(record, found)]


def _revision(edit: Edit, original: str) -> Finding:
    """Make a claim of an edit that no verdict accounts for, as is every edit of the published method."""
    old = original[edit["start"] : edit["end"]].lstrip()
    claim = claim_of("revision", old.strip() or edit["text"].strip(), [[edit["end"] - len(old), edit["end"]]])
    finding = Finding(claim=claim, verdict="hallucinated", reason=REVISED, subject="a revision")
    return _with_edit(finding, [edit], original)


def _unrevised_sentences(record: ImageRecord, found: Sequence[Finding]) -> Iterator[Finding]:
    """Where replies are believed, a sentence that the reviewer let stand is one supported claim."""
    first = record["rounds"][0]
    asked = [place for check in first["checks"] if check.get("believed") for place in check["spans"]]
    taken = [place for finding in found for place in places_of(finding)]
    taken += [[edit["start"], edit["end"]] for edit in record["edits"]]
    for sentence in record["sentences"] if first["same"] is not None else ():
        if _overlaps(sentence["span"], asked) and not _overlaps(sentence["span"], taken) and "reason" not in sentence:
            claim = claim_of("sentence", sentence["text"], [sentence["span"]])
            yield Finding(claim=claim, verdict="supported", reason=REVIEWED, subject="a sentence")


def _with_edit(finding: Finding, edits: Sequence[Edit], original: str) -> Finding:
    """Say what the edits made of a hallucinated claim."""
    finding = finding.copy()
    finding.pop("correction", None)
    if finding["verdict"] != "hallucinated":
        return finding
    for edit in edits:
        new = edit["text"].strip()
        old = original[edit["start"] : edit["end"]].strip()
        # Taking an item out of a list rewrites the joint before it, or the capital after it.
        starts_earlier = bool(original[edit["start"] : _start(finding)].strip())
        if new and not starts_earlier and not old.lower().endswith(f" {new.lower()}"):
            return {**finding, "edit": "replaced", "correction": new}
    return {**finding, "edit": "removed" if edits else "kept"}


def _survives(check: Check, edits_by_round: Sequence[Sequence[Edit]]) -> bool:
    """A claim that has no place may have gone in any edit."""
    spans = check["spans"]
    for edits in edits_by_round:
        untouched = [span for span in spans if not any(touches(edit, span) for edit in edits)]
        spans = [_moved(span, edits) for span in untouched]
    return bool(spans) or not edits_by_round


def _moved(span: Sequence[int], edits: Sequence[Edit]) -> list[int]:
    """Find where a span is, once the edits before it are made."""
    start, end = span
    growth = sum(len(edit["text"]) - (edit["end"] - edit["start"]) for edit in edits if edit["end"] <= start)
    return [start + growth, end + growth]


def _start(finding: Finding) -> int:
    return finding["claim"].get("span", [0])[0]


def _is_all_of(sentence: Sentence, finding: Finding) -> bool:
    """Tell whether a claim is the whole sentence, with or without its full stop."""
    start, end = sentence["span"]
    return any(first <= start and end - 1 <= last for first, last in places_of(finding))


def _overlaps(span: Sequence[int], places: Places) -> bool:
    return any(span[0] < place[1] and place[0] < span[1] for place in places)
