"""Follow a check as it runs, for the page and for the API."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import monotonic
from typing import Any, TypeVar, cast

import gradio as gr

from core import heap
from core.dentist import check as dentist
from core.dentist import record as dentist_record
from core.errors import SecondOpinionError
from core.hearing import check as hearing
from core.hearing import record as hearing_record
from core.models import machine
from core.models.inventory import is_cached
from core.options import SoundSettings
from core.records.saved import Record
from core.render.wording import short_name
from core.steps import Loading, unfolding
from demo.forms import Request
from demo.offer import Offer

W = TypeVar("W", bound=Callable[..., Iterator[object]])

BARS = gr.Progress(track_tqdm=True)
"""Gradio shows the bars of a model's download and load if a handler has a parameter with this default."""
REDRAW_SECONDS = 0.15  # while text streams in
GPU_SECONDS = 40  # that a run asks of ZeroGPU, which may reserve 1.5 times that of an anonymous visitor's 120 a day


@dataclass(frozen=True)
class Run:
    """A check at one moment."""

    record: Record | None = None
    """None until the input has been read."""
    progress: str = ""
    """What it is doing; empty once it has ended."""
    error: str = ""
    """Why it failed."""


Runner = Callable[[Request], Iterator[Run]]


def lane(name: str) -> dict[str, Any]:
    """Options for an event that uses models. Each lane runs one at a time, and none waits for another."""
    return {"concurrency_id": name, "concurrency_limit": 1}


def on_gpu(work: W) -> W:
    """On ZeroGPU, each call of `work` takes one turn on the GPU. Its arguments and what it yields are pickled."""
    if not machine.on_zero_gpu():
        return work
    import spaces

    seconds = int(os.environ.get("SECOND_OPINION_GPU_SECONDS", GPU_SECONDS))
    return cast(W, spaces.GPU(duration=seconds)(work))


def runner_of(offer: Offer) -> Runner:
    def run(request: Request) -> Iterator[Run]:
        yield from follow(offer, request)  # a fork inherits the offer, whose functions could not be pickled

    return on_gpu(run)


def follow(offer: Offer, request: Request) -> Iterator[Run]:
    """A run is stopped by not asking for its next item, so every step but a streamed word is one."""
    yield Run(progress="Reading the file")
    record: Record | None = None
    last_step: object = None
    last_time = monotonic()
    try:
        for step, record in _steps(offer, request):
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
        heap.trim()  # what this run freed would otherwise lie under the next one's peak


def failed(record: Record | None, error: str) -> Run:
    if record:
        record = record.copy()
        record["stop"] = "failed"
        record["error"] = error
    return Run(record, error=error)


def _steps(offer: Offer, request: Request) -> Iterator[tuple[object, Record]]:
    settings = request.settings(offer)
    media, soundtrack = request.files
    question, answer = request.values["question"], request.values["answer"]
    if isinstance(settings, SoundSettings):
        return unfolding(hearing.check(media, answer, settings, question, soundtrack), hearing_record.fold)
    return unfolding(dentist.check(media, question, answer, settings), dentist_record.fold)


def _progress(step: object) -> str:
    """A step that begins slow work says what that is, as its `doing`."""
    if not isinstance(step, Loading):
        return getattr(step, "doing", "Checking")
    name = short_name(step.spec)
    return f"Loading {name}" if is_cached(step.spec) else f"Downloading {name}, for its first use"
