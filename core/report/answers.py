"""The rows of a report: each saved answer, with what it can be grouped, sorted and filtered by."""

import hashlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Literal, cast

from core import claims
from core.claims import PRECEDENCE, Finding, Verdict, combined
from core.hearing.calibration import require_cuts
from core.hearing.judge import recut
from core.records import TYPED, FailedRow, Fingerprint
from core.records.methods import Record, answer_of
from core.records.saved import is_record
from core.render.wording import UNFINISHED, short_name

UNNAMED = "unnamed author"
PEOPLE = "people"  # the author of the captions that a batch adds
ID_LENGTH = 12  # hexadecimal digits


@dataclass(frozen=True, eq=False)
class Answer:
    """One record, or one row of a batch that gave none."""

    entry: Record | FailedRow
    source: Path | None
    """The file that it was read from, if any."""
    author: str
    id: str
    """Made from who said what about which file, so that a label outlasts a new check and another order of rows."""
    disputes: Mapping[int, str] = field(default_factory=dict)
    """The reference that supports a flagged claim, by that claim's place in `findings`."""
    label: bool | None = None
    """Whether a person found it hallucinated, if it was audited."""
    weight: float = 0.0
    """How many answers each label of its model stands for; 0 if there are none."""

    @property
    def record(self) -> Record | None:
        return self.entry if is_record(self.entry) else None

    @property
    def verdict(self) -> Verdict | Literal["failed"]:
        """On the answer as it was given, before any correction."""
        if self.record is None or "error" in self.record or self.record["stop"] == "cancelled":
            return "failed"
        return self.record["verdict"] or "no_claim"

    @property
    def is_flagged(self) -> bool:
        return self.verdict == "hallucinated"

    @property
    def is_disputed(self) -> bool:
        """Whether its row's own truth supports all that was flagged in it."""
        is_right = self.entry.get("right", {}).get("original", False)
        return self.is_flagged and (is_right or bool(self.disputes)) and not self.hallucinations

    @cached_property
    def findings(self) -> list[Finding]:
        return claims.findings(self._sentences)

    @cached_property
    def counts(self) -> Counter[Verdict]:
        return claims.counts(self._sentences)

    @property
    def question(self) -> str:
        return self.record["question"] if self.record else self._input("question")

    @property
    def text(self) -> str:
        return answer_of(self.record) if self.record else self._input("answer")

    @property
    def media(self) -> str:
        """The name of its clip or image."""
        if self.record:
            return self.record["input"]["name"]
        return PureWindowsPath(self._input("media") or self._input("image")).name  # parts at either kind of slash

    @cached_property
    def stimulus(self) -> str:
        """What the model saw and heard. Answers about the same one are not independent."""
        if self.record is None:
            return self.media
        return "".join(file["sha256"] for file in inputs_of(self.record).values())

    @property
    def columns(self) -> dict[str, str]:
        """The row's other cells. Its `model` cell is already its author."""
        return {name: cell for name, cell in self.entry.get("columns", {}).items() if name != "model"}

    @property
    def cells(self) -> dict[str, str]:
        """All that it can be grouped by. A column of the user's takes the place of one of ours."""
        ours = {"question": self.question, "media": self.media, "verdict": exported(self.verdict)}
        if self.source:
            ours["file"] = self.source.name
        if category := self.entry.get("category"):
            ours["category"] = str(category)
        return ours | self.columns | {"model": self.author}

    @property
    def hallucinations(self) -> list[Finding]:
        """Its flagged claims that no reference disputes."""
        undisputed = (finding for place, finding in enumerate(self.findings) if place not in self.disputes)
        return [finding for finding in undisputed if finding["verdict"] == "hallucinated"]

    @property
    def invented(self) -> list[str]:
        """Their subjects, each once."""
        return list(dict.fromkeys(map(subject_of, self.hallucinations)))

    @property
    def _sentences(self) -> list[claims.Sentence]:
        return self.record["sentences"] if self.record and self.verdict != "failed" else []

    def _input(self, column: str) -> str:
        return self.entry.get("inputs", {}).get(column, "")


def answers_in(entries: Iterable[tuple[Record | FailedRow, Path | None]]) -> list[Answer]:
    """Each entry, which comes with the file that it was read from, as an answer."""
    answers = [Answer(entry, source, _author(entry), id="") for entry, source in entries]
    names = _short_names({answer.author for answer in answers})
    repeats: Counter[str] = Counter()
    named = []
    for answer in answers:
        content = ascii([answer.author, answer.stimulus, answer.question, answer.text])
        repeats[content] += 1
        digest = hashlib.sha256(f"{content} {repeats[content]}".encode()).hexdigest()
        # The letter keeps a spreadsheet from taking it for a number.
        named.append(replace(answer, author=names[answer.author], id=f"x{digest[:ID_LENGTH]}"))
    return named


def at_cuts(record: Record, cuts: Sequence[float]) -> Record:
    """The record as it is judged at other cuts. A claim about an image then goes by its chance alone, if it has one."""
    require_cuts(cuts)
    if record["stop"] in UNFINISHED:
        return record
    if record["kind"] == "hear":
        return recut(record, cuts)
    sentences = []
    for sentence in record["sentences"]:
        moved = [_at_cuts(finding, cuts) for finding in sentence["claims"]]
        if moved != sentence["claims"]:
            unread: list[Verdict] = ["cannot_tell"] if sentence.get("unchecked") else []
            sentence = {**sentence, "claims": moved, "verdict": combined([*unread, *(one["verdict"] for one in moved)])}
        sentences.append(sentence)
    if sentences == record["sentences"]:
        return record
    return {**record, "sentences": sentences, "verdict": combined(sentence["verdict"] for sentence in sentences)}


def trimmed(record: Record) -> Record:
    """The record without the evidence that no row of a report shows, which is most of its size."""
    sentences = [
        {**sentence, "claims": [_without(finding, "support", "timeline") for finding in sentence["claims"]]}
        for sentence in record["sentences"]
    ]
    lighter = _without(record, "listeners", "targets", "heard", "rounds", "options")
    return cast(Record, lighter | {"input": _without(record["input"], "waveform"), "sentences": sentences})


def checked(answers: Iterable[Answer]) -> list[Answer]:
    return [answer for answer in answers if answer.verdict != "failed"]


def records_of(answers: Iterable[Answer]) -> list[Record]:
    """Those of the answers that were checked."""
    return [answer.record for answer in checked(answers) if answer.record]


def worst_first(answers: Iterable[Answer]) -> list[Answer]:
    """By verdict, then by how many claims are false, and then by how surely."""

    def place(answer: Answer) -> tuple[int, int, float, int]:
        rank = (*PRECEDENCE, "failed").index(answer.verdict)
        chances = [chance for chance in map(chance_true, answer.findings) if chance is not None]
        return rank, -len(answer.hallucinations), min(chances, default=1.0), -answer.counts["cannot_tell"]

    return sorted(answers, key=place)


def inputs_of(record: Record) -> dict[str, Fingerprint]:
    """The files that were checked, by the column of a batch that names each."""
    if record["kind"] == "dentist":
        return {"image": record["input"]}
    if "soundtrack" in record:
        return {"media": record["input"], "soundtrack": record["soundtrack"]}
    return {"media": record["input"]}


def subject_of(finding: Finding) -> str:
    """The name under which a claim is counted, such as "dog barking"."""
    subject = finding.get("subject") or words_of(finding)
    return f"{subject} (denied)" if finding["claim"]["negated"] else subject


def words_of(finding: Finding) -> str:
    """The claim's source and action, in the answer's own words."""
    claim = finding["claim"]
    return f"{claim['object']} {claim['action']}".strip().lower() or claim["wording"]


def chance_true(finding: Finding) -> float | None:
    """A denial is true where what it names is not there."""
    chance = finding.get("chance")
    if chance is not None and finding["claim"]["negated"]:
        return round(1 - chance, 4)
    return chance


def exported(verdict: str) -> str:
    """A verdict as the report's CSV and JSON name it."""
    return "undecided" if verdict == "cannot_tell" else verdict


def _at_cuts(finding: Finding, cuts: Sequence[float]) -> Finding:
    chance = chance_true(finding)
    if chance is None:
        return finding
    verdict = PRECEDENCE[bisect_right(cuts, chance)]
    if verdict == finding["verdict"]:
        return finding
    reason = f"{finding['reason']} At these cuts, its chance of {chance:.0%} decides."
    return cast(Finding, _without(finding, "edit", "correction", "stands") | {"verdict": verdict, "reason": reason})


def _without(fields: Mapping[str, object], *names: str) -> dict[str, object]:
    return {name: value for name, value in fields.items() if name not in names}


def _author(entry: Record | FailedRow) -> str:
    """A row that failed does not say who answered, or would have, so its cells and options must."""
    if is_record(entry):
        return entry.get("answered_by", TYPED)
    if named := entry.get("columns", {}).get("model"):
        return named
    if "answer" in entry.get("inputs", {}):
        return TYPED
    options = entry.get("options", {})
    return str(options.get("describer") or options.get("model") or TYPED)


def _short_names(authors: set[str]) -> dict[str, str]:
    """Two models that would share a short name keep their full ones."""
    short = {author: UNNAMED if author == TYPED else short_name(author) for author in authors}
    uses = Counter(short.values())
    return {author: name if uses[name] == 1 else author for author, name in short.items()}
