"""The third tab: check a file of answers, probe a model, or open results. Each ends in a report."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from mimetypes import guess_type
from typing import Any

import gradio as gr

from core.batch.checks import Batch, Progress
from core.errors import InputError, SecondOpinionError
from core.evaluation.probe import Probe
from core.options import Settings, SoundSettings
from core.records.saved import iter_saved
from demo import forms
from demo.audit import Audit
from demo.forms import PRIVATE, TITLES, Form, Kind, Request, refusal
from demo.markup import render
from demo.offer import Offer
from demo.pane import Updates
from demo.runs import BARS, lane, on_gpu
from demo.store import MAX_UNPACKED_MB, Standing, Store, Work

MAX_ROWS = 500
PURPOSE = (
    "Check a whole file of answers, or probe a model with questions whose answers are known. "
    "Then label a sample yourself, and the report corrects its rates for the checker’s own mistakes."
)
WORKS: dict[Work, str] = {"check": "Check answers", "probe": "Probe a model", "open": "Open results"}
HOW = (
    "To check answers, give their rows with the clips or photos. To probe a model, give just the clips or photos. "
    f"A zip will do. The limits are {MAX_ROWS} rows and {MAX_UNPACKED_MB:,} MB unpacked."
)
MEDIA: dict[Kind, str] = {"hear": "Clips", "dentist": "Photos"}


@dataclass
class Bench:
    """What one visitor has waiting or running. Taking `plan` away stops it."""

    plan: Batch | Probe | None = None
    is_taken: bool = False


class Batches:
    """A batch takes its settings from the tab of its method, so that they are set in one place."""

    def __init__(self, offer: Offer, methods: Sequence[Form]) -> None:
        self._offer = offer
        self._methods = methods
        self._steps = on_gpu(_steps)
        bench = gr.State(Bench())
        self._name = gr.Textbox(visible=False)
        """That of the batch's store."""
        self.stop = forms.stop_button("batches", "Stop the batch")

        gr.Markdown(PURPOSE, elem_classes="method")
        with gr.Row():
            with gr.Column(scale=2, min_width=300):
                work = gr.Radio(_choices(WORKS), value="check", label="What to do", info=HOW)
                tabs = f"The models and settings are those of the {' or '.join(TITLES.values())} tab."
                kind = gr.Radio(_choices(MEDIA), value="hear", label="Media", info=tabs)
                files = gr.File(
                    label="Files, or a zip", file_count="multiple", elem_id="batches-file", elem_classes="upload"
                )
                run = gr.Button("Run", variant="primary")
                with gr.Accordion("Choose the column", open=False):
                    column = gr.Textbox("", label="Column to check", placeholder="Leave empty to have it found")
            with gr.Column(scale=3, min_width=300, elem_id="batches-pane"):
                self._status = gr.HTML(render("batch"), elem_id="batches-result", apply_default_css=False)
                progress = gr.HTML(elem_classes="progress")
                audit = Audit()
                forget = gr.Button(
                    "Delete this batch from the server", size="sm", elem_classes=["with-a-report", "small"]
                )
        self._shown = [audit.view, audit.add_report()]

        settings = [control for form in methods for control in form.settings.values()]
        outputs = [self._status, self._name, *self._shown]
        vars(files)["preprocess"] = lambda given: [file.path for file in given or ()]
        begun = run.click(self._begin, [bench, files, work, kind, column, *settings], outputs, **PRIVATE)
        begun.then(None, self._name, js="(name) => page.keepBatch(name)", **PRIVATE)
        waiting = PRIVATE | lane("batches") | {"show_progress": "full", "show_progress_on": progress}
        ran = begun.success(self._run, [bench, self._name], self._status, trigger_mode="multiple", **waiting)
        ends = [
            ran.success,
            ran.failure(self._stop, [bench, self._name], self._status, **PRIVATE).then,
            self.stop.click(self._stop, [bench, self._name], self._status, queue=False, **PRIVATE).then,
            # The audit's script asks for this when it loads, with the name that the browser kept.
            audit.view.select(self._reopen, None, [self._status, self._name], **PRIVATE).then,
        ]
        for then in ends:
            then(None, self._name, js="(name) => page.showBatch(name)", **PRIVATE)
        forget.click(self._forget, self._name, outputs, **PRIVATE).then(None, js="() => page.keepBatch('')", **PRIVATE)

    def _begin(self, bench: Bench, files: list[str], work: Work, kind: Kind, column: str, *values: Any) -> Updates:
        """Whatever is wrong with an upload is said here, before it waits for its turn."""
        if bench.plan:
            raise refusal("A batch is running. Wait for it, or press Stop.", title="Not yet")
        try:
            if not files:
                raise InputError("Choose the files first.")
            settings = self._settings(kind, values)
            store = Store.of(files, work, column, settings)
            store.unpack(files)
            plan = _plan(store, work, settings, column)
        except SecondOpinionError as error:
            return {self._status: render("batch", error=error)}
        bench.plan, bench.is_taken = plan, False
        store.begin(Standing(work, plan.note if plan else ""))
        return self._cleared() | {self._name: store.name, self._status: _status(store, is_running=bool(plan))}

    def _settings(self, kind: Kind, values: Sequence[Any]) -> Settings:
        names = [(form.kind, name) for form in self._methods for name in form.settings]
        chosen = {name: value for (of, name), value in zip(names, values, strict=True) if of == kind}
        return Request(kind, chosen).settings(self._offer)

    def _run(self, bench: Bench, name: str, bars: gr.Progress = BARS) -> Iterator[object]:
        plan = bench.plan
        if not plan or bench.is_taken:
            yield gr.skip()
            return
        bench.is_taken = True
        store = Store(name)
        error = None
        try:
            for progress in self._steps(plan, store):
                store.advance(progress.done, progress.failed, progress.total)
                if bench.plan is not plan:
                    break
                yield _status(store, is_running=True)
        except SecondOpinionError as failure:
            error = failure
        finally:
            if bench.plan is plan:
                bench.plan = None
        yield gr.skip() if bench.plan else _status(store, error=error)

    def _stop(self, bench: Bench, name: str) -> str:
        bench.plan = None
        return _status(Store(name))

    def _reopen(self, kept: gr.EventData) -> tuple[str, str]:
        return _status(Store(str(kept.batch))), str(kept.batch)

    def _forget(self, name: str) -> Updates:
        Store(name).delete()
        return self._cleared() | {self._status: render("batch")}

    def _cleared(self) -> Updates:
        return dict.fromkeys([self._name, *self._shown], "")


def _plan(store: Store, work: Work, settings: Settings, column: str) -> Batch | Probe | None:
    """Results need no work. A batch that is refused leaves nothing on the server."""
    try:
        if work == "open":
            _require_results(store)
            return None
        plan = _read(store, work, settings, column)
        if len(plan.rows) > MAX_ROWS:
            raise InputError(f"{len(plan.rows):,} rows are over the limit of {MAX_ROWS}. Use the command line.")
        return plan
    except SecondOpinionError:
        store.delete()
        raise


def _read(store: Store, work: Work, settings: Settings, column: str) -> Batch | Probe:
    _require_media(store, settings)
    tables = store.tables
    named = [table for table in tables if "question" in table.name.lower()]
    questions = named[0] if work == "check" and (len(tables), len(named)) == (2, 1) else None
    tables = [table for table in tables if table != questions]
    if len(tables) > 1:
        names = ", ".join(table.name for table in tables[:3])
        raise InputError(f"Several files could hold the rows ({names}). Give one, and at most a file of questions.")
    if work == "probe":
        return Probe.read(tables[0] if tables else store.files, settings, within=store.files)
    if not tables:
        raise InputError("No file here holds rows. Add a CSV, JSON Lines or Excel file of the answers.")
    return Batch.read(tables[0], settings, answer_column=column.strip(), questions=questions, within=store.files)


def _require_media(store: Store, settings: Settings) -> None:
    """Photos that are given as clips, or the reverse, would fail row by row with no word of the cause."""
    types = {(guess_type(file.name)[0] or "").partition("/")[0] for file in store.files.rglob("*")}
    has_clips, has_photos = bool(types & {"audio", "video"}), "image" in types
    if has_clips != has_photos and has_clips != isinstance(settings, SoundSettings):
        given = MEDIA["hear" if has_clips else "dentist"]
        raise InputError(f"These files are {given.lower()}. Choose “{given}” under Media.")


def _require_results(store: Store) -> None:
    store.begin(Standing("open"))
    if not store.results:
        raise InputError("No file here holds results. They end in .jsonl.")
    for file in store.results:
        next(iter_saved(file))


def _steps(plan: Batch | Probe, store: Store) -> Iterator[Progress]:
    with closing(plan.run(store.out)) as steps:
        yield from steps


def _status(store: Store, is_running: bool = False, error: Exception | None = None) -> str:
    try:
        return render("batch", standing=store.standing(), is_running=is_running, error=error)
    except InputError as gone:
        return render("batch", error=gone)


def _choices(labels: dict[Any, str]) -> list[tuple[str, str]]:
    return [(label, value) for value, label in labels.items()]
