"""The third tab checks a file of answers, probes a model, or opens results. Each ends in a report."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from mimetypes import guess_type
from pathlib import Path
from typing import Any

import gradio as gr

from core.batch.checks import Batch
from core.batch.jobs import Progress
from core.errors import InputError, SecondOpinionError
from core.evaluation.probe import Probe
from core.options import Settings
from core.records.methods import Kind
from core.records.saved import json_values
from core.report import probes
from core.report.audit import holds_labels
from demo import uploads
from demo.audit import AuditControls, Labels, import_labels
from demo.catalogue import Catalogue
from demo.forms import PRIVATE, Form, Request, Updates, judge_controls, refusal
from demo.markup import EXAMPLES, render
from demo.runs import DOWNLOAD_BARS, on_gpu, one_at_a_time
from demo.store import MAX_UNPACKED_MB, Status, Store, Work

SAMPLE = EXAMPLES / "sample.csv"
WORKS = [("Check answers", "check"), ("Probe a model", "probe"), ("Open results", "open")]
MEDIA = [("Clips", "hear"), ("Photos", "dentist")]
AS_VISITOR = "(_, ...others) => [page.visitor(), ...others]"

Plan = Batch | Probe
MAX_ROWS = 500
MEDIUM_OF_TYPE = {"audio": "clip", "video": "clip", "image": "photo"}  # by the first part of a file's type


class Batches:
    """The tab takes a batch's settings from the tab of its method, so that they are set in one place."""

    def __init__(self, page: gr.Blocks, catalogue: Catalogue, forms: Sequence[Form], stop: gr.Button) -> None:
        self._catalogue = catalogue
        self._steps = on_gpu(_steps)
        # Each waiting or running plan, with the session that began it, by its store's name. Taking one out stops it.
        self._running: dict[str, tuple[Plan, str | None]] = {}
        visitor = gr.Textbox(visible=False)
        name = self._name = gr.Textbox(visible=False)
        self._imported = gr.JSON(visible=False)

        gr.Markdown(render("about_batches", sample=uploads.url_of(SAMPLE)), elem_classes="method")
        with gr.Row(elem_classes="examples"):
            sample = gr.Button("Try the sample: 20 answers about 4 photos", size="sm", min_width=0)
        with gr.Row():
            with gr.Column(min_width=300):
                limits = f"Files, or a zip: up to {MAX_ROWS} rows and {MAX_UNPACKED_MB:,} MB"
                files = gr.File(label=limits, file_count="multiple", elem_id="batches-file", elem_classes="upload")
                with gr.Accordion("Choose the columns", open=False):
                    labels = ("Column of answers", "Column of files")
                    columns = [gr.Textbox("", label=label, placeholder="Found by itself") for label in labels]
                judge = judge_controls(catalogue)  # a judge chosen for one check must not be sent every row
            with gr.Column(min_width=300):
                work = gr.Radio(
                    WORKS,
                    value="check",
                    label="What to do",
                    info="A probe asks questions whose answers are known, and needs only the photos or clips.",
                )
                kind = gr.Radio(
                    MEDIA,
                    value="hear",
                    label="Media",
                    info="The models are those chosen in the tab for sound or for images.",
                )
                run = gr.Button("Run", variant="primary")
        with gr.Column(elem_id="batches-pane", elem_classes="pane"):
            self._banner = gr.HTML(elem_id="batches-result", apply_default_css=False)
            progress = gr.HTML(elem_classes="progress")
            audit = AuditControls(name)
        self._cleared: Updates = {self._banner: "", name: "", self._imported: {}, audit.view: "", audit.report: ""}
        self._settings = {
            (form.kind, key): control for form in forms for key, control in {**form.settings, **judge}.items()
        }

        vars(files)["preprocess"] = lambda given: [file.path for file in given or ()]
        inputs = [visitor, name, files, work, kind, *columns, *self._settings.values()]
        queued = PRIVATE | one_at_a_time("batches") | {"show_progress": "full", "show_progress_on": progress}
        ends = [
            stop.click(self._stop, name, self._banner, queue=False, **PRIVATE).then,
            # The audit's script asks for this with the name that the browser kept, and again while that batch runs.
            audit.view.select(self._reopen, None, [self._banner, name], **PRIVATE).then,
        ]
        for start in (run.click, sample.click(_sample, None, [files, work, kind, *columns], **PRIVATE).success):
            begun = start(self._begin, inputs, list(self._cleared), js=AS_VISITOR, **PRIVATE)
            begun.success(None, [name, self._imported], js="(name, labels) => page.beginBatch(name, labels)", **PRIVATE)
            ran = begun.success(self._run, name, self._banner, trigger_mode="multiple", **queued)
            ends += [ran.success, ran.failure(self._stop, name, self._banner, **PRIVATE).then]
        for then in ends:
            then(None, name, js="(name) => page.showBatch(name)", **PRIVATE)
        deleted = audit.delete.click(self._delete, name, list(self._cleared), **PRIVATE)
        deleted.then(None, js="() => page.forgetBatch()", **PRIVATE)
        page.unload(self._leave)

    def _begin(
        self, request: gr.Request, visitor: str, shown: str, files: list[str], work: Work, kind: Kind, *values: Any
    ) -> Updates:
        """Accept an upload, or say what is wrong with it before it waits for its turn."""
        if shown in self._running:
            raise refusal("A batch is running. Wait for it, or press Stop.", title="Not yet")
        columns = values[:2]
        chosen = {key: value for (of, key), value in zip(self._settings, values[2:], strict=True) if of == kind}
        labels: Labels = {}
        try:
            settings = Request(kind, chosen).settings(self._catalogue)
            store = Store.of(files, visitor, work, columns, settings)
            if shown and len(files) == 1 and holds_labels(Path(files[0])):
                store = Store(shown)
                labels = import_labels(store, Path(files[0]))
            elif store.name not in self._running:  # as it may be, in another of the visitor's tabs
                with store.receiving(files):
                    if work == "open" or (store.sheets and not store.tables):
                        labels = _open(store)
                    else:
                        plan = plan_for(store, work, settings, *columns)
                        store.save(Status(work, plan.note, unread=[sheet.name for sheet in store.sheets]))
                        self._running[store.name] = plan, request.session_hash
        except SecondOpinionError as error:
            return self._cleared | {self._banner: render("batch_refused", error=error)}
        return self._cleared | {self._name: store.name, self._banner: self._status(store.name), self._imported: labels}

    def _run(self, name: str, bars: gr.Progress = DOWNLOAD_BARS) -> Iterator[object]:
        entry = self._running.get(name)
        if not entry:
            yield gr.skip()
            return
        store = Store(name)
        try:
            for progress in self._steps(entry[0], store):
                store.update(done=progress.done, failed=progress.failed, total=progress.total, failure=progress.error)
                if self._running.get(name) is not entry:
                    break
                yield self._status(name)
            store.update(is_empty=_is_empty(store))
        except SecondOpinionError as error:
            with suppress(InputError):  # the batch was deleted while its last row ran
                store.update(error=getattr(error, "problem", str(error)), is_empty=_is_empty(store))
        finally:
            if self._running.get(name) is entry:
                del self._running[name]
        yield self._status(name)

    def _stop(self, name: str) -> str:
        self._running.pop(name, None)
        return self._status(name)

    def _leave(self, request: gr.Request) -> None:
        for name, (_, session) in list(self._running.items()):
            if session == request.session_hash:
                del self._running[name]

    def _reopen(self, kept: gr.EventData) -> tuple[str, str]:
        return self._status(str(kept.batch)), str(kept.batch)

    def _delete(self, name: str) -> Updates:
        self._running.pop(name, None)
        Store(name).delete()
        return self._cleared

    def _status(self, name: str) -> str:
        try:
            return render("batch", status=Store(name).status(), is_running=name in self._running)
        except InputError as gone:
            return render("refusal", error=gone)


def plan_for(store: Store, work: Work, settings: Settings, answer_column: str, media_column: str) -> Plan:
    _require_media(store, settings)
    tables = store.tables
    named = [table for table in tables if "question" in table.name.lower() or table.suffix == ".parquet"]
    questions = None
    if work == "check" and len(tables) == 2 and len(named) == 1:
        questions = named[0]
        tables.remove(questions)
    if len(tables) > 1:
        names = ", ".join(table.name for table in tables[:3])
        raise InputError(f"Several files could hold the rows ({names}). Give one, and at most a file of questions.")
    if work == "probe":
        return Probe.read(tables[0] if tables else store.files, settings, within=store.files, most_rows=MAX_ROWS)
    if not tables:
        raise InputError("No file here holds rows. Add a CSV, JSON Lines, Excel or Parquet file of the answers.")
    return Batch.read(
        tables[0],
        settings,
        answer_column=answer_column.strip(),
        media_column=media_column.strip(),
        questions=questions,
        within=store.files,
        most_rows=MAX_ROWS,
    )


def _sample() -> tuple[list[str], Work, Kind, str, str]:
    return [str(file) for file in (SAMPLE, *sorted(EXAMPLES.glob("*.jpg")))], "check", "dentist", "", ""


def _open(store: Store) -> Labels:
    """Accept uploaded results, and return the labels that came with them."""
    store.save(Status("open"))
    if not store.results:
        raise InputError("No file here holds results, which end in .jsonl. Labels open only with their results.")
    if not store.answers():  # either way, a file that holds neither checks nor probes is refused here
        probes.page(store.results)
    return {id: label for sheet in store.sheets for id, label in import_labels(store, sheet).items()}


def _is_empty(store: Store) -> bool:
    """Return whether no claim was checked, and no question asked."""
    lines = (line for file in store.results for line in json_values(file))
    return not any(line.get("share_checked") or line.get("questions") for line in lines)


def _steps(plan: Plan, store: Store) -> Iterator[Progress]:
    yield from plan.run(store.out)


def _require_media(store: Store, settings: Settings) -> None:
    """Refuse photos that are given as clips, or the reverse, which would fail row by row with no word of the cause."""
    types = {(guess_type(file.name)[0] or "").partition("/")[0] for file in store.files.rglob("*")}
    given = {MEDIUM_OF_TYPE[type_] for type_ in types if type_ in MEDIUM_OF_TYPE}
    if given and settings.method.medium not in given:
        medium = given.pop()
        raise InputError(f"These files are {medium}s. Choose “{medium.capitalize()}s” under Media.")
