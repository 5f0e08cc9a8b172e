"""A check as it runs, for the page and for the API, and the session that holds it while a visitor's page is open."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any, TypeVar, cast
from uuid import uuid4

import gradio as gr

from core import checks
from core.errors import SecondOpinionError
from core.models import machine
from core.models.inventory import is_cached
from core.records.hear import SoundRecord
from core.records.methods import Record
from core.render.wording import short_name
from core.report.answers import inputs_of
from core.steps import Loading
from demo.catalogue import Catalogue
from demo.forms import Files, Inputs, Request
from demo.uploads import digest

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
    return Run(cast(Record, {**record, "stop": "failed", "error": error}) if record else None, error=error)


@dataclass
class Task:
    """A task is a run with its files. It is worked on only while a session holds it, so replacing it stops it."""

    run: Run = field(default_factory=Run)
    files: Files = (None, None)
    request: Request | None = None  # a run that was opened or stopped has none
    has_begun: bool = False
    was_stopped: bool = False
    picture: str | None = None  # a data URL, on which the result draws its boxes
    as_checked: SoundRecord | None = None  # kept once the visitor moves the cuts
    id: str = field(default_factory=lambda: uuid4().hex)


@dataclass
class Session:
    """A session holds the task that the tab shows, the record pinned beside it, and the visitor's inputs.

    Attributes:
        filled: What the page itself last put in the form. Anything else there is the visitor's own.
        aside: The visitor's own inputs, since an example or an earlier run took their place.
        checked_files: The files of this visit, among which a recent run looks for its own.
    """

    task: Task = field(default_factory=Task)
    pinned: Record | None = None
    filled: Inputs = field(default_factory=dict)
    aside: Inputs = field(default_factory=dict)
    checked_files: set[str] = field(default_factory=set)

    def begin(self, request: Request) -> None:
        """Replace the task, unless the same request is already running, as after a double click."""
        if not (self.task.run.progress and self.task.request == request):
            self.task = Task(Run(progress="Starting"), request.files, request)
            self.checked_files.update(filter(None, request.files))

    def refill(self, before: Inputs, after: Inputs) -> None:
        """Put the form's inputs aside, if the new ones would replace anything that is the visitor's own."""
        if any(value and value not in (self.filled.get(name), after[name]) for name, value in before.items()):
            self.aside = before
        elif after == self.aside:
            self.aside = {}
        self.filled = after

    def work(self, follow: Runner) -> Iterator[Task]:
        """Run the task that waits, if any, and yield it at each step until it ends or is replaced."""
        task = self.task
        if task.has_begun or not task.request:
            return
        task.has_begun = True
        try:
            for run in follow(task.request):
                if self.task is not task:
                    return
                task.run = run
                yield task
        except GeneratorExit:  # the connection was lost, and the same check may be asked for again
            if self.task is task:
                self.stop()
            raise

    def stop(self, error: str = "") -> None:
        run = self.task.run
        if run.progress:
            ended = failed(run.record, error) if error else Run(run.record)
            self.task = replace(self.task, run=ended, request=None, was_stopped=True)

    def change_files(self, files: Files) -> None:
        """Drop a result that is not of these files. One that lacks its files may be given them one by one."""
        record = self.task.run.record
        given = {digest(file) for file in files if file}
        if record and not any(self.task.files) and given <= set(_digests(record)):
            self.task.files = files_of(record, files)
        elif files != self.task.files:
            self.task = Task()


def files_of(record: Record, at_hand: Iterable[str | None]) -> Files:
    """Find a record's files by their content. It gets all or none, since a clip never stands for its swapped sound."""
    known = {digest(file): file for file in at_hand if file}
    found = [known.get(wanted) for wanted in _digests(record)]
    media, soundtrack, *_ = [*found, None]
    return (media, soundtrack) if all(found) else (None, None)


def _progress(step: object) -> str:
    """Say what is being done. A step that begins slow work names it in `doing`."""
    if not isinstance(step, Loading):
        return getattr(step, "doing", "Checking")
    name = short_name(step.spec)
    return f"Loading {name}" if is_cached(step.spec) else f"Downloading {name}, for its first use"


def _digests(record: Record) -> list[str]:
    return [file["sha256"] for file in inputs_of(record).values()]
