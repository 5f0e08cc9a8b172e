"""What a treatment comes to: which edits were made, which doubts remain, and one word for both."""

from collections.abc import Sequence

from core.english.edits import Edit, differences
from core.records.dentist import Check, ImageRecord, Outcome, Round


def outcome_of(record: ImageRecord) -> Outcome:
    is_changed = record["final"] != record["original"]
    is_finished = record["stop"] == "converged"
    is_doubted = bool(doubts(record)) or _still_differs(record)
    if is_changed:
        return "corrected" if is_finished and not is_doubted else "partly_corrected"
    if is_doubted:
        return "doubts_remain"
    if is_finished and any(map(_reached_a_verdict, record["rounds"])):
        return "no_fault_found"
    return "not_checked"


def final_edits(record: ImageRecord) -> list[Edit]:
    """What turns the original answer into the final one."""
    if record["final"] == record["original"]:
        return []
    first = record["rounds"][0] if record["rounds"] else None
    if first and first["revised"] == record["final"] and "edits" in first:
        return first["edits"]
    return differences(record["original"], record["final"])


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
    start, end = span
    return edit["start"] < end and start < edit["end"]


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


def _still_differs(record: ImageRecord) -> bool:
    """Whether the steps conclude otherwise, and the answer was left as it was."""
    return any(current.get("comparison") == "differs" and current["same"] for current in record["rounds"])


def _reached_a_verdict(current: Round) -> bool:
    claims = [check for check in current["checks"] if not _is_unchosen_option(check)]
    is_checked = any(check["verdict"] in ("supported", "refuted", "stated") for check in claims)
    return is_checked or current.get("comparison") == "agrees"


def _is_unchosen_option(check: Check) -> bool:
    return check["kind"] == "option" and check.get("spans") == []
