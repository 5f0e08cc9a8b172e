"""Follow a check as it runs, for the page and for the API."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import monotonic
from typing import Any, TypeVar, cast

import gradio as gr

from core import checks
from core.errors import SecondOpinionError
from core.models import machine
from core.models.inventory import is_cached
from core.records.methods import Record
from core.render.wording import short_name
from core.steps import Loading
from demo.catalogue import Catalogue
from demo.forms import Request

W = TypeVar("W", bound=Callable[..., Iterator[object]])

# Gradio shows the bars of a model's download and load if a handler has a parameter with this default.
DOWNLOAD_BARS = gr.Progress(track_tqdm=True)
REDRAW_SECONDS = 0.15  # while text streams in
GPU_SECONDS = 40  # that a run asks of ZeroGPU, which may reserve 1.5 times that of an anonymous visitor's 120 a day


@dataclass(frozen=True)
class Run:
    """A run is a check at one moment. It has a record once the input is read, and `progress` until it ends."""

    record: Record | None = None
    progress: str = ""
    error: str = ""


Runner = Callable[[Request], Iterator[Run]]


def one_at_a_time(name: str) -> dict[str, Any]:
    """Return the options that put an event in the queue `name`. No queue waits for another."""
    return {"concurrency_id": name, "concurrency_limit": 1}


def on_gpu(work: W) -> W:
    """Give each call of `work` one turn on ZeroGPU, where its arguments and what it yields are pickled."""
    if not machine.on_zero_gpu():
        return work
    import spaces

    seconds = int(os.environ.get("SECOND_OPINION_GPU_SECONDS", GPU_SECONDS))
    return cast(W, spaces.GPU(duration=seconds)(work))


def runner_of(catalogue: Catalogue) -> Runner:
    def run(request: Request) -> Iterator[Run]:
        yield from follow(catalogue, request)  # a fork inherits the catalogue, whose functions could not be pickled

    return on_gpu(run)


def follow(catalogue: Catalogue, request: Request) -> Iterator[Run]:
    """Yield the run at each step but a streamed word. It is stopped by not asking for the next."""
    yield Run(progress="Reading the file")
    media, soundtrack = request.files
    record: Record | None = None
    last_step: object = None
    last_time = monotonic()
    try:
        settings = request.settings(catalogue)
        for step, record in checks.follow(
            media, request.values["question"], request.values["answer"], settings, soundtrack
        ):
            is_next_word = hasattr(step, "reply") and type(step) is type(last_step)
            if is_next_word and monotonic() - last_time < REDRAW_SECONDS:
                continue
            yield Run(record, _progress(step))
            last_step = step
            last_time = monotonic()
    except SecondOpinionError as error:
        yield failed(record, str(error))
    else:
        yield Run(record, error=record.get("error", "") if record else "")
    finally:
        machine.trim_heap()  # what this run freed would otherwise lie under the next one's peak


def failed(record: Record | None, error: str) -> Run:
    if record:
        record = record.copy()
        record["stop"] = "failed"
        record["error"] = error
    return Run(record, error=error)


def _progress(step: object) -> str:
    """Say what is being done. A step that begins slow work names it in `doing`."""
    if not isinstance(step, Loading):
        return getattr(step, "doing", "Checking")
    name = short_name(step.spec)
    return f"Loading {name}" if is_cached(step.spec) else f"Downloading {name}, for its first use"
