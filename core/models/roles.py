"""What the methods need of a model in each role. An adapter implements one of these protocols."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from core.media.clip import Clip
from core.media.sound import Samples

Card = dict[str, Any]
"""What a record says of a model: its `spec`, and its `revision` and other facts where it has them."""

Matrix = NDArray[np.float32]
Message = dict[str, Any]


@dataclass(frozen=True)
class Decoding:
    """Greedy, or sampled with `seed`."""

    max_new_tokens: int = 300
    seed: int | None = None


@dataclass(frozen=True)
class Reply:
    """A model's text so far. `lean` is the log-odds of "yes" over "no" as its first word, where that was read."""

    text: str
    cut_off: bool = False
    lean: float | None = None


def whole(stream: Iterable[Reply]) -> Reply:
    """Wait for the end of a streamed reply."""
    last = deque(stream, maxlen=1)
    return last[0] if last else Reply("")


class Model(Protocol):
    @property
    def card(self) -> Card: ...


class Describer(Model, Protocol):
    """Answers a question about a video."""

    hears: bool

    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]: ...


class View(Protocol):
    """One image, encoded once and open to questions."""

    def answer(self, question: str, decoding: Decoding) -> Iterator[Reply]: ...

    def answer_each(self, questions: Sequence[str], decoding: Decoding) -> Iterator[Reply]:
        """One whole reply for each question, in order."""
        return (whole(self.answer(question, decoding)) for question in questions)

    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        """Answer yes-or-no questions, each with its `lean` where the model has one."""


class Subject(Model, Protocol):
    """The model under test."""

    def look(self, image: Image) -> View: ...


class Chat(Model, Protocol):
    """A language model."""

    def reply(self, messages: Sequence[Message], max_new_tokens: int) -> Reply: ...


class Listener(Model, Protocol):
    """Scores phrases against windows of mono sound at `rate` Hz, each at most `window_seconds` long."""

    rate: int
    window_seconds: float

    def prepare(self, vocabulary: Sequence[str]) -> None:
        """Do ahead of time the work on phrases that every run scores."""

    def score(self, window: Samples, phrases: Sequence[str]) -> Matrix:
        """How well each phrase describes the window; higher is better."""

    def embed_sound(self, window: Samples) -> Matrix: ...

    def embed_text(self, texts: Sequence[str]) -> Matrix: ...

    def transcribe(self, sound: Samples) -> str | None:
        """The words spoken in up to 30 seconds, or None from a listener that cannot check wording."""


@dataclass(frozen=True)
class Box:
    """A detected object. `edges` are left, top, right and bottom, as shares of the image's size."""

    label: str
    score: float
    edges: tuple[float, ...]


class Detector(Model, Protocol):
    def find(self, image: Image, names: Sequence[str]) -> list[list[Box] | None]:
        """The boxes of each named object, or None for a name that this detector does not know."""
