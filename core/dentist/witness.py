"""Put sub-questions to the model under test and to the detector. Nothing is asked twice."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from PIL import Image

from core.dentist import calibration
from core.dentist.sub_questions import SubQuestion
from core.english.answers import yes_or_no
from core.english.words import read_classes
from core.models.roles import Box, Decoding, Detector, Reply, Subject, View
from core.records.dentist import Calibration, Check

STEP_BY_STEP = "Let's think step by step. {}"
YES_OR_NO = "{} Answer yes or no."
SHORT = Decoding(max_new_tokens=32)
BLANK = Image.new("RGB", (512, 512), "gray")
CLASS_NAMES = Path(__file__).with_name("class_names.txt")
WORDED_LOGIT = 3.0  # what a yes or a no counts for, from a server that gives no log-probabilities
LEAST_SCORE = 0.001  # a detector's scores nearer than this to 0 or 1 say no more


@dataclass(frozen=True)
class Detection:
    """The detector's evidence for one name."""

    label: str
    """The class that it looked for, such as "dog" for a pug."""
    boxes: list[Box]
    """Those at or over its cut."""
    logit: float
    """Of its best box, less that of its cut, so that detectors share a scale."""


@dataclass(frozen=True)
class Testimony:
    """What the witnesses said on one yes-or-no question."""

    reply: str
    logit: float | None = None
    """Of yes, from every witness; None if the reply was neither yes nor no."""
    is_measured: bool = False
    """Whether that comes from scores, and not from the reply's words alone."""
    detection: Detection | None = None


class Interview:
    """A model's replies about one image, each got once, however the question is spaced or capitalised."""

    def __init__(self, view: View) -> None:
        self.view = view
        self._weighed: dict[str, Reply] = {}
        self._written: dict[str, str] = {}

    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        """Answer yes-or-no questions, all in one pass."""
        new = {_key(question): question for question in questions if _key(question) not in self._weighed}
        if new:
            replies = self.view.weigh([YES_OR_NO.format(question) for question in new.values()])
            self._weighed.update(zip(new, replies, strict=True))
        return [self._weighed[_key(question)] for question in questions]

    def briefly(self, questions: Sequence[str]) -> list[str]:
        """Answer in the model's own words."""
        new = {_key(question): question for question in questions if _key(question) not in self._written}
        if new:
            replies = self.view.answer_each(list(new.values()), SHORT)
            self._written.update(zip(new, (reply.text for reply in replies), strict=True))
        return [self._written[_key(question)] for question in questions]


@dataclass
class Witness:
    """The source of all evidence about one image. With `face_value`, as published, every reply is believed."""

    model: Subject
    image: Image.Image
    decoding: Decoding = field(default_factory=Decoding)
    calibration: Calibration | None = None
    detector: Detector | None = None
    face_value: bool = False

    def __post_init__(self) -> None:
        self.view = self.model.look(self.image)
        self.interview = Interview(self.view)
        self._detections: dict[str, Detection | None] = {}
        self._reasoned: dict[str, Reply] = {}
        self._reported: set[str] = set()

    def ask(self, sub_questions: Sequence[SubQuestion]) -> Iterator[tuple[Check, bool]]:
        """The check of each sub-question that is worth asking, and whether it is new to this run."""
        closed = [asked for asked in sub_questions if asked.is_closed and not self.face_value]
        # Asked together, these share one pass through each model.
        self.interview.weigh([asked.text for asked in closed])
        self._look_for(asked.sought for asked in closed)
        self.interview.briefly([asked.text for asked in sub_questions if asked not in closed])
        absent = {asked.about for asked in closed if asked.is_premise and asked.judge(self)["verdict"] == "refuted"}
        for asked in sub_questions:
            if absent.intersection(asked.presupposes):
                continue
            is_new = _key(asked.text) not in self._reported
            self._reported.add(_key(asked.text))
            yield asked.judge(self) if asked in closed else asked.stated(self.briefly(asked.text)), is_new

    def reason(self, question: str) -> Iterator[Reply]:
        """The model's steps, as they grow."""
        if question in self._reasoned:
            yield self._reasoned[question]
            return
        for reply in self.view.answer(STEP_BY_STEP.format(question), self.decoding):
            self._reasoned[question] = reply
            yield reply

    def briefly(self, question: str) -> str:
        return self.interview.briefly([question])[0]

    def weigh(self, question: str, name: str = "") -> Testimony:
        """The evidence on a yes-or-no question. If it asks whether `name` is there, the detector has a say."""
        reply = self.interview.weigh([question])[0]
        said = yes_or_no(reply.text)
        if said is None:
            return Testimony(reply.text)
        if reply.logit is None:
            logit = WORDED_LOGIT if said else -WORDED_LOGIT
        else:
            logit = calibration.for_claim(self.calibration, reply.logit)
        detection = self.detection(name)
        if not (self.detector and detection):
            return Testimony(reply.text, logit, reply.logit is not None)
        joint = calibration.joint_for(self.calibration, self.detector.info["spec"])
        return Testimony(reply.text, calibration.with_detector(joint, logit, detection.logit), True, detection)

    def weigh_against_blank(self, question: str) -> Testimony:
        """The model's evidence, less its habit of saying yes to this question whatever the image."""
        evidence = self.weigh(question)
        on_image = self.interview.weigh([question])[0].logit
        if not self.calibration or on_image is None or evidence.logit is None:
            return evidence
        on_blank = self._blank.weigh([question])[0].logit
        if on_blank is None:
            return evidence
        return replace(evidence, logit=calibration.for_question(self.calibration, on_image, on_blank))

    def preference(self, question: str, over: str) -> float:
        """The logits by which the model is readier to affirm one question than another."""
        one, other = self.weigh(question).logit, self.weigh(over).logit
        return 0.0 if one is None or other is None else one - other

    def detection(self, name: str) -> Detection | None:
        """None if there is no detector, or it does not know the name."""
        self._look_for([name])
        return self._detections.get(name)

    def boxes(self, name: str) -> list[Box]:
        detection = self.detection(name)
        return detection.boxes if detection else []

    @cached_property
    def _blank(self) -> Interview:
        return Interview(self.model.look(BLANK))

    def _look_for(self, names: Iterable[str]) -> None:
        new = sorted(set(filter(None, names)) - set(self._detections))
        if self.detector and new:
            self._detections |= dict.fromkeys(new) | detections(self.detector, self.image, new)


def detections(detector: Detector, image: Image.Image, names: Sequence[str]) -> dict[str, Detection]:
    """For those of the names that the detector knows."""
    labels = {name: label for name in names if (label := label_for(name, detector.classes))}
    wanted = sorted(set(labels.values()))
    if not wanted:
        return {}
    found = dict(zip(wanted, detector.find(image, wanted), strict=True))
    return {name: _detection(label, found[label], detector.cut) for name, label in labels.items()}


def label_for(name: str, classes: Sequence[str] | None) -> str | None:
    """The class that a name, or else its longest known ending, is a kind of: a "city bus" is a bus.

    Nearness in meaning will not do: it takes a bathroom for a toilet, and then denies the bathroom.
    """
    if classes is None:
        return name
    words = name.split()
    for first in range(len(words)):
        ending = " ".join(words[first:])
        if ending in classes:
            return ending
        if label := _labels().get(ending):
            return label if label in classes else None
    return None


def _detection(label: str, boxes: list[Box], cut: float) -> Detection:
    best = max((box["score"] for box in boxes), default=0.0)
    return Detection(label, [box for box in boxes if box["score"] >= cut], _logit(best) - _logit(cut))


def _logit(score: float) -> float:
    score = max(LEAST_SCORE, min(1 - LEAST_SCORE, score))
    return math.log(score / (1 - score))


@cache
def _labels() -> dict[str, str]:
    return read_classes(CLASS_NAMES)


def _key(question: str) -> str:
    return " ".join(question.lower().split())
