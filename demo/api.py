"""The named routes, /hear and /dentist. Each streams its record, and the last one is the whole."""

from collections.abc import Iterator

import gradio as gr

from core import ImageSettings, SoundSettings
from core.dentist import check as dentist_check
from core.dentist import steps as dentist_steps
from core.hearing import check as hearing_check
from core.hearing import steps as hearing_steps
from core.records import Record
from demo.offer import Offer
from demo.parts import token_limit, upload
from demo.runs import ONE_AT_A_TIME, Run, follow, on_gpu


def build(offer: Offer) -> None:
    def hear(
        media: str | None, answer: str, describer: str, listeners: list[str], control: bool, max_new_tokens: int
    ) -> Iterator[Record]:
        """Judge what `answer`, or else the describer, says is heard in a video or sound file."""
        settings = SoundSettings(
            describer=describer, listeners=listeners, control=control, max_new_tokens=int(max_new_tokens)
        )
        yield from _records(
            follow(lambda: hearing_check.check(media, answer, offer.for_sound(settings)), hearing_steps.fold)
        )

    def dentist(
        image: str | None,
        question: str,
        answer: str,
        model: str,
        reviewer: str,
        paper: bool,
        rounds: int,
        max_new_tokens: int,
    ) -> Iterator[Record]:
        """Run Dentist on `answer`, or else on the model's own answer to a question about an image."""
        settings = ImageSettings(
            model=model, reviewer=reviewer, paper=paper, rounds=int(rounds), max_new_tokens=int(max_new_tokens)
        )
        yield from _records(
            follow(lambda: dentist_check.check(image, question, answer, offer.for_image(settings)), dentist_steps.fold)
        )

    with gr.Column(visible=False):
        trigger, record, answer, tokens = gr.Button(), gr.JSON(label="record"), gr.Textbox(""), token_limit()
        sound = [
            gr.Dropdown(offer.describers),
            gr.CheckboxGroup(offer.listeners, value=offer.default_listeners),
            gr.Checkbox(),
        ]
        image = [gr.Dropdown(offer.models), gr.Dropdown(offer.reviewers), gr.Checkbox(), gr.Number(3, precision=0)]
        trigger.click(on_gpu(hear), [upload("media"), answer, *sound, tokens], record, api_name="hear", **ONE_AT_A_TIME)
        inputs = [upload("image"), gr.Textbox(), answer, *image, tokens]
        trigger.click(on_gpu(dentist), inputs, record, api_name="dentist", **ONE_AT_A_TIME)


def _records(runs: Iterator[Run]) -> Iterator[Record]:
    for run in runs:
        if run.state == "failed":
            raise gr.Error(run.note, print_exception=False)
        if run.record:
            yield run.record
