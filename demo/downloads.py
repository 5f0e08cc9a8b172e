"""Buttons that save a file. It is made on request and saved by the browser, so none is written on the server."""

from collections.abc import Callable
from pathlib import Path

import gradio as gr

from core import records
from core.records.saved import Record
from core.render.report import report_name, single_page
from demo.desk import Desk
from demo.forms import PRIVATE

File = dict[str, str]
"""Its `name` and its `text`."""


def button(label: str, write: Callable[[Desk], File], desk: gr.State) -> None:
    download = gr.Button(label, size="sm", min_width=0)
    file = gr.JSON(visible=False)
    download.click(write, desk, file, **PRIVATE).success(None, file, js="(file) => page.save(file)", **PRIVATE)


def of_the_run(desk: gr.State) -> None:
    with gr.Row(elem_classes="downloads"):
        button("Download the record", _record_file, desk)
        button("Download the report", _report_file, desk)


def _record_file(desk: Desk) -> File:
    record = _shown_record(desk)
    return {"name": f"{Path(record['input']['name']).stem}-record.json", "text": records.to_json(record)}


def _report_file(desk: Desk) -> File:
    record = _shown_record(desk)
    media, soundtrack = (Path(file) if file else None for file in desk.job.files)
    return {"name": report_name(record), "text": single_page(record, media, soundtrack)}


def _shown_record(desk: Desk) -> Record:
    record = desk.job.run.record
    if not record:
        raise gr.Error("This page has been idle too long. Open the run again from Recent runs.", print_exception=False)
    return record
