"""What the two tabs have in common: inputs on the left, and a run that unfolds on the right."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import gradio as gr

from core import InputError, records
from core.models.roles import Decoding
from demo import render
from demo.runs import ONE_AT_A_TIME, Run, on_gpu

PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
MOST_TOKENS = 1024


def upload(label: str, **options: Any) -> gr.File:
    """A plain file. Gradio's image and video inputs would convert it, and lose its rotation or transparency."""
    component = gr.File(label=label, **options)
    # Its own preprocessing leaves an empty temporary file behind on every request.
    vars(component)["preprocess"] = lambda file: file and file.path
    return component


def token_limit() -> gr.Slider:
    return gr.Slider(1, MOST_TOKENS, Decoding.max_new_tokens, step=1, label="Longest answer, in tokens")


def seed_box() -> gr.Textbox:
    return gr.Textbox(label="Sampling seed", placeholder="Empty, for greedy decoding", max_lines=1)


def seed_in(text: str | None) -> int | None:
    text = (text or "").strip()
    if text and not (text.isascii() and text.isdigit() and len(text) < 10):
        raise InputError("The seed must be a whole number of at most nine digits, or empty.")
    return int(text) if text else None


def buttons() -> tuple[gr.Button, gr.Button]:
    with gr.Row():
        return gr.Button("Check", variant="primary", scale=2, min_width=120), gr.Button("Stop", scale=1, min_width=80)


class Pane:
    """The right-hand side of a tab. `latest` is the run as last drawn, and `settled` changes only between runs."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.latest, self.settled = gr.State(), gr.State()
        self.progress = gr.HTML(elem_classes="progress")
        self.view = gr.HTML(render.pane(kind, None), elem_id=f"{kind}-result")

    def show(self, run: Run) -> tuple[Any, ...]:
        """Values for `outputs`."""
        settled = run if run.state != "running" else None
        return render.pane(self.kind, run), run, settled, ""

    @property
    def outputs(self) -> list[Any]:
        return [self.view, self.latest, self.settled, self.progress]

    def runs(
        self, check: Callable[..., Iterator[Run]], inputs: Sequence[Any], triggers: Sequence[Any], stop: gr.Button
    ) -> None:
        def draw(_: gr.Progress = gr.Progress(track_tqdm=True), *values: Any) -> Iterator[tuple[Any, ...]]:  # noqa: B008
            yield from map(self.show, check(*values))

        def stopped(run: Run | None) -> Any:
            return self.show(replace(run, state="stopped")) if run and run.state == "running" else gr.skip()

        options = PRIVATE | ONE_AT_A_TIME | {"show_progress": "full", "show_progress_on": self.progress}
        # By default Gradio would ignore Check until a stopped run had finished its last step.
        running = gr.on(triggers, on_gpu(draw), list(inputs), self.outputs, trigger_mode="multiple", **options)
        stopping = stop.click(stopped, self.latest, self.outputs, cancels=running, **PRIVATE)
        stopping.then(stopped, self.latest, self.outputs, **PRIVATE)  # one more step may have been on its way

    def opens_records(self) -> None:
        def replay(file: str | None, row: int | None) -> Any:
            if not file:
                return gr.skip()
            try:
                record = records.read(file, self.kind, row=row)
                return self.show(
                    Run(record, "stopped" if record.get("stop") == "cancelled" else "finished", replayed=True)
                )
            except InputError as error:
                return self.show(Run({}, "failed", str(error)))

        with gr.Accordion("Open a saved record", open=False):
            file = upload("A record, or a file of results", height=110, elem_id=f"{self.kind}-record")
            row = gr.Number(1, label="Row, in a file of results", precision=0)
        gr.on([file.change, row.change], replay, [file, row], self.outputs, **PRIVATE)
