"""Write a record as plain text: its first line, its faults and their counts, and on request how they were reached."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from textwrap import shorten

from core.english.edits import Edit, edited
from core.english.sentences import capitalised
from core.english.turns import Aside, body_of
from core.records import TYPED
from core.records.methods import Record, answer_of
from core.render.account import Account, Quoted, Section, account_of
from core.render.marks import Mark, corrected_with_marks, folds_of, fragment_of, marks_of
from core.render.wording import FAULTS, WORDS, byline, headline, score_line, tally

INDENT = "  "
VERDICT_WIDTH = len("hallucinated  ")
OPTIONS = {  # that the summary speaks of, by the field of a record that calls for them
    "declined": "The options for those are --question, --describer and --answer.",
    "cannot_judge": "The option for that is --judge.",
}
LONGEST_LIST = 160  # characters, of the words that were not checked


def lines(record: Record, verbose: bool = False) -> Iterator[str]:
    """Yield the lines of a record. With `verbose`, they hold every claim, its evidence, and each round or listener."""
    account = account_of(record)
    marks = marks_of(record)
    yield headline(record)
    yield from map(one_line, account.summary)
    if verbose or "judge" in record["models"]:
        yield from filter(None, [one_line(account.checked_by)])
    yield from (options for field, options in OPTIONS.items() if record.get(field))
    sections = [*account.sections, *account.details, *account.rounds] if verbose else account.sections
    paragraphs: list[Iterable[str]] = [
        _answer(record, account) if verbose or record["answered_by"] != TYPED else (),
        [line for mark in marks for line in _claim(mark)] if verbose else _faults(marks),
        _corrected(record),
        _counts(record, account),
        *(_section(section, marks, verbose) for section in sections),
        map(one_line, account.notes),
    ]
    for paragraph in filter(None, map(list, paragraphs)):
        yield from ("", *paragraph)


def indented(text: str) -> str:
    """Indent every line of someone else's text, so that none passes for a line of ours."""
    return "\n".join(f"{INDENT}{line}".rstrip() for line in text.splitlines())


def one_line(text: str) -> str:
    return " ".join(text.split())


def _answer(record: Record, account: Account) -> Iterator[str]:
    yield f"Question: {one_line(record['question'])}"
    yield f"{capitalised(one_line(byline(record)))}:"
    yield _folded(answer_of(record), record["asides"])
    if fragment_of(record):
        yield "The answer is cut off, as it reached --max-new-tokens."
    yield from map(one_line, account.caveats)


def _folded(text: str, asides: Sequence[Aside]) -> str:
    """Give only the title of what was set aside. --json has all of it."""
    for fold, title in reversed(folds_of(asides).items()):
        text = f"{text[: fold.start].rstrip()}\n[{title}]\n{text[fold.stop :].lstrip()}"
    return indented(text.strip())


def _faults(marks: Sequence[Mark]) -> Iterator[str]:
    """List the faults, with reasons for the worst kind alone, and then the words that were not checked."""
    faults = sorted((mark for mark in marks if mark.state in FAULTS), key=lambda mark: mark.rank)
    for mark in faults:
        yield from _claim(mark if mark.state == faults[0].state else replace(mark, reason=""))
    if unchecked := [mark for mark in marks if mark.state == "unchecked"]:
        words = shorten("; ".join(mark.wording for mark in unchecked), LONGEST_LIST, placeholder=" …")
        reasons = "" if faults else " ".join(dict.fromkeys(mark.reason for mark in unchecked))
        yield from _claim(Mark("unchecked", words, reasons))


def _claim(mark: Mark) -> Iterator[str]:
    remarks = mark.remarks
    if mark.finding and mark.finding.get("start") is not None:
        remarks.append(f"best heard from {mark.finding['start']:.1f} to {mark.finding['end']:.1f} s")
    text = f"{mark.wording} ({'; '.join(remarks)})" if remarks else mark.wording
    yield f"{INDENT}{mark.word.lower():<{VERDICT_WIDTH}}{one_line(text)}"
    if mark.reason:
        yield f"{INDENT}{'':<{VERDICT_WIDTH}}{one_line(mark.reason)}"


def _corrected(record: Record) -> Iterator[str]:
    """Write the corrected answer, in which each fault that remains is followed by its verdict."""
    if record["edits"]:
        text, marks = corrected_with_marks(record)
        worst_last = sorted(marks, key=lambda mark: -mark.rank)
        words = {end: mark.word.lower() for mark in worst_last for _, end in mark.spans}
        text = edited(text, [Edit(start=end, end=end, text=f" [{word}]") for end, word in words.items()])
        yield "Corrected answer:"
        yield _folded(text or "(Nothing of the answer is left.)", body_of(text, record["question"]).asides)


def _counts(record: Record, account: Account) -> Iterator[str]:
    if states := tally(record["sentences"]):
        counts = ", ".join(f"{number} {WORDS[state].lower()}" for state, number in states.items())
        yield f"{counts}. {score_line(record)}".strip()
    if account.heard:
        yield f"What is heard: {'; '.join(sound['wording'] for sound in account.heard)}."


def _section(section: Section, marks: Sequence[Mark], verbose: bool) -> Iterator[str]:
    """Write a section. Its verdicts come only on request, and without those that the list of claims has given."""
    said = {mark.reason for mark in marks}
    yield one_line(section.title)
    steps = [part for group in section.groups for part in group.parts]
    for part in [*steps, *(part for part in section.parts if part not in steps)]:
        match part:
            case Mark() if verbose and part.reason not in said:
                yield from _claim(part)
            case Quoted(text):
                yield indented(indented(text))
            case str():
                yield INDENT + one_line(part)
