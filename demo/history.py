"""A tab's recent runs are kept in the visitor's browser, which sends one back to show it or to pin it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from textwrap import shorten

import gradio as gr

from core.english.reader import read
from core.english.words import ARTICLES
from core.errors import InputError
from core.options import options_of
from core.records.methods import Kind, Record, answer_of
from core.records.saved import from_json
from core.render.html import marked_answer
from core.render.marks import Mark, marks_of
from core.render.wording import byline, headline, short_name, tone
from core.report.answers import inputs_of
from demo.forms import SETTINGS, refusal
from demo.markup import asset, render
from demo.runs import Task

LONGEST_PREVIEW = 120  # characters of an answer


def component(kind: Kind) -> gr.HTML:
    """Draw the list. Its value is an entry to add. It fires `select` to show an entry, and `input` to pin one."""
    return gr.HTML(
        html_template=render("recent"),
        js_on_load=asset("history.js"),
        apply_default_css=False,
        elem_id=f"{kind}-history",
        elem_classes="history",
        kind=kind,
    )


def entry(task: Task, record: Record) -> dict[str, str | None]:
    """Return a run as the browser stores it. One whose cuts were moved is kept beside the run as it was checked."""
    files = " with the sound of ".join(file["name"] for file in inputs_of(record).values())
    return {
        "id": f"{task.id}-moved" if task.as_checked not in (None, record) else task.id,
        "headline": headline(record),
        "tone": tone(record),
        "question": record["question"],
        "answer": shorten(read(answer_of(record), record["question"]).text, LONGEST_PREVIEW, placeholder=" …"),
        "about": f"{files}, {byline(record)}",
        "picture": task.picture,
        "record": json.dumps(record),  # as text, since JavaScript would turn 1.0 into 1
    }


def record_in(text: str) -> Record:
    """Read a record that the browser kept, like any other that comes from outside."""
    try:
        return from_json(json.loads(text), "This run")
    except (InputError, ValueError) as error:
        raise refusal(f"This run cannot be opened. {error}") from error


def comparison(pinned: Record, current: Record) -> str:
    """Draw two runs side by side, with the settings and the verdicts in which they differ."""
    before, after = _settings(pinned), _settings(current)
    return render(
        "comparison",
        runs={"Pinned": pinned, "Current": current},
        settings={name: (before.get(name), after.get(name)) for name in before | after},
        claims=list(_paired_claims(pinned, current)),
        marked_answer=marked_answer,
    )


def _paired_claims(pinned: Record, current: Record) -> Iterator[tuple[Mark | None, Mark | None]]:
    """Pair each claim with the same claim in the other run, if it has one. Claims that are alike pair off in order."""
    alike: defaultdict[tuple[str, str], tuple[list[Mark], list[Mark]]] = defaultdict(lambda: ([], []))
    for side, record in enumerate((pinned, current)):
        for mark in marks_of(record):
            alike[_identity(mark)][side].append(mark)
    for sides in alike.values():
        yield from zip_longest(*sides)


def _identity(mark: Mark) -> tuple[str, str]:
    """Return what tells a claim from others: its kind and object, and its words without a capital or an article."""
    claim = mark.finding["claim"] if mark.finding else None
    words = [word for word in mark.wording.lower().split() if word not in ARTICLES]
    return f"{claim['kind']} {claim['object']}" if claim else "", " ".join(words)


def _settings(record: Record) -> dict[str, str]:
    shown = {
        "Result": headline(record),
        "File": ", ".join(f"{file['name']} ({file['sha256'][:6]})" for file in inputs_of(record).values()),
        "Question": record["question"],
        "Answer": byline(record),
    }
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
        case list():
            return ", ".join(map(_in_words, value))
        case {"name": str(name)}:
            return name
        case dict():
            return ", ".join(f"{short_name(key)} {number}" for key, number in value.items())
    return short_name(str(value))
