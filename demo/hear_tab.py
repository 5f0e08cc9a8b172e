"""The audio hallucinations tab."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from core import SoundSettings
from core.hearing.check import check
from core.hearing.steps import Step, fold
from core.models import shelf
from demo import afterwards, parts, render
from demo.examples import SOUNDS
from demo.offer import Offer
from demo.parts import PRIVATE, Pane
from demo.runs import Run, follow

METHOD = (
    "A video model is asked “What do you hear?”, and often answers from the picture. "
    "A listener scores each sound that it claims against the real soundtrack, as in "
    "[On the Audio Hallucinations in Large Audio-Video Language Models](https://arxiv.org/abs/2401.09774)."
)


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
            afterwards.build(pane)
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
