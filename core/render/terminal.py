"""Write a record as plain text: the first line, the answer, each claim with its verdict, and how they were reached."""

from collections.abc import Iterable, Iterator, Sequence

from core.english.sentences import capitalised
from core.english.turns import Aside, body_of
from core.records.hear import TYPES
from core.records.methods import Record, answer_of, corrected_of
from core.render.account import Account, Quoted, Section, VerdictLine, account_of
from core.render.marks import Mark, folds_of, fragment_of, marks_of
from core.render.wording import byline, headline

INDENT = "  "
VERDICT_WIDTH = len("also in silence  ")


def lines(record: Record) -> Iterator[str]:
    account = account_of(record)
    marks = marks_of(record)
    yield headline(record)
    yield from map(one_line, account.summary)
    if record.get("declined"):
        yield "The options for those are --question, --describer and --answer."
    paragraphs: list[Iterable[str]] = [
        _answer(record, account),
        (line for mark in marks for line in _claim(mark)),
        _correction(record, account),
        *(_section(section, marks) for section in account.sections if not section.is_detail),
        (section.title for section in account.sections if section.is_detail),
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
    yield _folded(answer_of(record), record.get("asides", []))
    if fragment_of(record):
        yield "The answer is cut off, as it reached --max-new-tokens."
    yield from map(one_line, account.caveats)


def _folded(text: str, asides: Sequence[Aside]) -> str:
    """Give only the title of what was set aside. --json has all of it."""
    for fold, title in reversed(folds_of(asides).items()):
        text = f"{text[: fold.start].rstrip()}\n[{title}]\n{text[fold.stop :].lstrip()}"
    return indented(text.strip())


def _claim(mark: Mark) -> Iterator[str]:
    remarks = mark.remarks
    detail = mark.reason
    if finding := mark.finding:
        if finding.get("start") is not None:
            remarks.append(f"best heard from {finding['start']:.1f} to {finding['end']:.1f} s")
        if kind := finding.get("type"):
            detail += f" Probably type {kind}: {TYPES[kind]}."
    text = f"{mark.wording} ({'; '.join(remarks)})" if remarks else mark.wording
    return _verdict(VerdictLine(mark.state, mark.word, text, detail))


def _correction(record: Record, account: Account) -> Iterator[str]:
    corrected = corrected_of(record)
    if corrected is not None and corrected != answer_of(record):
        yield "Corrected answer:"
        yield _folded(corrected or "(Nothing of the answer is left.)", body_of(corrected, record["question"]).asides)
    if account.heard:
        yield f"What is heard: {'; '.join(sound['wording'] for sound in account.heard)}."


def _section(section: Section, marks: Sequence[Mark]) -> Iterator[str]:
    """Write a section, without what the list of claims has already said."""
    said = {mark.reason for mark in marks}
    parts = [part for part in section.parts if not (isinstance(part, VerdictLine) and part.detail in said)]
    if parts:
        yield one_line(section.title)
    for part in parts:
        match part:
            case VerdictLine():
                yield from _verdict(part)
            case Quoted(text):
                yield indented(indented(text))
            case _:
                yield INDENT + one_line(part)


def _verdict(line: VerdictLine) -> Iterator[str]:
    yield f"{INDENT}{line.word.lower():<{VERDICT_WIDTH}}{one_line(line.text)}"
    if line.detail:
        yield f"{INDENT}{'':<{VERDICT_WIDTH}}{one_line(line.detail)}"
