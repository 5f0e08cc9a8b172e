"""Marks are an answer's claims with their places. They come from a record's `sentences`, whichever method made it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from core.claims import Finding, findings, places_of
from core.english.edits import Edit, merged
from core.english.sentences import end_of_whole_sentences, is_whole
from core.english.turns import Aside
from core.records.hear import TYPES, Result
from core.records.methods import Record, answer_of
from core.render.wording import FAULTS, WORDS, State, explanation, state_of, wording_of

FOLDED = {"thinking": "Thinking", "prompt": "The prompt, repeated", "turn": "A later turn that the model made up"}
EDITS: dict[str | None, str] = {"removed": "removed", "replaced": "replaced", "kept": "kept in the answer"}
TOKEN = re.compile(r"\w+|\W")


@dataclass(frozen=True)
class Mark:
    """A mark is a claim with its verdict, or a sentence that was not checked. Its place may be unknown."""

    state: State
    wording: str
    reason: str
    spans: Sequence[Sequence[int]] = ()
    finding: Finding | None = None

    @property
    def word(self) -> str:
        return WORDS[self.state]

    @property
    def rank(self) -> int:
        """Return its place among the verdicts, which is lowest for the worst."""
        return list(WORDS).index(self.state)

    @property
    def remarks(self) -> list[str]:
        """Say whether it is a guess, what became of it, and of a sound how likely it is and what is wrong."""
        finding = self.finding
        if not finding:
            return []
        remarks = [
            "only a guess" if finding["claim"]["hedged"] else "",
            f"replaced with “{finding['correction']}”"
            if finding.get("correction")
            else EDITS.get(finding.get("edit"), ""),
        ]
        if finding["claim"]["kind"] == "sound" and (chance := finding.get("chance")) is not None:
            remarks.append(f"{min(0.99, max(0.01, chance)):.0%} likely to be there")  # no measurement is certain
        if kind := finding.get("type"):
            remarks.append(f"probably type {kind}: {TYPES[kind]}")
        return [remark for remark in remarks if remark]


def marks_of(record: Record | Result) -> list[Mark]:
    """Return the marks in the order of the text."""
    marks: list[Mark] = []
    for sentence in record["sentences"]:
        marks += map(mark_of, findings([sentence]))
        if sentence.get("unchecked"):
            spans = [sentence["span"]] if "span" in sentence else []
            reason = explanation(sentence.get("reason", "no claim could be read"))
            marks.append(Mark("unchecked", sentence["text"], reason, spans))
    return marks


def mark_of(finding: Finding) -> Mark:
    reason = explanation(finding["reason"], finding.get("question", ""))
    return Mark(state_of(finding), wording_of(finding["claim"]), reason, places_of(finding), finding)


def corrected_with_marks(record: Record) -> tuple[str, list[Mark]]:
    """Return the corrected answer, and the marks moved into it. Only the faults that remain there keep their spans."""
    letters: list[tuple[int | None, str]] = list(enumerate(answer_of(record)))
    for edit in reversed(merged(record["edits"])):
        letters[edit["start"] : edit["end"]] = [(None, letter) for letter in edit["text"]]
    moved = {old: new for new, (old, _) in enumerate(letters)}

    marks = []
    for mark in marks_of(record):
        remains = mark.finding and mark.state in FAULTS and mark.finding.get("edit", "kept") == "kept"
        survivors = [[moved[old] for old in range(*span) if old in moved] for span in mark.spans if remains]
        marks.append(replace(mark, spans=[(places[0], places[-1] + 1) for places in survivors if places]))
    return "".join(letter for _, letter in letters), marks


def by_words(text: str, edit: Edit) -> Edit:
    """Return the same change as an edit of whole words, without those at either end that it leaves as they were."""
    end = next(
        (token.end() for token in TOKEN.finditer(text, edit["start"]) if token.end() >= edit["end"]), edit["end"]
    )
    old = TOKEN.findall(text[edit["start"] : end])
    new = TOKEN.findall(edit["text"] + text[edit["end"] : end])
    start = edit["start"]
    while old and new and old[-1] == new[-1]:
        end -= len(old.pop())
        new.pop()
    while old and new and old[0] == new[0]:
        start += len(old.pop(0))
        new.pop(0)
    return Edit(start=start, end=end, text="".join(new))


def fragment_of(record: Record) -> range:
    """Return the places of the last sentence, if the answer was cut off in the middle of it."""
    answer = answer_of(record)
    if record["cut_off"] and not is_whole(answer):
        return range(end_of_whole_sentences(answer), len(answer))
    return range(0)


def folds_of(asides: Iterable[Aside]) -> dict[range, str]:
    """Return the stretches that are put out of the way, each with its title. Tags and boxes are only greyed."""
    return {
        range(*aside["span"]): f"{FOLDED[aside['kind']]} (set aside)" for aside in asides if aside["kind"] in FOLDED
    }
