"""Controls that need a finished audio run: each listener's threshold, and the user's own labels."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from core.hearing.labels import Label, to_label_file
from core.hearing.rivals import TYPES
from core.hearing.steps import rejudge
from core.records import Record
from demo import render
from demo.parts import PRIVATE, Pane
from demo.runs import Run

MARKS = [("Right", "right"), ("Wrong", "wrong"), *((f"Wrong, {kind}: {words}", kind) for kind, words in TYPES.items())]

Labels = dict[tuple[str, str], Label]
"""By the hash of the media and the sentence."""


def build(pane: Pane) -> None:
    labels = gr.State({})

    def controls(run: Run | None, given: Labels) -> None:
        if run and run.record.get("sentences"):
            _thresholds(pane, run.record)
            _marks(labels, given, run.record)

    gr.render(inputs=[pane.settled, labels], triggers=[pane.settled.change], show_progress="hidden")(controls)


def _thresholds(pane: Pane, record: Record) -> None:
    with gr.Accordion("Move the threshold", open=False):
        for name, result in record["listeners"].items():
            if "error" not in result:
                (low, high), text = result["scale"], {"label": f"Threshold of {name}", "info": result["unit"]}
                slider = gr.Slider(low, high, result["threshold"], step=0.01, interactive=True, **text)
                inputs, outputs = [slider, pane.latest], [pane.view, pane.latest]
                slider.change(partial(_move, name), inputs, outputs, trigger_mode="always_last", **PRIVATE)


def _move(listener: str, threshold: float, run: Run) -> tuple[str, Run]:
    moved = replace(run, record=rejudge(run.record, listener, threshold), replayed=False)
    return render.pane("hear", moved), moved


def _marks(labels: gr.State, given: Labels, record: Record) -> None:
    with gr.Accordion("Label these sentences, to train a head", open=False):
        texts = dict.fromkeys(sentence["text"] for sentence in record["sentences"])
        radios = {text: gr.Radio(MARKS, label=text, interactive=True) for text in texts}
        download = gr.HTML(_download(given))
        for text, radio in radios.items():
            radio.change(partial(_mark, record["input"], text), [radio, labels], [labels, download], **PRIVATE)


def _mark(media: Record, sentence: str, mark: Any, given: Labels) -> tuple[Labels, str]:
    label = Label(Path(media["name"]), sentence, mark != "right", mark if mark in TYPES else None)
    given = given | {(media["sha256"], sentence): label}
    return given, _download(given)


def _download(given: Labels) -> str:
    return render.label_download(to_label_file(given.values()), len(given))
