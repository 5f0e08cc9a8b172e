"""What the methods need of a model in each role. An adapter implements one of these protocols."""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol, SupportsFloat, cast, runtime_checkable

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image
from typing_extensions import Required, TypedDict

from core.english.turns import reply_in
from core.media.clip import Clip
from core.media.sound import Samples
from core.models.downloads import File

Matrix = NDArray[np.float32]

Classes = NDArray[np.bool_]
"""Which of a listener's classes are meant."""


class Message(TypedDict):
    """One turn of a chat, as chat templates and OpenAI's API take it."""

    role: str
    content: Any
    """Text, or a list of parts."""


class ModelInfo(TypedDict, total=False):
    """What a record says of a model."""

    spec: Required[str]
    """Its name, as the options give it."""
    revision: str | None
    """Its commit on the Hub, or the name that a server gave it."""
    model: str
    """The repository, where the spec does not name it."""
    precision: str
    """The type that it computes in."""
    bits: int
    """The size of each weight of Video-LLaMA's language model."""
    decoding_precision: str
    """The type of its language model's weights, where that differs."""
    image_precision: str
    """The type in which it encodes images, where that differs."""
    tiles: int
    """How many pieces an image was cut into."""
    template: str
    """Video-LLaMA's form of prompt."""
    hears: bool
    """Whether a describer takes sound."""
    sees: bool
    """Whether a describer takes pictures."""
    given: list[str]
    """What a served describer was sent in this run: `frames`, `sound` or both."""
    seconds_heard: float
    """The most sound that a describer takes."""
    tokens: dict[str, int]
    """What a server counted in this run, as `prompt` and `completion`."""
    requests: int
    """How many requests it was sent in this run."""
    refused_parameters: list[str]
    """Those that a server would not take."""
    thinks: bool
    """Whether a served model needed room to think before it answered."""
    encoder: "ModelInfo"
    """The `quick` reviewer's sentence encoder."""
    prompts: dict[str, str | list[Message]]
    """A reviewer's prompts, by task."""
    prompt_version: int
    """The version of the prompt that a judge was given."""
    own_answer: bool
    """Whether a judge also wrote the answer."""


@dataclass(frozen=True)
class Decoding:
    """How a reply is written: greedily, or sampled with `seed`."""

    max_new_tokens: int = 300
    seed: int | None = None
    schema: Mapping[str, Any] | None = field(default=None, compare=False)
    """The JSON schema that a server is asked to hold the reply to."""


@dataclass(frozen=True)
class Reply:
    """A model's text so far."""

    text: str
    cut_off: bool = False
    logit: float | None = None
    """The log-odds of "yes" over "no" as its first word, where that was read."""
    opening: str = ""
    """The start of `text`, where we wrote it for the model."""


def whole(stream: Iterable[Reply]) -> Reply:
    """Wait for the end of a streamed reply."""
    last = deque(stream, maxlen=1)
    return last[0] if last else Reply("")


def answer_only(reply: Reply) -> Reply:
    """Strip a reply of its thoughts, tags and later turns. Only an answer that is to be checked keeps those."""
    return replace(reply, text=reply_in(reply.text))


class Model(Protocol):
    """Anything that a record names."""

    @property
    def info(self) -> ModelInfo: ...


class Describer(Model, Protocol):
    """A model that answers a question about a video. Its `info` says whether it `hears` and `sees`."""

    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]: ...


class View(Protocol):
    """One image, encoded once and open to questions."""

    def answer(self, question: str, decoding: Decoding, opening: str = "") -> Iterator[Reply]:
        """Yield the growing reply, which begins with `opening`."""

    def answer_each(self, questions: Sequence[str], decoding: Decoding) -> Iterator[Reply]:
        """Yield one whole reply for each question, in order."""
        return (answer_only(whole(self.answer(question, decoding))) for question in questions)

    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        """Answer yes-or-no questions, each with its `logit` where the model has one."""


class Subject(Model, Protocol):
    """The model under test."""

    def look(self, image: Image) -> View: ...


class Chat(Model, Protocol):
    """A language model."""

    def reply(self, messages: Sequence[Message], max_new_tokens: int) -> Reply: ...


class Judge(Model, Protocol):
    """A model that sees an image or hears a clip, and decides claims. Its `info` says whether it `hears` and `sees`."""

    def decide(self, media: Image | Clip, prompt: str, decoding: Decoding) -> Iterator[Reply]: ...


class Encoder(Model, Protocol):
    """A sentence encoder."""

    def embed(self, texts: Sequence[str]) -> Matrix:
        """Return one unit vector for each text."""

    def read(self, words: Sequence[str]) -> Matrix:
        """Each word's state in its context, shaped (layer, word, width)."""


class Entailment(Model, Protocol):
    """A model that tells whether one text follows from another."""

    def judge(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """For each premise and hypothesis, the chances of entailment and of contradiction, shaped (pair, 2)."""


class Box(TypedDict):
    """A detected object."""

    label: str
    """The name that was looked for."""
    score: float
    """The detector's confidence, from 0 to 1."""
    edges: list[float]
    """Left, top, right and bottom, as shares of the image's size."""


def box_of(label: str, score: SupportsFloat, edges: Iterable[SupportsFloat]) -> Box:
    return Box(label=label, score=round(float(score), 4), edges=[round(float(edge), 4) for edge in edges])


class Detector(Model, Protocol):
    """A model that finds objects in an image."""

    classes: Sequence[str] | None
    """The names that it was trained on, or None if it takes any name."""
    cut: float
    """The score from which a box is taken for an object."""

    def find(self, image: Image, names: Sequence[str]) -> list[list[Box]]:
        """Return the boxes of each named object, best first. The best is given even if it is under the cut."""


def logit_of(chance: float, least: float) -> float:
    """The logit of a chance, which is first kept at least `least` away from 0 and 1."""
    chance = min(max(chance, least), 1 - least)
    return math.log(chance / (1 - chance))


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
        return cast(Classes, self.ancestors | self.ancestors.T | np.eye(len(self.classes), dtype=bool))

    @cached_property
    def kin(self) -> Classes:
        """Whether two are different kinds of one thing, as a violin and a flute are."""
        families = self._families.astype(np.float32)
        return (families @ families.T > 0) & ~self.lineal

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
