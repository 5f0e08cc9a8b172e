"""The report of a batch, and the audit that corrects it.

A person labels one answer at a time, with no verdict in view. The labels are kept in their browser, by each answer's
id, so that they outlast the page, the server's copy of the batch, and a second run of it.
"""

import math
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

import gradio as gr
from cachetools import TTLCache, cached
from markupsafe import Markup

from core.errors import SecondOpinionError
from core.records.probe import holds_probes
from core.report import Answer, audit, columns_of, comparison_page, files_of, probes, read_answers
from demo import uploads
from demo.forms import LATEST, PRIVATE, refusal
from demo.markup import asset, render
from demo.pane import Download, Updates, download_button
from demo.store import Store

SHOWN_WITH_MEDIA = 40  # answers; past these, only the downloaded report waits for every clip to be embedded


@dataclass
class Sitting:
    """What the browser last sent: which batch it shows, and its labels."""

    store: Store = field(default_factory=lambda: Store(""))
    labels: dict[str, bool] = field(default_factory=dict)


class Audit:
    """The controls under a batch's progress. `page.showBatch(name)` draws them in the browser."""

    def __init__(self) -> None:
        self._sitting = gr.State(Sitting())
        self.view = gr.HTML(js_on_load=asset("audit.js"), elem_id="batches-audit", apply_default_css=False)
        with gr.Row(elem_classes=["downloads", "with-a-report"]):
            download_button("Download the report", _report_file, self._sitting)
            download_button("Download the results", _results_file, self._sitting)
            download_button("Download the labels", _label_file, self._sitting)
        with gr.Row(elem_classes="with-groups"):
            self._by = gr.Radio([], label="Compare by", interactive=True)

    def add_report(self) -> gr.HTML:
        """The report takes the page's whole width, so it is laid out apart from the controls."""
        self._report = gr.HTML(elem_id="batches-report", elem_classes="optional", apply_default_css=False)
        self.view.input(self._show, self._sitting, [self.view, self._by, self._report], **LATEST)
        self._by.input(_frame, [self._sitting, self._by], self._report, **PRIVATE)
        return self._report

    def _show(self, asked: gr.EventData, sitting: Sitting) -> Updates:
        """With a `place`, that answer of the sample is shown, and the report is not. "next" is the first unlabelled."""
        sitting.store = Store(str(asked.batch))
        sitting.labels = {id: label for id, label in asked.labels.items() if isinstance(label, bool)}
        try:
            answers = _answers(sitting.store)
        except SecondOpinionError:  # the batch's own status says why
            return {self.view: "", self._report: ""}
        drawn = audit.draw(answers)
        labels = [sitting.labels.get(answer.id) for answer in drawn]
        place = asked.place
        if place == "next":
            place = labels.index(None) if None in labels else 0
        if place in range(len(drawn)):
            answer = drawn[place]
            media = _media(answer, sitting.store)
            return {
                self.view: render("audit", answer=answer, media=media, place=place, labels=labels),
                self._report: "",
            }
        columns = columns_of(answers) if answers else []
        return {
            self.view: render("audit_offer", labels=labels),
            self._by: gr.update(choices=columns, value=next(iter(columns), None)),
            self._report: _frame(sitting),
        }


def _answers(store: Store) -> list[Answer]:
    """None of a probe, whose truth is known."""
    results = store.results
    if not results or holds_probes(results[0]):
        return []
    return _read(*((file, file.stat().st_mtime_ns) for file in results))


@cached(TTLCache(8, 600), lock=Lock())
def _read(*versions: tuple[Path, int]) -> list[Answer]:
    """Each label would otherwise read the whole batch again."""
    return read_answers([file for file, _ in versions])


def _media(answer: Answer, store: Store) -> Markup:
    files = files_of(answer, store.folder)
    if not files.media:
        return Markup()
    if answer.entry["kind"] == "dentist":
        return Markup(uploads.picture(str(files.media)))
    return Markup(uploads.player(uploads.lent(files.media), str(files.soundtrack or "")))


def _page(sitting: Sitting, by: str | None = None, most_with_media: float = math.inf) -> str:
    store = sitting.store
    answers = _answers(store)
    if not answers:
        return probes.page(store.results) if store.results else ""
    labels = {answer.id: sitting.labels[answer.id] for answer in audit.draw(answers) if answer.id in sitting.labels}
    return comparison_page(answers, by, labels, store.folder if len(answers) <= most_with_media else None)


def _frame(sitting: Sitting, by: str | None = None) -> str:
    try:
        page = _page(sitting, by, SHOWN_WITH_MEDIA)
    except SecondOpinionError as error:
        return render("refusal", error=error)
    return page and render("report", page=page)


def _report_file(sitting: Sitting) -> Download:
    return {"name": "report.html", "text": _page(sitting)}


def _results_file(sitting: Sitting) -> Download:
    return {"name": "results.jsonl", "text": "".join(file.read_text("utf-8") for file in sitting.store.results)}


def _label_file(sitting: Sitting) -> Download:
    answers = _answers(sitting.store)
    if not answers:
        raise refusal("A probe has no labels of yours.")
    return {"name": "audit.csv", "text": audit.sample_csv(audit.draw(answers), answers, sitting.labels)}
