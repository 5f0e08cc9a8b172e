"""An audit corrects the report of a batch: a person labels one answer at a time, with no verdict in view.

The labels are kept in their browser, by each answer's id. So they outlast the page, the server's copy of the batch,
and a second run of it.
"""

import math
from pathlib import Path
from threading import Lock

import gradio as gr
from cachetools import TTLCache, cached

from core.errors import SecondOpinionError
from core.records.methods import METHODS
from core.records.probe import holds_probes
from core.report import Answer, audit, columns_of, comparison_page, files_of, probes, read_answers
from demo import uploads
from demo.forms import LATEST, PRIVATE, Updates, download_button
from demo.markup import asset, render
from demo.store import Store

SHOWN_WITH_MEDIA = 40  # answers; past these, only the downloaded report waits for every clip to be embedded


class AuditControls:
    """These are the controls under a batch's banner. `page.showBatch(name)` draws them in the browser."""

    def __init__(self, name: gr.Textbox) -> None:
        self._labels = gr.State({})
        self._batch = [name, self._labels]
        self.view = gr.HTML(js_on_load=asset("audit.js"), elem_id="batches-audit", apply_default_css=False)
        with gr.Row(elem_classes=["downloads", "with-a-report"]):
            download_button("Download the report", _report_file, *self._batch)
            download_button("Download the results", _results_file, name)
            download_button("Download the labels", _label_file, *self._batch)
        with gr.Row(elem_classes="with-groups"):
            self._by = gr.Radio([], label="Compare by", interactive=True)

    def add_report(self) -> gr.HTML:
        """Draw the report, which takes the page's whole width."""
        self._report = gr.HTML(elem_id="batches-report", elem_classes="optional", apply_default_css=False)
        self.view.input(self._show, None, [self.view, self._by, self._report, self._labels], **LATEST)
        self._by.input(_frame, [*self._batch, self._by], self._report, **PRIVATE)
        return self._report

    def _show(self, asked: gr.EventData) -> Updates:
        """Show the answer at a `place` in the sample, or else the report. "next" is the first without a label."""
        store = Store(str(asked.batch))
        labels = {id: label for id, label in asked.labels.items() if isinstance(label, bool)}
        try:
            answers = _answers(store)
        except SecondOpinionError:  # the batch's own banner says why
            return {self.view: "", self._report: ""}
        sample = audit.draw(answers)
        given = [labels.get(answer.id) for answer in sample]
        place = asked.place
        if place == "next":
            place = given.index(None) if None in given else 0
        if place in range(len(sample)):
            media = _media(sample[place], store)
            sheet = render("audit", answer=sample[place], media=media, place=place, labels=given)
            return {self.view: sheet, self._report: "", self._labels: labels}
        columns = columns_of(answers) if answers else []
        return {
            self.view: render("audit_offer", labels=given),
            self._by: gr.update(choices=columns, value=next(iter(columns), None)),
            self._report: _frame(store.name, labels),
            self._labels: labels,
        }


def _answers(store: Store) -> list[Answer]:
    """Return the answers that can be audited. A probe has none, since its truth is known."""
    results = store.results
    if not results or holds_probes(results[0]):
        return []
    return _read(*((file, file.stat().st_mtime_ns) for file in results))


@cached(TTLCache(8, 600), lock=Lock())
def _read(*versions: tuple[Path, int]) -> list[Answer]:
    """Read results once for each version of them, and not again at each label."""
    return read_answers([file for file, _ in versions])


def _media(answer: Answer, store: Store) -> str:
    files = files_of(answer, store.folder)
    if not files.media:
        return ""
    if METHODS[answer.entry["kind"]].player == "image":
        return uploads.picture(str(files.media))
    return uploads.player(uploads.lent(files.media), str(files.soundtrack or ""))


def _page(name: str, labels: dict[str, bool], by: str | None = None, most_with_media: float = math.inf) -> str:
    store = Store(name)
    answers = _answers(store)
    if not answers:
        return probes.page(store.results) if store.results else ""
    labels = {answer.id: labels[answer.id] for answer in audit.draw(answers) if answer.id in labels}
    return comparison_page(answers, by, labels, store.folder if len(answers) <= most_with_media else None)


def _frame(name: str, labels: dict[str, bool], by: str | None = None) -> str:
    try:
        return render("report", page=_page(name, labels, by, SHOWN_WITH_MEDIA))
    except SecondOpinionError as error:
        return render("refusal", error=error)


def _report_file(name: str, labels: dict[str, bool]) -> dict[str, str]:
    return {"name": "report.html", "text": _page(name, labels)}


def _results_file(name: str) -> dict[str, str]:
    return {"name": "results.jsonl", "text": "".join(file.read_text("utf-8") for file in Store(name).results)}


def _label_file(name: str, labels: dict[str, bool]) -> dict[str, str]:
    answers = _answers(Store(name))
    return {"name": "audit.csv", "text": audit.sample_csv(audit.draw(answers), answers, labels)}
