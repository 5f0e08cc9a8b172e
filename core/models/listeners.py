"""What a listener is: one class with a profile, that implements one of two protocols."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from core.media.sound import Samples
from core.models.downloads import File
from core.models.roles import Matrix, Model

Classes = NDArray[np.bool_]
"""Which of a listener's classes are meant."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """All that is known of a listener before it loads: its names, its files, and how its scores are read."""

    spec: str
    """Its name in `--listener`."""
    adapter: str
    """Its class, as "module:Class". That is imported only to load it, and gets the text after the spec's colon."""
    name: str
    """Its name in the page and in reports."""
    about: str
    """A phrase that tells a newcomer what it is."""
    weights: Sequence[File] = ()
    """The files that it downloads, unless the spec names others."""
    other_files: Sequence[File] = ()
    """The files that its package fetches whatever the weights, such as a text encoder's."""
    needs_encoder: bool = False
    """Whether its class also takes the sentence encoder."""
    unit: str
    """What its scores are."""
    threshold: float
    """The score from which a sound is supported."""
    margin: float
    """A score within this under the threshold is a close call."""
    scale: tuple[float, float]
    """The usual lowest and highest score."""
    caveat: str
    """How far to trust it."""
    is_cosine: bool = False
    """Whether it scores whole sentences as CLAP does, so that the paper's rule applies."""
    hidden_size: int = 512
    """The width of a head that is trained over it."""
    learning_rate: float = 1e-3
    """The rate at which that head is trained."""


@dataclass(frozen=True)
class Ontology:
    """A listener's classes, and which is a kind of which. Each relation is shaped (class, class)."""

    classes: Sequence[str]
    names: Sequence[Sequence[str]]
    """The phrases that each class goes by."""
    parents: Sequence[Sequence[int]]
    """Of each class, and then of the families that have no class of their own."""

    @cached_property
    def labels(self) -> list[str]:
        """A short name for each class."""
        return [name.lower().partition(",")[0].partition(" (")[0] for name in self.classes]

    @cached_property
    def ancestors(self) -> Classes:
        """Whether the first class is a kind of the second."""
        return self._families[:, : len(self.classes)]

    @cached_property
    def lineal(self) -> Classes:
        """Whether two are the same, or one is a kind of the other."""
        related: Classes = self.ancestors | self.ancestors.T | np.eye(len(self.classes), dtype=bool)
        return related

    @cached_property
    def kin(self) -> Classes:
        """Whether two are different kinds of one thing, as a violin and a flute are."""
        families = self._families.astype(np.float32)
        kin: Classes = (families @ families.T > 0) & ~self.lineal
        return kin

    def words(self, classes: Classes) -> set[str]:
        """Return every word in the names of these classes."""
        return {word for number in np.flatnonzero(classes) for name in self.names[number] for word in name.split()}

    @cached_property
    def _families(self) -> Classes:
        families = np.zeros((len(self.classes), len(self.parents)), bool)
        for number, row in enumerate(families):
            above = list(self.parents[number])
            for parent in above:
                above += self.parents[parent]
            row[above] = True
        return families


@runtime_checkable
class WindowListener(Model, Protocol):
    """Scores phrases against windows of mono sound at `rate` Hz, each at most `window_seconds` long."""

    profile: Profile
    rate: int
    window_seconds: float

    def prepare(self, vocabulary: Sequence[str]) -> None:
        """Do ahead of time the work on phrases that every run scores."""

    def score(self, window: Samples, phrases: Sequence[str]) -> Matrix:
        """How well each phrase describes the window; higher is better."""

    def embed_sound(self, window: Samples) -> Matrix: ...

    def embed_text(self, texts: Sequence[str]) -> Matrix: ...


@runtime_checkable
class EventListener(Model, Protocol):
    """Knows fixed classes of sound, and is cheap enough to hear every moment of a long clip."""

    profile: Profile
    rate: int
    frame_seconds: float
    hop_seconds: float
    ontology: Ontology

    def listen(self, sound: Samples) -> Matrix:
        """The chance of each class in each frame, shaped (frame, class)."""

    def likeness(self, phrases: Sequence[str]) -> Matrix:
        """How near each phrase is to each class in meaning, as a cosine, shaped (phrase, class)."""


@runtime_checkable
class Transcriber(Protocol):
    """A listener that also hears words."""

    rate: int

    def transcribe(self, sound: Samples) -> str:
        """The words spoken in up to 30 seconds."""


Listener = WindowListener | EventListener


def kind_of(spec: str) -> str:
    """Return a listener's spec without its file or name."""
    return spec.partition(":")[0]
