"""The rows of a report: each saved answer, with what it can be grouped, sorted and filtered by."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import get_args

from core.records import TYPED, FailedRow
from core.records.saved import Record, is_failed_row, is_record
from core.render.report.claims import Claim, Verdict, claims_of, verdict_of
from core.render.wording import short_name

UNNAMED = "unnamed author"


@dataclass(frozen=True)
class Answer:
    """One record, or one row of a batch that gave none."""

    entry: Record | FailedRow
    source: Path | None
    """The file that it was read from. Its media are looked for only if this is known."""
    author: str
    media: str
    """The name of its clip or image."""
    question: str
    text: str
    verdict: Verdict
    claims: Sequence[Claim] = ()

    @property
    def record(self) -> Record | None:
        return self.entry if is_record(self.entry) else None

    @property
    def stimulus(self) -> str:
        """What the model saw and heard. Answers about the same one are not independent."""
        if self.record is None:
            return self.media
        digest = self.record["input"]["sha256"]
        if self.record["kind"] == "hear" and "soundtrack" in self.record:
            return digest + self.record["soundtrack"]["sha256"]
        return digest

    @property
    def columns(self) -> dict[str, str]:
        """The row's other cells. Its `model` cell is already its author."""
        return {name: cell for name, cell in self.entry.get("columns", {}).items() if name != "model"}

    @property
    def cells(self) -> dict[str, str]:
        """All that it can be grouped by. A column of the user's takes the place of one of ours."""
        ours = {"question": self.question, "media": self.media, "verdict": self.verdict}
        if self.source:
            ours["file"] = self.source.name
        return ours | self.columns | {"model": self.author}

    def count(self, verdict: Verdict) -> int:
        return sum(claim.verdict == verdict for claim in self.claims)


def answers_in(entries: Iterable[tuple[Record | FailedRow, Path | None]]) -> list[Answer]:
    """Each entry, which comes with the file that it was read from, as an answer."""
    entries = list(entries)
    names = _short_names({_author(entry) for entry, _ in entries})
    return [_answer(entry, source, names[_author(entry)]) for entry, source in entries]


def checked_records(answers: Iterable[Answer]) -> list[Record]:
    return [answer.record for answer in answers if answer.record and answer.verdict != "failed"]


def worst_first(answers: Iterable[Answer]) -> list[Answer]:
    """By verdict, then by how many claims are false, and then by how surely."""

    def place(answer: Answer) -> tuple[int, int, float, int]:
        chances = [claim.chance for claim in answer.claims if claim.chance is not None]
        rank = get_args(Verdict).index(answer.verdict)
        return rank, -answer.count("hallucinated"), min(chances, default=1.0), -answer.count("undecided")

    return sorted(answers, key=place)


def _answer(entry: Record | FailedRow, source: Path | None, author: str) -> Answer:
    if is_failed_row(entry):
        inputs = entry.get("inputs", {})
        written = inputs.get("media") or inputs.get("image", "")
        media = PureWindowsPath(written).name  # which parts a path at either kind of slash
        return Answer(entry, source, author, media, inputs.get("question", ""), inputs.get("answer", ""), "failed")
    assert is_record(entry)
    text = entry["answer"] if entry["kind"] == "hear" else entry["original"]
    verdict = verdict_of(entry)
    claims = [] if verdict == "failed" else claims_of(entry)
    return Answer(entry, source, author, entry["input"]["name"], entry["question"], text, verdict, claims)


def _author(entry: Record | FailedRow) -> str:
    """A row that failed does not say who answered, or would have, so its cells and options must."""
    if is_record(entry):
        return entry.get("answered_by", TYPED)
    if "answer" in entry.get("inputs", {}):
        return entry.get("columns", {}).get("model") or TYPED
    options = entry.get("options", {})
    return str(options.get("describer") or options.get("model") or TYPED)


def _short_names(authors: set[str]) -> dict[str, str]:
    """Two models that would share a short name keep their full ones."""
    short = {author: UNNAMED if author == TYPED else short_name(author) for author in authors}
    uses = Counter(short.values())
    return {author: name if uses[name] == 1 else author for author, name in short.items()}
