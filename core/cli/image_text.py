"""A treatment by Dentist, as plain text."""

from collections.abc import Iterator

from core.cli.terminal import CUT_OFF, INDENT, indented, one_line
from core.dentist.record import Check, Comparison, ImageRecord, Round
from core.display.names import short_name
from core.display.summary import headline
from core.english.edits import Edit
from core.english.sentences import is_whole
from core.records import TYPED

VERDICT_WIDTH = len("unreadable  ")
COMPARISONS: dict[Comparison, str] = {
    "agrees": "The answer agrees with the steps.",
    "differs": "The answer differs from the steps.",
    "not_compared": "The answer was not compared with the steps.",
}


def lines(record: ImageRecord) -> Iterator[str]:
    yield one_line(headline(record))
    yield ""
    yield from _original(record)
    text = record["original"]
    for number, round_ in enumerate(record["rounds"], 1):
        if found := list(_round(round_, text)):
            yield f"\nRound {number}"
            yield from found
        text = round_["revised"] or ""
    yield ""
    yield from _notes(record)
    yield "Final answer:"
    yield indented(record["final"] or "(Nothing of the answer is left.)")


def _original(record: ImageRecord) -> Iterator[str]:
    yield f"Question ({record['category'] or 'no class'}): {one_line(record['question'])}"
    author = record.get("answered_by", TYPED)
    yield "Answer:" if author == TYPED else f"Answer, by {short_name(author)}:"
    yield indented(record["original"])
    if record.get("cut_off") and not is_whole(record["original"]):
        yield CUT_OFF


def _round(round_: Round, text: str) -> Iterator[str]:
    """What a round found, and what it changed in the `text` that went into it."""
    for check in round_["checks"]:
        yield from _check(check)
    if steps := round_["reasoning"]:
        yield from _quoted("Step by step (cut off)" if round_.get("cut_off") else "Step by step", steps)
    if comparison := round_.get("comparison"):
        yield INDENT + COMPARISONS[comparison]
    if round_["same"] is False:
        for edit in round_.get("edits", []):
            yield _edit(edit, text)


def _edit(edit: Edit, text: str) -> str:
    old = text[edit["start"] : edit["end"]].strip()
    new = edit["text"].strip()
    if not new:
        return _entry("removed", f'"{old}"')
    if not old:
        return _entry("added", f'"{new}"')
    return _entry("replaced", f'"{old}" with "{new}"')


def _check(check: Check) -> Iterator[str]:
    yield _entry(check["verdict"], f"{check['question']} {check['answer']}")
    if "open_question" in check:
        yield _entry("", f"{check['open_question']} {check.get('open_answer', '')}")
    if reason := check.get("reason"):
        yield _entry("", reason)


def _notes(record: ImageRecord) -> Iterator[str]:
    if unreadable := record.get("unreadable"):
        yield f'The reviewer\'s reply to "{unreadable["task"]}" could not be read:'
        yield indented(unreadable["reply"] or "(It was empty.)")
    if record["stop"] == "limit":
        yield "The answer was still changing at the last round, so the first round's result stands."
    if not (record.get("calibration") or record["settings"]["paper"]):
        yield "This model has no calibration, so its confidence is taken as it stands."
    yield from map(one_line, record.get("notes", []))


def _quoted(title: str, text: str) -> Iterator[str]:
    yield f"{INDENT}{title}:"
    yield indented(indented(text))


def _entry(label: str, text: str) -> str:
    return f"{INDENT}{label:<{VERDICT_WIDTH}}{one_line(text)}"
