"""A form holds the inputs of a tab. Its settings are the options that `core.options` declares."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, TypeVar

import gradio as gr
from gradio.blocks import Block
from gradio.components import Component
from gradio.events import Dependency
from pydantic import TypeAdapter, ValidationError

from core.errors import InputError
from core.models import defaults
from core.models.specs import Endpoint
from core.options import DEFAULT_WITNESS, JUDGE_OPTION, ImageSettings, Option, Settings, SoundSettings, options_of
from core.records.methods import Kind
from core.render.wording import introduced, short_name
from demo.catalogue import Catalogue

C = TypeVar("C", bound=Component)
Event = Callable[..., Dependency]  # attaches a handler, as a button's `click` does
Updates = dict[Block, Any]
Inputs = dict[str, str | None]  # a form's question, answer and files, by name
Files = tuple[str | None, str | None]  # the file that is checked, and any that replaces its sound

TITLES: dict[Kind, str] = {"hear": "Audio hallucinations", "dentist": "Image hallucinations (Dentist)"}
SETTINGS: dict[Kind, type[Settings]] = {"hear": SoundSettings, "dentist": ImageSettings}
TYPED_JUDGE = "typed"
JUDGE_BOXES: dict[str, dict[str, Any]] = {
    "judge_model": {"label": "The judge’s name on its server"},
    "judge_url": {"label": "Its address", "info": "Any server with OpenAI’s API. Leave it empty for OpenAI’s own."},
    "judge_key": {"label": "Its key", "info": "It is sent only to that address, and never saved.", "type": "password"},
}
PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
# Gradio would drop an event that fires again before it has been handled.
LATEST: dict[str, Any] = PRIVATE | {"trigger_mode": "always_last"}


@dataclass(frozen=True)
class Request:
    """A request is the value of each control, by name, as the page and the API both send it."""

    kind: Kind
    values: Mapping[str, Any] = field(repr=False)  # they may hold a key

    @property
    def files(self) -> Files:
        return self.values[SETTINGS[self.kind].method.media_column], self.values.get("soundtrack")

    def settings(self, catalogue: Catalogue) -> Settings:
        values = {name: self._read(name, option, catalogue) for name, option in _options(self.kind).items()}
        return SETTINGS[self.kind](**values)

    def _read(self, name: str, option: Option, catalogue: Catalogue) -> Any:
        value = self.values[name]
        is_judged = self.values["judge"] not in (None, defaults.NONE)
        match option.control:
            case "models" if is_judged and set(value) == set(catalogue.choices[name].chosen):
                return ()  # beside a judge, only the models that the visitor asks for are loaded
            case "models":
                if not value:
                    raise InputError(f"Choose at least one under “{option.label}”.")
                return [catalogue.choices[name].spec(chosen) for chosen in value]
            case "model" if value == TYPED_JUDGE and catalogue.takes_addresses:
                model, address, key = ((self.values.get(box) or "").strip() for box in JUDGE_BOXES)
                if not (model and (address or key)):
                    raise InputError("Type the judge’s name, and its address or its key, under “Choose a judge”.")
                return Endpoint(model, address or None, key or None)
            case "model" if value == DEFAULT_WITNESS:  # which is the operator's, unless the method takes no witness
                return value if is_judged or self.values["paper"] else catalogue.choices[name].chosen[0]
            case "model":
                return catalogue.choices[name].spec(value or defaults.NONE)
            case "number" if value not in (None, ""):
                return _validated(value, int, f"{option.label} must be a whole number.")
            case "number":
                return None
            case "thresholds":
                return _validated(value or {}, dict[str, float], "The thresholds are numbers, by listener.")
            case "cuts":
                return _validated(value or [], list[float], "The cuts are a list of two numbers.") or None
        return value


@dataclass(frozen=True)
class Form:
    """A form is the controls that make up a request."""

    kind: Kind
    files: Mapping[str, gr.File]
    question: gr.Textbox
    answer: gr.Textbox
    settings: Mapping[str, Component]
    check: gr.Button
    other_sources: Sequence[Event] = ()  # events that change the file, besides an upload

    @property
    def inputs(self) -> dict[str, Component]:
        return {"question": self.question, "answer": self.answer, **self.files}

    @property
    def controls(self) -> dict[str, Component]:
        return {**self.inputs, **self.settings}


def settings_of(kind: Kind, catalogue: Catalogue, *in_view: str) -> dict[str, Component]:
    """Draw a control for each option. All but those `in_view` are folded away."""
    usual = SETTINGS[kind]()
    options = _options(kind)
    controls = {name: _control(name, options[name], getattr(usual, name), catalogue) for name in in_view}
    controls |= judge_controls(catalogue)
    with gr.Accordion("Settings", open=False):
        for name, option in options.items():
            controls[name] = controls.get(name) or _control(name, option, getattr(usual, name), catalogue)
    return controls


def judge_controls(catalogue: Catalogue) -> dict[str, Component]:
    """Draw the choice of a judge. A local server also has boxes in which to type one."""
    judges = catalogue.choices["judge"]
    boxes = JUDGE_BOXES if catalogue.takes_addresses else {}
    choices = _labelled(judges.specs) + ([("Type one in", TYPED_JUDGE)] if boxes else [])
    with gr.Accordion("Choose a judge", open=False, elem_classes="judge"):
        judge = gr.Radio(choices, value=choices[0][1], label=JUDGE_OPTION.label, info=JUDGE_OPTION.help)
        typed = {name: gr.Textbox("", max_lines=1, elem_classes="typed", **words) for name, words in boxes.items()}
    return {"judge": judge, **typed}


def upload(label: str, **options: Any) -> gr.File:
    """Draw a plain upload. Gradio's image and video inputs would convert it, and lose its rotation or transparency."""
    return as_path(gr.File(label=label, elem_classes="upload", **options))


def as_path(component: C) -> C:
    """Have a component give its file's path. Gradio's own way leaves an empty file behind on every request."""
    vars(component)["preprocess"] = lambda file: file and file.path
    return component


def download_button(label: str, write: Callable[..., dict[str, str]], *inputs: Component) -> None:
    """Draw a button whose file is never written on the server. `write` returns its "name" and its "text"."""
    button = gr.Button(label, size="sm", min_width=0)
    file = gr.JSON(visible=False)
    button.click(write, inputs, file, **PRIVATE).success(None, file, js="(file) => page.save(file)", **PRIVATE)


def refusal(message: object, title: str = "Error") -> gr.Error:
    """Make an error of plain text, since Gradio draws its message as HTML."""
    return gr.Error(escape(str(message), quote=False), title=title, print_exception=False)


def _options(kind: Kind) -> dict[str, Option]:
    return {name: option for name, option in options_of(SETTINGS[kind]).items() if option.in_page}


def _control(name: str, option: Option, default: Any, catalogue: Catalogue) -> Component:
    words: dict[str, Any] = {"label": option.label, "info": option.help}
    match option.control:
        case "model":
            choices = _labelled(catalogue.choices[name].specs)
            if default == DEFAULT_WITNESS:
                choices.insert(0, (f"Default ({short_name(choices[0][1])})", default))
            return gr.Radio(choices, value=choices[0][1], **words)
        case "models":
            offered = catalogue.choices[name]
            return gr.CheckboxGroup(_labelled(offered.specs), value=list(offered.chosen), **words)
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


def _labelled(specs: Iterable[str]) -> list[tuple[str, str]]:
    """Label each spec with its name, unless two models have the same one."""
    names = {f"{spec}": introduced(spec) for spec in specs}  # plain text, without what else a spec holds
    are_distinct = len(set(names.values())) == len(names)
    return [(name if are_distinct else spec, spec) for spec, name in names.items()]


def _validated(value: object, shape: type, rule: str) -> Any:
    """Return `value` as a `shape`. Gradio passes on any JSON."""
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        raise InputError(rule) from error
