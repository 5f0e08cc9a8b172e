"""The rows of a report: each saved answer, what it is counted by, and what its own references dispute."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path, PureWindowsPath
from typing import Literal

from core.claims import PRECEDENCE, Finding, Verdict, chance_true, findings
from core.english.answers import NEGATION
from core.english.words import is_function_word, lemma
from core.records import PEOPLE, FailedRow, Fingerprint
from core.records.methods import METHODS, Method, Record, answer_of
from core.records.saved import is_record
from core.render.wording import WORDS, State, tally
from core.rows import Row

WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff][^\s\u3040-\u9fff]*")  # each Chinese or Japanese character is one

COLUMNS = ("captions", "caption", "objects", "truth")
WORD_OR_MARK = re.compile(r"\w+|[,.:;]")


@dataclass(frozen=True, eq=False)
class Answer:
    """An answer is one record, or one row of a batch that gave none.

    Attributes:
        entry: The record, or the row that failed.
        source: The file that it was read from, if any.
        author: The short name of the model that wrote it.
        id: A digest of who said what about which file, so that a label outlasts a new check or another order of rows.
        file: The name of its source, with its folders if two sources have one name.
        repeat: Which of its model's answers to this question about this file it is, from 1.
        copies: How many more times it was given, and not counted.
        disputes: The reference that supports a flagged claim, by that claim's place in `findings`.
        label: Whether a person found it hallucinated, if it was audited.
        weight: How many answers each label of its model stands for, or 0 if that model has none.
    """

    entry: Record | FailedRow
    source: Path | None
    author: str
    id: str = ""
    file: str = ""
    repeat: int = 1
    copies: int = 0
    disputes: Mapping[int, str] = field(default_factory=dict)
    label: bool | None = None
    weight: float = 0.0

    @property
    def record(self) -> Record | None:
        return self.entry if is_record(self.entry) else None

    @property
    def method(self) -> Method:
        return METHODS[self.entry["kind"]]

    @property
    def verdict(self) -> Verdict | Literal["failed"]:
        """This is the verdict on the answer as it was given, before any correction."""
        if self.record is None or "error" in self.record or self.record["stop"] == "cancelled":
            return "failed"
        return self.record["verdict"] or "no_claim"

    @property
    def state(self) -> State:
        """This is the verdict in the four words that people see."""
        if self.verdict == "hallucinated" or self.verdict == "supported":
            return self.verdict
        return "cannot_tell" if self.tally["cannot_tell"] else "unchecked"

    @cached_property
    def tally(self) -> Counter[State]:
        return tally(self.record["sentences"] if self.record and self.verdict != "failed" else [])

    @property
    def is_flagged(self) -> bool:
        return self.verdict == "hallucinated"

    @property
    def is_disputed(self) -> bool:
        """An answer is disputed if its row's own truth supports all that was flagged in it."""
        is_right = self.entry.get("right", {}).get("original", False)
        return self.is_flagged and (is_right or bool(self.disputes)) and not self.hallucinations

    @cached_property
    def findings(self) -> list[Finding]:
        return findings(self.record["sentences"]) if self.record and self.verdict != "failed" else []

    @cached_property
    def fractions(self) -> dict[str, tuple[int, int]]:
        """These are what it adds to the numerator and to the denominator of each rate."""
        verdicts = Counter(finding["verdict"] for finding in self.findings)
        present = self.entry.get("present", {})
        right = self.entry.get("right", {})
        return {
            "answers_flagged": (self.is_flagged, 1),
            "answers_undecided": (self.verdict == "cannot_tell", 1),
            "claims_flagged": (verdicts["hallucinated"], len(self.findings)),
            "claims_undecided": (verdicts["cannot_tell"], len(self.findings)),
            "coverage": (sum(present.values()), len(present)),
            "accuracy_before": (right.get("original", 0), bool(right)),
            "accuracy_after": (right.get("final", 0), bool(right)),
        }

    @cached_property
    def measures(self) -> dict[str, float | None]:
        """These are its score, the share of its claims that were checked, and its length in words."""
        if self.record is None or self.verdict == "failed":
            return dict.fromkeys(["score", "share_checked", "length"])
        length = len(WORD.findall("".join(self.text[place] for place in self.places)))
        return {"score": self.record["score"], "share_checked": self.record["share_checked"], "length": length}

    @property
    def places(self) -> list[int]:
        """These are the places in its text that are the answer, and not an aside such as thinking."""
        asides = self.record["asides"] if self.record else []
        hidden = {place for aside in asides for place in range(*aside["span"])}
        return [place for place in range(len(self.text)) if place not in hidden]

    @property
    def question(self) -> str:
        return self.record["question"] if self.record else self._input("question")

    @property
    def text(self) -> str:
        return answer_of(self.record) if self.record else self._input("answer")

    @property
    def media(self) -> str:
        """This is the name of its clip or image. A Windows path parts at either kind of slash."""
        written = self._input(self.method.media_column)
        return self.record["input"]["name"] if self.record else PureWindowsPath(written).name

    @cached_property
    def inputs(self) -> dict[str, Fingerprint]:
        return inputs_of(self.record) if self.record else {}

    @cached_property
    def stimulus(self) -> str:
        """This identifies what the model saw and heard. Answers about the same stimulus are not independent."""
        return "".join(file["sha256"] for file in self.inputs.values()) or self.media

    @property
    def columns(self) -> dict[str, str]:
        """These are the row's other cells. Its `model` cell is already its author."""
        return {name: cell for name, cell in self.entry.get("columns", {}).items() if name != "model"}

    @property
    def cells(self) -> dict[str, str]:
        """It can be grouped by any of these. A column of the user's takes the place of one of ours."""
        ours = {"question": self.question, "media": self.media, "verdict": WORDS[self.state].lower()}
        optional = {"file": self.file, "category": self.entry.get("category")}
        return (
            ours | {name: str(cell) for name, cell in optional.items() if cell} | self.columns | {"model": self.author}
        )

    @property
    def hallucinations(self) -> list[Finding]:
        """These are its flagged claims that no reference disputes."""
        undisputed = (finding for place, finding in enumerate(self.findings) if place not in self.disputes)
        return [finding for finding in undisputed if finding["verdict"] == "hallucinated"]

    @property
    def invented(self) -> list[str]:
        """These are the subjects of its hallucinations, each once."""
        return list(dict.fromkeys(map(subject_of, self.hallucinations)))

    def _input(self, column: str) -> str:
        return self.entry.get("inputs", {}).get(column, "")


def checked(answers: Iterable[Answer]) -> list[Answer]:
    return [answer for answer in answers if answer.verdict != "failed"]


def records_of(answers: Iterable[Answer]) -> list[Record]:
    """Return the records of the answers that were checked."""
    return [answer.record for answer in checked(answers) if answer.record]


def worst_first(answers: Iterable[Answer]) -> list[Answer]:
    """Sort by verdict, then by how many claims are false, and then by score."""

    def place(answer: Answer) -> tuple[int, int, float, int]:
        rank = (*PRECEDENCE, "failed").index(answer.verdict)
        score = answer.measures["score"]
        return rank, -len(answer.hallucinations), 1.0 if score is None else score, -answer.tally["cannot_tell"]

    return sorted(answers, key=place)


def inputs_of(record: Record) -> dict[str, Fingerprint]:
    """Return the files that were checked, by the column of a batch that names each."""
    inputs: dict[str, Fingerprint] = {METHODS[record["kind"]].media_column: record["input"]}
    return (
        inputs | {"soundtrack": record["soundtrack"]} if record["kind"] == "hear" and "soundtrack" in record else inputs
    )


def subject_of(finding: Finding) -> str:
    """Return the name under which a claim is counted, such as "dog barking"."""
    subject = finding.get("subject") or words_of(finding)
    return f"{subject.removesuffix(' (denial)')} (denied)" if finding["claim"]["negated"] else subject


def words_of(finding: Finding) -> str:
    """Return the claim's source and action, in the answer's own words."""
    claim = finding["claim"]
    return f"{claim['object']} {claim['action']}".strip().lower() or claim["wording"]


def measured_chance(finding: Finding) -> float | None:
    """Return the chance that a claim is true, or None if its verdict rests on no chance."""
    return None if finding.get("chance") is None else chance_true(finding)


def with_disputes(answers: Sequence[Answer]) -> list[Answer]:
    """Give each answer the references that support its flagged claims. No caption vouches for itself."""
    captions = defaultdict(list)
    for answer in answers:
        if answer.author == PEOPLE:
            captions[answer.stimulus].append(answer.text)
    return [replace(answer, disputes=_disputes(answer, captions[answer.stimulus])) for answer in answers]


def _disputes(answer: Answer, captions: Sequence[str]) -> dict[int, str]:
    flagged = {place: one for place, one in enumerate(answer.findings) if one["verdict"] == "hallucinated"}
    if right := answer.entry.get("right"):
        return dict.fromkeys(flagged, answer.columns.get("truth", "")) if right["original"] else {}
    row = Row(0, answer.columns, Path())
    references = [*captions, *(text for column in COLUMNS for text in row.items(column))]
    if answer.author == PEOPLE:
        references = [text for text in references if text != answer.text]
    return {place: text for place, finding in flagged.items() for text in references[::-1] if _supports(text, finding)}


def _supports(reference: str, finding: Finding) -> bool:
    """Return whether one phrase of the reference has every word of the claim: a man who laughs is no man speaking.

    Words alone cannot vouch for a time or a denial.
    """
    claim = finding["claim"]
    is_timed = claim.get("during") or claim.get("part") or claim.get("after")
    if is_timed or claim["negated"] or NEGATION.search(reference):
        return False
    detail = claim["action"] if claim["kind"] in ("sound", "object") else claim["wording"]
    words = {word for phrase in _phrases(f"{claim['object']} {detail}") for word in phrase}
    return bool(words) and any(words <= phrase for phrase in _phrases(reference))


def _phrases(text: str) -> list[set[str]]:
    """Return the lemmas of each run of content words. A verb goes on with the last run, as in "a dog is barking"."""
    phrases: list[set[str]] = []
    for is_content, run in groupby(
        WORD_OR_MARK.findall(text.lower()), lambda word: word.isalnum() and not is_function_word(word)
    ):
        words = list(run)
        lemmas = {lemma(lemma(word, "VERB"), "NOUN") for word in words}
        is_lone_verb = lemma(words[0], "VERB") != words[0] and all(word.endswith("ly") for word in words[1:])
        if is_content and phrases and is_lone_verb:
            phrases[-1] |= lemmas
        elif is_content:
            phrases.append(lemmas)
    return phrases
