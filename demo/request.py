"""What a visitor asks for, as the page and the API both send it.

The fields are the API's parameters. Programs pass them by position, so a new one goes last.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from core.dentist import check as dentist_check
from core.dentist import record as dentist_record
from core.errors import InputError
from core.hearing import check as hearing_check
from core.hearing import record as hearing_record
from core.models import defaults
from core.options import DEFAULT_DETECTOR, ImageSettings, SoundSettings
from core.records.dentist import Branch, ImageRecord
from core.records.hear import SoundRecord
from demo.offer import Offer, require_offered

T = TypeVar("T")


@dataclass(frozen=True)
class SoundRequest:
    """Judge what a given answer, or else the describer, says is heard in a video or sound file."""

    media: str | None
    answer: str
    describer: str
    listeners: list[str]
    control: bool
    max_new_tokens: int
    question: str = ""
    soundtrack: str | None = None
    seed: str = ""
    head: str | None = None
    calibration: str | None = None
    thresholds: dict[str, float] | None = None
    cuts: list[float] | None = None

    @property
    def files(self) -> tuple[str | None, str | None]:
        return self.media, self.soundtrack

    def steps(self, offer: Offer) -> Iterator[tuple[hearing_record.Step, SoundRecord]]:
        """Each step of the check, with the record so far."""
        record = None
        for step in hearing_check.check(self.media, self.answer, self._settings(offer), self.question, self.soundtrack):
            record = hearing_record.fold(record, step)
            yield step, record

    def _settings(self, offer: Offer) -> SoundSettings:
        if not self.listeners:
            raise InputError("Choose at least one listener.")
        require_offered([self.describer], offer.describers)
        require_offered(self.listeners, offer.listeners)
        return SoundSettings(
            describer=self.describer,
            listeners=self.listeners,
            control=self.control,
            max_new_tokens=int(self.max_new_tokens),
            seed=_seed(self.seed),
            head=self.head,
            calibration=self.calibration,
            thresholds=_shaped(self.thresholds or {}, dict[str, float], "The thresholds are numbers, by listener."),
            cuts=_shaped(self.cuts or [], list[float], "The cuts are a list of two numbers.") or None,
        )


@dataclass(frozen=True)
class ImageRequest:
    """Run Dentist on a given answer, or else on the model's own answer to a question about an image."""

    image: str | None
    question: str
    answer: str
    model: str
    reviewer: str
    paper: bool
    rounds: int
    max_new_tokens: int
    detector: str = DEFAULT_DETECTOR
    mark_only: bool = False
    branch: Branch = "auto"
    seed: str = ""
    calibration: str | None = None

    @property
    def files(self) -> tuple[str | None, str | None]:
        return self.image, None

    def steps(self, offer: Offer) -> Iterator[tuple[dentist_record.Step, ImageRecord]]:
        """Each step of the check, with the record so far."""
        record = None
        for step in dentist_check.check(self.image, self.question, self.answer, self._settings(offer)):
            record = dentist_record.fold(record, step)
            yield step, record

    def _settings(self, offer: Offer) -> ImageSettings:
        detector = self.detector or defaults.NO_DETECTOR
        if detector == DEFAULT_DETECTOR:
            detector = defaults.NO_DETECTOR if self.paper else offer.detectors[0]
        require_offered([self.model], offer.models)
        require_offered([self.reviewer], offer.reviewers)
        require_offered([detector], offer.detectors)
        return ImageSettings(
            model=self.model,
            reviewer=self.reviewer,
            detector=detector,
            calibration=self.calibration,
            paper=self.paper,
            rounds=int(self.rounds),
            branch=self.branch,
            max_new_tokens=int(self.max_new_tokens),
            seed=_seed(self.seed),
            mark_only=self.mark_only,
        )


Request = SoundRequest | ImageRequest


def _seed(text: str | None) -> int | None:
    text = (text or "").strip()
    if not text:
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise InputError("The seed must be a whole number of at most nine digits, or empty.")
    return int(text)


def _shaped(value: object, shape: type[T], rule: str) -> T:
    """Gradio passes on any JSON."""
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        raise InputError(rule) from error
