"""Controls that judge a finished check of sound again, with other cuts or one listener alone. No model runs."""

from dataclasses import replace
from functools import partial

import gradio as gr

from core.hearing.judge import recut, rejudge
from core.records.hear import SoundRecord, results_of
from core.render.wording import short_name
from demo.desk import Desk
from demo.forms import LATEST
from demo.pane import Pane, Updates

TOGETHER = "All listeners together"


class Judging:
    """Each move starts again from the record as it was checked, so the verdicts follow the controls in view."""

    def __init__(self, pane: Pane) -> None:
        self._pane = pane
        slider = partial(gr.Slider, 0, 1, step=0.01, interactive=True, buttons=[])
        with gr.Accordion("Be stricter or more lenient", open=False, elem_classes="judging"):
            self._judge = gr.Radio([], label="Who decides", interactive=True)
            self._absent = slider(label="Hallucinated under a chance of")
            self._present = slider(label="Supported from a chance of")
            self._threshold = slider(label="Threshold")
        cuts = [self._absent, self._present]
        outputs = [*pane.outputs, self._judge, *cuts, self._threshold]

        pane.settled.change(self._reset, pane.desk, outputs, **LATEST)
        self._judge.input(self._choose, [pane.desk, self._judge], outputs, **LATEST)
        self._absent.input(self._move_lower_cut, [pane.desk, *cuts], outputs, **LATEST)
        self._present.input(self._move_upper_cut, [pane.desk, *cuts], outputs, **LATEST)
        self._threshold.input(self._move_threshold, [pane.desk, self._judge, self._threshold], outputs, **LATEST)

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
        hidden: Updates = {slider: gr.update(visible=False) for slider in sliders}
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
        levels = [*result["scale"], result["threshold"]]
        threshold = gr.update(
            value=result["threshold"],
            minimum=min(levels),
            maximum=max(levels),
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

    def _move_lower_cut(self, desk: Desk, absent: float, present: float) -> Updates:
        """One cut pushes the other along."""
        if absent > present:
            return self._cut(desk, absent, absent) | {self._present: absent}
        return self._cut(desk, absent, present)

    def _move_upper_cut(self, desk: Desk, absent: float, present: float) -> Updates:
        if absent > present:
            return self._cut(desk, present, present) | {self._absent: present}
        return self._cut(desk, absent, present)

    def _cut(self, desk: Desk, absent: float, present: float) -> Updates:
        record = desk.checked_sound
        return self._show(desk, recut(record, [absent, present]) if record else None)

    def _move_threshold(self, desk: Desk, judge: str, threshold: float) -> Updates:
        record = desk.checked_sound
        return self._show(desk, rejudge(record, judge, threshold) if record else None)

    def _show(self, desk: Desk, judged: SoundRecord | None) -> Updates:
        if judged:
            desk.task.checked = desk.checked_sound
            desk.task.run = replace(desk.task.run, record=judged)
        return self._pane.drawn(desk)
