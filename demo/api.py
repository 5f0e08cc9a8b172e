"""The named routes, /hear and /dentist. Each streams its record, and the last one is the whole."""

import inspect
from collections.abc import Iterator
from typing import Any

import gradio as gr
from gradio.block_function import BlockFunction

from core.records.saved import Record
from demo.forms import Form
from demo.runs import ONE_AT_A_TIME, Runner


class Blocks(gr.Blocks):
    """A page whose routes can gain parameters: those that a raw request leaves off its end take their defaults."""

    async def preprocess_data(self, block_fn: BlockFunction, inputs: list[Any], *args: Any, **kwargs: Any) -> Any:
        left_off = block_fn.inputs[len(inputs) :]
        defaults = [getattr(component, "value", None) for component in left_off]
        return await super().preprocess_data(block_fn, [*inputs, *defaults], *args, **kwargs)


def add_route(form: Form, follow: Runner) -> None:
    """A route with the name of a tab, which takes that tab's own inputs."""

    def route(*values: Any) -> Iterator[Record]:
        for run in follow(form.request_type(*values)):
            if run.error:
                raise gr.Error(run.error, print_exception=False)
            if run.record:
                yield run.record

    # Gradio names and describes a route's parameters from these.
    vars(route)["__signature__"] = inspect.signature(form.request_type)
    route.__doc__ = form.request_type.__doc__
    trigger = gr.Button(visible=False)
    trigger.click(route, form.inputs, gr.JSON(label="record", visible=False), api_name=form.kind, **ONE_AT_A_TIME)
