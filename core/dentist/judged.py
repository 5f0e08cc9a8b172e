"""Dentist with a judge, which classifies the question, asks and answers the sub-questions, and revises, all at once."""

from collections.abc import Generator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import chain
from typing import Any

from PIL.Image import Image

from core.claims import Finding, findings
from core.dentist.existence import known_names, label_for, one
from core.dentist.panel import SHORT, Detection
from core.dentist.record import Classified, Judged, Ready, Revised, Step
from core.english.answers import plain_words
from core.english.edits import edited
from core.english.sentences import capitalised
from core.judge.request import Inquiry
from core.models.adapters import WITNESSES
from core.models.roles import Detector, Subject
from core.records.dentist import Branch, Category
from core.steps import Noted


@dataclass
class JudgedCase:
    """An answer that a judge treats, in one request a round. The `witnesses` are heard, and move no verdict."""

    answer: str
    image: Image
    inquiry: Inquiry
    witnesses: Mapping[str, Any]
    mark_only: bool

    def ready(self) -> Ready:
        return Ready({"judge": self.inquiry.info} | {name: model.info for name, model in self.witnesses.items()}, None)

    def classify(self, branch: Branch) -> Classified:
        """Leave the class open, until the judge's reply gives it."""
        return Classified(None)

    def verify(self, category: Category | None, text: str) -> Generator[Step, None, Revised]:
        """Make one request. The notes and the witnesses speak only of the original answer."""
        for judgement in self.inquiry.decide(text, may_edit=not self.mark_only):
            yield Judged(judgement)
        if text == self.answer:
            yield from map(Noted, judgement.notes)
        if text == self.answer and self.witnesses:
            judgement = deepcopy(judgement)  # the last step's is in a record already
            for name, witness in self.witnesses.items():
                testify = _show_boxes if hasattr(witness, "find") else _show_replies
                testify(witness, capitalised(WITNESSES[name].called), self.image, findings(judgement.sentences))
            yield Judged(judgement)
        return Revised(edited(text, judgement.edits) if judgement.edits else text, judgement.edits)

    def agree(self, before: str, after: str) -> bool:
        return before == after


def _show_boxes(detector: Detector, called: str, image: Image, found: Sequence[Finding]) -> None:
    """Add to each claim what a detector finds of the everyday things that it names."""
    classes = detector.classes or list(known_names().values())
    named = [_labels_in(finding["claim"]["wording"], classes) for finding in found]
    sought = list(dict.fromkeys(chain(*named)))
    boxes = dict(zip(sought, detector.find(image, sought), strict=True)) if sought else {}
    for finding, labels in zip(found, named, strict=True):
        for label in labels:
            clear = [box for box in boxes[label] if box["score"] >= detector.cut]
            finding["boxes"] = [*finding.get("boxes", []), *clear]
            finding["reason"] += f" {called} finds {Detection(label, clear, 0.0).found}."


def _labels_in(wording: str, classes: Sequence[str]) -> list[str]:
    words = plain_words(wording)
    labels = (label_for(one(" ".join(words[:end])), classes) for end in range(1, len(words) + 1))
    return [label for label in dict.fromkeys(labels) if label]


def _show_replies(model: Subject, called: str, image: Image, found: Sequence[Finding]) -> None:
    """Add to each claim a second model's reply to the judge's sub-question."""
    asked = [finding for finding in found if finding["question"]]
    replies = model.look(image).answer_each([finding["question"] for finding in asked], SHORT)
    for finding, reply in zip(asked, replies, strict=True):
        finding["reason"] += f" {called} answers “{reply.text.rstrip('.')}”."
