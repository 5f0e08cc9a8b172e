"""The audio hallucinations tab."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from core import SoundSettings
from core.hearing.check import check
from core.hearing.labels import Label, to_label_file
from core.hearing.rivals import TYPES
from core.hearing.steps import Step, fold, rejudge
from core.models import shelf
from demo import parts, render
from demo.examples import SOUNDS
from demo.offer import Offer
from demo.parts import PRIVATE, Pane
from demo.runs import Run, follow

METHOD = (
    "A video model is asked “What do you hear?”, and often answers from the picture. "
    "A listener scores each sound that it claims against the real soundtrack, as in "
    "[On the Audio Hallucinations in Large Audio-Video Language Models](https://arxiv.org/abs/2401.09774)."
)
MARKS = [("Right", "right"), ("Wrong", "wrong"), *((f"Wrong, {kind}: {words}", kind) for kind, words in TYPES.items())]

Labels = dict[tuple[str, str], Label]
"""By the hash of the media and the sentence."""


def build(offer: Offer) -> None:
    def run(
        media: str | None,
        answer: str,
        describer: str,
        listeners: list[str],
        control: bool,
        tokens: int,
        seed: str,
        head: str | None,
        calibration: str | None,
    ) -> Iterator[Run]:
        def start() -> Iterator[Step]:
            settings = SoundSettings(
                describer=describer,
                listeners=listeners,
                head=head,
                control=control,
                max_new_tokens=int(tokens),
                seed=parts.seed_in(seed),
            )
            return check(media, answer, offer.for_sound(settings, calibration))

        return follow(start, fold)

    gr.Markdown(METHOD, elem_classes="method")
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            media = parts.upload("Video or sound file", height=130, elem_id="hear-file")
            player = gr.HTML(elem_classes="preview")
            answer = gr.Textbox(
                label="Answer to check", placeholder="Leave empty to ask the describer", lines=2, elem_id="hear-answer"
            )
            start, stop = parts.buttons()
            gr.Examples(
                [[str(e.file), e.answer] for e in SOUNDS],
                [media, answer],
                example_labels=[e.label for e in SOUNDS],
                cache_examples=False,
                api_visibility="private",
            )
            settings = _settings(offer)
        with gr.Column(scale=3, min_width=300):
            pane = Pane("hear")
            _afterwards(pane)
            pane.opens_records()
    media.change(render.player, media, player, **PRIVATE)
    pane.runs(run, [media, answer, *settings], [start.click, answer.submit], stop)


def _settings(offer: Offer) -> list[Any]:
    with gr.Accordion("Settings", open=False):
        names = [(spec if _hears(spec) else f"Cannot hear: {spec}", spec) for spec in offer.describers]
        describer = gr.Dropdown(names, label="Describer", filterable=False)
        listeners = gr.CheckboxGroup(offer.listeners, value=offer.default_listeners, label="Listeners")
        why = "Ask again over a soundtrack of zeros. This needs a describer that can hear."
        control = gr.Checkbox(label="Did it listen?", info=why, interactive=_hears(offer.describers[0]))
        describer.change(lambda spec: gr.update(interactive=_hears(spec), value=False), describer, control, **PRIVATE)
        decoding = [parts.token_limit(), parts.seed_box()]
        head = parts.upload("Trained head, from `train`", height=110, elem_id="hear-head")
        calibration = parts.upload("Threshold, from `calibrate hear`", height=110)
    return [describer, listeners, control, *decoding, head, calibration]


def _hears(describer: str) -> bool:
    return shelf.parse("describer", describer)[0] != shelf.VISION


def _afterwards(pane: Pane) -> None:
    """Controls that need a finished run: each listener's threshold, and the user's own labels."""
    labels = gr.State({})

    def move(listener: str, threshold: float, run: Run) -> tuple[str, Run]:
        moved = replace(run, record=rejudge(run.record, listener, threshold), replayed=False)
        return render.pane("hear", moved), moved

    @gr.render(inputs=[pane.settled, labels], triggers=[pane.settled.change], show_progress="hidden")
    def controls(run: Run | None, given: Labels) -> None:
        if not (run and run.record.get("sentences")):
            return
        with gr.Accordion("Move the threshold", open=False):
            for name, result in run.record["listeners"].items():
                if "error" not in result:
                    slider = gr.Slider(
                        *result["scale"],
                        result["threshold"],
                        step=0.01,
                        label=f"Threshold of {name}",
                        info=result["unit"],
                        interactive=True,
                    )
                    slider.change(
                        partial(move, name),
                        [slider, pane.latest],
                        [pane.view, pane.latest],
                        trigger_mode="always_last",
                        **PRIVATE,
                    )
        with gr.Accordion("Label these sentences, to train a head", open=False):
            texts = dict.fromkeys(sentence["text"] for sentence in run.record["sentences"])
            radios = {text: gr.Radio(MARKS, label=text, interactive=True) for text in texts}
            download = gr.HTML(_download(given))
            for text, radio in radios.items():
                radio.change(partial(_mark, run.record["input"], text), [radio, labels], [labels, download], **PRIVATE)


def _mark(media: dict[str, str], sentence: str, mark: Any, given: Labels) -> tuple[Labels, str]:
    label = Label(Path(media["name"]), sentence, mark != "right", mark if mark in TYPES else None)
    given = given | {(media["sha256"], sentence): label}
    return given, _download(given)


def _download(given: Labels) -> str:
    return render.label_download(to_label_file(given.values()), len(given))
