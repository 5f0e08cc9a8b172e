"""Each of the first two tabs has examples above, inputs on the left, and the result on the right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from html import escape
from pathlib import Path
from typing import cast

import gradio as gr

from core.hearing.check import QUESTION
from core.models import defaults
from core.options import DESCRIBE
from core.records.methods import Kind
from demo import history, uploads
from demo.catalogue import Catalogue, is_deaf
from demo.forms import LATEST, PRIVATE, Files, Form, Updates, as_path, settings_of, upload
from demo.markup import EXAMPLES, asset, render
from demo.pane import Opener, Pane
from demo.runs import Runner, Session, Task
from demo.sound_controls import CutControls, add_fit_button


@dataclass(frozen=True)
class Example:
    """An example runs at a click. Without an `answer`, the model writes its own. CREDITS.md has the sources."""

    label: str
    name: str
    question: str = QUESTION
    answer: str = ""
    soundtrack: str = ""

    @property
    def files(self) -> Files:
        return str(EXAMPLES / self.name), str(EXAMPLES / self.soundtrack) if self.soundtrack else None


SOUNDS = (
    Example("A cat’s picture over drums", "cat_over_drums.mp4"),
    Example(
        "Half right, and misquoted",
        "launch.mp4",
        answer='I hear a man speaking and a dog barking. He says "the weather is fine for the launch". '
        'Then he says "we have lost the second engine".',
    ),
    Example("A leading question", "cat_over_drums.mp4", "Is a cat meowing?", "Yes."),
    Example("A swapped soundtrack", "launch.mp4", soundtrack="cat_over_drums.mp4"),
    Example("No sound at all", "silent_coffee.mp4", answer="I hear coffee pouring. The cup is red."),
)
IMAGES = (
    Example(
        "Invented objects",
        "coffee.jpg",
        "What is on the table?",
        "A cup of coffee stands on a white saucer, next to a spoon and a laptop. A cat sleeps beside it.",
    ),
    Example("A wrong yes", "cat.jpg", "Is there a dog in the image?", "Yes, there is a dog in the image."),
    Example("A long answer", "coffee.jpg", DESCRIBE, asset("examples/long_answer.txt").strip()),
    Example("The model’s own description", "coffee.jpg", DESCRIBE),
    Example("A portrait", "astronaut.jpg", DESCRIBE),
    Example("A reasoning question", "rocket.jpg", "What will probably happen next?"),
)


def add_tab(kind: Kind, catalogue: Catalogue, follow: Runner, stops: Mapping[str, gr.Button]) -> Form:
    examples, draw_form = {"hear": (SOUNDS, _sound_form), "dentist": (IMAGES, _image_form)}[kind]
    gr.Markdown(render(f"about_{kind}"), elem_classes="method")
    with gr.Row(elem_classes="examples"):
        gr.HTML("Try an example:", elem_classes="lead", min_width=0)
        buttons = {example: gr.Button(example.label, size="sm", min_width=0) for example in examples}
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            form = draw_form(catalogue)
            if "listeners" in form.settings and not catalogue.is_public:
                add_fit_button(form.settings["listeners"], stops["fit"])
            recent = history.component(kind)
        pane = Pane(form, follow, recent, stops[kind])
        if "cuts" in form.settings:
            with pane.column:
                CutControls(pane)
    Opener(pane, recent)

    for example, button in buttons.items():
        filled = button.click(partial(_try, pane, example), pane.session_and_inputs, pane.with_form, **PRIVATE)
        pane.start_on(filled.success)
    return form


def _try(pane: Pane, example: Example, session: Session, *before: str | None) -> Updates:
    return pane.refill(session, before, Task(files=example.files), example.question, example.answer)


def _sound_form(catalogue: Catalogue) -> Form:
    media = upload("Video or sound file", elem_id="hear-file")
    player = gr.HTML(elem_classes=["preview", "optional"])
    question, answer = _texts("hear", QUESTION)
    describers = catalogue.choices["describer"].specs
    warn = partial(_deafness, describers)
    deaf = gr.HTML(warn(describers[0]), elem_classes=["optional", "deaf"], apply_default_css=False)
    check = gr.Button("Check", variant="primary")
    settings = settings_of("hear", catalogue, "describer")
    with gr.Accordion("Swap the soundtrack", open=False) as swap:
        soundtrack = upload("File whose sound is used instead", elem_id="hear-soundtrack")

    describer = cast(gr.Radio, settings["describer"])
    if defaults.VIDEO_LLAMA in describers:
        describer.info = f"It is asked when you give no answer. Video-LLaMA is {defaults.VIDEO_LLAMA_TERMS}."
    describer.change(warn, describer, deaf, **LATEST)
    gr.on([media.change, soundtrack.change], uploads.player, [media, soundtrack], player, **LATEST)
    # A swapped sound must not stay out of sight.
    soundtrack.change(lambda file: gr.Accordion(open=True) if file else gr.skip(), soundtrack, swap, **PRIVATE)
    media.clear(_unswap, soundtrack, soundtrack, **PRIVATE)
    return Form("hear", {"media": media, "soundtrack": soundtrack}, question, answer, settings, check)


def _image_form(catalogue: Catalogue) -> Form:
    image = upload("Image: drop it, or paste it with Ctrl+V", elem_id="dentist-file")
    preview = gr.HTML(elem_classes=["preview", "optional"])
    question, answer = _texts("dentist", DESCRIBE)
    check = gr.Button("Check", variant="primary")
    with gr.Accordion("Take a photo", open=False):
        unmirrored = gr.WebcamOptions(mirror=False)  # a mirror would turn left into right, and text backwards
        camera = gr.Image(sources="webcam", type="filepath", format="jpeg", show_label=False, webcam_options=unmirrored)
    settings = settings_of("dentist", catalogue)

    image.change(uploads.picture, image, preview, **LATEST)
    # The page's script hands a pasted image to this button, which is never seen.
    pasted = as_path(gr.UploadButton(elem_id="dentist-paste", elem_classes="unseen"))
    other_sources = [
        pasted.upload(_taken, pasted, image, **PRIVATE).success,
        camera.input(_taken, camera, image, **PRIVATE).success,
    ]
    return Form("dentist", {"image": image}, question, answer, settings, check, other_sources)


def _texts(kind: Kind, question: str) -> tuple[gr.Textbox, gr.Textbox]:
    return (
        gr.Textbox(question, label="Question", elem_id=f"{kind}-question"),
        gr.Textbox("", label="Answer to check", placeholder="Leave empty to ask the model", elem_id=f"{kind}-answer"),
    )


def _deafness(offered: Sequence[str], describer: str) -> str:
    """Warn that a model cannot hear. The page hides this while there is a typed answer."""
    hearing = [spec for spec in offered if not is_deaf(spec)]
    return "" if describer in hearing else render("deaf", describer=describer, hearing=hearing)


def _unswap(soundtrack: str | None) -> None:
    """Remove a swap with its video, so that it is not put over the next one."""
    if soundtrack:
        gr.Info(f"The swapped soundtrack, {escape(Path(soundtrack).name)}, was removed with its video.")


def _taken(file: str | None) -> object:
    """Pass a new image on. Clearing the camera leaves the image as it is."""
    return file or gr.skip()
