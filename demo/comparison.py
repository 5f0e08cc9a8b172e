"""A pinned run beside the current one, with what differs between them."""

from collections.abc import Mapping
from typing import TypeVar

from core.records.saved import Record
from core.render.html import marked_answer
from core.render.marks import Mark, State, marks_of, wording_of
from core.render.wording import byline, headline, short_name, tone
from demo.render import render

T = TypeVar("T")

SETTINGS = {
    "control": "Did it listen?",
    "max_new_tokens": "Longest answer",
    "paper": "As published",
    "branch": "Treatment",
    "rounds": "Most rounds",
}
"""The page's words for those options whose own names would not do."""


def comparison(pinned: Record, current: Record) -> str:
    return render(
        "comparison.html",
        runs={"Pinned": pinned, "Current": current},
        settings=_differing(_settings(pinned), _settings(current)),
        verdicts=_differing(_verdicts(pinned), _verdicts(current)),
        headline=headline,
        tone=tone,
        marked_answer=marked_answer,
    )


def _differing(pinned: Mapping[str, T], current: Mapping[str, T]) -> dict[str, tuple[T | None, T | None]]:
    pairs = {name: (pinned.get(name), current.get(name)) for name in [*pinned, *current]}
    return {name: (before, after) for name, (before, after) in pairs.items() if before != after}


def _settings(record: Record) -> dict[str, str]:
    file = record["input"]
    shown = {"File": f"{file['name']} ({file['sha256'][:6]})", "Question": record["question"], "Answer": byline(record)}
    if record["kind"] == "hear" and "soundtrack" in record:
        shown["Soundtrack"] = record["soundtrack"]["name"]
    for name, value in record["settings"].items():
        is_set = value is not False and value not in (None, [], {})
        if is_set and name != "prompts":
            shown[SETTINGS.get(name, name.replace("_", " ").capitalize())] = _in_words(value)
    return shown


def _in_words(value: object) -> str:
    match value:
        case True:
            return "yes"
        case str():
            return short_name(value)
        case list():
            return ", ".join(map(_in_words, value))
        case {"name": str(name)}:
            return name
        case dict():
            return ", ".join(f"{short_name(key)} {number}" for key, number in value.items())
        case _:
            return str(value)


def _verdicts(record: Record) -> dict[str, tuple[State, str]]:
    return {_name(mark): (mark.state, mark.word) for mark in marks_of(record)}


def _name(mark: Mark) -> str:
    """The same for "A dog barking" and "the dog barking"."""
    if not mark.finding:
        return mark.wording
    claim = mark.finding["claim"]
    sound = f"{claim['object']} {claim['action']}".strip() or claim["wording"]
    return wording_of({**claim, "wording": sound.lower()})
