"""A tab's last runs, and a pinned one beside the current one.

They are kept in the visitor's browser, which sends one back to show or to pin it.
"""

import json
from collections.abc import Mapping
from typing import TypeVar

import gradio as gr
from typing_extensions import TypedDict

from core.errors import InputError
from core.options import options_of
from core.records.saved import Record, from_json
from core.render.html import marked_answer
from core.render.marks import Mark, marks_of
from core.render.wording import State, byline, headline, short_name, tone, wording_of
from demo.desk import Task, soundtrack_of
from demo.forms import SETTINGS, Kind, refusal
from demo.markup import asset, render

T = TypeVar("T")


class Entry(TypedDict):
    """A run as the browser stores it."""

    id: str
    headline: str
    tone: str
    question: str
    about: str
    """Which file, and whose answer."""
    picture: str | None
    record: str
    """As JSON text, since JavaScript would turn 1.0 into 1."""


def component(kind: Kind) -> gr.HTML:
    """Its value is an entry to add. It fires `select` to show an entry, and `input` to pin one."""
    return gr.HTML(
        html_template=render("recent"),
        js_on_load=asset("history.js"),
        apply_default_css=False,
        elem_id=f"{kind}-history",
        elem_classes="history",
        kind=kind,
    )


def entry(task: Task) -> Entry | None:
    record = task.run.record
    if not record:
        return None
    soundtrack = soundtrack_of(record)
    swap = f" with the sound of {soundtrack['name']}" if soundtrack else ""
    return Entry(
        id=task.id,
        headline=headline(record),
        tone=tone(record),
        question=record["question"],
        about=f"{record['input']['name']}{swap}, {byline(record)}",
        picture=task.picture,
        record=json.dumps(record),
    )


def record_in(text: str) -> Record:
    """A stored record is read like any other that comes from outside."""
    try:
        return from_json(json.loads(text), "This run")
    except (InputError, ValueError) as error:
        raise refusal(f"This run cannot be opened. {error}") from error


def comparison(pinned: Record, current: Record) -> str:
    return render(
        "comparison",
        runs={"Pinned": pinned, "Current": current},
        settings=_differing(_settings(pinned), _settings(current)),
        verdicts=_differing(_verdicts(pinned), _verdicts(current)),
        is_judged=[_is_judged(record) for record in (pinned, current)],
        headline=headline,
        tone=tone,
        marked_answer=marked_answer,
    )


def _is_judged(record: Record) -> bool:
    """Whether a claim that it has no verdict on is one that its answer does not make."""
    is_whole = record["stop"] not in ("cancelled", "failed")
    return is_whole and not any(sentence.get("unchecked") for sentence in record["sentences"])


def _differing(pinned: Mapping[str, T], current: Mapping[str, T]) -> dict[str, tuple[T | None, T | None]]:
    pairs = {name: (pinned.get(name), current.get(name)) for name in [*pinned, *current]}
    return {name: (before, after) for name, (before, after) in pairs.items() if before != after}


def _settings(record: Record) -> dict[str, str]:
    file = record["input"]
    shown = {
        "Result": headline(record),
        "File": f"{file['name']} ({file['sha256'][:6]})",
        "Question": record["question"],
        "Answer": byline(record),
    }
    if soundtrack := soundtrack_of(record):
        shown["Soundtrack"] = soundtrack["name"]
    settings: Mapping[str, object] = record["settings"]
    for name, option in options_of(SETTINGS[record["kind"]]).items():
        value = settings.get(name)
        if value is not False and value not in (None, [], {}):
            shown[option.label] = _in_words(value)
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
    return {_name(mark): (mark.state, ", ".join([mark.word, *mark.remarks])) for mark in marks_of(record)}


def _name(mark: Mark) -> str:
    """The same for "A dog barking" and "the dog barking"."""
    if not mark.finding:
        return mark.wording
    claim = mark.finding["claim"]
    sound = f"{claim['object']} {claim['action']}".strip() or claim["wording"]
    return wording_of({**claim, "wording": sound.lower()})
