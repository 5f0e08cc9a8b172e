"""What the rounds of a treatment come to: the claims of the original answer, the edits, and a verdict on the whole."""

from collections.abc import Iterator, Sequence

from core.claims import Claim, Finding, Sentence, Verdict, combined, counts
from core.english.answers import yes_or_no_word
from core.english.edits import Edit, differences
from core.english.sentences import Span, sentences
from core.records.dentist import Check, Comparison, ImageRecord, Outcome, Round
from core.records.hear import SoundRecord

Record = SoundRecord | ImageRecord
Places = Sequence[Sequence[int]]

BY_COMPARISON: dict[Comparison, Verdict] = {
    "agrees": "supported",
    "differs": "hallucinated",
    "not_compared": "cannot_tell",
}
# How the same claim is named across answers. A kind that is not here is named like "cup (colour)".
SUBJECTS = {"object": "{about}", "answer": "{about} (yes or no)", "option": "{question}"}
REVISED = "The reviewer made this change. The rounds show what it went by."
REVIEWED = "The reviewer read the model's replies to its sub-questions, and changed nothing here."


def answer_of(record: Record) -> str:
    """The text in which the spans of a record's sentences count."""
    return record["answer"] if record["kind"] == "hear" else record["original"]


def corrected_of(record: Record) -> str | None:
    """That text after correction; None if it has not been judged yet."""
    return record["corrected"] if record["kind"] == "hear" else record["final"]


def with_outcome(record: ImageRecord) -> ImageRecord:
    """The record with every field that follows from its rounds."""
    record = record.copy()
    record["edits"] = _final_edits(record)
    record["outcome"] = _outcome(record)
    record["sentences"] = _sentences(record)
    record["verdict"] = _verdict(record)
    return record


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
    still_differs = any(current.get("comparison") == "differs" and current["same"] for current in record["rounds"])
    is_doubted = still_differs or bool(doubts(record))
    if record["final"] != record["original"]:
        return "corrected" if is_finished and not is_doubted else "partly_corrected"
    if is_doubted:
        return "doubts_remain"
    if is_finished and any(map(_reached_a_verdict, record["rounds"])):
        return "no_fault_found"
    return "not_checked"


def _verdict(record: ImageRecord) -> Verdict:
    found = counts(record["sentences"])
    if found["hallucinated"]:
        return "hallucinated"
    if record["outcome"] == "no_fault_found":
        return "supported"
    return "no_claim" if record["outcome"] == "not_checked" and not found else "cannot_tell"


def _sentences(record: ImageRecord) -> list[Sentence]:
    """A claim belongs to the sentence in which it is first made, or to the first if it has no place."""
    spans = sentences(record["original"])
    found = _findings(record, spans) if record["rounds"] else []
    found.sort(key=_start)
    by_sentence = []
    for span in spans:
        own = [finding for finding in found if _start(finding) < span.end or span is spans[-1]]
        found = found[len(own) :]
        by_sentence.append(_sentence(span, own))
    return by_sentence


def _sentence(span: Span, found: list[Finding]) -> Sentence:
    deciding = [finding for finding in found if not finding.get("stands")] or found
    verdict = combined(finding["verdict"] for finding in deciding)
    return Sentence(text=span.text, span=[span.start, span.end], verdict=verdict, claims=found)


def _findings(record: ImageRecord, spans: Sequence[Span]) -> list[Finding]:
    """Only the first round speaks of the original. Later ones check revisions, which are not the model's work."""
    first = record["rounds"][0]
    found = [_checked(check, record) for check in _claims(first) if check["verdict"] != "stated"]
    if "comparison" in first and (first["comparison"] == "differs" or not found):
        conclusion = _concluded(first, record, spans)
        found = [finding for finding in found if _places(finding["claim"]) != _places(conclusion["claim"])]
        found.append(conclusion)
    if all(finding.get("edit", "kept") == "kept" for finding in found):
        found += [_revised(edit, record) for edit in record["edits"]]
    return [*found, *_reviewed(record, spans, found)]


def _checked(check: Check, record: ImageRecord) -> Finding:
    places = check.get("spans", [])
    subject = SUBJECTS.get(check["kind"], "{about} ({kind})") if check["about"] else "{question}"
    finding = Finding(
        claim=_claim(check["kind"], check["about"], check["question"], places, record),
        verdict="supported" if check["verdict"] == "supported" else "cannot_tell",
        reason=check.get("reason", check["answer"]),
        chance=check.get("chance"),
        subject=subject.format(about=check["about"].lower(), kind=check["kind"], question=check["question"]),
        question=check["question"],
        answer=check["answer"],
        boxes=check["boxes"],
    )
    if finding["claim"]["negated"] and finding["chance"] is not None:
        finding["chance"] = round(1 - finding["chance"], 3)
    if check["verdict"] == "unsure":
        finding["stands"] = True
    if check["verdict"] == "refuted" and check.get("strong", True):
        edits = [] if check in doubts(record) else _edits_of(places, record)
        return _hallucinated(finding, edits, record["original"])
    return finding


def _concluded(first: Round, record: ImageRecord, spans: Sequence[Span]) -> Finding:
    """An answer that was checked by reasoning is one claim."""
    reason = "The model's steps reached no conclusion."
    if conclusion := first.get("conclusion"):
        reason = f"Step by step, the model concludes: {conclusion}"
    places = [[span.start, span.end] for span in spans]
    claim = _claim("conclusion", "", record["question"], places, record)
    finding = Finding(claim=claim, verdict=BY_COMPARISON[first["comparison"]], reason=reason, subject="a conclusion")
    if finding["verdict"] == "hallucinated":
        rewritten = Edit(start=0, end=len(record["original"]), text=record["final"])
        return _hallucinated(finding, [rewritten] if record["edits"] else [], record["original"])
    return finding


def _revised(edit: Edit, record: ImageRecord) -> Finding:
    """An edit that no verdict accounts for, as every edit of the published method."""
    old = record["original"][edit["start"] : edit["end"]]
    place = [edit["end"] - len(old.lstrip()), edit["end"]]
    claim = _claim("revision", "", edit["text"].strip(), [place], record)
    finding = Finding(claim=claim, verdict="hallucinated", reason=REVISED, subject="a revision")
    return _hallucinated(finding, [edit], record["original"])


def _reviewed(record: ImageRecord, spans: Sequence[Span], found: Sequence[Finding]) -> Iterator[Finding]:
    """Where replies are taken at face value, a sentence that the reviewer let stand is one supported claim."""
    first = record["rounds"][0]
    if first["same"] is None:
        return
    stated = [check for check in _claims(first) if check["verdict"] == "stated"]
    asked = [place for check in stated for place in check.get("spans", [[0, len(record["original"])]])]
    taken = [place for finding in found for place in _places(finding["claim"])]
    taken += [[edit["start"], edit["end"]] for edit in record["edits"]]
    for span in spans:
        place = [span.start, span.end]
        if any(_overlap(place, one) for one in asked) and not any(_overlap(place, one) for one in taken):
            claim = _claim("sentence", "", record["question"], [place], record)
            yield Finding(claim=claim, verdict="supported", reason=REVIEWED, subject="a sentence")


def _claim(kind: str, about: str, question: str, places: Places, record: ImageRecord) -> Claim:
    """A bare yes or no takes the words of its question, as does a claim that has none in the answer."""
    words = record["original"][places[0][0] : places[0][1]] if places else ""
    claim = Claim(kind=kind, wording=words, object=about, action="", negated=False, hedged=False, alternative=False)
    reply = yes_or_no_word(words)
    if reply and reply.text == words.rstrip("."):
        claim["wording"] = record["question"]
        claim["negated"] = reply.text.lower() == "no"
    claim["wording"] = claim["wording"] or question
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


def _reached_a_verdict(current: Round) -> bool:
    is_checked = any(check["verdict"] in ("supported", "refuted", "stated") for check in _claims(current))
    return is_checked or current.get("comparison") == "agrees"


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


def _overlap(one: Sequence[int], other: Sequence[int]) -> bool:
    return one[0] < other[1] and other[0] < one[1]
