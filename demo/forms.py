"""The inputs of a tab, and the kinds of input that both tabs use."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar

import gradio as gr
from gradio.components import Component
from gradio.events import Dependency

from core.models.roles import Decoding
from core.render.wording import short_name
from demo.request import Request

C = TypeVar("C", bound=Component)
Kind = Literal["hear", "dentist"]
Event = Callable[..., Dependency]
"""Attaches a handler, as a button's `click` does."""

PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
LATEST: dict[str, Any] = PRIVATE | {"trigger_mode": "always_last"}
"""For an event that may fire again before it has been handled. Gradio would drop the later one."""
MOST_TOKENS = 1024


@dataclass(frozen=True)
class Form:
    """The components that make up a request, by the names of its fields."""

    kind: Kind
    request_type: type[Request]
    components: Mapping[str, Component]
    files: list[gr.File]
    """The file that is checked, and then any that replaces its sound."""
    question: gr.Textbox
    answer: gr.Textbox
    check: gr.Button
    stop: gr.Button
    other_sources: Sequence[Event] = ()
    """Besides an upload, the events by which a visitor changes the file."""

    @property
    def inputs(self) -> list[Component]:
        return [self.components[field.name] for field in fields(self.request_type)]


def upload(label: str, **options: Any) -> gr.File:
    """A plain file. Gradio's image and video inputs would convert it, and lose its rotation or transparency."""
    return as_path(gr.File(label=label, elem_classes="upload", **options))


def as_path(component: C) -> C:
    """Gradio's own way of giving a path leaves an empty temporary file behind on every request."""
    vars(component)["preprocess"] = lambda file: file and file.path
    return component


def named(specs: Iterable[str]) -> list[tuple[str, str]]:
    """Choices that show short names, unless two models have the same one."""
    names = {spec: short_name(spec) for spec in specs}
    if len(set(names.values())) < len(names):
        return [(spec, spec) for spec in names]
    return [(name, spec) for spec, name in names.items()]


def buttons() -> tuple[gr.Button, gr.Button]:
    with gr.Row():
        check = gr.Button("Check", variant="primary", scale=2, min_width=120)
        stop = gr.Button("Stop", scale=1, min_width=80)
    return check, stop


def decoding() -> dict[str, Component]:
    return {
        "max_new_tokens": gr.Slider(1, MOST_TOKENS, Decoding.max_new_tokens, step=1, label="Longest answer, in tokens"),
        "seed": gr.Textbox("", label="Sampling seed", placeholder="Empty, for greedy decoding", max_lines=1),
    }
