"""Google's sound-event model. It knows 521 classes, and the sentence encoder maps any phrase onto them."""

import hashlib
import io
import json
import math
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Lock
from zipfile import ZipFile

import numpy as np
from cachetools import LRUCache

from core.errors import ModelError
from core.media.sound import Samples
from core.models.downloads import YAMNET
from core.models.listeners import Ontology, Profile
from core.models.roles import Encoder, Matrix, ModelInfo
from core.models.stored import stored

PHRASES = Path(__file__).with_name("phrases.txt")
PARENTS = Path(__file__).with_name("parents.json")
FRAME_SAMPLES = 15_600
LOUDNESS = 0.1  # root mean square
MOST_GAIN = 30
MOST_HEARD_TWICE = 60  # frames
PHRASES_KEPT = 2048
STANDARD_ERROR = 2


class Yamnet:
    """The `yamnet` listener."""

    profile = Profile(
        name="YAMNet",
        unit="logarithm of the chance of the nearest classes",
        threshold=-3.16,  # from `calibrate hear`
        margin=0.3,
        scale=(-8.0, 0.0),
        caveat="YAMNet knows 521 classes of sound. It misses quiet ones.",
    )
    rate = 16_000
    frame_seconds = FRAME_SAMPLES / rate
    hop_seconds = 0.5

    def __init__(self, file: str, encoder: Encoder) -> None:
        content = Path(file).read_bytes() if file else default_model()
        from ai_edge_litert.interpreter import Interpreter

        with _hushed():  # on one thread, since more would not survive a fork
            self._interpreter = Interpreter(
                model_content=content, num_threads=1, experimental_preserve_all_tensors=True
            )
            self._interpreter.allocate_tensors()
        self._running = Lock()
        self._likeness: LRUCache[str, Matrix] = LRUCache(PHRASES_KEPT)
        self.encoder = encoder
        self.info = ModelInfo(spec=f"yamnet:{file}" if file else "yamnet", revision=hashlib.sha256(content).hexdigest())
        classes = ZipFile(io.BytesIO(content)).read("yamnet_label_list.txt").decode().splitlines()

        # The output comes in steps of 1/256, in which a faint sound and an absent one are both 0. Its logits do not.
        tensors = self._interpreter.get_tensor_details()
        self._logits = next(tensor for tensor in tensors if list(tensor["shape"]) == [1, len(classes)])
        self._input = self._interpreter.get_input_details()[0]["index"]

        names = _names(classes)
        self.ontology = Ontology(classes, names, json.loads(PARENTS.read_bytes())["parents"])
        texts = [text for group in names for text in group]
        self._firsts = np.cumsum([0, *map(len, names[:-1])])
        self._names = stored(encoder.info, texts, lambda: encoder.embed(texts))

    def listen(self, sound: Samples) -> Matrix:
        """Each frame is heard as it is and at a standard loudness, at which a faint sound is heard better."""
        hop = round(self.hop_seconds * self.rate)
        count = 1 + max(0, math.ceil((len(sound) - FRAME_SAMPLES) / hop))
        chances = []
        for number in range(count):
            frame = sound[hop * number :][:FRAME_SAMPLES]
            frame = np.pad(frame, (0, FRAME_SAMPLES - len(frame)))
            gains = [1.0, LOUDNESS / max(float(frame.std()), LOUDNESS / MOST_GAIN)]
            if count > MOST_HEARD_TWICE:  # frames overlap by half, so taking turns still hears all of it both ways
                gains = [gains[number % 2]]
            chances.append(np.mean([self._chances(frame * gain) for gain in gains], axis=0))
        return np.stack(chances)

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
        with self._running:
            interpreter.set_tensor(self._input, frame)
            interpreter.invoke()
            steps = interpreter.get_tensor(self._logits["index"])[0].astype(np.float32)
        step, zero = self._logits["quantization"]
        chances: Matrix = 1 / (1 + np.exp((zero - steps) * (step or 1)))  # a model in floats has no step
        return chances


@contextmanager
def _hushed() -> Iterator[None]:
    """LiteRT announces its delegate straight to the standard error's descriptor, and has no switch for that."""
    kept = os.dup(STANDARD_ERROR)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), STANDARD_ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*experimental_preserve_all_tensors")  # a few megabytes here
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


def default_model() -> bytes:
    """It must be the pinned file to the byte, even if the user put it in place."""
    content = YAMNET.fetch().read_bytes()
    if hashlib.sha256(content).hexdigest() != YAMNET.sha256:
        raise ModelError(f"Could not load yamnet: {YAMNET.place.name} has the wrong checksum. Delete it.")
    return content
