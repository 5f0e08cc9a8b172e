"""Build the page and serve it, within the limits that a public server needs."""

import os
import sys
import warnings
from contextlib import suppress
from functools import cache
from ipaddress import ip_address
from typing import Any

import gradio as gr
from fastapi import Depends, HTTPException, Request
from gradio_client.utils import is_file_obj, is_http_url_like, traverse

from core import heap
from core.media.limits import MAX_FILE_MB
from core.models import defaults
from core.render.html import SCRIPT, STYLE
from core.threads import in_background
from demo import api, dentist_tab, examples, hear_tab, uploads
from demo.forms import PRIVATE
from demo.offer import Offer
from demo.opening import TABS
from demo.runs import ONE_AT_A_TIME, runner

QUEUE_SIZE = 32
LIGHT_EVENTS_AT_ONCE = 4  # of each kind that needs no model, such as converting a clip for the player
SESSIONS_KEPT = 500
TITLE = "<h1>Second Opinion</h1><p>Catch multimodal models making things up.</p>"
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


def serve() -> None:
    """Gradio binds to loopback unless GRADIO_SERVER_NAME says otherwise, as it does on a Space."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    warnings.filterwarnings("ignore", "'HTTP_422_UNPROCESSABLE_ENTITY' is deprecated")  # Gradio's, on every request
    heap.share_between_threads()
    uploads.look_after()

    offer = Offer.from_environment(public=is_public())
    page = build(offer)  # on ZeroGPU this imports `spaces`, which must come before any model
    if defaults.on_zero_gpu():  # each request runs in a fork, and what it loaded would be lost with it
        offer.load()
    elif is_public():
        in_background(offer.load)
    else:
        _warm_when_opened(page, offer)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    launch(page)


def build(offer: Offer) -> gr.Blocks:
    gr.set_static_paths([examples.FOLDER])  # served from where they are, so that no sweep takes them
    follow = runner(offer)
    page = api.Blocks(title="Second Opinion", analytics_enabled=False)
    with page:
        gr.HTML(TITLE, elem_id="masthead")
        with gr.Tab(TABS["hear"]):
            hear_tab.build(offer, follow)
        with gr.Tab(TABS["dentist"]):
            dentist_tab.build(offer, follow)
    page.queue(max_size=QUEUE_SIZE, api_open=False, default_concurrency_limit=LIGHT_EVENTS_AT_ONCE)
    return page


def launch(page: gr.Blocks, **options: Any) -> None:
    style = (examples.ASSETS / "page.css").read_text("utf-8")
    script = (examples.ASSETS / "page.js").read_text("utf-8")
    page.launch(
        theme=THEME,
        # Given as `css`, the rules would be rewritten by Gradio, which splits selectors at every comma.
        head=f"<style>{STYLE}{style}</style><script>{SCRIPT}{script}</script>",
        max_file_size=f"{MAX_FILE_MB}mb",
        state_session_capacity=SESSIONS_KEPT,
        app_kwargs={"dependencies": [Depends(refuse_addresses)]},
        footer_links=["api"],
        enable_monitoring=False,
        ssr_mode=False,
        **options,
    )


def is_public() -> bool:
    host = os.environ.get("GRADIO_SERVER_NAME") or "localhost"
    with suppress(ValueError):
        if ip_address(host).is_loopback:
            host = "localhost"
    return "SPACE_ID" in os.environ or host != "localhost"


async def refuse_addresses(request: Request) -> None:
    """Gradio would download any address that a request gives in place of an upload."""

    def refuse(file: dict[str, Any]) -> None:
        if is_http_url_like(file["path"]):
            raise HTTPException(400, "Upload the file. This server does not fetch addresses.")

    if request.method == "POST" and not request.headers.get("content-type", "").startswith("multipart/"):
        with suppress(ValueError):
            traverse(await request.json(), refuse, is_file_obj)


def _warm_when_opened(page: gr.Blocks, offer: Offer) -> None:
    """The models load while the first visitor chooses a file. It takes a check's turn, so no import races a check's."""
    warm_once = cache(offer.warm)
    with page:
        page.load(lambda: warm_once(), **PRIVATE, **ONE_AT_A_TIME)
