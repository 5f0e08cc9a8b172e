"""The claims of either method's record, in the one form in which they are counted and drawn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from core.claims import Claim, Finding, Sentence
from core.english.edits import Edit
from core.records.dentist import Check, ImageRecord
from core.records.hear import SoundRecord
from core.records.outcome import doubts, touches

State = Literal["replaced", "struck", "refuted", "doubt", "unsure", "unchecked", "supported"]
"""A "struck" claim is false and taken out, and a "refuted" one is false but still there.

An "unsure" claim about an image stands, since the evidence neither backs it nor puts it in doubt.
"""

WORST_FIRST: tuple[State, ...] = ("replaced", "struck", "refuted", "doubt", "unsure", "unchecked", "supported")
WORDS: dict[State, str] = {
    "supported": "Supported",
    "struck": "Removed",
    "replaced": "Replaced",
    "refuted": "Refuted",
    "doubt": "In doubt",
    "unsure": "Not confirmed",
    "unchecked": "Not checked",
}
NOT_READ = "This seems to be about sound, but no claim could be read from it."
REVISED = "The reviewer made this change. The rounds show what it went by."


@dataclass(frozen=True, eq=False)
class Mark:
    """A claim with its verdict. Its evidence is a `finding` about a sound, or a `check` of an image."""

    state: State
    wording: str
    reason: str
    spans: Sequence[Sequence[int]] = ()
    """Where the answer makes the claim; empty if that is not known."""
    finding: Finding | None = None
    check: Check | None = None

    @property
    def word(self) -> str:
        """Its verdict, as the page names it."""
        if self.finding and self.state == "struck":
            return "Hallucinated"
        return WORDS[self.state]


def answer_of(record: SoundRecord | ImageRecord) -> str:
    """The text that the marks' spans count in."""
    if record["kind"] == "hear":
        return record["answer"]
    return record["original"]


def marks_of(record: SoundRecord | ImageRecord) -> list[Mark]:
    if record["kind"] == "hear":
        return [mark for sentence in record["sentences"] for mark in _sound_marks(sentence)]
    return _image_marks(record)


def wording_of(claim: Claim) -> str:
    """A claim's words, as they read away from their sentence."""
    if claim["kind"] == "speech":
        return f"“{claim['wording']}”"
    if claim["kind"] == "sound" and claim["negated"]:
        return f"{claim['wording']} (denied)"
    return claim["wording"]


def _sound_marks(sentence: Sentence) -> Iterator[Mark]:
    if sentence.get("unchecked"):
        yield Mark("unchecked", sentence["text"], NOT_READ, _listed(sentence.get("span")))
    for finding in sentence["claims"]:
        claim = finding["claim"]
        state = _sound_state(finding, sentence)
        yield Mark(state, wording_of(claim), finding["reason"], _listed(claim.get("span")), finding=finding)


def _sound_state(finding: Finding, sentence: Sentence) -> State:
    if finding["verdict"] == "supported":
        return "supported"
    # A false guess, or a false alternative to a true sound, does not condemn its sentence.
    if finding["verdict"] == sentence["verdict"] == "hallucinated":
        return "struck"
    return "doubt"


def _image_marks(record: ImageRecord) -> list[Mark]:
    edits = record.get("edits", [])
    standing = doubts(record)
    marks = []
    for number, round_ in enumerate(record["rounds"]):
        for check in round_["checks"]:
            # A later round's spans count in a revision, and not in the original.
            spans = check.get("spans", []) if number == 0 else []
            state = _image_state(check, spans, edits, standing)
            is_news = state in ("refuted", "doubt")
            if check["verdict"] != "stated" and (spans or is_news):
                marks.append(Mark(state, check["question"], check.get("reason", ""), spans, check=check))
    if any(mark.state in ("struck", "replaced") for mark in marks):
        return marks
    return [*marks, *(_revision(record["original"], edit) for edit in edits)]


def _image_state(
    check: Check, spans: Sequence[Sequence[int]], edits: Sequence[Edit], standing: Sequence[Check]
) -> State:
    if check["verdict"] == "supported":
        return "supported"
    if check["verdict"] == "unsure":
        return "unsure"
    if check["verdict"] != "refuted":
        return "unchecked"
    if check in standing:
        return "refuted" if check.get("strong", True) else "doubt"
    has_new_words = any(edit["text"].strip() and touches(edit, span) for edit in edits for span in spans)
    return "replaced" if has_new_words else "struck"


def _revision(original: str, edit: Edit) -> Mark:
    """An edit that no sub-question accounts for, as after reasoning."""
    state: State = "replaced" if edit["text"] else "struck"
    wording = original[edit["start"] : edit["end"]].strip() or edit["text"].strip()
    return Mark(state, wording, REVISED, [(edit["start"], edit["end"])])


def _listed(span: list[int] | None) -> list[list[int]]:
    return [span] if span else []
