"""The audio hallucinations tab."""

from functools import partial

import gradio as gr
from gradio.components import Component

from core.hearing.check import QUESTION
from demo import forms, labelling, previews, tab
from demo.examples import SOUNDS
from demo.forms import LATEST, PRIVATE, Form
from demo.judging import Judging
from demo.offer import Offer
from demo.request import SoundRequest
from demo.runs import Runner

METHOD = (
    "Asked what it hears, a video model often answers from the picture. "
    "Here, models that listen check each sound that it claims against the real soundtrack, after "
    "[On the Audio Hallucinations in Large Audio-Video Language Models](https://arxiv.org/abs/2401.09774)."
)


def build(offer: Offer, follow: Runner) -> None:
    pane, column = tab.build("hear", METHOD, SOUNDS, follow, partial(_form, offer))
    with column:
        Judging(pane)
        labelling.build(pane)


def _form(offer: Offer) -> Form:
    media = forms.upload("Video or sound file", elem_id="hear-file")
    player = gr.HTML(elem_classes=["preview", "optional"])
    question = gr.Textbox(QUESTION, label="Question", placeholder=QUESTION, elem_id="hear-question")
    answer = gr.Textbox("", label="Answer to check", placeholder="Leave empty to ask the model", elem_id="hear-answer")
    check, stop = forms.buttons()
    with gr.Accordion("Swap the soundtrack", open=False) as swap:
        soundtrack = forms.upload("File whose sound is used instead", elem_id="hear-soundtrack")
    with gr.Accordion("Settings", open=False):
        settings = _settings(offer)

    files = [media, soundtrack]
    gr.on([file.change for file in files], previews.player, files, player, **LATEST)
    # A swapped sound must not stay out of sight.
    soundtrack.change(lambda file: gr.Accordion(open=True) if file else gr.skip(), soundtrack, swap, **PRIVATE)
    components = {"media": media, "soundtrack": soundtrack, "question": question, "answer": answer, **settings}
    return Form("hear", SoundRequest, components, files, question, answer, check, stop)


def _settings(offer: Offer) -> dict[str, Component]:
    return {
        "describer": gr.Dropdown(
            forms.named(offer.describers), label="Describer", info="The model that answers.", filterable=False
        ),
        "listeners": gr.CheckboxGroup(
            forms.named(offer.listeners),
            value=offer.default_listeners,
            label="Listeners",
            info="The models that check its claims.",
        ),
        "control": gr.Checkbox(
            label="Did it listen?", info="Ask again over silence. This needs a describer that can hear."
        ),
        **forms.decoding(),
        "head": forms.upload("Trained head, from the train command", elem_id="hear-head"),
        "calibration": forms.upload("Calibration, from the calibrate command", elem_id="hear-calibration"),
        # A program sets these before the check. In the page they are moved after it.
        "thresholds": gr.JSON(label="Thresholds, by listener", visible=False),
        "cuts": gr.JSON(label="The two cuts", visible=False),
    }
