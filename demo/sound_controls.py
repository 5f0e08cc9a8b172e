"""These controls change how sound is judged: other cuts or one listener alone for a finished check, or a new fit."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import gradio as gr
from gradio.components import Component

from core.errors import SecondOpinionError
from core.hearing.results import recut, rethreshold
from core.hearing.training.esc10 import Esc10Fit, fit_to_esc10
from core.records.hear import Result, SoundRecord, results_of
from core.render.wording import short_name
from demo.forms import LATEST, PRIVATE, Updates
from demo.markup import render
from demo.pane import Pane
from demo.runs import Session, one_at_a_time

Typed = float | None  # what is in a slider's box

TOGETHER = "All the models together"
# Gradio would refuse a number that is out of range, and leave it in its box.
AS_TYPED: dict[str, Any] = LATEST | {"preprocess": False}
NOT_CUTS = "The verdicts have not moved: the cuts are chances from 0% to 100%, the lower one first."


class CutControls:
    """The controls start each move from the record as it was checked, so the verdicts always follow them."""

    def __init__(self, pane: Pane) -> None:
        self._pane = pane
        with gr.Accordion("Be stricter or more lenient", open=False, elem_classes="cuts") as fold:
            self._decider = gr.Radio([], label="Who decides", interactive=True)
            self._cuts = [_slider("Hallucinated under (% likely)"), _slider("Supported from (% likely)")]
            self._threshold = _slider("Threshold")
            self._problem = gr.Markdown(elem_classes="problem")
        outputs = [*pane.outputs, self._decider, *self._cuts, self._threshold, self._problem]
        inputs = [pane.session, self._decider, *self._cuts, self._threshold]

        # Once open, it stands above the verdicts that it moves.
        fold.expand(None, js="() => page.reveal('hear-pane')", **PRIVATE)
        pane.ended_id.change(self._reset, pane.session, outputs, **LATEST)
        self._decider.input(self._reset, [pane.session, self._decider], outputs, **LATEST)
        moved = [event for slider in (*self._cuts, self._threshold) for event in (slider.input, slider.release)]
        gr.on(moved, self._move, inputs, outputs, **AS_TYPED)

    def _reset(self, session: Session, chosen: str = "") -> Updates:
        """Show the sliders of the `chosen` decider, or of the check's own, where they stood for the check."""
        record = _as_checked(session)
        if not record:
            return {self._problem: ""}
        panel = record["panel"]
        decider = chosen or (TOGETHER if panel else str(record["listener"]))
        choices = [(TOGETHER, TOGETHER)] if panel else []
        choices += [(f"{short_name(spec)} alone", spec) for spec in results_of(record)]
        updates: Updates = {slider: gr.update(visible=False) for slider in (*self._cuts, self._threshold)}
        updates |= {self._decider: gr.update(choices=choices, value=decider), self._problem: ""}
        if result := results_of(record).get(decider):
            record = rethreshold(record, decider, result["threshold"])
            low, high = _range_of(result)
            label = f"Score that {short_name(decider)} needs"
            updates[self._threshold] = gr.update(
                value=result["threshold"], minimum=low, maximum=high, label=label, step=0.01, visible=True
            )
        elif panel:
            for slider, cut in zip(self._cuts, panel["fit"]["cuts"], strict=True):
                updates[slider] = gr.update(value=round(100 * cut, 1), visible=True)
        return updates | self._show(session, record) if chosen else updates

    def _move(self, session: Session, decider: str, lower: Typed, upper: Typed, threshold: Typed) -> Updates:
        record = _as_checked(session)
        if record and (result := results_of(record).get(decider)):
            low, high = _range_of(result)
            if threshold is None or not low <= threshold <= high:
                return {self._problem: f"The verdicts have not moved: the score goes from {low:g} to {high:g}."}
            return self._show(session, rethreshold(record, decider, threshold))
        if record and lower is not None and upper is not None and 0 <= lower <= upper <= 100:
            return self._show(session, recut(record, [round(cut / 100, 3) for cut in (lower, upper)]))
        return {self._problem: NOT_CUTS}

    def _show(self, session: Session, judged: SoundRecord) -> Updates:
        session.task.as_checked = _as_checked(session)
        session.task.run = replace(session.task.run, record=judged)
        return self._pane.draw_and_keep(session) | {self._problem: ""}


def add_fit_button(listeners: Component, stop: gr.Button) -> None:
    """Draw a button that fits the listeners on ESC-10. That changes later verdicts, so only a local page has it."""
    with gr.Accordion("Fit the models that check the sound", open=False):
        gr.Markdown(render("about_fit"))
        fit = gr.Button("Fit the chosen models")
        status = gr.HTML(elem_id="fit-result", apply_default_css=False)
    fitting = fit.click(_fit, listeners, status, **PRIVATE, **one_at_a_time("batches"))
    stop.click(lambda: render("fit"), None, status, cancels=fitting, **PRIVATE)


def _fit(listeners: list[str]) -> Iterator[str]:
    yield render("fit", progress="Loading the models")
    try:
        for step in fit_to_esc10(listeners):
            if isinstance(step, Esc10Fit):
                yield render("fit", fit=step)
            else:
                done, total = step
                yield render("fit", progress=f"{done} of {total} mixtures done" if done else "Fetching the clips")
    except SecondOpinionError as error:
        yield render("fit", error=error)


def _as_checked(session: Session) -> SoundRecord | None:
    """Return the record that is shown as it was checked, if listeners gave its verdicts."""
    record = session.task.as_checked or session.task.run.record
    if (
        record
        and record["kind"] == "hear"
        and record["verdict"]
        and record["listener"]
        and not session.task.run.progress
    ):
        return record
    return None


def _slider(label: str) -> gr.Slider:
    return gr.Slider(0, 100, step=1, label=label, interactive=True, buttons=[])


def _range_of(result: Result) -> tuple[float, float]:
    levels = [*result["scale"], result["threshold"]]
    return min(levels), max(levels)
