"""The panel: the model under test and the other witnesses, as they testify about one image. Nothing is asked twice."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import cast

import numpy as np
from PIL import Image

from core import fits
from core.chances import logit_of
from core.claims import Claim
from core.dentist import calibration
from core.dentist.existence import label_for
from core.english.answers import yes_or_no
from core.english.sentences import capitalised, listed
from core.english.words import plural
from core.models.roles import Box, Decoding, Detector, Reply, Subject, View
from core.models.witnesses import WITNESSES
from core.records.dentist import Calibration

MODEL, VQA, DETECTOR = "model", "vqa", "detector"
STEP_BY_STEP = "Let's think step by step. {}"
YES_OR_NO = "{} Answer yes or no."
IN_A_WORD = "{} Give a very brief answer."
SHORT = Decoding(max_new_tokens=32)
BLANK = Image.new("RGB", (512, 512), "gray")
WORDED_LOGIT = 3.0  # what a yes or a no counts for, from a server that gives no log-probabilities
LEAST_SCORE = 0.001  # a detector's scores nearer than this to 0 or 1 say no more
UNDECIDED = 0.4  # a model whose logit is nearer than this to 0 takes no side
SURELY_THERE = 0.9  # of the way from a detector's cut to 1
MARGIN = 0.15  # of a box's size, on each side of its crop
MOST_CROPS = 3
LARGE_SIDE = 1500  # pixels; the models see a third of that at most
WIDE = 2.5  # the ratio of an image's sides from which squeezing it into a square loses objects
MOST_TILES = 16
TILE_OVERLAP = 0.3
PLAIN = 8  # of 255; a tile whose colours vary no more than this is empty

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of an image's size."""
WHOLE: Edges = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Detection:
    """The detector's evidence for one name."""

    label: str
    """The class that it looked for, such as "dog" for a pug."""
    boxes: list[Box]
    """Those at or over its cut."""
    logit: float
    """Of its best box, less that of its cut, so that detectors share a scale.

    For a narrower name it is at most 0: no person means no girl, but a person need not be one.
    """

    @property
    def found(self) -> str:
        """Such as "no dog" or "2 dogs"."""
        count = len(self.boxes)
        return f"{count} {plural(self.label)}" if count > 1 else f"{'one' if count else 'no'} {self.label}"


@dataclass(frozen=True)
class Testimony:
    """What the witnesses said on one yes-or-no question."""

    reply: str
    """The model's words."""
    logit: float | None = None
    """Of yes, from every witness; None if none said yes or no."""
    sides: dict[str, bool | None] = field(default_factory=dict)
    """Each witness's yes or no; None if it is undecided."""
    is_measured: bool = False
    """Whether `logit` comes from scores, and not from the model's words alone."""
    detection: Detection | None = None
    where: str = ""
    """How it was got, if not by asking about the whole image."""

    @property
    def has_second_model(self) -> bool:
        return VQA in self.sides

    @property
    def is_yes(self) -> bool:
        return self.logit is not None and self.logit > 0 and False not in self.sides.values()

    @property
    def account(self) -> str:
        """Who said what, without a full stop."""
        words = {True: "yes", False: "no", None: "maybe"}
        text = who_said({name: words[side] for name, side in self.sides.items() if name != DETECTOR})
        if self.detection:
            text += f"{', and' if text else ''} {WITNESSES[DETECTOR].called} finds {self.detection.found}"
        return capitalised(f"{text} {self.where}".strip())


class Interview:
    """A model's replies about one image, each got once, however the question is spaced or capitalised."""

    def __init__(self, view: View, closed_form: str = "{}") -> None:
        self.view = view
        self.closed_form = closed_form
        self._weighed: dict[str, Reply] = {}
        self._written: dict[str, str] = {}

    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        """Answer yes-or-no questions, all in one pass."""
        new = {_key(question): question for question in questions if _key(question) not in self._weighed}
        if new:
            replies = self.view.weigh([self.closed_form.format(question) for question in new.values()])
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
class Panel:
    """The source of all evidence about one image. With `face_value`, as published, every reply is believed."""

    model: Subject
    image: Image.Image
    decoding: Decoding = field(default_factory=Decoding)
    calibration: Calibration | None = None
    witnesses: Mapping[str, Subject | Detector] = field(default_factory=dict)
    face_value: bool = False
    edges: Edges = WHOLE
    """Where `image` lies in the user's, if it is a part of that."""

    def __post_init__(self) -> None:
        self._detections: dict[str, Detection | None] = {}
        self._parts: dict[Edges, Panel] = {}
        self._reasoned: dict[str, Reply] = {}
        self.detector = cast(
            Detector | None, next((one for one in self.witnesses.values() if hasattr(one, "find")), None)
        )

    @cached_property
    def view(self) -> View:
        return self.model.look(self.image)

    @cached_property
    def interview(self) -> Interview:
        return Interview(self.view, YES_OR_NO)

    @cached_property
    def others(self) -> dict[str, Interview]:
        """The other witnesses that answer questions, by name."""
        return {name: Interview(one.look(self.image)) for name, one in self.witnesses.items() if hasattr(one, "look")}

    @property
    def second(self) -> Interview | None:
        return self.others.get(VQA)

    def prepare(self, questions: Sequence[str], names: Iterable[str] = ()) -> None:
        """Ask yes-or-no questions together, so that they share one pass through each model."""
        if questions:
            for interview in (self.interview, *self.others.values()):
                interview.weigh(questions)
            self._look_for(names)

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

    def openly(self, question: str) -> dict[str, str]:
        """Each model's short reply to an open question."""
        replies = {MODEL: self.briefly(IN_A_WORD.format(question))}
        return replies | {name: other.briefly([question])[0] for name, other in self.others.items()}

    def logits(self, question: str, name: str = "") -> dict[str, float]:
        """Each witness's own logit of yes, if it gave one. The detector is asked whether `name` is there."""
        reply = self.interview.weigh([question])[0]
        said = yes_or_no(reply.text)
        logits = {}
        if said is not None:
            logits[MODEL] = (WORDED_LOGIT if said else -WORDED_LOGIT) if reply.logit is None else reply.logit
        logits |= {who: other.weigh([question])[0].logit or 0.0 for who, other in self.others.items()}
        if detection := self.detection(name):
            logits[DETECTOR] = detection.logit
        return logits

    def weigh(self, question: str, name: str = "", may_detect: bool = True) -> Testimony:
        """The testimony on a yes-or-no question, which asks whether `name` is there, if that is given."""
        reply = self.interview.weigh([question])[0]
        logits = self.logits(question, name if may_detect else "")
        sides = {who: None if abs(logit) < UNDECIDED else logit > 0 for who, logit in logits.items()}
        if MODEL in logits and reply.logit is not None:
            logits[MODEL] = calibration.for_claim(self.calibration, reply.logit)
            if sides[MODEL] and logits[MODEL] < 0:  # it says yes to most things
                sides[MODEL] = None
        if not logits.keys() - {DETECTOR}:
            return Testimony(reply.text)
        specs = {who: self.witnesses[who].info["spec"] for who in logits if who != MODEL}
        fused = logits.get(MODEL, 0.0)
        if fit := calibration.fit_for(self.calibration, "object" if name else "clause", specs):
            fused = fits.logit(fit["weights"], logits | {MODEL: calibration.bounded(fused)})
        is_measured = reply.logit is not None or list(logits) != [MODEL]
        return Testimony(reply.text, fused, sides, is_measured, self.detection(name) if may_detect else None)

    def weigh_against_blank(self, question: str) -> Testimony:
        """The model's testimony, less its habit of saying yes to this question whatever the image."""
        testimony = self.weigh(question)
        on_image = self.interview.weigh([question])[0].logit
        if not self.calibration or on_image is None or (on_blank := self.on_blank(question)) is None:
            return testimony
        logit = calibration.for_question(self.calibration, on_image, on_blank)
        return replace(testimony, logit=logit, sides={MODEL: logit > 0}, where="after calibration")

    def on_blank(self, question: str) -> float | None:
        return self._blank.weigh([question])[0].logit

    def detection(self, name: str) -> Detection | None:
        """None if there is no detector, or it does not know the name. Its boxes are placed in the user's image."""
        self._look_for([name])
        return self._detections.get(name)

    def boxes(self, name: str) -> list[Box]:
        detection = self.detection(name)
        return detection.boxes if detection else []

    def present(self, claims: Sequence[Claim]) -> dict[str, bool]:
        """Each class that the detector is sure of, and whether it is among the `claims`."""
        if not (self.detector and self.detector.classes):
            return {}
        classes, cut = self.detector.classes, self.detector.cut
        named = {label_for(claim["object"], classes) for claim in claims if not claim["negated"]}
        found = zip(classes, self.detector.find(self.image, classes), strict=True)
        return {name: name in named for name, boxes in found if boxes[0]["score"] >= cut + SURELY_THERE * (1 - cut)}

    def crops(self, name: str) -> Iterator[Interview]:
        """The second model, shown each of the detector's best boxes in turn."""
        for box in self.boxes(name)[:MOST_CROPS]:
            left, top, right, bottom = box["edges"]
            across, down = MARGIN * (right - left), MARGIN * (bottom - top)
            edges = (max(0, left - across), max(0, top - down), min(1, right + across), min(1, bottom + down))
            if second := self._part(edges).second:
                yield second

    def tiles(self, question: str) -> list["Panel"]:
        """The tiles of a large or wide image that are worth a look. The second model, which is quick, picks one."""
        parts = [self._part(edges) for edges in _tiling(*self.image.size)]
        parts = [part for part in parts if np.ptp(np.asarray(part.image), axis=(0, 1)).max() > PLAIN]
        if not (parts and self.second):
            return parts
        logits = [part.second.weigh([question])[0].logit or 0.0 for part in parts if part.second]
        return [parts[int(np.argmax(logits))]] if max(logits) > 0 else []

    @cached_property
    def lines(self) -> list[Box]:
        """The text in the image."""
        from core.models.ocr import read_text  # slow to import, and few answers quote any

        return read_text(self.image)

    @cached_property
    def _blank(self) -> Interview:
        return Interview(self.model.look(BLANK), YES_OR_NO)

    def _look_for(self, names: Iterable[str]) -> None:
        if not self.detector:
            return
        new = {name: label_for(name, self.detector.classes) for name in names if name and name not in self._detections}
        labels = sorted(set(filter(None, new.values())))
        found = dict(zip(labels, self.detector.find(self.image, labels), strict=True)) if labels else {}
        for name, label in new.items():
            self._detections[name] = (
                _detection(name, label, found[label], self.detector.cut, self.edges) if label else None
            )

    def _part(self, edges: Edges) -> "Panel":
        if edges not in self._parts:
            left, top, right, bottom = (
                round(edge * side) for edge, side in zip(edges, self.image.size * 2, strict=True)
            )
            image = self.image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
            self._parts[edges] = replace(self, image=image, edges=edges)
        return self._parts[edges]


def who_said(says: Mapping[str, str], verb: str = "say") -> str:
    """Put each witness's words in a sentence, such as "The model and BLIP say red"."""
    parts = []
    for words in dict.fromkeys(says.values()):
        names = ["the model" if name == MODEL else WITNESSES[name].called for name in says if says[name] == words]
        parts.append(f"{listed(names)} {verb if names[1:] else verb + 's'} {words}")
    return capitalised(listed(parts))


def _detection(name: str, label: str, found: Sequence[Box], cut: float, within: Edges) -> Detection:
    best = max((box["score"] for box in found), default=0.0)
    corner, size = np.tile(within[:2], 2), np.tile(np.subtract(within[2:], within[:2]), 2)
    sure = [box for box in found if box["score"] >= cut]
    boxes: list[Box] = [{**box, "edges": (corner + size * box["edges"]).round(4).tolist()} for box in sure]
    logit = logit_of(best, LEAST_SCORE) - logit_of(cut, LEAST_SCORE)
    return Detection(label, boxes, logit if label == name else min(logit, 0.0))


def _tiling(width: int, height: int) -> list[Edges]:
    """A row or column of tiles for a long image, four for a large one, and none for any other."""
    ratio = max(width, height) / min(width, height)
    if ratio >= WIDE:
        count = min(math.ceil(ratio), MOST_TILES)
        columns, rows = (count, 1) if width > height else (1, count)
    elif max(width, height) >= LARGE_SIDE:
        columns = rows = 2
    else:
        return []
    return [(left, top, right, bottom) for (left, right), (top, bottom) in product(_strips(columns), _strips(rows))]


def _strips(count: int) -> list[tuple[float, float]]:
    """Where each of some equal, overlapping strips starts and ends."""
    size = 1 / (count - (count - 1) * TILE_OVERLAP)
    return [(start, start + size) for start in np.linspace(0, 1 - size, count).tolist()]


def _key(question: str) -> str:
    return " ".join(question.lower().split())
