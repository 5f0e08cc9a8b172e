"""These controls show what was checked earlier: a recent run, a saved record, or one row of a batch's results."""

from collections.abc import Sequence

import gradio as gr

from core.errors import InputError
from core.records import TYPED
from core.records.methods import Record, answer_of
from core.records.saved import from_json, iter_saved
from demo import history
from demo.forms import PRIVATE, TITLES, Updates, refusal, upload
from demo.markup import EXAMPLES
from demo.pane import Pane
from demo.runs import Run, Session, Task, files_of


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


def _record_in(file: str, row: int | None) -> Record:
    for place, entry in enumerate(iter_saved(file), 1):
        if not row or entry.get("row", place) == row:
            return from_json(entry, "This file")
    raise InputError(f"This file has no row {row}.")
