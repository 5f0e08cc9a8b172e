"""One button fits the chosen listeners on ESC-10. That changes every later verdict, so a public server has none."""

from collections.abc import Iterator

import gradio as gr
from gradio.components import Component

from core.errors import SecondOpinionError
from core.hearing.training.esc10 import Esc10Fit, fit_to_esc10
from demo.forms import PRIVATE
from demo.markup import render
from demo.runs import one_at_a_time


def add_fit_button(listeners: Component, stop: gr.Button) -> None:
    with gr.Accordion("Fit the models that check the sound", open=False):
        gr.Markdown(render("about_fit"))
        fit = gr.Button("Fit the chosen models")
        status = gr.HTML(elem_id="fit-result", apply_default_css=False)
    fitting = fit.click(_fit, listeners, status, **PRIVATE, **one_at_a_time("batches"))
    stop.click(lambda: render("fit"), None, status, cancels=fitting, **PRIVATE)


def _fit(listeners: list[str]) -> Iterator[str]:
    yield render("fit", progress="Loading the models")
    try:
        for step in fit_to_esc10(listeners):
            if isinstance(step, Esc10Fit):
                yield render("fit", fit=step)
            else:
                done, total = step
                yield render("fit", progress=f"{done} of {total} mixtures done" if done else "Fetching the clips")
    except SecondOpinionError as error:
        yield render("fit", error=error)
