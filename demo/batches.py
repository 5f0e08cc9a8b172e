"""The third tab checks a file of answers, probes a model, or opens results. Each ends in a report."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from mimetypes import guess_type
from typing import Any

import gradio as gr

from core.batch.checks import Batch, Progress
from core.errors import InputError, SecondOpinionError
from core.evaluation.probe import Probe
from core.options import Settings
from core.records.methods import Kind
from core.records.saved import iter_saved
from demo.audit import AuditControls
from demo.catalogue import Catalogue
from demo.forms import PRIVATE, TITLES, Form, Request, Updates, refusal
from demo.markup import render
from demo.runs import DOWNLOAD_BARS, on_gpu, one_at_a_time
from demo.store import MAX_UNPACKED_MB, Status, Store, Work

MAX_ROWS = 500
PURPOSE = (
    "Check a whole file of answers, or probe a model with questions whose answers are known. "
    "Then label a sample yourself, and the report corrects its rates for the checker’s own mistakes."
)
HOW = (
    "To check answers, give their rows with the clips or photos. To probe a model, give just the clips or photos. "
    f"A zip will do. The limits are {MAX_ROWS} rows and {MAX_UNPACKED_MB:,} MB unpacked."
)
WORKS = [("Check answers", "check"), ("Probe a model", "probe"), ("Open results", "open")]
MEDIA = [("Clips", "hear"), ("Photos", "dentist")]


class Batches:
    """The tab takes a batch's settings from the tab of its method, so that they are set in one place."""

    def __init__(self, catalogue: Catalogue, forms: Sequence[Form], stop: gr.Button) -> None:
        self._catalogue = catalogue
        self._forms = forms
        self._steps = on_gpu(_steps)
        self._running: dict[str, Batch | Probe] = {}  # by the name of its store; taking one out stops it
        self._name = gr.Textbox(visible=False)

        gr.Markdown(PURPOSE, elem_classes="method")
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                work = gr.Radio(WORKS, value="check", label="What to do", info=HOW)
                tabs = f"The models and settings are those of the {' or '.join(TITLES.values())} tab."
                kind = gr.Radio(MEDIA, value="hear", label="Media", info=tabs)
                files = gr.File(
                    label="Files, or a zip", file_count="multiple", elem_id="batches-file", elem_classes="upload"
                )
                run = gr.Button("Run", variant="primary")
                with gr.Accordion("Choose the column", open=False):
                    column = gr.Textbox("", label="Column to check", placeholder="Leave empty to have it found")
            with gr.Column(scale=3, min_width=300, elem_id="batches-pane"):
                self._banner = gr.HTML(render("batch"), elem_id="batches-result", apply_default_css=False)
                progress = gr.HTML(elem_classes="progress")
                audit = AuditControls(self._name)
                delete = gr.Button(
                    "Delete this batch from the server", size="sm", elem_classes=["with-a-report", "small"]
                )
        self._outputs = [self._banner, self._name, audit.view, audit.add_report()]

        settings = [control for form in forms for control in form.settings.values()]
        vars(files)["preprocess"] = lambda given: [file.path for file in given or ()]
        begun = run.click(self._begin, [self._name, files, work, kind, column, *settings], self._outputs, **PRIVATE)
        begun.then(None, self._name, js="(name) => page.keepBatch(name)", **PRIVATE)
        queued = PRIVATE | one_at_a_time("batches") | {"show_progress": "full", "show_progress_on": progress}
        ran = begun.success(self._run, self._name, self._banner, trigger_mode="multiple", **queued)
        ends = [
            ran.success,
            ran.failure(self._stop, self._name, self._banner, **PRIVATE).then,
            stop.click(self._stop, self._name, self._banner, queue=False, **PRIVATE).then,
            # The audit's script asks for this when it loads, with the name that the browser kept.
            audit.view.select(self._reopen, None, [self._banner, self._name], **PRIVATE).then,
        ]
        for then in ends:
            then(None, self._name, js="(name) => page.showBatch(name)", **PRIVATE)
        deleted = delete.click(self._delete, self._name, self._outputs, **PRIVATE)
        deleted.then(None, js="() => page.keepBatch('')", **PRIVATE)

    def _begin(self, shown: str, files: list[str], work: Work, kind: Kind, column: str, *values: Any) -> Updates:
        """Accept an upload, or say what is wrong with it before it waits for its turn."""
        if shown in self._running:
            raise refusal("A batch is running. Wait for it, or press Stop.", title="Not yet")
        names = [(form.kind, name) for form in self._forms for name in form.settings]
        chosen = {name: value for (of, name), value in zip(names, values, strict=True) if of == kind}
        try:
            settings = Request(kind, chosen).settings(self._catalogue)
            store = Store.of(files, work, column, settings)
            with store.receiving(files):
                if work == "open":
                    _open(store)
                else:
                    plan = self._running[store.name] = _plan(store, work, settings, column)
                    store.save(Status(work, plan.note))
        except SecondOpinionError as error:
            return {self._banner: render("batch", error=error)}
        return dict.fromkeys(self._outputs, "") | {self._name: store.name, self._banner: self._status(store.name)}

    def _run(self, name: str, bars: gr.Progress = DOWNLOAD_BARS) -> Iterator[object]:
        plan = self._running.get(name)
        if not plan:
            yield gr.skip()
            return
        store = Store(name)
        error = None
        try:
            for progress in self._steps(plan, store):
                store.update(done=progress.done, failed=progress.failed, total=progress.total)
                if self._running.get(name) is not plan:
                    break
                yield self._status(name)
        except SecondOpinionError as failure:
            error = failure
        finally:
            if self._running.get(name) is plan:
                del self._running[name]
        yield self._status(name, error)

    def _stop(self, name: str) -> str:
        self._running.pop(name, None)
        return self._status(name)

    def _reopen(self, kept: gr.EventData) -> tuple[str, str]:
        return self._status(str(kept.batch)), str(kept.batch)

    def _delete(self, name: str) -> Updates:
        Store(name).delete()
        return dict.fromkeys(self._outputs, "") | {self._banner: render("batch")}

    def _status(self, name: str, error: Exception | None = None) -> str:
        try:
            return render("batch", status=Store(name).status(), is_running=name in self._running, error=error)
        except InputError as gone:
            return render("batch", error=gone)


def _open(store: Store) -> None:
    store.save(Status("open"))
    if not store.results:
        raise InputError("No file here holds results. They end in .jsonl.")
    for file in store.results:
        next(iter_saved(file))


def _plan(store: Store, work: Work, settings: Settings, column: str) -> Batch | Probe:
    _require_media(store, settings)
    tables = store.tables
    named = [table for table in tables if "question" in table.name.lower()]
    questions = None
    if work == "check" and len(tables) == 2 and len(named) == 1:
        questions = named[0]
        tables.remove(questions)
    if len(tables) > 1:
        names = ", ".join(table.name for table in tables[:3])
        raise InputError(f"Several files could hold the rows ({names}). Give one, and at most a file of questions.")
    plan: Batch | Probe
    if work == "probe":
        plan = Probe.read(tables[0] if tables else store.files, settings, within=store.files)
    elif tables:
        plan = Batch.read(tables[0], settings, answer_column=column.strip(), questions=questions, within=store.files)
    else:
        raise InputError("No file here holds rows. Add a CSV, JSON Lines or Excel file of the answers.")
    if len(plan.rows) > MAX_ROWS:
        raise InputError(f"{len(plan.rows):,} rows are over the limit of {MAX_ROWS}. Use the command line.")
    return plan


def _require_media(store: Store, settings: Settings) -> None:
    """Refuse photos that are given as clips, or the reverse, which would fail row by row with no word of the cause."""
    media = {"audio": "clip", "video": "clip", "image": "photo"}
    types = {(guess_type(file.name)[0] or "").partition("/")[0] for file in store.files.rglob("*")}
    given = {media[type_] for type_ in types if type_ in media}
    if given and settings.method.medium not in given:
        medium = given.pop()
        raise InputError(f"These files are {medium}s. Choose “{medium.capitalize()}s” under Media.")


def _steps(plan: Batch | Probe, store: Store) -> Iterator[Progress]:
    with closing(plan.run(store.out)) as steps:
        yield from steps
