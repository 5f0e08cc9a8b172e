"""The inputs of a tab. Its settings are the options that `core.options` declares, each with the control of its kind."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Literal, TypeVar

import gradio as gr
from gradio.components import Component
from gradio.events import Dependency
from pydantic import TypeAdapter, ValidationError

from core.errors import InputError
from core.models import defaults
from core.options import DEFAULT_DETECTOR, ImageSettings, Option, Settings, SoundSettings, options_of
from core.render.wording import short_name
from demo.offer import Offer

C = TypeVar("C", bound=Component)
Kind = Literal["hear", "dentist"]
Event = Callable[..., Dependency]
"""Attaches a handler, as a button's `click` does."""
Files = tuple[str | None, str | None]
"""The file that is checked, and any that replaces its sound."""

TITLES: dict[Kind, str] = {"hear": "Audio hallucinations", "dentist": "Dentist"}
SETTINGS: dict[Kind, type[Settings]] = {"hear": SoundSettings, "dentist": ImageSettings}
PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
LATEST: dict[str, Any] = PRIVATE | {"trigger_mode": "always_last"}
"""For an event that may fire again before it has been handled. Gradio would drop the later one."""


@dataclass(frozen=True)
class Request:
    """What a visitor asks for, as the page and the API both send it: the value of each control, by name."""

    kind: Kind
    values: Mapping[str, Any]

    @property
    def files(self) -> Files:
        return self.values.get("media") or self.values.get("image"), self.values.get("soundtrack")

    def settings(self, offer: Offer) -> Settings:
        declared = SETTINGS[self.kind]
        return declared(**{name: self._read(name, option, offer) for name, option in _offered(declared).items()})

    def _read(self, name: str, option: Option, offer: Offer) -> Any:
        value = self.values[name]
        match option.control:
            case "models":
                if not value:
                    raise InputError(f"Choose at least one {offer.choices[name].role.name}.")
                return list(map(offer.choices[name].named, value))
            case "model":
                if value == DEFAULT_DETECTOR:
                    value = None if self.values.get("paper") else offer.choices[name].chosen[0]
                return offer.choices[name].named(value or defaults.NO_DETECTOR)
            case "number":
                return _whole_number(value, option)
            case "thresholds":
                return _shaped(value or {}, dict[str, float], "The thresholds are numbers, by listener.")
            case "cuts":
                return _shaped(value or [], list[float], "The cuts are a list of two numbers.") or None
        return value


@dataclass(frozen=True)
class Form:
    """The controls that make up a request."""

    kind: Kind
    files: Mapping[str, gr.File]
    """The file that is checked, and then any that replaces its sound."""
    question: gr.Textbox
    answer: gr.Textbox
    settings: Mapping[str, Component]
    check: gr.Button
    stop: gr.Button
    other_sources: Sequence[Event] = ()
    """Besides an upload, the events by which a visitor changes the file."""
    other_stops: Sequence[gr.Button] = ()
    """Those of other work that begins here."""

    @property
    def inputs(self) -> dict[str, Component]:
        return {"question": self.question, "answer": self.answer, **self.files}

    @property
    def controls(self) -> dict[str, Component]:
        return {**self.inputs, **self.settings}

    def request(self, values: Iterable[Any]) -> Request:
        return Request(self.kind, dict(zip(self.controls, values, strict=True)))


def settings_of(kind: Kind, offer: Offer, *in_view: str) -> dict[str, Component]:
    """A control for each option. All but those `in_view` are folded away."""
    usual = SETTINGS[kind]()
    options = _offered(type(usual))
    controls = {name: _control(name, options[name], getattr(usual, name), offer) for name in in_view}
    with gr.Accordion("Settings", open=False):
        return {
            name: controls.get(name) or _control(name, option, getattr(usual, name), offer)
            for name, option in options.items()
        }


def upload(label: str, **options: Any) -> gr.File:
    """A plain file. Gradio's image and video inputs would convert it, and lose its rotation or transparency."""
    return as_path(gr.File(label=label, elem_classes="upload", **options))


def as_path(component: C) -> C:
    """Gradio's own way of giving a path leaves an empty temporary file behind on every request."""
    vars(component)["preprocess"] = lambda file: file and file.path
    return component


def stop_button(name: str, label: str) -> gr.Button:
    """It is drawn outside the tabs, so that it floats in view of every one while its work runs."""
    return gr.Button(label, variant="stop", elem_id=f"{name}-stop", render=False)


def refusal(message: object, title: str = "Error") -> gr.Error:
    """Gradio draws its message as HTML."""
    return gr.Error(escape(str(message), quote=False), title=title, print_exception=False)


def _offered(settings: type[Settings]) -> dict[str, Option]:
    return {name: option for name, option in options_of(settings).items() if option.in_page}


def _control(name: str, option: Option, default: Any, offer: Offer) -> Component:
    words: dict[str, Any] = {"label": option.label, "info": option.help}
    match option.control:
        case "model":
            choices = _named(offer.choices[name].specs)
            if default == DEFAULT_DETECTOR:
                choices.insert(0, (f"Default ({choices[0][0]})", default))
            return gr.Radio(choices, value=choices[0][1], **words)
        case "models":
            return gr.CheckboxGroup(_named(offer.choices[name].specs), value=[*offer.choices[name].chosen], **words)
        case "switch":
            return gr.Checkbox(default, **words)
        case "choice":
            return gr.Radio([(label, value) for value, label in option.choices.items()], value=default, **words)
        case "number" if default is None:
            return gr.Textbox("", max_lines=1, **words)
        case "number":
            return gr.Slider(*option.bounds, default, step=1, **words)
        case "file":
            return upload(option.label)
        case "thresholds" | "cuts":  # a program sets these before the check; in the page they are moved after it
            return gr.JSON(label=option.label, visible=False)


def _named(specs: Iterable[str]) -> list[tuple[str, str]]:
    """Choices that show short names, unless two models have the same one."""
    names = {f"{spec}": short_name(spec) for spec in specs}  # plain text, without what else a spec holds
    if len(set(names.values())) < len(names):
        return [(spec, spec) for spec in names]
    return [(name, spec) for spec, name in names.items()]


def _whole_number(value: object, option: Option) -> int | None:
    if value is None or not str(value).strip():
        return None
    low, high = option.bounds
    rule = f"{option.label} must be a whole number from {low} to {high}."
    number: int = _shaped(value, int, rule)
    if not low <= number <= high:
        raise InputError(rule)
    return number


def _shaped(value: object, shape: type, rule: str) -> Any:
    """Gradio passes on any JSON."""
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        raise InputError(rule) from error
