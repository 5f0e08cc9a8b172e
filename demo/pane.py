"""The right-hand side of a tab, where a run unfolds, and the events that start and end one."""

import base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr
from gradio.blocks import Block
from gradio.components import Component
from gradio.events import Dependency

from core import records
from core.records.saved import Record
from core.render.html import result_html
from core.report import report_name, single_page
from demo import history, uploads
from demo.desk import Desk, Inputs, Task
from demo.forms import LATEST, PRIVATE, Event, Form, refusal
from demo.markup import render
from demo.runs import BARS, Runner, lane

Updates = dict[Block, Any]
Download = dict[str, str]
"""A file's `name` and its `text`."""

PICTURE_SIDE = 560  # pixels; twice what a result shows
ON_BUTTON = "element.addEventListener('click', ({ target }) => target.matches('button') && trigger('click'));"
UNEXPECTED = "The server could not run this check. If it gave no reason, its log has one."


class Pane:
    """Every event draws what is on the visitor's desk at that moment, so no late one can show an old run."""

    def __init__(self, form: Form, follow: Runner, recent: gr.HTML) -> None:
        self.form = form
        self.desk = gr.State(Desk(filled={"question": form.question.value}))
        self.settled = gr.State("")
        """The id of the task that is shown, once it has ended."""
        self._follow = follow
        self._recent = recent
        name = form.kind
        with gr.Column(scale=3, min_width=300, elem_id=f"{name}-pane", elem_classes="pane") as self.column:
            self._aside = gr.HTML(elem_classes="optional", js_on_load=ON_BUTTON, apply_default_css=False)
            self._comparison = gr.HTML(elem_id=f"{name}-comparison", elem_classes="optional", apply_default_css=False)
            self._view = gr.HTML(self._result(Task()), elem_id=f"{name}-result", apply_default_css=False)
            self._progress = gr.HTML(elem_classes="progress")
            with gr.Row(elem_classes="downloads"):
                download_button("Download the record", _record_file, self.desk)
                download_button("Download the report", _report_file, self.desk)
        self.outputs = [self._view, self._comparison, self._aside, self._recent, self.settled]
        self.refilled = [*self.outputs, *form.inputs.values()]
        """The outputs of an event that also fills the form."""
        self.present = [self.desk, *form.inputs.values()]
        """Its inputs."""

        self.start_on(partial(gr.on, [form.check.click, form.question.submit, form.answer.submit]))
        form.stop.click(self._stop, self.desk, self.outputs, queue=False, **PRIVATE)  # even when the queue is full
        self._aside.click(self._put_back, self.present, self.refilled, **PRIVATE)
        files = list(form.files.values())
        uploaded: Event = partial(gr.on, [event for file in files for event in (file.upload, file.clear)])
        for event in [uploaded, *form.other_sources]:
            event(self._change_files, [self.desk, *files], self.outputs, **LATEST)

    def drawn(self, desk: Desk) -> Updates:
        """Values for `outputs`, except the recent runs."""
        task = desk.task
        ended = None if task.run.progress else task.run.record
        if ended and "image" in self.form.files and not task.picture:
            task.picture = uploads.thumbnail(task.files[0], PICTURE_SIDE)
        beside = ""
        if ended and desk.pinned and desk.pinned != ended:
            beside = history.comparison(desk.pinned, ended)
        return {
            self._view: self._result(task),
            self._comparison: beside,
            self._aside: render("aside", words=self._in_words(desk.aside)),
            self.settled: task.id if ended else "",
        }

    def kept(self, desk: Desk) -> Updates:
        """The same, and a check that has just ended well, or been judged again, joins the recent runs."""
        task = desk.task
        drawn = self.drawn(desk)
        if task.run.record and not (task.run.error or task.run.progress or task.was_stopped):
            drawn[self._recent] = history.entry(task)
        return drawn

    def refill(self, desk: Desk, before: Sequence[str | None], task: Task, question: str, answer: str) -> Updates:
        """Show another task, with its inputs in the form. Nothing of the visitor's is lost by it."""
        if desk.task.run.progress:
            raise refusal("A check is running. Wait for it, or press Stop.", title="Not yet")
        after = dict(zip(self.form.inputs, [question, answer, *task.files], strict=False))
        desk.refill(dict(zip(self.form.inputs, before, strict=True)), after)
        desk.task = task
        return self.drawn(desk) | {self.form.inputs[name]: value for name, value in after.items()}

    def start_on(self, event: Event) -> None:
        begun = event(self._begin, [self.desk, *self.form.controls.values()], self.outputs, **PRIVATE)
        self.reveal_after(begun)
        options = PRIVATE | lane(self.form.kind) | {"show_progress": "full", "show_progress_on": self._progress}
        # By default Gradio would ignore a new run until a stopped one had finished its last step.
        running = begun.then(self._run, self.desk, self.outputs, trigger_mode="multiple", **options)
        running.failure(self._give_up, self.desk, self.outputs, **PRIVATE)

    def reveal_after(self, event: Dependency) -> None:
        event.then(None, js=f"() => page.reveal('{self.form.kind}-pane')", **PRIVATE)

    def _result(self, task: Task) -> str:
        run = task.run
        if not run.record:
            return render(
                "waiting", kind=self.form.kind, run=run, was_stopped=task.was_stopped, is_queued=not task.is_taken
            )
        result = result_html(run.record, task.picture, run.progress)
        return render("result", result=result, record=run.record, has_file=any(task.files))

    def _begin(self, desk: Desk, *values: Any) -> Updates:
        with _telling_of_a_stop(desk):
            desk.begin(self.form.request(values))
        return self.drawn(desk)

    def _run(self, desk: Desk, bars: gr.Progress = BARS) -> Iterator[Updates]:
        task = desk.take()
        if task:
            for _ in desk.work_on(task, self._follow):
                yield {self._view: self._result(task)}
        yield self.kept(desk) if task is desk.task else self.drawn(desk)

    def _stop(self, desk: Desk) -> Updates:
        desk.stop()
        return self.drawn(desk)

    def _give_up(self, desk: Desk) -> Updates:
        desk.stop(UNEXPECTED)
        return self.drawn(desk)

    def _change_files(self, desk: Desk, media: str | None, soundtrack: str | None = None) -> Updates:
        with _telling_of_a_stop(desk):
            desk.change_files((media, soundtrack))
        return self.drawn(desk)

    def _put_back(self, desk: Desk, *before: str | None) -> Updates:
        aside = desk.aside
        if not aside:
            return self.drawn(desk)
        question, answer, media, soundtrack, *_ = [*aside.values(), None]
        with _telling_of_a_stop(desk):
            desk.stop()
        desk.aside = {}
        updates = self.refill(desk, before, Task(files=(media, soundtrack)), question or "", answer or "")
        desk.filled = {}
        return updates

    def _in_words(self, inputs: Inputs) -> list[str]:
        files = [Path(file).name for name in self.form.files if (file := inputs.get(name))]
        has_text = inputs.get("answer") or inputs.get("question") not in (None, self.form.question.value)
        return [*files, "your text"] if has_text else files


@contextmanager
def _telling_of_a_stop(desk: Desk) -> Iterator[None]:
    task = desk.task
    yield
    if task.run.progress and desk.task is not task:
        gr.Info("The check that was running was stopped, since its inputs changed.")


def download_button(label: str, write: Callable[..., Download], *inputs: Component) -> None:
    """The file is made on request and saved by the browser, so none is written on the server."""
    button = gr.Button(label, size="sm", min_width=0)
    file = gr.JSON(visible=False)
    button.click(write, inputs, file, **PRIVATE).success(None, file, js="(file) => page.save(file)", **PRIVATE)


def _record_file(desk: Desk) -> Download:
    record = _shown_record(desk)
    return {"name": f"{Path(record['input']['name']).stem}-record.json", "text": records.to_json(record)}


def _report_file(desk: Desk) -> Download:
    record = _shown_record(desk)
    media, soundtrack = (Path(file) if file else None for file in desk.task.files)
    with TemporaryDirectory() as scratch:
        if not media and desk.task.picture:  # a recent run has only the small copy that the browser kept
            media = Path(scratch, "picture.jpg")
            media.write_bytes(base64.b64decode(desk.task.picture.removeprefix(uploads.JPEG)))
        return {"name": report_name(record), "text": single_page(record, media, soundtrack)}


def _shown_record(desk: Desk) -> Record:
    record = desk.task.run.record
    if not record:
        raise refusal("This page has been idle too long. Open the run again from Recent runs.")
    return record
