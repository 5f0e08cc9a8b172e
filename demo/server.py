"""Build the page and its API, and serve them within the limits that a public server needs."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from inspect import Parameter, Signature
from ipaddress import ip_address
from typing import Any

import gradio as gr
from fastapi import Depends, HTTPException, Request
from fastapi.routing import APIRoute
from gradio.block_function import BlockFunction
from gradio_client.utils import is_file_obj, is_http_url_like, traverse

from core.errors import InputError
from core.media.limits import MAX_FILE_MB
from core.models import machine
from core.records.methods import Record
from core.render.html import SCRIPT, STYLE
from core.threads import in_background
from demo import forms, tabs, uploads
from demo.audit import MEDIA_ROUTE, media_route
from demo.batches import Batches
from demo.catalogue import Catalogue
from demo.forms import PRIVATE, TITLES, Form
from demo.markup import EXAMPLES, asset, render
from demo.runs import Runner, one_at_a_time, runner_of

Model = Callable[..., Any] | str | None

QUEUE_SIZE = 32
LIGHT_EVENTS_AT_ONCE = 4  # of each kind that needs no model, such as converting a clip for the player
SESSIONS_KEPT = 500
STOPS = {
    "hear": "Stop the sound check",
    "fit": "Stop the fit",
    "dentist": "Stop the image check",
    "batches": "Stop the batch",
}
# Programs pass the API's parameters by position, so any option that is not named here comes after these.
PARAMETERS = {
    "hear": "media answer describer listeners control max_new_tokens question soundtrack seed head calibration "
    "thresholds cuts judge",
    "dentist": "image question answer model reviewer paper rounds max_new_tokens detector mark_only branch seed "
    "calibration vqa judge",
}
THEME = gr.themes.Base(
    primary_hue="teal", neutral_hue="slate", font=["Inter", "system-ui", "sans-serif"], font_mono=["monospace"]
).set(
    button_primary_background_fill="*primary_700",
    button_primary_background_fill_hover="*primary_800",
    button_primary_background_fill_dark="*primary_700",
    # Gradio's own colours for these are too faint to read.
    block_info_text_color="*neutral_500",
    input_placeholder_color="*neutral_500",
    input_placeholder_color_dark="*neutral_400",
    link_text_color_dark="*secondary_300",
)


class Page(gr.Blocks):
    """This page's routes can gain parameters: those that a raw request leaves off its end take their defaults."""

    async def preprocess_data(self, block_fn: BlockFunction, inputs: list[Any], *args: Any, **kwargs: Any) -> Any:
        left_off = block_fn.inputs[len(inputs) :]
        defaults = [getattr(component, "value", None) for component in left_off]
        return await super().preprocess_data(block_fn, [*inputs, *defaults], *args, **kwargs)


def serve(*, describer: Model = None, model: Model = None, reviewer: Model = None, judge: Model = None) -> None:
    """Serve the page until Ctrl-C. It binds to loopback unless GRADIO_SERVER_NAME says otherwise, as on a Space.

    Args:
        describer: Your own, which the page then starts with: a function of a media path and a prompt, or a spec.
        model: The same for the model under test, whose function takes an image and a prompt.
        reviewer: The same for the reviewer, whose function takes a prompt.
        judge: The same for the judge, whose function takes an image or a media path, and a prompt.
    """
    own = {"describer": describer, "model": model, "reviewer": reviewer, "judge": judge}
    auth = logins()
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    warnings.filterwarnings("ignore", "'HTTP_422_UNPROCESSABLE_ENTITY' is deprecated")  # Gradio's, on every request
    machine.share_heap()
    uploads.start_sweeping()

    catalogue = Catalogue.from_environment(is_public(), **{name: given for name, given in own.items() if given})
    page = build(catalogue)  # on ZeroGPU this imports `spaces`, which must come before any model
    if machine.on_zero_gpu():  # each request runs in a fork, and what it loaded would be lost with it
        catalogue.load()
    launch(page, auth=auth, auth_message=login_message(), prevent_thread_lock=True)
    sys.stdout.flush()
    if not machine.on_zero_gpu():
        in_background(catalogue.load if catalogue.is_public else catalogue.warm)
    page.block_thread()


def build(catalogue: Catalogue) -> gr.Blocks:
    gr.set_static_paths([EXAMPLES])  # served from where they are, so that no sweep takes them
    runner = runner_of(catalogue)
    page = Page(title="Second Opinion", analytics_enabled=False)
    with page:
        stops = {name: gr.Button(label, elem_id=f"{name}-stop", render=False) for name, label in STOPS.items()}
        gr.HTML(render("masthead"), elem_id="masthead")
        tab_forms = []
        with gr.Tabs(elem_id="tabs"):
            for kind, title in TITLES.items():
                with gr.Tab(title):
                    tab_forms.append(tabs.add_tab(kind, catalogue, runner, stops))
            with gr.Tab("Batches", elem_id="batches"):
                Batches(page, catalogue, tab_forms, stops["batches"])
        with gr.Row(elem_id="stops"):  # outside the tabs, so that each floats over all of them while its work runs
            for stop in stops.values():
                stop.render()  # type: ignore[no-untyped-call]
        for form in tab_forms:
            add_route(form, runner)
        page.load(None, js="() => page.returnToTab()", **PRIVATE)
    page.queue(max_size=QUEUE_SIZE, api_open=False, default_concurrency_limit=LIGHT_EVENTS_AT_ONCE)
    return page


def add_route(form: Form, runner: Runner) -> None:
    """Add the API of a tab, which takes that tab's own inputs. It streams the record, and the last one is whole."""
    names = list(dict.fromkeys([*PARAMETERS[form.kind].split(), *form.controls]))
    names = [name for name in names if name not in forms.JUDGE_BOXES]  # the API takes no address and no key

    def route(*values: Any) -> Iterator[Record]:
        """Check a given answer, or else the model's own answer to the question."""
        for run in runner(forms.Request(form.kind, dict(zip(names, values, strict=True)))):
            if run.error:
                raise gr.Error(run.error, print_exception=False)
            if run.record:
                yield run.record

    # Gradio names a route's parameters from this, and gives those that have a default their control's value.
    first, *others = (Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in names)
    vars(route)["__signature__"] = Signature([first, *(other.replace(default=None) for other in others)])
    inputs = [form.controls[name] for name in names]
    record = gr.JSON(label="record", visible=False)
    gr.Button(visible=False).click(route, inputs, record, api_name=form.kind, **one_at_a_time(form.kind))


def launch(page: gr.Blocks, **options: Any) -> None:
    page.launch(
        theme=THEME,
        # Given as `css`, the rules would be rewritten by Gradio, which splits selectors at every comma.
        head=f"<style>{STYLE}{asset('page.css')}</style><script>{SCRIPT}{asset('page.js')}</script>",
        max_file_size=f"{MAX_FILE_MB}mb",
        state_session_capacity=SESSIONS_KEPT,
        app_kwargs={
            "dependencies": [Depends(refuse_addresses), Depends(refuse_when_full)],
            "routes": [APIRoute(f"/{MEDIA_ROUTE}", media_route)],
        },
        footer_links=["api"],
        enable_monitoring=False,
        ssr_mode=False,
        **options,
    )


def logins() -> list[tuple[str, str]] | None:
    """Read the logins that cover the page, the API and the files. One that is miswritten must not leave them open."""
    written = os.environ.get("SECOND_OPINION_LOGIN", "").split()
    pairs = [(name, password) for name, _, password in (login.partition(":") for login in written)]
    if not all(name and password for name, password in pairs):
        raise InputError("SECOND_OPINION_LOGIN is NAME:PASSWORD, or several with spaces between them.")
    return pairs or None


def login_message() -> str | None:
    """Offer a way out of a Space's frame, in which Safari drops the login's cookie."""
    host = os.environ.get("SPACE_HOST", "").partition(",")[0]
    return render("own_tab", host=host) if host else None


def is_public() -> bool:
    host = os.environ.get("GRADIO_SERVER_NAME") or "localhost"
    with suppress(ValueError):
        if ip_address(host).is_loopback:
            host = "localhost"
    return "SPACE_ID" in os.environ or host != "localhost"


def refuse_when_full(request: Request) -> None:
    """Refuse an upload for which the server has no room, before any of it is read."""
    if request.scope["route"].name == "upload_file":
        try:
            uploads.require_room(int(request.headers.get("content-length", 0)))
        except InputError as error:
            raise HTTPException(507, str(error)) from error


async def refuse_addresses(request: Request) -> None:
    """Refuse an address that a request gives in place of an upload, which Gradio would download."""

    def refuse(file: dict[str, Any]) -> None:
        if is_http_url_like(file["path"]):
            raise HTTPException(400, "Upload the file. This server does not fetch addresses.")

    is_form = request.scope["route"].name == "login" or request.headers.get("content-type", "").startswith("multipart/")
    if request.method == "POST" and not is_form:
        with suppress(ValueError):
            traverse(await request.json(), refuse, is_file_obj)
