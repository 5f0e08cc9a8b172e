"""Controls for labelling the sentences of a finished check of sound."""

from typing import get_args

import gradio as gr

from core.records.hear import TYPES
from demo.desk import Desk
from demo.forms import LATEST, PRIVATE
from demo.labels import Choice
from demo.markup import render
from demo.pane import Download, Pane, download_button

ON_CHANGE = """element.addEventListener("change", ({ target }) => {
    trigger("input", { sentence: target.dataset.sentence, choice: target.value });
});"""


def build(pane: Pane) -> None:
    """The labels so far can be saved whatever the tab shows, even after a run that failed."""
    with gr.Accordion("Label sentences, for training", open=False, elem_classes="labelling"):
        choices = gr.HTML(js_on_load=ON_CHANGE, apply_default_css=False)
        tally = gr.HTML(_tally(Desk()), apply_default_css=False)
        download_button("Download the labels", _label_file, pane.desk)
    pane.settled.change(_choices, pane.desk, choices, **LATEST)
    choices.input(_label, pane.desk, tally, trigger_mode="multiple", **PRIVATE)


def _choices(desk: Desk) -> str:
    record = desk.checked_sound
    if not record:
        return ""
    clip = record.get("soundtrack") or record["input"]
    texts = [sentence["text"] for sentence in record["sentences"]]
    # A label has no question, so a bare "Yes." would mean nothing.
    given = {text: desk.labels.get(clip, text) for text in texts if " " in text}
    return render("choices", run=desk.job.id, given=given, TYPES=TYPES)


def _label(chosen: gr.EventData, desk: Desk) -> str:
    record = desk.checked_sound
    if record and chosen.choice in get_args(Choice):
        desk.labels.set(record.get("soundtrack") or record["input"], str(chosen.sentence), chosen.choice)
    return _tally(desk)


def _tally(desk: Desk) -> str:
    return render("tally", labels=desk.labels)


def _label_file(desk: Desk) -> Download:
    if not desk.labels.choices:
        raise gr.Error("Label a sentence first.", print_exception=False)
    return {"name": "labels.csv", "text": desk.labels.to_csv()}
