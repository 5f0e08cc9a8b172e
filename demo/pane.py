"""The pane is the right-hand side of a tab, where a run unfolds or a saved one is opened."""

import base64
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gradio as gr
from gradio.events import Dependency

from core import records
from core.errors import InputError
from core.records import TYPED
from core.records.methods import METHODS, Record, answer_of
from core.records.saved import from_json, iter_saved
from core.render.html import result_html
from core.report import report_name, single_page
from demo import history, uploads
from demo.forms import LATEST, PRIVATE, TITLES, Event, Form, Inputs, Request, Updates, download_button, refusal, upload
from demo.markup import EXAMPLES, render
from demo.runs import DOWNLOAD_BARS, Run, Runner, Session, Task, files_of, one_at_a_time

PICTURE_SIDE = 560  # pixels; twice what a result shows
ON_BUTTON = "element.addEventListener('click', ({ target }) => target.matches('button') && trigger('click'));"
UNEXPECTED = "The server could not run this check. If it gave no reason, its log has one."


class Pane:
    """A pane starts and ends runs. Each event draws the session as it is then, so no late one shows an old run."""

    def __init__(self, form: Form, follow: Runner, recent: gr.HTML, stop: gr.Button) -> None:
        self.form = form
        self.session = gr.State(Session(filled={"question": form.question.value}))
        self.ended_id = gr.State("")  # of the task that is shown, once it has ended
        self._follow = follow
        self._recent = recent
        kind = form.kind
        with gr.Column(scale=3, min_width=300, elem_id=f"{kind}-pane", elem_classes="pane") as self.column:
            self._aside = gr.HTML(elem_classes="optional", js_on_load=ON_BUTTON, apply_default_css=False)
            self._comparison = gr.HTML(elem_id=f"{kind}-comparison", elem_classes="optional", apply_default_css=False)
            self._view = gr.HTML(self._result(Task()), elem_id=f"{kind}-result", apply_default_css=False)
            self._progress = gr.HTML(elem_classes="progress")
            with gr.Row(elem_classes="downloads"):
                download_button("Download as JSON", _record_file, self.session)
                download_button("Download as a web page", _report_file, self.session)
        self.outputs = [self._view, self._comparison, self._aside, self._recent, self.ended_id]
        # An event that also fills the form has these as its inputs and outputs.
        self.session_and_inputs = [self.session, *form.inputs.values()]
        self.with_form = [*self.outputs, *form.inputs.values()]

        self.start_on(partial(gr.on, [form.check.click, form.question.submit, form.answer.submit]))
        stop.click(self._stop, self.session, self.outputs, queue=False, **PRIVATE)  # even when the queue is full
        self._aside.click(self._put_back, self.session_and_inputs, self.with_form, **PRIVATE)
        files = list(form.files.values())
        uploaded: Event = partial(gr.on, [event for file in files for event in (file.upload, file.clear)])
        for event in [uploaded, *form.other_sources]:
            event(self._change_files, self.session_and_inputs, [*self.outputs, form.question, form.answer], **LATEST)

    def draw(self, session: Session) -> Updates:
        """Return the values of `outputs`, except for the recent runs."""
        task = session.task
        ended = None if task.run.progress else task.run.record
        if ended and METHODS[ended["kind"]].player == "image" and not task.picture:
            task.picture = uploads.thumbnail(task.files[0], PICTURE_SIDE)
        comparison = ""
        if ended and session.pinned and session.pinned != ended:
            comparison = history.comparison(session.pinned, ended)
        return {
            self._view: self._result(task),
            self._comparison: comparison,
            self._aside: render("aside", words=self._in_words(session.aside)),
            self.ended_id: task.id if ended else "",
        }

    def draw_and_keep(self, session: Session) -> Updates:
        """Draw the session, and add its check to the recent runs if that ended well."""
        task = session.task
        updates = self.draw(session)
        if task.run.record and not (task.run.error or task.run.progress or task.was_stopped):
            updates[self._recent] = history.entry(task, task.run.record)
        return updates

    def refill(self, session: Session, before: Sequence[str | None], task: Task, question: str, answer: str) -> Updates:
        """Show another task, with its inputs in the form. Nothing of the visitor's is lost by it."""
        if session.task.run.progress:
            raise refusal("A check is running. Wait for it, or press Stop.", title="Not yet")
        after = dict(zip(self.form.inputs, [question, answer, *task.files], strict=False))
        session.refill(dict(zip(self.form.inputs, before, strict=True)), after)
        session.task = task
        return self.draw(session) | {self.form.inputs[name]: value for name, value in after.items()}

    def start_on(self, event: Event) -> None:
        begun = event(self._begin, [self.session, *self.form.controls.values()], self.outputs, **PRIVATE)
        self.reveal_after(begun)
        options = (
            PRIVATE | one_at_a_time(self.form.kind) | {"show_progress": "full", "show_progress_on": self._progress}
        )
        # By default Gradio would ignore a new run until a stopped one had finished its last step.
        running = begun.then(self._run, self.session, self.outputs, trigger_mode="multiple", **options)
        running.failure(partial(self._stop, error=UNEXPECTED), self.session, self.outputs, **PRIVATE)

    def reveal_after(self, event: Dependency) -> None:
        event.then(None, js=f"() => page.reveal('{self.form.kind}-pane')", **PRIVATE)

    def _result(self, task: Task) -> str:
        run = task.run
        if not run.record:
            return render("waiting", kind=self.form.kind, task=task)
        result = result_html(run.record, task.picture, run.progress)
        return render("result", result=result, record=run.record, has_file=any(task.files))

    def _begin(self, session: Session, *values: Any) -> Updates:
        earlier = session.task
        session.begin(Request(self.form.kind, dict(zip(self.form.controls, values, strict=True))))
        _tell_if_stopped(earlier, session)
        return self.draw(session)

    def _run(self, session: Session, bars: gr.Progress = DOWNLOAD_BARS) -> Iterator[Updates]:
        task = None
        for task in session.work(self._follow):
            if task.run.progress:
                yield {self._view: self._result(task)}
        yield self.draw_and_keep(session) if task is session.task else self.draw(session)

    def _stop(self, session: Session, error: str = "") -> Updates:
        session.stop(error)
        return self.draw(session)

    def _change_files(
        self, session: Session, question: str, answer: str, media: str | None, soundtrack: str | None = None
    ) -> Updates:
        """Drop a result that is not of these files. The texts that an example brought leave with its file."""
        earlier = session.task
        session.change_files((media, soundtrack))
        _tell_if_stopped(earlier, session)
        updates = self.draw(session)
        if session.task is not earlier and media != earlier.files[0]:
            for name, text in {"question": question, "answer": answer}.items():
                box = self.form.inputs[name]
                if text == session.filled.get(name) != box.value:
                    updates[box] = session.filled[name] = box.value
        return updates

    def _put_back(self, session: Session, *before: str | None) -> Updates:
        """Swap the form's inputs with those that were put aside."""
        if not session.aside:
            return self.draw(session)
        question, answer, media, soundtrack, *_ = [*session.aside.values(), None]
        updates = self.refill(session, before, Task(files=(media, soundtrack)), question or "", answer or "")
        session.filled = {}
        return updates

    def _in_words(self, inputs: Inputs) -> list[str]:
        files = [Path(file).name for name in self.form.files if (file := inputs.get(name))]
        has_text = inputs.get("answer") or inputs.get("question") not in (None, self.form.question.value)
        return [*files, "your text"] if has_text else files


class Opener:
    """The opener puts saved work in a tab's pane, and its inputs in the form."""

    def __init__(self, pane: Pane, recent: gr.HTML) -> None:
        self._pane = pane
        with gr.Accordion("Open saved results", open=False):
            file = upload("The JSON of one check, or a batch’s results", elem_id=f"{pane.form.kind}-saved")
            row = gr.Number(
                None, label="Row to show, on Enter", info="The Batches tab gives the report of all rows.", precision=0
            )

        inputs = pane.session_and_inputs
        opened = gr.on([file.upload, row.submit], self._open_file, [file, row, *inputs], pane.with_form, **PRIVATE)
        pane.reveal_after(opened)
        pane.reveal_after(recent.select(self._open_recent, inputs, pane.with_form, **PRIVATE))
        recent.input(self._pin, pane.session, pane.outputs, trigger_mode="multiple", **PRIVATE)

    def _open_file(self, file: str, row: int | None, session: Session, *before: str | None) -> Updates:
        try:
            return self._show(_record_in(file, row), session, before)
        except InputError as error:
            raise refusal(error) from error

    def _open_recent(self, chosen: gr.EventData, session: Session, *before: str | None) -> Updates:
        return self._show(history.record_in(chosen.record), session, before, chosen.picture)

    def _pin(self, chosen: gr.EventData, session: Session) -> Updates:
        session.pinned = history.record_in(chosen.record) if chosen.record else None
        return self._pane.draw(session)

    def _show(
        self, record: Record, session: Session, before: Sequence[str | None], picture: str | None = None
    ) -> Updates:
        """Show a record with its own inputs, so that it never stands beside another file."""
        if record["kind"] != self._pane.form.kind:
            raise InputError(f"This result belongs in the other tab, {TITLES[record['kind']]}.")
        _question, _answer, *in_form = before
        at_hand = [*map(str, EXAMPLES.iterdir()), *session.checked_files, *in_form]
        task = Task(Run(record), files_of(record, at_hand), picture=picture)
        answer = answer_of(record) if record["answered_by"] == TYPED else ""
        return self._pane.refill(session, before, task, record["question"], answer)


def _tell_if_stopped(earlier: Task, session: Session) -> None:
    if earlier.run.progress and session.task is not earlier:
        gr.Info("The check that was running was stopped, since its inputs changed.")


def _record_file(session: Session) -> dict[str, str]:
    record = _shown_record(session)
    return {"name": f"{Path(record['input']['name']).stem}-record.json", "text": records.to_json(record)}


def _report_file(session: Session) -> dict[str, str]:
    record = _shown_record(session)
    media, soundtrack = (Path(file) if file else None for file in session.task.files)
    with TemporaryDirectory() as scratch:
        if not media and session.task.picture:  # a recent run has only the small copy that the browser kept
            media = Path(scratch, "picture.jpg")
            media.write_bytes(base64.b64decode(session.task.picture.partition(",")[2]))
        return {"name": report_name(record), "text": single_page(record, media, soundtrack)}


def _shown_record(session: Session) -> Record:
    if not session.task.run.record:
        raise refusal("This page has been idle too long. Open the run again from Recent runs.")
    return session.task.run.record


def _record_in(file: str, row: int | None) -> Record:
    for place, entry in enumerate(iter_saved(file), 1):
        if not row or entry.get("row", place) == row:
            return from_json(entry, "This file")
    raise InputError(f"This file has no row {row}.")
