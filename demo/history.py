"""A tab's last runs. They are kept in the visitor's browser, which sends one back to show or to pin it."""

import json

import gradio as gr
from typing_extensions import TypedDict

from core.errors import InputError
from core.records.saved import Record, from_json
from core.render.wording import byline, headline, tone
from demo.desk import Job
from demo.examples import ASSETS
from demo.forms import Kind
from demo.render import render


class Entry(TypedDict):
    """A run as the browser stores it."""

    id: str
    headline: str
    tone: str
    about: str
    """Which file, and whose answer."""
    picture: str | None
    record: str
    """As JSON text, since JavaScript would turn 1.0 into 1."""


def component(kind: Kind) -> gr.HTML:
    """Its value is an entry to add. It fires `select` to show an entry, and `input` to pin one."""
    return gr.HTML(
        html_template=render("recent.html"),
        js_on_load=(ASSETS / "history.js").read_text("utf-8"),
        apply_default_css=False,
        elem_id=f"{kind}-history",
        elem_classes="history",
        kind=kind,
    )


def entry(job: Job) -> Entry | None:
    record = job.run.record
    if not record:
        return None
    return Entry(
        id=job.id,
        headline=headline(record),
        tone=tone(record),
        about=f"{record['input']['name']}, {byline(record)}",
        picture=job.picture,
        record=json.dumps(record),
    )


def record_in(text: str) -> Record:
    """A stored record is read like any other that comes from outside."""
    try:
        return from_json(json.loads(text), "This run")
    except (InputError, ValueError) as error:
        raise gr.Error(f"This run cannot be opened. {error}", print_exception=False) from error
