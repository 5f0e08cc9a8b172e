"""Controls for labelling the sentences of a finished check of sound."""

from functools import partial

import gradio as gr

from core.hearing.record import SoundRecord
from core.hearing.rivals import TYPES
from core.records import Fingerprint
from demo import downloads
from demo.desk import Desk
from demo.forms import PRIVATE
from demo.labels import Choice
from demo.render import render

CHOICES = [
    ("Right", "right"),
    ("Wrong", "wrong"),
    *((f"Wrong, {kind}: {words}", kind) for kind, words in TYPES.items()),
]


def build(desk: gr.State, settled: gr.State) -> None:
    """The labels so far can be saved whatever the tab shows, even after a run that failed."""
    with gr.Accordion("Label sentences, to fit the listeners to your sounds", open=False, elem_classes="labelling"):
        tally = gr.HTML(render("labels.html", labels=Desk().labels), apply_default_css=False)

        @gr.render(inputs=desk, triggers=[settled.change], show_progress="hidden")
        def sentences(shown: Desk) -> None:
            record = shown.sound_record
            if record:
                _choices(record, shown, desk, tally)

        downloads.button("Download the labels", _label_file, desk)


def _choices(record: SoundRecord, shown: Desk, desk: gr.State, tally: gr.HTML) -> None:
    clip = record.get("soundtrack") or record["input"]
    for text in dict.fromkeys(sentence["text"] for sentence in record["sentences"]):
        radio = gr.Radio(CHOICES, value=shown.labels.get(clip, text), label=text, interactive=True)
        radio.input(partial(_label, clip, text), [desk, radio], tally, trigger_mode="always_last", **PRIVATE)


def _label(clip: Fingerprint, sentence: str, desk: Desk, choice: Choice) -> str:
    desk.labels.set(clip, sentence, choice)
    return render("labels.html", labels=desk.labels)


def _label_file(desk: Desk) -> downloads.File:
    if not desk.labels.choices:
        raise gr.Error("Label a sentence first.", print_exception=False)
    return {"name": "labels.csv", "text": desk.labels.to_csv()}
