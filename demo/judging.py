"""Controls over how sound is judged: other cuts or one listener alone for a finished check, and a fit for CLAP."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr
from gradio.components import Component

from core.errors import SecondOpinionError
from core.hearing.judge import recut, rejudge
from core.hearing.training.esc10 import Esc10Fit, fit_to_esc10
from core.records.hear import Result, SoundRecord, results_of
from core.render.wording import short_name
from demo.desk import Desk
from demo.forms import LATEST, PRIVATE, stop_button
from demo.markup import render
from demo.pane import Pane, Updates
from demo.runs import lane

TOGETHER = "All listeners together"
AS_TYPED: dict[str, Any] = LATEST | {"preprocess": False}
"""Gradio would refuse a number that is out of range, and leave it in its box."""
FIT = (
    "A listener that has no fit is shown, and moves no verdict. This fits it on mixtures of the public ESC-10 clips, "
    "a download of 42 MB. The fit is kept only if it beats the shipped panel on held-out clips."
)
NOT_CUTS = "The verdicts have not moved: the cuts are chances from 0 to 1, the lower one first."


class Judging:
    """Each move starts again from the record as it was checked, so the verdicts follow the controls. No model runs."""

    def __init__(self, pane: Pane) -> None:
        self._pane = pane
        with gr.Accordion("Be stricter or more lenient", open=False, elem_classes="judging"):
            self._judge = gr.Radio([], label="Who decides", interactive=True)
            self._absent = _slider("Hallucinated under a chance of")
            self._present = _slider("Supported from a chance of")
            self._threshold = _slider("Threshold")
            self._problem = gr.Markdown(elem_classes="problem")
        cuts = [self._absent, self._present]
        outputs = [*pane.outputs, self._judge, *cuts, self._threshold, self._problem]

        pane.settled.change(self._reset, pane.desk, outputs, **LATEST)
        self._judge.input(self._choose, [pane.desk, self._judge], outputs, **LATEST)
        # A number that is half typed moves nothing but its own cut. Only one that is let go of pushes the other.
        gr.on([cut.input for cut in cuts], self._try_cuts, [pane.desk, *cuts], outputs, **AS_TYPED)
        self._absent.release(partial(self._settle_cuts, max), [pane.desk, *cuts], outputs, **AS_TYPED)
        self._present.release(partial(self._settle_cuts, min), [pane.desk, *cuts], outputs, **AS_TYPED)
        alone = [pane.desk, self._judge, self._threshold]
        gr.on([self._threshold.input, self._threshold.release], self._move_threshold, alone, outputs, **AS_TYPED)

    def _reset(self, desk: Desk) -> Updates:
        record = desk.checked_sound
        if not record:
            return {self._judge: gr.skip()}
        choices = [(f"{short_name(spec)} alone", spec) for spec in results_of(record)]
        judge = str(record["listener"])
        if record.get("panel"):
            choices.insert(0, (TOGETHER, TOGETHER))
            judge = TOGETHER
        return {self._judge: gr.update(choices=choices, value=judge)} | self._sliders(record, judge)

    def _sliders(self, record: SoundRecord, judge: str) -> Updates:
        """Those of `judge`, where they stood for the check."""
        panel = record.get("panel")
        sliders = (self._absent, self._present, self._threshold)
        hidden: Updates = {self._problem: "", **{slider: gr.update(visible=False) for slider in sliders}}
        if panel and judge == TOGETHER:
            absent, present = panel["fit"]["cuts"]
            return {
                **hidden,
                self._absent: gr.update(value=absent, visible=True),
                self._present: gr.update(value=present, visible=True),
            }
        result = results_of(record).get(judge)
        if not result:
            return hidden
        low, high = _span(result)
        threshold = gr.update(
            value=result["threshold"],
            minimum=low,
            maximum=high,
            label=f"Threshold of {short_name(judge)}",
            info=f"In {result['unit']}.",
            visible=True,
        )
        return {**hidden, self._threshold: threshold}

    def _choose(self, desk: Desk, judge: str) -> Updates:
        record = desk.checked_sound
        if not record:
            return self._pane.drawn(desk)
        judged = record
        if judge != TOGETHER:
            judged = rejudge(record, judge, results_of(record)[judge]["threshold"])
        return self._show(desk, judged) | self._sliders(record, judge)

    def _try_cuts(self, desk: Desk, absent: float | None, present: float | None) -> Updates:
        record = desk.checked_sound
        if record and absent is not None and present is not None and 0 <= absent <= present <= 1:
            return self._show(desk, recut(record, [absent, present])) | {self._problem: ""}
        return {self._problem: NOT_CUTS}

    def _settle_cuts(self, keep: Callable[[float, float], float], desk: Desk, *typed: float | None) -> Updates:
        """The boxes end up showing the cuts that the verdicts have. `keep` picks the one that stays if they cross."""
        absent, present = (_within(cut, 0, 1) for cut in typed)
        if absent > present:
            absent = present = keep(absent, present)
        return self._try_cuts(desk, absent, present) | {self._absent: absent, self._present: present}

    def _move_threshold(self, desk: Desk, judge: str, threshold: float | None) -> Updates:
        record = desk.checked_sound
        if not record or judge not in results_of(record):
            return self._pane.drawn(desk)
        low, high = _span(results_of(record)[judge])
        problem = "" if threshold == _within(threshold, low, high) else f"The threshold goes from {low:g} to {high:g}."
        return self._show(desk, rejudge(record, judge, _within(threshold, low, high))) | {self._problem: problem}

    def _show(self, desk: Desk, judged: SoundRecord) -> Updates:
        desk.task.checked = desk.checked_sound
        desk.task.run = replace(desk.task.run, record=judged)
        return self._pane.kept(desk)


def fit_button(listeners: Component) -> gr.Button:
    """It changes every later verdict, so a public server has none. Returns its Stop, which is still to be drawn."""
    with gr.Accordion("Give CLAP a say", open=False):
        gr.Markdown(FIT)
        fit = gr.Button("Fit the chosen listeners")
        status = gr.HTML(elem_id="fit-result", apply_default_css=False)
    stop = stop_button("fit", "Stop the fit")
    fitting = fit.click(_fit, listeners, status, **PRIVATE, **lane("batches"))
    stop.click(partial(render, "fit", words="Nothing was changed."), None, status, cancels=fitting, **PRIVATE)
    return stop


def _fit(listeners: list[str]) -> Iterator[str]:
    yield render("fit", progress="Loading the listeners")
    try:
        for step in fit_to_esc10(listeners):
            if isinstance(step, Esc10Fit):
                yield render("fit", fit=step, words=str(step))
            else:
                done, total = step
                yield render("fit", progress=f"{done} of {total} mixtures done" if done else "Fetching the clips")
    except SecondOpinionError as error:
        yield render("fit", error=error)


def _slider(label: str) -> gr.Slider:
    return gr.Slider(0, 1, step=0.01, label=label, interactive=True, buttons=[])


def _span(result: Result) -> tuple[float, float]:
    levels = [*result["scale"], result["threshold"]]
    return min(levels), max(levels)


def _within(number: float | None, low: float, high: float) -> float:
    return min(max(number or 0, low), high)
