"""Controls that judge a finished check of sound again, with other cuts or one listener alone. No model runs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import gradio as gr

from core.display.names import short_name
from core.hearing.judgement import recut, rejudge, results_of
from core.hearing.record import SoundRecord
from demo.desk import Desk, Job
from demo.forms import PRIVATE
from demo.pane import Pane, Updates

TOGETHER = "All listeners together"


class Judging:
    """Each move starts again from the record as it was checked, so the verdicts follow the controls in view."""

    def __init__(self, pane: Pane, job: Job, record: SoundRecord) -> None:
        self._pane = pane
        self._job = job
        self._record = record
        results = results_of(record)
        choices = [(f"{short_name(spec)} alone", spec) for spec in results]
        panel = record.get("panel")
        if panel:
            choices.insert(0, (TOGETHER, TOGETHER))
        first = TOGETHER if panel else record["listener"]

        with gr.Accordion("Be stricter or more lenient", open=False):
            self._judge = gr.Radio(choices, value=first, label="Who decides", interactive=True)
            self._sliders: dict[str, list[gr.Slider]] = {}
            if panel:
                absent, present = panel["fit"]["cuts"]
                self._sliders[TOGETHER] = [
                    gr.Slider(0, 1, absent, step=0.01, label="Hallucinated under a chance of", interactive=True),
                    gr.Slider(0, 1, present, step=0.01, label="Supported from a chance of", interactive=True),
                ]
            for spec, result in results.items():
                slider = partial(gr.Slider, step=0.01, info=f"In {result['unit']}", interactive=True)
                label = f"Threshold of {short_name(spec)}"
                self._sliders[spec] = [
                    slider(*result["scale"], result["threshold"], label=label, visible=spec == first)
                ]

        self._all = [slider for sliders in self._sliders.values() for slider in sliders]
        for control in [self._judge, *self._all]:
            move: Callable[..., Updates] = partial(self._move, control)
            inputs = [pane.desk, self._judge, *self._all]
            control.input(move, inputs, [*pane.outputs, *self._all], trigger_mode="always_last", **PRIVATE)

    def _move(self, moved: gr.Radio | gr.Slider, desk: Desk, judge: str, *values: float) -> Updates:
        sliders = self._sliders[judge]
        levels = [value for slider, value in zip(self._all, values, strict=True) if slider in sliders]
        updates: Updates = {}
        if moved is self._judge:
            updates = {slider: gr.update(visible=slider in sliders) for slider in self._all}
        if levels[0] > levels[-1]:  # one cut pushes the other along
            mover = 0 if moved is sliders[0] else 1
            levels = [levels[mover]] * 2
            updates[sliders[1 - mover]] = levels[mover]
        judged = recut(self._record, levels) if judge == TOGETHER else rejudge(self._record, judge, levels[0])
        self._job.run = replace(self._job.run, record=judged)
        return self._pane.drawn(desk) | updates
