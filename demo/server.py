"""Build the page and serve it, within the limits that a public server needs."""

import os
import sys
import warnings
from contextlib import suppress
from ipaddress import ip_address
from threading import Thread
from typing import Any

import gradio as gr
from fastapi import Depends, HTTPException, Request
from gradio_client.utils import is_file_obj, is_http_url_like, traverse

from core import heap
from core.media.limits import MAX_FILE_MB
from core.models import defaults
from demo import api, dentist_tab, hear_tab
from demo.offer import Offer
from demo.render import ASSETS

QUEUE_SIZE = 32
SWEEP_SECONDS, KEEP_SECONDS = 600, 3600  # how often uploads are swept, and how long each is kept
SESSIONS_KEPT = 500
TITLE = "<h1>Second Opinion</h1><p>Catch multimodal models making things up.</p>"
THEME = gr.themes.Base(
    primary_hue="teal", neutral_hue="slate", font=["Inter", "system-ui", "sans-serif"], font_mono=["monospace"]
).set(
    button_primary_background_fill="*primary_700",
    button_primary_background_fill_hover="*primary_800",
    button_primary_background_fill_dark="*primary_700",
)


def build(offer: Offer) -> gr.Blocks:
    page = gr.Blocks(title="Second Opinion", analytics_enabled=False, delete_cache=(SWEEP_SECONDS, KEEP_SECONDS))
    with page:
        gr.HTML(TITLE, elem_id="masthead")
        with gr.Tab("Audio hallucinations"):
            hear_tab.build(offer)
        with gr.Tab("Dentist"):
            dentist_tab.build(offer)
        api.build(offer)
    page.queue(max_size=QUEUE_SIZE, api_open=False)
    return page


def launch(page: gr.Blocks, **options: Any) -> None:
    page.launch(
        theme=THEME,
        css_paths=ASSETS / "style.css",
        head=f"<script>{(ASSETS / 'seek.js').read_text('utf-8')}</script>",
        max_file_size=f"{MAX_FILE_MB}mb",
        state_session_capacity=SESSIONS_KEPT,
        app_kwargs={"dependencies": [Depends(refuse_addresses)]},
        footer_links=["api"],
        enable_monitoring=False,
        ssr_mode=False,
        **options,
    )


def serve() -> None:
    """Gradio binds to loopback unless GRADIO_SERVER_NAME says otherwise, as it does on a Space."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    warnings.filterwarnings("ignore", "'HTTP_422_UNPROCESSABLE_ENTITY' is deprecated")  # Gradio's, on every request
    heap.share_between_threads()
    offer = Offer.from_environment(public=is_public())
    page = build(offer)  # on ZeroGPU this imports `spaces`, which must come before any model
    if defaults.on_zero_gpu():  # each request runs in a fork, and what it loaded would be lost with it
        offer.load()
    elif is_public():
        Thread(target=offer.load, daemon=True).start()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    launch(page)


def is_public() -> bool:
    host = os.environ.get("GRADIO_SERVER_NAME") or "localhost"
    with suppress(ValueError):
        host = "localhost" if ip_address(host).is_loopback else host
    return "SPACE_ID" in os.environ or host != "localhost"


async def refuse_addresses(request: Request) -> None:
    """Gradio would download any address that a request gives in place of an upload."""

    def refuse(file: dict[str, Any]) -> None:
        if is_http_url_like(file["path"]):
            raise HTTPException(400, "Upload the file. This server does not fetch addresses.")

    if request.method == "POST" and not request.headers.get("content-type", "").startswith("multipart/"):
        with suppress(ValueError):
            traverse(await request.json(), refuse, is_file_obj)
