"""Show what was checked earlier: a recent run, a saved record, or a file of results. No model is needed."""

from collections.abc import Sequence

import gradio as gr

from core.errors import InputError
from core.records import TYPED
from core.records.methods import answer_of
from core.records.saved import Record, is_failed_row, is_record, iter_saved
from core.report import columns_of, comparison_page, read_answers
from demo import forms, history
from demo.desk import Desk, Task, files_of
from demo.forms import LATEST, PRIVATE, TITLES, refusal
from demo.markup import EXAMPLES, render
from demo.pane import Pane, Updates
from demo.runs import Run


class Opener:
    """The controls under a tab that open saved work."""

    def __init__(self, pane: Pane, recent: gr.HTML) -> None:
        self._pane = pane
        form = pane.form
        with gr.Accordion("Open saved results", open=False, elem_classes="saved"):
            file = forms.upload("A record, or a batch’s results", elem_id=f"{form.kind}-saved")
            with gr.Row(elem_classes="with-a-report"):
                self._by = gr.Dropdown(label="Compare by", filterable=False, interactive=True)
                row = gr.Number(1, label="Row to show in full, on Enter", precision=0)
            self._report = gr.HTML(elem_id=f"{form.kind}-report", elem_classes="optional", apply_default_css=False)

        inputs, shown = pane.present, pane.refilled
        everything = [*shown, self._by, self._report]
        opened = gr.on([file.upload, file.clear], self._open_file, [file, *inputs], everything, **PRIVATE)
        opened.then(None, js=f"() => page.reveal('{form.kind}-report', '{form.kind}-pane')", **PRIVATE)
        self._by.input(_report, [file, self._by], self._report, **PRIVATE)
        pane.reveal_after(row.submit(self._open_row, [file, row, *inputs], shown, **PRIVATE))
        pane.reveal_after(recent.select(self._open_recent, inputs, shown, **PRIVATE))
        recent.input(self._pin, pane.desk, pane.outputs, **LATEST)

    def _open_file(self, file: str | None, desk: Desk, *before: str | None) -> Updates:
        no_report: Updates = {self._report: ""}
        if not file:
            return no_report
        try:
            answers = read_answers(file)
            if len(answers) == 1 and answers[0].record:
                return no_report | self._show(_row(file, answers[0].entry.get("row", 1)), desk, before)
            columns = columns_of(answers)
            return {
                self._by: gr.Dropdown(choices=columns, value=next(iter(columns), None)),
                self._report: render("report", page=comparison_page(answers)),
            }
        except InputError as error:
            return no_report | {self._report: render("refusal", error=error)}

    def _open_row(self, file: str, number: int | None, desk: Desk, *before: str | None) -> Updates:
        try:
            return self._show(_row(file, number), desk, before)
        except InputError as error:
            raise refusal(error) from error

    def _open_recent(self, chosen: gr.EventData, desk: Desk, *before: str | None) -> Updates:
        return self._show(history.record_in(chosen.record), desk, before, chosen.picture)

    def _pin(self, chosen: gr.EventData, desk: Desk) -> Updates:
        desk.pinned = history.record_in(chosen.record) if chosen.record else None
        return self._pane.drawn(desk)

    def _show(self, record: Record, desk: Desk, before: Sequence[str | None], picture: str | None = None) -> Updates:
        """The inputs become the record's own, so that it never stands beside another file."""
        form = self._pane.form
        if record["kind"] != form.kind:
            raise InputError(f"This record belongs in the other tab, {TITLES[record['kind']]}.")
        _, _, *in_form = before
        at_hand = [*map(str, EXAMPLES.iterdir()), *desk.checked_files, *in_form]
        task = Task(Run(record), files_of(record, at_hand), picture=picture)
        answer = answer_of(record) if record.get("answered_by") == TYPED else ""
        return self._pane.refill(desk, before, task, record["question"], answer)


def _report(file: str, by: str) -> str:
    try:
        return render("report", page=comparison_page(read_answers(file), by))
    except InputError as error:
        return render("refusal", error=error)


def _row(file: str, number: int | None) -> Record:
    for place, entry in enumerate(iter_saved(file), 1):
        if entry.get("row", place) != number:
            continue
        if is_failed_row(entry):
            raise InputError(f"Row {number} could not be checked. {entry['error']}")
        if is_record(entry):
            return entry
    raise InputError("This file has no such row.")
