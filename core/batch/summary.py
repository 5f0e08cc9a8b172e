"""What the rows of a batch come to. Each record is counted and let go, so that a long batch takes little memory."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from core import claims
from core.intervals import accuracy, proportion
from core.records.methods import Record


def summarise(records: Iterable[Record], failed: int) -> dict[str, object]:
    """Return the figures of the records. Answers about one file go together in an interval, as in a report."""
    files = []
    scored = []
    numbers = defaultdict(list)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for record in records:
        files.append(record["input"]["sha256"])
        if right := record.get("right"):
            scored.append((right["original"], right["final"], files[-1]))
        for name, number in _numbers(record).items():
            numbers[name].append(number)
        for name, labels in _labels(record).items():
            counts[name].update(filter(None, labels))

    figures: dict[str, object] = {"rows": len(files) + failed, "failed": failed}
    for name, values in numbers.items():
        if name.endswith("_rate"):
            figures[name] = proportion(values, [1] * len(values), files)
        else:
            figures[name] = round(sum(values) / len(values), 2) if name.startswith("mean_") else sum(values)
    if scored:
        figures["accuracy"] = accuracy(*zip(*scored, strict=True))
    return figures | {name: sorted(count) if name == "listener_errors" else count for name, count in counts.items()}


def _numbers(record: Record) -> dict[str, int]:
    """Return what the record adds to each figure, whose name says whether it is a rate, a mean or a total."""
    shared = {"hallucination_rate": record["verdict"] == "hallucinated"}
    if record["kind"] == "hear":
        return {**shared, "declined": record.get("declined", False)}
    return {**shared, "correction_rate": record["final"] != record["original"], "mean_rounds": len(record["rounds"])}


def _labels(record: Record) -> dict[str, Iterable[str | None]]:
    """Return what the record adds to each table of counts."""
    shared: dict[str, Iterable[str | None]] = {
        "not_in_accuracy": [record.get("unscored")],
        "answers": [record["verdict"] or "no_claim"],
        "sentences": [sentence["verdict"] for sentence in record["sentences"]],
        "claims": claims.counts(record["sentences"]).elements(),
    }
    if record["kind"] == "hear":
        panel = record.get("panel")
        return shared | {
            "types": [sentence.get("type") for sentence in record["sentences"]],
            "listeners": panel["listeners"] if panel else [record["listener"]],
            "listener_errors": [str(one.get("error", "")) for one in record["listeners"].values()],
        }
    return shared | {
        "outcomes": [record["outcome"]],
        "categories": [str(record["category"])],
        "stops": [record["stop"]],
        "checks": [check["verdict"] for round_ in record["rounds"] for check in round_["checks"]],
    }
