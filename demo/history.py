"""A tab's recent runs are kept in the visitor's browser, which sends one back to show it or to pin it."""

import json
from collections.abc import Mapping

import gradio as gr

from core.errors import InputError
from core.options import options_of
from core.records.methods import Kind, Record
from core.records.saved import from_json
from core.render.html import marked_answer
from core.render.marks import Mark, marks_of
from core.render.wording import byline, headline, short_name, tone, wording_of
from core.report.answers import inputs_of
from demo.forms import SETTINGS, refusal
from demo.markup import asset, render
from demo.session import Task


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
    """Return a run as the browser stores it."""
    files = " with the sound of ".join(file["name"] for file in inputs_of(record).values())
    return {
        "id": task.id,
        "headline": headline(record),
        "tone": tone(record),
        "question": record["question"],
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
    return render(
        "comparison",
        runs={"Pinned": pinned, "Current": current},
        settings=_differing(_settings(pinned), _settings(current)),
        verdicts=_differing(_verdicts(pinned), _verdicts(current)),
        is_judged=[_is_all_judged(record) for record in (pinned, current)],
        marked_answer=marked_answer,
    )


def _is_all_judged(record: Record) -> bool:
    is_whole = record["stop"] not in ("cancelled", "failed")
    return is_whole and not any(sentence.get("unchecked") for sentence in record["sentences"])


def _differing(pinned: Mapping[str, object], current: Mapping[str, object]) -> dict[str, tuple[object, object]]:
    pairs = {name: (pinned.get(name), current.get(name)) for name in [*pinned, *current]}
    return {name: (before, after) for name, (before, after) in pairs.items() if before != after}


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


def _verdicts(record: Record) -> dict[str, object]:
    return {_name(mark): (mark.state, ", ".join([mark.word, *mark.remarks])) for mark in marks_of(record)}


def _name(mark: Mark) -> str:
    """Return one name for both "A dog barking" and "the dog barking"."""
    if not mark.finding:
        return mark.wording
    claim = mark.finding["claim"]
    sound = f"{claim['object']} {claim['action']}".strip() or claim["wording"]
    return wording_of({**claim, "wording": sound.lower()})
