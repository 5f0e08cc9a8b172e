"""What the rounds of a treatment come to: the claims of the original answer, the edits, and a verdict on the whole."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from core.claims import Claim, Finding, Sentence, Verdict, combined, findings
from core.english.answers import up_to_the_mark, yes_or_no_word
from core.english.edits import Edit, differences
from core.english.reader import read
from core.records.dentist import Check, ImageRecord, Outcome, Round

Places = Sequence[Sequence[int]]
Footing = Literal["firm", "untested", "fallen"]

# How the same claim is named across answers. A kind that is not here is named like "cup (colour)".
SUBJECTS = {"object": "{about}", "answer": "{about} (yes or no)", "option": "{question}"}
REVISED = "The reviewer made this change. The rounds show what it went by."
REVIEWED = "The reviewer read the model's replies to its sub-questions, and changed nothing here."
NOT_ASKED = "no sub-question was asked about it"
NOT_COMPARED = "not compared with the model's steps"
NOT_THE_CONCLUSION = "only the conclusion was checked"


def with_outcome(record: ImageRecord, stored: Outcome | None = None) -> ImageRecord:
    """The record with every field that follows from its sentences and its rounds. A `stored` outcome is kept."""
    record = record.copy()
    record["edits"] = _final_edits(record)
    if record["rounds"]:
        record["sentences"] = list(_sentences(record))
    record["outcome"] = stored or _outcome(record)
    record["verdict"] = _verdict(record)
    return record


def footing(premises: Sequence[Check] | None, cut_off: bool) -> Footing:
    """How far steps can be trusted. They are firm if the image bears them out, or if they are taken on trust."""
    if premises is None:
        return "firm"
    verdicts = {check["verdict"] for check in premises}
    if cut_off or "refuted" in verdicts:
        return "fallen"
    return "firm" if "supported" in verdicts else "untested"


def doubts(record: ImageRecord) -> list[Check]:
    """The refuted checks whose claims are still in the final answer."""
    rounds = record["rounds"][:1] if record["stop"] == "limit" else record["rounds"]
    standing = []
    for number, current in enumerate(rounds):
        later_edits = [later.get("edits", []) for later in rounds[number:] if later["same"] is False]
        for check in current["checks"]:
            if check["verdict"] == "refuted" and _is_standing(check, later_edits):
                standing.append(check)
    return standing


def touches(edit: Edit, span: Sequence[int]) -> bool:
    return _overlap((edit["start"], edit["end"]), span)


def _final_edits(record: ImageRecord) -> list[Edit]:
    if record["final"] == record["original"]:
        return []
    first = record["rounds"][0] if record["rounds"] else None
    if first and first["revised"] == record["final"] and "edits" in first:
        return first["edits"]
    return differences(record["original"], record["final"])


def _outcome(record: ImageRecord) -> Outcome:
    is_finished = record["stop"] == "converged"
    still_differs = any(_comparison(current) == "differs" and current["same"] for current in record["rounds"])
    is_doubted = still_differs or bool(doubts(record))
    if record["final"] != record["original"]:
        return "corrected" if is_finished and not is_doubted else "partly_corrected"
    if is_doubted:
        return "doubts_remain"
    verdicts = [finding["verdict"] for finding in findings(record["sentences"])]
    if not is_finished or "supported" not in verdicts:
        return "not_checked"
    is_whole = set(verdicts) == {"supported"} and not any(one.get("unchecked") for one in record["sentences"])
    return "no_fault_found" if is_whole else "partly_checked"


def _verdict(record: ImageRecord) -> Verdict:
    if record["outcome"] == "no_fault_found":
        return "supported"
    worst = combined(sentence["verdict"] for sentence in record["sentences"])
    if worst == "hallucinated" or (worst, record["outcome"]) == ("no_claim", "not_checked"):
        return worst
    return "cannot_tell"


def _sentences(record: ImageRecord) -> Iterator[Sentence]:
    """A claim is listed where it is first made, and bears on every sentence that makes it."""
    found = sorted(_findings(record), key=_start)
    listed: defaultdict[int, list[Finding]] = defaultdict(list)
    made: defaultdict[int, list[Finding]] = defaultdict(list)
    ends = [sentence["span"][1] for sentence in record["sentences"][:-1]]
    for finding in found:
        listed[bisect_right(ends, _start(finding))].append(finding)
        for start, _ in _places(finding["claim"]) or [[0, 0]]:
            made[bisect_right(ends, start)].append(finding)

    for number, old in enumerate(record["sentences"]):
        deciding = [one for one in made[number] if not one.get("stands") and not one.get("unchecked")] or made[number]
        sentence: Sentence = {**old, "claims": listed[number], "verdict": combined(one["verdict"] for one in deciding)}
        if reason := old.get("reason") or _why_unchecked(old, record["rounds"][0], bool(found)):
            sentence["unchecked"] = True
            sentence["reason"] = reason
            sentence["verdict"] = combined([sentence["verdict"], "cannot_tell"])
        yield sentence


def _why_unchecked(sentence: Sentence, first: Round, has_claims: bool) -> str:
    """Empty for a sentence that was checked, or that the first round may yet come to."""
    for check in first["checks"]:
        if _is_all_of(sentence, check, first):
            return check["reason"]
    if first["same"] is None or not has_claims:
        return ""
    if first["checks"]:
        places = [place for check in first["checks"] for place in check.get("spans", [sentence["span"]])]
        return "" if _is_under(sentence, places) else NOT_ASKED
    return "" if _is_under(sentence, first.get("spans", [sentence["span"]])) else NOT_THE_CONCLUSION


def _findings(record: ImageRecord) -> list[Finding]:
    """Only the first round speaks of the original. Later ones check revisions, which are not the model's work."""
    first = record["rounds"][0]
    found = [_checked(check, record) for check in _claims(first) if _is_a_finding(check, record)]
    if "comparison" in first and (_comparison(first) == "differs" or not found):
        conclusion = _concluded(first, record)
        found = [finding for finding in found if _places(finding["claim"]) != _places(conclusion["claim"])]
        found.append(conclusion)
    if all(finding.get("edit", "kept") == "kept" for finding in found):
        found += [_revised(edit, record) for edit in record["edits"]]
    return [*found, *_reviewed(record, found)]


def _is_a_finding(check: Check, record: ImageRecord) -> bool:
    """A reply at face value judges nothing, and a sentence that is wholly unchecked is marked as a sentence."""
    if check["verdict"] == "unchecked":
        return not any(_is_all_of(sentence, check, record["rounds"][0]) for sentence in record["sentences"])
    return check["verdict"] != "stated"


def _checked(check: Check, record: ImageRecord) -> Finding:
    places = check.get("spans", [])
    words = check.get("wording") or (record["original"][slice(*places[0])] if places else check["question"])
    claim = _claim(check["kind"], words, places, record["question"])
    claim["object"] = check["about"]
    claim["negated"] = claim["negated"] or check.get("negated", False)
    subject = SUBJECTS.get(check["kind"], "{about} ({kind})") if check["about"] else "{question}"
    finding = Finding(
        claim=claim,
        verdict="supported" if check["verdict"] == "supported" else "cannot_tell",
        reason=check.get("reason", check["answer"]),
        chance=check.get("chance"),
        subject=subject.format(about=check["about"].lower(), kind=check["kind"], question=check["question"]),
        question=check["question"],
        answer=check["answer"],
        boxes=check["boxes"],
    )
    if claim["negated"] and finding["chance"] is not None:
        finding["chance"] = round(1 - finding["chance"], 3)
    if check["verdict"] == "unsure":
        finding["stands"] = True
    if check["verdict"] == "unchecked":
        finding["unchecked"] = True
    if check["verdict"] == "refuted" and check.get("strong", True):
        edits = [] if check in doubts(record) else _edits_of(places, record)
        return _hallucinated(finding, edits, record["original"])
    return finding


def _concluded(first: Round, record: ImageRecord) -> Finding:
    """An answer that was checked by reasoning is one claim: its conclusion, or else all that was read of it."""
    spans = [] if first["checks"] else first.get("spans", [])  # after sub-questions, they count in a revision
    said = [one for one in record["sentences"] if (_is_under(one, spans) if spans else "reason" not in one)]
    said = said or record["sentences"]
    claim = _claim("conclusion", said[0]["text"], [one["span"] for one in said], record["question"])
    finding = Finding(claim=claim, verdict="cannot_tell", reason=NOT_COMPARED, subject="a conclusion")
    if first["comparison"] == "not_compared":
        return {**finding, "unchecked": True}
    finding["reason"] = _account(first)
    if _footing(first) == "fallen":
        return {**finding, "stands": True}
    if first["comparison"] == "agrees":
        return {**finding, "verdict": "supported"}
    if _footing(first) == "untested":
        return finding
    if not record["edits"]:
        return {**finding, "verdict": "hallucinated", "edit": "kept"}
    correction = read(record["final"], record["question"]).text
    return {**finding, "verdict": "hallucinated", "edit": "replaced", "correction": correction}


def _account(first: Round) -> str:
    """What the steps come to, and what keeps them from settling it."""
    if not first.get("conclusion"):
        return "The reviewer revised it from the model's steps."
    concludes = f"Step by step, the model concludes “{first['conclusion'].rstrip('.')}”"
    refuted = [check["wording"] for check in first.get("premises", []) if check["verdict"] == "refuted"]
    if _footing(first) == "fallen":
        flaw = f"rest on “{refuted[0]}”, which the witnesses dispute" if refuted else "were cut off"
        return f"{concludes}, but its steps {flaw}."
    if (first["comparison"], _footing(first)) == ("differs", "untested"):
        return f"{concludes}, but not from anything that could be checked."
    return f"{concludes}."


def _revised(edit: Edit, record: ImageRecord) -> Finding:
    """An edit that no verdict accounts for, as every edit of the published method."""
    old = record["original"][edit["start"] : edit["end"]].lstrip()
    place = [edit["end"] - len(old), edit["end"]]
    claim = _claim("revision", old.strip() or edit["text"].strip(), [place], record["question"])
    finding = Finding(claim=claim, verdict="hallucinated", reason=REVISED, subject="a revision")
    return _hallucinated(finding, [edit], record["original"])


def _reviewed(record: ImageRecord, found: Sequence[Finding]) -> Iterator[Finding]:
    """Where replies are taken at face value, a sentence that the reviewer let stand is one supported claim."""
    first = record["rounds"][0]
    if first["same"] is None:
        return
    stated = [check for check in _claims(first) if check["verdict"] == "stated"]
    asked = [place for check in stated for place in check.get("spans", [[0, len(record["original"])]])]
    taken = [place for finding in found for place in _places(finding["claim"])]
    taken += [[edit["start"], edit["end"]] for edit in record["edits"]]
    for sentence in record["sentences"]:
        if _is_under(sentence, asked) and not _is_under(sentence, taken) and "reason" not in sentence:
            claim = _claim("sentence", sentence["text"], [sentence["span"]], record["question"])
            yield Finding(claim=claim, verdict="supported", reason=REVIEWED, subject="a sentence")


def _claim(kind: str, words: str, places: Places, question: str) -> Claim:
    """A bare yes or no takes the words of its question."""
    claim = Claim(kind=kind, wording=words, object="", action="", negated=False, hedged=False, alternative=False)
    reply = yes_or_no_word(words)
    if reply and reply.text == words.rstrip("."):
        claim["wording"] = up_to_the_mark(question)
        claim["negated"] = reply.text.lower() == "no"
    if places:
        claim["span"] = list(places[0])
    if places[1:]:
        claim["repeats"] = [list(place) for place in places[1:]]
    return claim


def _hallucinated(finding: Finding, edits: Sequence[Edit], original: str) -> Finding:
    """With what the edits made of it."""
    finding["verdict"] = "hallucinated"
    finding["edit"] = "removed" if edits else "kept"
    for edit in edits:
        new = edit["text"].strip()
        old = original[edit["start"] : edit["end"]].strip()
        # Taking an item out of a list rewrites the joint before it, or the capital after it.
        starts_earlier = bool(original[edit["start"] : _start(finding)].strip())
        if new and not starts_earlier and not old.lower().endswith(f" {new.lower()}"):
            return {**finding, "edit": "replaced", "correction": new}
    return finding


def _edits_of(places: Places, record: ImageRecord) -> list[Edit]:
    """A claim that has no place may have gone in any of them."""
    return [edit for edit in record["edits"] if not places or any(touches(edit, place) for place in places)]


def _claims(current: Round) -> list[Check]:
    """A check with no span, such as of an option that was not chosen, is evidence for another."""
    return [check for check in current["checks"] if check.get("spans") != []]


def _footing(current: Round) -> Footing:
    return footing(current.get("premises"), current.get("cut_off", False))


def _comparison(current: Round) -> str | None:
    """Steps that have fallen say nothing of the answer."""
    return None if _footing(current) == "fallen" else current.get("comparison")


def _is_standing(check: Check, edits_by_round: Sequence[Sequence[Edit]]) -> bool:
    if "spans" not in check:  # an older record, whose claim could not be placed
        return not edits_by_round
    spans = check["spans"]
    for edits in edits_by_round:
        untouched = [span for span in spans if not any(touches(edit, span) for edit in edits)]
        spans = [_moved(span, edits) for span in untouched]
    return bool(spans)


def _moved(span: Sequence[int], edits: Sequence[Edit]) -> list[int]:
    """Where a span is, once the edits before it are made."""
    start, end = span
    growth = sum(len(edit["text"]) - (edit["end"] - edit["start"]) for edit in edits if edit["end"] <= start)
    return [start + growth, end + growth]


def _places(claim: Claim) -> list[list[int]]:
    return [claim["span"], *claim.get("repeats", [])] if "span" in claim else []


def _start(finding: Finding) -> int:
    return finding["claim"].get("span", [0])[0]


def _is_under(sentence: Sentence, places: Places) -> bool:
    return any(_overlap(sentence["span"], place) for place in places)


def _is_all_of(sentence: Sentence, check: Check, current: Round) -> bool:
    """Whether this check leaves the whole sentence unchecked, with or without its full stop, and no other is of it."""
    start, end = sentence["span"]
    if check["verdict"] != "unchecked" or not any(first <= start and end - 1 <= last for first, last in check["spans"]):
        return False
    return not any(_is_under(sentence, other.get("spans", [])) for other in current["checks"] if other != check)


def _overlap(one: Sequence[int], other: Sequence[int]) -> bool:
    return one[0] < other[1] and other[0] < one[1]
