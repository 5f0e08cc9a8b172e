"""What the rows of a batch come to. Each record is counted and let go, so that a long batch takes little memory."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from core import claims
from core.intervals import ACCURACY, Estimate, changes, compare, proportion
from core.records.dentist import ImageRecord
from core.records.hear import SoundRecord
from core.records.saved import Record


class Summary:
    """The figures of the records that were added to it."""

    def __init__(self) -> None:
        self.files: list[str] = []
        """The digest of each record's clip or image."""
        self.flags: defaultdict[str, list[bool]] = defaultdict(list)
        """For each rate, whether each record counts towards it."""
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.scored: list[tuple[str, bool, bool]] = []
        """Of each record with a ground truth: its file, and whether it was right before and after."""
        self.rounds: list[int] = []
        self.declined = 0
        self.listener_errors: set[str] = set()

    def add(self, record: Record) -> None:
        self.files.append(record["input"]["sha256"])
        verdict = record["verdict"] or "no_claim"
        self.flags["hallucination_rate"].append(verdict == "hallucinated")
        self._count("answers", [verdict])
        self._count("sentences", (sentence["verdict"] for sentence in record["sentences"]))
        self._count("claims", claims.counts(record["sentences"]).elements())
        if right := record.get("right"):
            self.scored.append((self.files[-1], right["original"], right["final"]))
        if record["kind"] == "hear":
            self._add_sound(record)
        else:
            self._add_image(record)

    def figures(self) -> dict[str, object]:
        rates: dict[str, object] = {name: self._rate(flags) for name, flags in self.flags.items()}
        if self.scored:
            rates["accuracy"] = self._accuracy()
        if self.rounds:
            return {**rates, **self.counts, "mean_rounds": round(sum(self.rounds) / len(self.rounds), 2)}
        return {**rates, **self.counts, "declined": self.declined, "listener_errors": sorted(self.listener_errors)}

    def _add_sound(self, record: SoundRecord) -> None:
        panel = record.get("panel")
        self._count("types", (sentence.get("type") for sentence in record["sentences"]))
        self._count("listeners", panel["listeners"] if panel else [record["listener"]])
        self.declined += record.get("declined", False)
        self.listener_errors |= {str(one.get("error")) for one in record["listeners"].values() if "error" in one}

    def _add_image(self, record: ImageRecord) -> None:
        self.flags["correction_rate"].append(record["final"] != record["original"])
        self._count("outcomes", [record["outcome"]])
        self._count("categories", [str(record["category"])])
        self._count("stops", [record["stop"]])
        self._count("checks", (check["verdict"] for round_ in record["rounds"] for check in round_["checks"]))
        self.rounds.append(len(record["rounds"]))

    def _count(self, name: str, values: Iterable[str | None]) -> None:
        self.counts[name].update(filter(None, values))

    def _accuracy(self) -> dict[str, object]:
        files, before, after = zip(*self.scored, strict=True)
        was, now = ([{"right": right, "rows": 1} for right in side] for side in (before, after))
        accuracy = compare({"accuracy": ACCURACY}, was, now, files)["accuracy"]
        return {"rows": len(files), **accuracy, **changes(before, after)}

    def _rate(self, flags: list[bool]) -> Estimate:
        """Answers about one file are right or wrong together, which widens the interval, as in a report."""
        return proportion(flags, [1] * len(flags), self.files)
