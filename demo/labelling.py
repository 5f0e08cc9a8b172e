"""Controls for labelling the sentences of a finished check of sound."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

import gradio as gr

from core.claims import Type
from core.hearing.training.labels import Label, to_label_file
from core.records import Fingerprint
from core.records.hear import TYPES
from demo.desk import Desk
from demo.forms import LATEST, PRIVATE
from demo.markup import render
from demo.pane import Download, Pane, download_button

ON_CHANGE = """element.addEventListener("change", ({ target }) => {
    trigger("input", { sentence: target.dataset.sentence, choice: target.value });
});"""


Choice = Literal["right", "wrong", Type]


@dataclass
class Labels:
    """They add up over clips. A clip is known by its SHA-256, since two may have one name."""

    choices: dict[tuple[str, str], Choice] = field(default_factory=dict)
    """By clip and sentence."""
    names: dict[str, str] = field(default_factory=dict)
    """Of each clip, as it was uploaded."""

    def set(self, clip: Fingerprint, sentence: str, choice: Choice) -> None:
        self.names[clip["sha256"]] = clip["name"]
        self.choices[clip["sha256"], sentence] = choice

    def get(self, clip: Fingerprint, sentence: str) -> Choice | None:
        return self.choices.get((clip["sha256"], sentence))

    def renamed(self) -> dict[str, str]:
        """New names for the clips that share one, numbered in the order in which they were labelled."""
        totals = Counter(self.names.values())
        seen: Counter[str] = Counter()
        names = {}
        for clip, name in self.names.items():
            if totals[name] > 1:
                seen[name] += 1
                names[clip] = f"{Path(name).stem}-{seen[name]}-{clip[:6]}{Path(name).suffix}"
        return names

    def to_csv(self) -> str:
        names = self.names | self.renamed()
        labels = []
        for (clip, sentence), choice in self.choices.items():
            kind = None if choice == "right" or choice == "wrong" else choice
            labels.append(Label(Path(names[clip]), sentence, choice != "right", kind))
        return to_label_file(labels)


def build(pane: Pane) -> None:
    """The labels so far can be saved whatever the tab shows, even after a run that failed."""
    labels = gr.State(Labels())
    with gr.Accordion("Label sentences, for training", open=False, elem_classes="labelling"):
        choices = gr.HTML(js_on_load=ON_CHANGE, apply_default_css=False)
        tally = gr.HTML(_tally(Labels()), apply_default_css=False)
        download_button("Download the labels", _label_file, labels)
    pane.settled.change(_choices, [pane.desk, labels], choices, **LATEST)
    choices.input(_label, [pane.desk, labels], tally, trigger_mode="multiple", **PRIVATE)


def _choices(desk: Desk, labels: Labels) -> str:
    record = desk.checked_sound
    if not record:
        return ""
    clip = record.get("soundtrack") or record["input"]
    texts = [sentence["text"] for sentence in record["sentences"]]
    # A label has no question, so a bare "Yes." would mean nothing.
    given = {text: labels.get(clip, text) for text in texts if " " in text}
    return render("choices", run=desk.task.id, given=given, TYPES=TYPES)


def _label(chosen: gr.EventData, desk: Desk, labels: Labels) -> str:
    record = desk.checked_sound
    if record and chosen.choice in get_args(Choice):
        labels.set(record.get("soundtrack") or record["input"], str(chosen.sentence), chosen.choice)
    return _tally(labels)


def _tally(labels: Labels) -> str:
    return render("tally", labels=labels)


def _label_file(labels: Labels) -> Download:
    if not labels.choices:
        raise gr.Error("Label a sentence first.", print_exception=False)
    return {"name": "labels.csv", "text": labels.to_csv()}
