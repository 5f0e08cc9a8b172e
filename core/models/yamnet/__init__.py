"""Google's sound-event model. It knows 521 classes, and the sentence encoder maps any phrase onto them."""

import hashlib
import io
import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from zipfile import ZipFile

import numpy as np
from cachetools import LRUCache, cachedmethod

from core.errors import ModelError
from core.media.sound import Samples
from core.models.downloads import WebFile
from core.models.roles import Encoder, Matrix, ModelInfo, Ontology, Profile
from core.models.stored import by_samples, remembered, stored

PHRASES = Path(__file__).with_name("phrases.txt")
PARENTS = Path(__file__).with_name("parents.json")
FRAME_SAMPLES = 15_600
LOUDNESS = 0.1  # root mean square
MOST_GAIN = 30
MOST_HEARD_TWICE = 60  # frames
PHRASES_KEPT = 2048
FRAMES_KEPT = 8192  # about an hour of sound, so that several answers about one clip listen to it once
GENRES = ("Pop music", "Scary music")  # the first and last of the classes for genres and moods, which are unreliable
SUNG = ("Vocal music", "A capella", "Opera", "Beatboxing")  # these claim a voice, which music alone does not bear out

YAMNET = WebFile(
    "https://raw.githubusercontent.com/tensorflow/tflite-support/dd3362ea685bb7ab1f7268c81ec567d3b720ae57/"
    "tensorflow_lite_support/cc/test/testdata/task/audio/yamnet_audio_classifier_with_metadata.tflite",
    "yamnet.tflite",
    "10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de",
    "SECOND_OPINION_YAMNET",
)


class Yamnet:
    """The `yamnet` listener."""

    profile = Profile(
        spec="yamnet",
        adapter="core.models.yamnet:Yamnet",
        name="YAMNet",
        about="Google's model of 521 everyday sounds",
        weights=[YAMNET],
        needs_encoder=True,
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
        from core.models.yamnet.network import MobileNet  # imports torch

        self.network = MobileNet(content)
        self._reading = Lock()
        self._likeness: LRUCache[str, Matrix] = LRUCache(PHRASES_KEPT)
        self._heard: LRUCache[bytes, Matrix] = LRUCache(FRAMES_KEPT, getsizeof=len)
        self.encoder = encoder
        self.info = ModelInfo(spec=f"yamnet:{file}" if file else "yamnet", revision=hashlib.sha256(content).hexdigest())
        classes = ZipFile(io.BytesIO(content)).read("yamnet_label_list.txt").decode().splitlines()
        names = _names(classes)
        self.ontology = Ontology(classes, names, json.loads(PARENTS.read_bytes())["parents"])
        texts = [text for group in names for text in group]
        verbs = [[name for name in group if re.fullmatch(r"\w+ing", name)] for group in names]
        self._usual_verbs = {verb: group[0] for group in verbs for verb in group}
        self._music = classes.index("Music")
        genres = list(range(classes.index(GENRES[0]), classes.index(GENRES[1]) + 1))
        self._genres = [number for number in genres if classes[number] not in SUNG]
        self._firsts = np.cumsum([0, *map(len, names[:-1])])
        self._names = stored(encoder.info, texts, lambda: encoder.embed(texts))

    @cachedmethod(lambda self: self._heard, key=by_samples, lock=lambda self: self._reading)
    def listen(self, sound: Samples) -> Matrix:
        """Each frame is heard as it is and at a standard loudness, at which a faint sound is heard better."""
        hop = round(self.hop_seconds * self.rate)
        count = 1 + max(0, math.ceil((len(sound) - FRAME_SAMPLES) / hop))
        padded = np.pad(sound, (0, hop * (count - 1) + FRAME_SAMPLES - len(sound)))
        patches = self.network.patches(padded, hop)
        loudness = np.array([padded[hop * number :][:FRAME_SAMPLES].std() for number in range(count)])
        gains = LOUDNESS / loudness.clip(LOUDNESS / MOST_GAIN)[:, None, None]
        if count <= MOST_HEARD_TWICE:
            return (self.network.chances(patches) + self.network.chances(patches * gains)) / 2
        gains[::2] = 1  # frames overlap by half, so taking turns still hears all of it both ways
        return self.network.chances(patches * gains)

    def likeness(self, phrases: Sequence[str]) -> Matrix:
        """A class is as near as the nearest of its names. A genre counts as a name of music."""
        with self._reading:
            return np.stack(remembered(self._likeness, phrases, self._cosines))

    def _cosines(self, phrases: Sequence[str]) -> Matrix:
        """A phrase also goes by its usual verb, so that "screeching" is heard wherever "squealing" is."""
        usual = [" ".join(self._usual_verbs.get(word, word) for word in phrase.split()) for phrase in phrases]
        texts = sorted({*phrases, *usual})
        by_text = dict(zip(texts, self.encoder.embed(texts) @ self._names.T, strict=True))
        by_name = np.maximum([by_text[phrase] for phrase in phrases], [by_text[phrase] for phrase in usual])
        cosines: Matrix = np.maximum.reduceat(by_name, self._firsts, axis=1)
        cosines[:, self._music] = np.maximum(cosines[:, self._music], cosines[:, self._genres].max(axis=1))
        cosines[:, self._genres] = 0
        return cosines


def _names(classes: Sequence[str]) -> list[list[str]]:
    """Return each class's names: those between the commas of its label, and its everyday phrases."""
    lines = [line for line in PHRASES.read_text("utf-8").splitlines() if not line.startswith("#")]
    everyday = dict(line.split(": ") for line in lines)
    names = []
    for label in classes:
        own = re.split(r", (?![^(]*\))", label.lower())
        names.append(own + everyday[label].split(" | ") if label in everyday else own)
    return names


def default_model() -> bytes:
    """Read the default file. It must be the pinned one to the byte, even if the user put it in place."""
    content = YAMNET.fetch().read_bytes()
    if hashlib.sha256(content).hexdigest() != YAMNET.sha256:
        raise ModelError(f"Could not load yamnet: {YAMNET.place.name} has the wrong checksum. Delete it.")
    return content
