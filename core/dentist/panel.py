"""The panel: the model under test and the other witnesses, as they testify about one image. Nothing is asked twice."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import cast

import numpy as np
from PIL import Image

from core import fits
from core.claims import Claim
from core.dentist import calibration
from core.dentist.existence import label_for
from core.english.answers import yes_or_no
from core.english.sentences import capitalised, listed
from core.english.words import plural
from core.models.adapters import WITNESSES
from core.models.roles import Box, Decoding, Detector, Reply, Subject, View, logit_of
from core.records.dentist import Calibration

MODEL, VQA, DETECTOR = "model", "vqa", "detector"
STEP_BY_STEP = "Let's think step by step. {}"
YES_OR_NO = "{} Answer yes or no."
IN_A_WORD = "{} Give a very brief answer."
SHORT = Decoding(max_new_tokens=32)
BLANK = Image.new("RGB", (512, 512), "gray")
WORDED_LOGIT = 5.0  # what a yes or a no counts for, from a server that gives no log-probabilities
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
PHOTOGRAPH = "Is this a photograph?"
PHOTOGRAPH_FROM = 0.5  # logits; the small model gives charts about -1, and photographs about 2
FEWEST_LINES = 4  # of text, in a picture that is there to be read

Edges = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of an image's size."""


@dataclass(frozen=True)
class Detection:
    """The detector's evidence for one name."""

    label: str
    """The class that it looked for, such as "dog" for a pug."""
    boxes: list[Box]
    """The boxes at or over its cut."""
    logit: float
    """The logit of its best box, less that of its cut, so that detectors share a scale.

    For a narrower name it is at most 0: no person means no girl, but a person need not be one.
    """

    @property
    def found(self) -> str:
        """What was found, such as "no dog" or "2 dogs"."""
        count = len(self.boxes)
        return f"{count} {plural(self.label)}" if count > 1 else f"{'one' if count else 'no'} {self.label}"


@dataclass(frozen=True)
class Testimony:
    """What the witnesses said on one yes-or-no question."""

    cuts: Sequence[float] = ()
    """The cuts of the fit that gave `logit`."""
    logit: float | None = None
    """The logit of yes, from every witness; None if none said yes or no."""
    sides: dict[str, bool | None] = field(default_factory=dict)
    """Each witness's yes or no; None if it is undecided."""
    is_measured: bool = False
    """Whether `logit` comes from scores, and not from the model's words alone."""
    detection: Detection | None = None
    where: str = ""
    """How it was got, if not by asking about the whole image."""
    votes: Sequence[bool | None] = ()
    """The sides that count: those of the fitted witnesses, or only that of a trusted model."""

    def agree_on(self, side: bool) -> bool:
        """Tell whether enough witnesses take a side for it to condemn a claim: two, or the only one with a vote."""
        return self.votes.count(side) >= min(2, len(self.votes))

    def bear_out(self, side: bool) -> bool:
        """Tell whether a witness takes a side, and none takes the other."""
        return side in self.votes and (not side) not in self.votes

    @property
    def is_yes(self) -> bool:
        return self.logit is not None and self.logit > 0 and self.bear_out(True)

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
        self._written: dict[str, Reply] = {}

    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        """Answer yes-or-no questions, all in one pass."""
        return _once(self._weighed, questions, lambda new: self.view.weigh(list(map(self.closed_form.format, new))))

    def logits(self, questions: Sequence[str]) -> list[float | None]:
        """Give the logit of yes for each question, or None where the reply is neither a yes nor a no."""
        worded = {True: WORDED_LOGIT, False: -WORDED_LOGIT, None: None}
        return [worded[yes_or_no(one.text)] if one.logit is None else one.logit for one in self.weigh(questions)]

    def briefly(self, questions: Sequence[str]) -> list[str]:
        """Answer in the model's own words."""
        return [reply.text for reply in _once(self._written, questions, lambda new: self.view.answer_each(new, SHORT))]


@dataclass
class Panel:
    """The source of all evidence about one image. With `face_value`, as published, every reply is believed."""

    model: Subject
    image: Image.Image
    decoding: Decoding = field(default_factory=Decoding)
    calibration: Calibration | None = None
    witnesses: Mapping[str, Subject | Detector] = field(default_factory=dict)
    face_value: bool = False
    is_trusted: bool = False
    """Whether the model is an endpoint or a function with no calibration, whose word counts for most."""
    edges: Edges = (0.0, 0.0, 1.0, 1.0)
    """Where `image` lies in the user's, if it is a part of that."""

    def __post_init__(self) -> None:
        self._detections: dict[str, Detection | None] = {}
        self._parts: dict[Edges, Panel] = {}
        self._reasoned: dict[str, Reply] = {}
        self.detector = cast(
            Detector | None, next((one for one in self.witnesses.values() if hasattr(one, "find")), None)
        )

    @cached_property
    def interview(self) -> Interview:
        return Interview(self.model.look(self.image), YES_OR_NO)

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
        """Yield the model's steps, as they grow."""
        if question in self._reasoned:
            yield self._reasoned[question]
            return
        for reply in self.interview.view.answer(STEP_BY_STEP.format(question), self.decoding):
            self._reasoned[question] = reply
            yield reply

    def briefly(self, question: str) -> str:
        return self.interview.briefly([question])[0]

    def ask_openly(self, question: str) -> dict[str, str]:
        """Get the short replies of the model and of the second model to an open question."""
        replies = {MODEL: self.briefly(IN_A_WORD.format(question))}
        if self.second and not self.is_trusted:
            replies[VQA] = self.second.briefly([question])[0]
        return replies

    def logits(self, question: str, name: str = "") -> dict[str, float]:
        """Give each witness's own logit of yes, if it gave one. The detector is asked whether `name` is there."""
        interviews = {MODEL: self.interview, **self.others}
        logits = {who: interview.logits([question])[0] for who, interview in interviews.items()}
        if detection := self.detection(name):
            logits[DETECTOR] = detection.logit
        return {who: logit for who, logit in logits.items() if logit is not None}

    def weigh(self, question: str, name: str = "") -> Testimony:
        """Take the testimony on a yes-or-no question, which asks whether `name` is there, if that is given."""
        logits = self.logits(question, name)
        if not logits.keys() - {DETECTOR}:
            return Testimony()
        sides = {who: None if abs(logit) < UNDECIDED else logit > 0 for who, logit in logits.items()}
        own = calibration.for_claim(self.calibration, logits[MODEL]) if MODEL in logits else 0.0
        if sides.get(MODEL) and own < 0:  # it says yes to most things
            sides[MODEL] = None
        testimony = Testimony(
            logit=own,
            cuts=self.cuts("claim"),
            sides=sides,
            votes=[sides.get(MODEL)],
            is_measured=self.interview.weigh([question])[0].logit is not None,
            detection=self.detection(name),
        )
        if self.is_trusted and sides.get(MODEL) is not None and list(sides.values()).count(not sides[MODEL]) < 2:
            return testimony
        specs = {who: self.witnesses[who].info["spec"] for who in logits if who != MODEL}
        if fit := calibration.fit_for(self.calibration, "object" if name else "clause", specs):
            fused = fits.logit(fit["weights"], logits | {MODEL: calibration.bounded(own)})
            votes = [side for who, side in sides.items() if who in fit["weights"]]
            return replace(testimony, logit=fused, cuts=fit["cuts"], is_measured=True, votes=votes)
        return testimony

    def cuts(self, fit: str) -> list[float]:
        return (self.calibration or calibration.shipped())["fits"][fit]["cuts"]

    @cached_property
    def cannot_judge(self) -> str:
        """What the image is, if it is a chart or the like, which the built-in witnesses cannot read."""
        if self.face_value or self.is_photograph or len(self.lines) < FEWEST_LINES:
            return ""
        return "a chart or a document"

    @cached_property
    def is_photograph(self) -> bool:
        """Whether the image is of the one sort that the built-in witnesses know well. A trusted model knows any."""
        if self.is_trusted:
            return True
        (logit,) = self.interview.logits([PHOTOGRAPH])
        return logit is None or logit >= PHOTOGRAPH_FROM

    def weigh_against_blank(self, question: str) -> Testimony:
        """Take the model's testimony, less its habit of saying yes to this question whatever the image."""
        testimony = self.weigh(question)
        on_image = self.interview.weigh([question])[0].logit
        if not self.calibration or on_image is None or (on_blank := self.blank.weigh([question])[0].logit) is None:
            return testimony
        logit = fits.logit(
            self.calibration["fits"]["question"]["weights"], {"on_image": on_image, "on_blank": on_blank}
        )
        return replace(testimony, logit=logit, sides={MODEL: logit > 0}, votes=[logit > 0], where="after calibration")

    def detection(self, name: str) -> Detection | None:
        """Give the detector's evidence for a name, if it knows it. Its boxes are placed in the user's image."""
        self._look_for([name])
        return self._detections.get(name)

    def boxes(self, name: str) -> list[Box]:
        detection = self.detection(name)
        return detection.boxes if detection else []

    def present(self, claims: Sequence[Claim]) -> dict[str, bool]:
        """Tell of each class that the detector is sure of whether it is among the `claims`."""
        if not (self.detector and self.detector.classes):
            return {}
        classes, cut = self.detector.classes, self.detector.cut
        named = {label_for(claim["object"], classes) for claim in claims if not claim["negated"]}
        found = zip(classes, self.detector.find(self.image, classes), strict=True)
        return {name: name in named for name, boxes in found if boxes[0]["score"] >= cut + SURELY_THERE * (1 - cut)}

    def is_seen_close_up(self, name: str, question: str) -> bool:
        """Tell whether the second model says yes of any of the best boxes that the detector draws around a thing."""
        for box in self.boxes(name)[:MOST_CROPS]:
            left, top, right, bottom = box["edges"]
            across, down = MARGIN * (right - left), MARGIN * (bottom - top)
            edges = (max(0, left - across), max(0, top - down), min(1, right + across), min(1, bottom + down))
            if (second := self.part(edges).second) and (second.logits([question])[0] or 0.0) > 0:
                return True
        return False

    def tiles(self, question: str) -> list["Panel"]:
        """Give the tiles of a large or wide image that are worth a look. The quick second model picks one."""
        parts = [self.part(edges) for edges in _tiling(*self.image.size)]
        parts = [part for part in parts if np.ptp(np.asarray(part.image), axis=(0, 1)).max() > PLAIN]
        if not (parts and self.second):
            return parts
        logits = [part.second.logits([question])[0] or 0.0 for part in parts if part.second]
        return [parts[int(np.argmax(logits))]] if max(logits) > 0 else []

    @cached_property
    def lines(self) -> list[Box]:
        """The text in the image."""
        from core.models.ocr import read_text  # slow to import, and few answers quote any

        return read_text(self.image)

    @cached_property
    def blank(self) -> Interview:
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

    def part(self, edges: Edges) -> "Panel":
        if edges not in self._parts:
            left, top, right, bottom = (
                round(edge * side) for edge, side in zip(edges, (*self.image.size, *self.image.size), strict=True)
            )
            image = self.image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
            self._parts[edges] = replace(self, image=image, edges=edges)
        return self._parts[edges]


def who_said(says: Mapping[str, str], verb: str = "say") -> str:
    """Put each witness's words in a sentence, such as "the model and BLIP say red"."""
    parts = []
    for words in dict.fromkeys(says.values()):
        names = ["the model" if name == MODEL else WITNESSES[name].called for name in says if says[name] == words]
        parts.append(f"{listed(names)} {verb if names[1:] else verb + 's'} {words}")
    return listed(parts)


def _detection(name: str, label: str, found: Sequence[Box], cut: float, within: Edges) -> Detection:
    best = max((box["score"] for box in found), default=0.0)
    corner, size = np.tile(within[:2], 2), np.tile(np.subtract(within[2:], within[:2]), 2)
    sure = [box for box in found if box["score"] >= cut]
    boxes: list[Box] = [{**box, "edges": (corner + size * box["edges"]).round(4).tolist()} for box in sure]
    logit = logit_of(best, LEAST_SCORE) - logit_of(cut, LEAST_SCORE)
    return Detection(label, boxes, logit if label == name else min(logit, 0.0))


def _tiling(width: int, height: int) -> list[Edges]:
    """Cut a long image into a row or a column of tiles, a large one into four, and any other into none."""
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
    """Find where each of some equal, overlapping strips starts and ends."""
    size = 1 / (count - (count - 1) * TILE_OVERLAP)
    return [(start, start + size) for start in np.linspace(0, 1 - size, count).tolist()]


def _once(
    known: dict[str, Reply], questions: Sequence[str], ask: Callable[[list[str]], Iterable[Reply]]
) -> list[Reply]:
    """Return the reply to each question, and ask only those that have none yet."""
    keys = [" ".join(question.lower().split()) for question in questions]
    if new := {key: question for key, question in zip(keys, questions, strict=True) if key not in known}:
        known.update(zip(new, ask(list(new.values())), strict=True))
    return [known[key] for key in keys]
