"""Scripted models for the sound check, each with a log of what it was asked."""

import csv
import zlib
from zipfile import ZipFile

import numpy as np

from core.hearing.vocabulary import PHRASES, SPEECH
from core.models.adapters import LISTENERS
from core.models.roles import Ontology, Reply
from tests.support.files import PITCHES, RATE


def pitches_in(samples):
    """Whether each sound of `PITCHES` is there."""
    spectrum = np.abs(np.fft.rfft(samples, 7 * RATE))
    return np.array([spectrum[7 * pitch - 7 : 7 * pitch + 7].max() > 100 for pitch in PITCHES.values()], np.float32)


def sounds_named(texts):
    return np.array([[sound in text.lower() for sound in PITCHES] for text in texts], np.float32)


class ToneListener:
    """Hears the sounds of `PITCHES` as pure tones, a window at a time. Any other phrase gets a low score of its own."""

    rate = RATE
    window_seconds = 7.0

    def __init__(self, spec="ms-clap", transcript=None, present=0.6):
        self.info = {"spec": spec, "revision": None}
        self.profile = LISTENERS[spec]
        self.present = present
        self.scored = []
        if transcript is not None:
            self.transcribe = lambda sound: transcript

    def prepare(self, vocabulary):
        pass

    def embed_sound(self, window):
        return pitches_in(window)

    def embed_text(self, texts):
        return sounds_named(texts)

    def score(self, window, phrases):
        self.scored.append(len(window))
        named = sounds_named(phrases)
        low = np.where(named.any(axis=1), 0, [zlib.crc32(phrase.encode()) % 100 / 2000 for phrase in phrases])
        low[len(PHRASES) :] = 0  # a claim that is no everyday sound scores under them all
        return np.where(named @ pitches_in(window), self.present, low).astype(np.float32)


class ToneEvents:
    """Hears the same tones in every half second, as YAMNet hears its classes."""

    rate = RATE
    frame_seconds = 0.5
    hop_seconds = 0.5
    classes = (*PITCHES, "speech", "anything else")
    ontology = Ontology(classes, [[name] for name in classes], [[] for _ in classes])

    def __init__(self):
        self.info = {"spec": "yamnet", "revision": None}
        self.profile = LISTENERS["yamnet"]

    def listen(self, sound):
        frames = [sound[start : start + RATE // 2] for start in range(0, len(sound), RATE // 2)]
        return np.array([[*0.9 * pitches_in(frame), 0, 0] for frame in frames], np.float32)

    def likeness(self, phrases):
        named = sounds_named(phrases)
        is_speech = np.array([phrase == SPEECH for phrase in phrases])
        return np.column_stack([named, is_speech, ~(named.any(axis=1) | is_speech)]).astype(np.float32)


class Timeline:
    """Hears what it is told to, in frames of half a second: {class: [(start, end, chance), ...]}."""

    rate = RATE
    frame_seconds = 0.5
    hop_seconds = 0.5
    NAMES = (
        ("bowed string", "instrument playing"),
        ("violin", "violin playing"),
        ("cello", "cello playing"),
        ("dog", "dog barking", "dog growling"),
        ("bark", "barking", "dog barking"),
        ("growl", "growling", "dog growling"),
        ("rain", "rain falling"),
        ("speech", SPEECH),
        ("child speech",),
        ("music",),
    )
    ontology = Ontology([names[0] for names in NAMES], NAMES, [[], [0], [0], [], [3], [3], [], [], [7], []])

    def __init__(self, **heard):
        self.info = {"spec": "yamnet", "revision": None}
        self.profile = LISTENERS["yamnet"]
        self.heard = heard

    def listen(self, sound):
        chances = np.full((2 * len(sound) // RATE, len(self.NAMES)), 1e-4, np.float32)
        for name, stretches in self.heard.items():
            for start, end, chance in stretches:
                chances[2 * start : 2 * end, self.ontology.classes.index(name.replace("_", " "))] = chance
        return chances

    def likeness(self, phrases):
        return np.array([[phrase in names for names in self.NAMES] for phrase in phrases], np.float32)


def esc10_archive(data, file):
    """The shared clips of ESC-10, in the folders that its makers give them."""
    classes = ["dog bark", "rain", "sea waves", "baby cry", "clock tick"]
    classes += ["person sneeze", "helicopter", "chainsaw", "rooster", "fire crackling"]
    rows = csv.DictReader((data / "sounds" / "labels.csv").read_text("utf-8").splitlines())
    with ZipFile(file, "w") as archive:
        for row in [row for row in rows if row["source"] == "ESC-10"][::4]:
            folder = f"ESC-10/{classes.index(row['label']) + 1:03} - {row['label'].capitalize()}"
            archive.write(data / "sounds" / row["file"], row["file"].replace("esc10", folder))
    return file


class Describer:
    """Gives one answer when there is sound, and another over zeros."""

    def __init__(self, with_sound, without_sound="", hears=True):
        self.info = {"spec": "video-llama", "hears": hears, "sees": True}
        self.answers = (without_sound, with_sound)
        self.asked = []

    def describe(self, clip, question, decoding):
        self.asked.append((clip, question))
        yield Reply(self.answers[bool(clip.sound and clip.sound.channels.any())])
