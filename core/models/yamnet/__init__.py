"""Google's sound-event model. It knows 521 classes, and the sentence encoder maps any phrase onto them."""

import hashlib
import io
import math
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from urllib.request import urlopen
from zipfile import ZipFile

import numpy as np
from cachetools import LRUCache
from huggingface_hub import constants

from core.errors import ModelError
from core.media.sound import Samples
from core.models.listeners import Profile
from core.models.roles import Encoder, Matrix, ModelInfo
from core.models.stored import stored

ADDRESS = (
    "https://raw.githubusercontent.com/tensorflow/tflite-support/dd3362ea685bb7ab1f7268c81ec567d3b720ae57/"
    "tensorflow_lite_support/cc/test/testdata/task/audio/yamnet_audio_classifier_with_metadata.tflite"
)
SHA256 = "10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de"
SIZE = 4_126_810  # bytes
TIMEOUT_SECONDS = 3  # without a byte; the other listeners are waiting
PHRASES = Path(__file__).with_name("phrases.txt")
FRAME_SAMPLES = 15_600
PHRASES_KEPT = 2048
STANDARD_ERROR = 2


class Yamnet:
    """The `yamnet` listener."""

    profile = Profile(
        name="YAMNet",
        unit="logarithm of the chance of the nearest classes",
        threshold=-3.25,  # from `calibrate hear`
        margin=0.3,
        scale=(-8.0, 0.0),
        caveat="YAMNet knows 521 classes of sound. It misses quiet ones, and cannot tell a man from a woman.",
    )
    rate = 16_000
    frame_seconds = FRAME_SAMPLES / rate
    hop_seconds = 0.5

    def __init__(self, file: str, encoder: Encoder) -> None:
        content = read(file)
        from ai_edge_litert.interpreter import Interpreter

        with _hushed():  # on one thread, since more would not survive a fork
            self._interpreter = Interpreter(model_content=content, num_threads=1)
            self._interpreter.allocate_tensors()
        self._running = Lock()
        self._likeness: LRUCache[str, Matrix] = LRUCache(PHRASES_KEPT)
        self.encoder = encoder
        self.info = ModelInfo(spec=f"yamnet:{file}" if file else "yamnet", revision=hashlib.sha256(content).hexdigest())
        self.classes: Sequence[str] = ZipFile(io.BytesIO(content)).read("yamnet_label_list.txt").decode().splitlines()

        names = _names(self.classes)
        texts = [text for group in names for text in group]
        self._firsts = np.cumsum([0, *map(len, names[:-1])])
        self._names = stored(encoder.info, texts, lambda: encoder.embed(texts))

    def listen(self, sound: Samples) -> Matrix:
        hop = round(self.hop_seconds * self.rate)
        frames = 1 + max(0, math.ceil((len(sound) - FRAME_SAMPLES) / hop))
        return np.stack([self._chances(sound[hop * number :][:FRAME_SAMPLES]) for number in range(frames)])

    def likeness(self, phrases: Sequence[str]) -> Matrix:
        """A class is as near as the nearest of its names."""
        with self._running:
            known = {phrase: self._likeness[phrase] for phrase in phrases if phrase in self._likeness}
            if new := sorted(set(phrases) - set(known)):
                cosines = self.encoder.embed(new) @ self._names.T
                known |= zip(new, np.maximum.reduceat(cosines, self._firsts, axis=1), strict=True)
                self._likeness.update(known)
        return np.stack([known[phrase] for phrase in phrases])

    def _chances(self, frame: Samples) -> Matrix:
        interpreter = self._interpreter
        padded = np.pad(frame, (0, FRAME_SAMPLES - len(frame)))
        with self._running:
            interpreter.set_tensor(interpreter.get_input_details()[0]["index"], padded)
            interpreter.invoke()
            chances: Matrix = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0]
        return chances


@contextmanager
def _hushed() -> Iterator[None]:
    """LiteRT announces its delegate straight to the standard error's descriptor, and has no switch for that."""
    kept = os.dup(STANDARD_ERROR)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), STANDARD_ERROR)
        yield
    finally:
        os.dup2(kept, STANDARD_ERROR)
        os.close(kept)


def _names(classes: Sequence[str]) -> list[list[str]]:
    """For each class, the names between the commas of its label, and its everyday phrases."""
    lines = [line for line in PHRASES.read_text("utf-8").splitlines() if not line.startswith("#")]
    everyday = dict(line.split(": ") for line in lines)
    names = []
    for label in classes:
        own = re.split(r", (?![^(]*\))", label.lower())
        names.append(own + everyday[label].split(" | ") if label in everyday else own)
    return names


def default_file() -> Path:
    """Where the download goes, and where a user may put the file instead."""
    usual = Path(constants.HF_ASSETS_CACHE, "second-opinion", "yamnet.tflite")
    return Path(os.environ.get("SECOND_OPINION_YAMNET") or usual)


def read(file: str = "") -> bytes:
    """The model in `file`, or else the default one, which must be the pinned one to the byte."""
    if file:
        return Path(file).read_bytes()
    if default_file().is_file():
        return _verified(default_file().read_bytes(), f"{default_file().name} is not YAMNet. Delete it")
    content = _verified(_download(), "the download was not YAMNet")
    default_file().parent.mkdir(parents=True, exist_ok=True)
    default_file().write_bytes(content)
    return content


def _download() -> bytes:
    advice = "`second-opinion doctor` says where to put the file"
    if constants.HF_HUB_OFFLINE:
        raise ConnectionError(f"it is not in the cache, and downloads are switched off. {advice}")
    try:
        with urlopen(ADDRESS, timeout=TIMEOUT_SECONDS) as response:
            return bytes(response.read(SIZE + 1))
    except OSError as error:
        raise ConnectionError(f"it could not be downloaded. {advice}") from error


def _verified(content: bytes, problem: str) -> bytes:
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise ModelError(f"Could not load yamnet, as its checksum is wrong: {problem}.")
    return content
