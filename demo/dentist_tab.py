"""The Dentist tab."""

from functools import partial

import gradio as gr
from gradio.components import Component

from core.options import DEFAULT_DETECTOR, MAX_ROUNDS, ImageSettings
from core.render.wording import short_name
from demo import forms, previews, tab
from demo.examples import DESCRIBE, IMAGES
from demo.forms import LATEST, PRIVATE, Form
from demo.offer import Offer
from demo.request import ImageRequest
from demo.runs import Runner

METHOD = (
    "Dentist checks an answer about an image with sub-questions, or by thinking step by step. "
    "It corrects the answer and checks again until nothing changes, after "
    "[A Unified Hallucination Mitigation Framework for Large Vision-Language Models](https://arxiv.org/abs/2409.16494)."
)
BRANCHES = [
    ("Classify", "auto"),
    ("No classification", "none"),
    ("Perception only", "perception"),
    ("Reasoning only", "reasoning"),
]


def build(offer: Offer, follow: Runner) -> None:
    tab.build("dentist", METHOD, IMAGES, follow, partial(_form, offer))


def _form(offer: Offer) -> Form:
    image = forms.upload("Image: drop it, or paste it with Ctrl+V", elem_id="dentist-file")
    preview = gr.HTML(elem_classes=["preview", "optional"])
    question = gr.Textbox(DESCRIBE, label="Question", elem_id="dentist-question")
    answer = gr.Textbox(
        "", label="Answer to check", placeholder="Leave empty to ask the model", elem_id="dentist-answer"
    )
    check, stop = forms.buttons()
    with gr.Accordion("Take a photo", open=False):
        unmirrored = gr.WebcamOptions(mirror=False)  # a mirror would turn left into right, and text backwards
        camera = gr.Image(sources="webcam", type="filepath", format="jpeg", show_label=False, webcam_options=unmirrored)
    with gr.Accordion("Settings", open=False):
        settings = _settings(offer)

    image.change(previews.picture, image, preview, **LATEST)
    # The page's script hands a pasted image to this button, which is never seen.
    pasted = forms.as_path(gr.UploadButton(elem_id="dentist-paste", elem_classes="unseen"))
    other_sources = [
        pasted.upload(_taken, pasted, image, **PRIVATE).success,
        camera.input(_taken, camera, image, **PRIVATE).success,
    ]
    components = {"image": image, "question": question, "answer": answer, **settings}
    return Form("dentist", ImageRequest, components, [image], question, answer, check, stop, other_sources)


def _taken(file: str | None) -> object:
    """Clearing the camera leaves the image as it is."""
    return file or gr.skip()


def _settings(offer: Offer) -> dict[str, Component]:
    usual_detector = (f"Default ({short_name(offer.detectors[0])})", DEFAULT_DETECTOR)
    return {
        "model": gr.Dropdown(forms.named(offer.models), label="Model under test", filterable=False),
        "reviewer": gr.Dropdown(
            forms.named(offer.reviewers),
            label="Reviewer",
            info="Writes the sub-questions and the corrections.",
            filterable=False,
        ),
        "detector": gr.Dropdown(
            [usual_detector, *forms.named(offer.detectors)],
            label="Object detector",
            info="A second witness beside the model.",
            filterable=False,
        ),
        "mark_only": gr.Checkbox(label="Mark only", info="Show what is wrong, and edit nothing."),
        "paper": gr.Checkbox(
            label="As published",
            info="Believe every sub-answer, and use no detector. This needs a language model as reviewer.",
        ),
        "branch": gr.Radio(BRANCHES, value="auto", label="Treatment"),
        "rounds": gr.Slider(1, MAX_ROUNDS, ImageSettings.rounds, step=1, label="Most rounds"),
        **forms.decoding(),
        "calibration": forms.upload("Calibration, from the calibrate command"),
    }
