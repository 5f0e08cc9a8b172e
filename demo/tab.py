"""What the two tabs have in common: examples above, inputs on the left, and the result on the right."""

from collections.abc import Callable, Sequence
from functools import partial

import gradio as gr

from demo import api, history
from demo.examples import Example
from demo.forms import PRIVATE, Form, Kind
from demo.opening import Opener
from demo.pane import Pane
from demo.runs import Runner


def build(
    kind: Kind,
    method: str,
    examples: Sequence[Example],
    follow: Runner,
    build_form: Callable[[], Form],
) -> tuple[Pane, gr.Column]:
    """Returns the pane and its column, to which a tab may add controls of its own."""
    gr.Markdown(method, elem_classes="method")
    with gr.Row(elem_classes="examples"):
        gr.HTML("Try an example:", elem_classes="lead", min_width=0)
        buttons = {example: gr.Button(example.label, size="sm", min_width=0) for example in examples}
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            form = build_form()
            recent = history.component(kind)
        with gr.Column(scale=3, min_width=300, elem_id=f"{kind}-pane", elem_classes="pane") as column:
            pane = Pane(form, follow, recent)
    Opener(pane, recent)
    api.add_route(form, follow)

    filled = [form.question, form.answer, *form.files]
    for example, button in buttons.items():
        values = [example.question, example.answer, *example.files][: len(filled)]
        pane.start_on(button.click(partial(list, values), None, filled, **PRIVATE).success)
    return pane, column
