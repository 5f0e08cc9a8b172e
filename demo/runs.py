"""Follow a check as it runs, for the page and for the API."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import monotonic
from typing import Any, Literal, TypeVar, cast

from core.dentist.steps import Asking
from core.errors import SecondOpinionError
from core.hearing.evidence import Listening
from core.models import defaults
from core.models.shelf import Loading
from core.records import Record

Step = TypeVar("Step")
Handler = TypeVar("Handler", bound=Callable[..., Any])
State = Literal["running", "finished", "stopped", "failed"]

ONE_AT_A_TIME: dict[str, Any] = {"concurrency_id": "models", "concurrency_limit": 1}
REDRAW_SECONDS = 0.15  # while text streams in
GPU_SECONDS = 60  # that ZeroGPU reserves for a run; an anonymous visitor has 120 a day


@dataclass(frozen=True, eq=False)  # Gradio hashes a state to see whether it changed
class Run:
    """A check at one moment. `note` says what it is doing, or why it failed. `picture` is a data URL."""

    record: Record
    state: State = "running"
    note: str = ""
    picture: str = ""
    replayed: bool = False


def follow(start: Callable[[], Iterator[Step]], fold: Callable[[Record, Step], Record]) -> Iterator[Run]:
    """Gradio stops a run by not asking for its next item, so every step but a streamed word is one."""
    record: Record = {}
    yield Run(record, note="Reading the file")
    drawn, last_kind = monotonic(), None
    try:
        for step in start():
            record = fold(record, step)
            if not (hasattr(step, "reply") and type(step) is last_kind and monotonic() - drawn < REDRAW_SECONDS):
                yield Run(record, note=_doing(step))
                drawn, last_kind = monotonic(), type(step)
    except SecondOpinionError as error:
        yield Run(record and record | {"stop": "failed", "error": str(error)}, "failed", str(error))
    else:
        yield Run(record, "failed" if "error" in record else "finished", record.get("error", ""))


def on_gpu(handler: Handler) -> Handler:
    """On ZeroGPU, run the whole handler in one turn on the GPU."""
    if not defaults.on_zero_gpu():
        return handler
    import spaces

    return cast(Handler, spaces.GPU(duration=int(os.environ.get("SECOND_OPINION_GPU_SECONDS", GPU_SECONDS)))(handler))


def _doing(step: object) -> str:
    match step:
        case Loading(spec):
            return f"Loading {spec}. Its first use downloads it"
        case Listening(listener, done, total):
            return f"{listener} is listening" + (f", part {done + 1} of {total}" if total > 1 else "")
        case Asking():
            return "The model is answering sub-questions"
        case _:
            return "The model is writing" if hasattr(step, "reply") else "Checking"
