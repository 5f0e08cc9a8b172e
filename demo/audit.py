"""An audit corrects the report of a batch: a person labels one answer at a time, with no verdict in view.

The labels are kept in their browser, by each answer's id. So they outlast the page, the server's copy of the batch,
and a second run of it.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr
from fastapi import HTTPException
from fastapi.responses import RedirectResponse

from core.errors import InputError
from core.report import Answer, columns_of, comparison_page, files_of, probes, study_of
from core.report.audit import Audit, read_sheet, sheet_csv
from demo import uploads
from demo.forms import LATEST, Updates, download_button
from demo.markup import asset, render
from demo.store import Store

Labels = dict[str, bool]

MEDIA_ROUTE = "batch/{name}/{answer_id}"


class AuditControls:
    """These are the controls and the report under a batch's banner. The browser has them drawn by `page.showBatch`."""

    def __init__(self, name: gr.Textbox) -> None:
        self._labels = gr.State({})
        self.view = gr.HTML(js_on_load=asset("audit.js"), elem_id="batches-audit", apply_default_css=False)
        with gr.Row(elem_classes=["downloads", "with-results"]):
            self._by = gr.Radio([], label="Compare by", interactive=True, elem_classes="with-answers")
            download_button("Download the report", _report_file, name, self._labels, self._by)
            download_button("Download the results", _results_file, name)
            download_button("Download the labels", _label_file, name, self._labels)
            self.delete = gr.Button("Delete this batch from the server", size="sm", min_width=0)
        self.report = gr.HTML(elem_id="batches-report", elem_classes="optional", apply_default_css=False)
        # Gradio repeats an event that it put off with the data of the one before. An input is read afresh.
        inputs = [gr.JSON(visible=False), self._by]
        outputs = [self.view, self._by, self.report, self._labels]
        gr.on(
            [self.view.input, self._by.input], self._show, inputs, outputs, js="(_, by) => [page.wanted, by]", **LATEST
        )

    def _show(self, wanted: dict[str, Any], by: str | None) -> Updates:
        """Show the answer at a `place` in the sample, or else the report. "next" is the first without a label."""
        store = Store(str(wanted["batch"]))
        labels = {id: label for id, label in wanted["labels"].items() if isinstance(label, bool)}
        try:
            answers = store.answers()
        except InputError:  # the batch's own banner says why
            return {self.view: "", self.report: ""}
        sample = _audit(store, labels).sample(answers)
        given = [labels.get(answer.id) for answer in sample]
        place = wanted["place"]
        if place == "next":
            place = given.index(None) if None in given else 0
        if place in range(len(sample)):
            answer = sample[place]
            media = {"address": _addresses(store)(answer), "player": answer.method.player}
            sheet = render("audit", answer=answer, place=place, labels=given, **media)
            return {self.view: sheet, self.report: "", self._labels: labels}
        columns = columns_of(answers) if answers else []
        by = by if by in columns else next(iter(columns), None)
        return {
            self.view: render("audit_offer", labels=given),
            self._by: gr.update(choices=columns, value=by),
            self.report: "" if store.status().is_empty else render("report", page=_page(store, labels, by)),
            self._labels: labels,
        }


def import_labels(store: Store, sheet: Path) -> Labels:
    """Return the labels of an uploaded sheet, and have the batch go on with that sheet's sample."""
    audit = read_sheet(sheet, store.answers())
    store.update(size=audit.size, seed=audit.seed, note=f"Labels read from {sheet.name}: {len(audit.labels)}.")
    return dict(audit.labels)


def media_route(name: str, answer_id: str) -> RedirectResponse:
    """Send a browser to an answer's photo or clip, in a form that it can show. Gradio serves that, behind its login."""
    store = Store(name)
    with suppress(InputError):
        for answer in store.answers():
            if answer.id == answer_id and (files := files_of(answer, store.folder)).media:
                if answer.method.player == "image":
                    return RedirectResponse(f"../../{uploads.jpeg_url(files.media, store.folder)}")
                clip = uploads.playable_clip(files.media, files.soundtrack, store.folder)
                return RedirectResponse(f"../../{uploads.url_of(clip.file)}")
    raise HTTPException(404, "This batch has no such file.")


def _audit(store: Store, labels: Labels) -> Audit:
    status = store.status()
    return Audit(labels, status.size, status.seed)


def _addresses(store: Store) -> Callable[[Answer], str]:
    """Return a function that gives the address of an answer's file, or "" if the batch holds none of that name."""
    at_hand = {file.name for file in store.folder.rglob("*")}
    return lambda answer: MEDIA_ROUTE.format(name=store.name, answer_id=answer.id) if answer.media in at_hand else ""


def _page(store: Store, labels: Labels, by: str | None, is_download: bool = False) -> str:
    """Write the report. A download embeds its media, and the page's own copy asks the server for each in turn."""
    answers = store.answers()
    if not answers:
        return probes.page(store.results) if store.results else ""
    is_audited = any(answer.id in labels for answer in answers)
    study = study_of(answers, by, _audit(store, labels) if is_audited else None)
    if is_download:
        return comparison_page(study, within=store.folder)
    return comparison_page(study, address=_addresses(store))


def _report_file(name: str, labels: Labels, by: str | None) -> dict[str, str]:
    return {"name": "report.html", "text": _page(Store(name), labels, by, is_download=True)}


def _results_file(name: str) -> dict[str, str]:
    return {"name": "results.jsonl", "text": "".join(file.read_text("utf-8") for file in Store(name).results)}


def _label_file(name: str, labels: Labels) -> dict[str, str]:
    store = Store(name)
    return {"name": "audit.csv", "text": sheet_csv(_audit(store, labels), store.answers())}
