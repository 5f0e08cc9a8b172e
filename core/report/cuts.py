"""Judge a saved record again at other cuts, with no model."""

from bisect import bisect_right
from collections.abc import Sequence

from core.claims import PRECEDENCE, Finding, Verdict, combined
from core.hearing.calibration import require_cuts
from core.hearing.results import recut
from core.records.methods import Record
from core.render.wording import UNFINISHED
from core.report.answers import measured_chance


def at_cuts(record: Record, cuts: Sequence[float]) -> Record:
    """Return the record as it is judged at these cuts. A judge's verdicts rest on no chance, and stay."""
    require_cuts(cuts)
    if record["stop"] in UNFINISHED or "judge" in record["models"]:
        return record
    if record["kind"] == "hear":
        return recut(record, cuts)
    sentences = []
    verdicts: list[Verdict] = []
    for sentence in record["sentences"]:
        moved = [_claim_at_cuts(finding, cuts) for finding in sentence["claims"]]
        unread: list[Verdict] = ["cannot_tell"] if sentence.get("unchecked") else []
        verdicts.append(combined([*unread, *(finding["verdict"] for finding in moved)]))
        sentences.append(
            sentence if moved == sentence["claims"] else sentence | {"claims": moved, "verdict": verdicts[-1]}
        )
    if sentences == record["sentences"]:
        return record
    return {**record, "sentences": sentences, "verdict": combined(verdicts), "edits": [], "final": record["original"]}


def _claim_at_cuts(finding: Finding, cuts: Sequence[float]) -> Finding:
    """Judge a claim about an image by its chance alone. One that is unchecked, or only a guess, stays as it is."""
    chance = measured_chance(finding)
    if chance is None or finding.get("unchecked") or finding["claim"]["hedged"] or finding["claim"]["alternative"]:
        return finding
    verdict = PRECEDENCE[bisect_right(cuts, chance)]
    if verdict == finding["verdict"]:
        return finding
    reason = f"At these cuts, its chance of {chance:.0%} decides."
    return {**finding, "verdict": verdict, "reason": reason, "edit": "kept", "correction": "", "stands": False}
