"""The Dentist tab."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import gradio as gr

from core import ImageSettings, InputError
from core.dentist.check import MAX_ROUNDS, check
from core.dentist.loop import Branch
from core.dentist.steps import Step, fold
from demo import parts, render
from demo.examples import IMAGES
from demo.offer import Offer
from demo.parts import PRIVATE, Pane
from demo.runs import Run, follow

METHOD = (
    "Dentist sorts a question into perception or reasoning, then checks the answer with sub-questions or by "
    "thinking step by step. It revises and checks again until a round changes nothing, as in "
    "[A Unified Hallucination Mitigation Framework for Large Vision-Language Models](https://arxiv.org/abs/2409.16494)."
)
BRANCHES = [
    ("Classify", "auto"),
    ("No classification", "none"),
    ("Perception only", "perception"),
    ("Reasoning only", "reasoning"),
]


def build(offer: Offer) -> None:
    def run(
        image: str | None,
        question: str,
        answer: str,
        model: str,
        reviewer: str,
        detector: str,
        paper: bool,
        branch: Branch,
        rounds: int,
        tokens: int,
        seed: str,
        calibration: str | None,
    ) -> Iterator[Run]:
        def start() -> Iterator[Step]:
            roles = ImageSettings(model=model, reviewer=reviewer, detector=detector or None, calibration=calibration)
            method = replace(roles, paper=paper, branch=branch, rounds=int(rounds))
            settings = replace(method, max_new_tokens=int(tokens), seed=parts.seed_in(seed))
            return check(image, question, answer, offer.for_image(settings))

        picture = ""
        for moment in follow(start, fold):
            if moment.record and not picture:
                with suppress(InputError):
                    picture = render.thumbnail(image)
            yield replace(moment, picture=picture)

    gr.Markdown(METHOD, elem_classes="method")
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            image = parts.upload("Image", height=130, elem_id="dentist-file")
            preview = gr.HTML(elem_classes="preview")
            question = gr.Textbox(
                label="Question", placeholder="Describe this image in detail.", elem_id="dentist-question"
            )
            answer = gr.Textbox(
                label="Answer to check", placeholder="Leave empty to ask the model", lines=2, elem_id="dentist-answer"
            )
            start, stop = parts.buttons()
            gr.Examples(
                [[str(e.file), e.question, e.answer] for e in IMAGES],
                [image, question, answer],
                example_labels=[e.label for e in IMAGES],
                cache_examples=False,
                api_visibility="private",
            )
            settings = _settings(offer)
        with gr.Column(scale=3, min_width=300):
            pane = Pane("dentist")
            pane.opens_records()
    image.change(render.picture, image, preview, **PRIVATE)
    pane.runs(run, [image, question, answer, *settings], [start.click, question.submit, answer.submit], stop)


def _settings(offer: Offer) -> list[Any]:
    with gr.Accordion("Settings", open=False):
        return [
            gr.Dropdown(offer.models, label="Model under test", filterable=False),
            gr.Dropdown(offer.reviewers, label="Reviewer", filterable=False),
            gr.Dropdown(
                [("None", ""), *offer.detectors], value="", label="Second witness: an object detector", filterable=False
            ),
            gr.Checkbox(
                label="As published", info="Believe every sub-answer. This needs a language model as reviewer."
            ),
            gr.Radio(BRANCHES, value="auto", label="Treatment"),
            gr.Slider(1, MAX_ROUNDS, ImageSettings.rounds, step=1, label="Most rounds"),
            parts.token_limit(),
            parts.seed_box(),
            parts.upload("Calibration, from `calibrate dentist`", height=110),
        ]
