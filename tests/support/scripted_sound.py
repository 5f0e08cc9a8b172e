"""Scripted models for the sound check, each with a log of what it was asked."""

import zlib

import numpy as np

from core.hearing.vocabulary import PHRASES
from core.models.roles import Reply
from tests.support.files import PITCHES, RATE


def pitches_in(samples):
    """Whether each sound of `PITCHES` is there."""
    spectrum = np.abs(np.fft.rfft(samples, 7 * RATE))
    return np.array([spectrum[7 * pitch - 7 : 7 * pitch + 7].max() > 100 for pitch in PITCHES.values()], np.float32)


def sounds_named(texts):
    return np.array([[sound in text.lower() for sound in PITCHES] for text in texts], np.float32)


def real_profile(spec):
    from core.models.clap import LaionClap, MsClap
    from core.models.whisper import Whisper
    from core.models.yamnet import Yamnet

    return {"ms-clap": MsClap, "laion-clap": LaionClap, "whisper": Whisper, "yamnet": Yamnet}[spec].profile


class ToneListener:
    """Hears the sounds of `PITCHES` as pure tones, a window at a time. Any other phrase gets a low score of its own."""

    rate = RATE
    window_seconds = 7.0

    def __init__(self, spec="ms-clap", transcript=None, present=0.6):
        self.info = {"spec": spec, "revision": None}
        self.profile = real_profile(spec)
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
    classes = (*PITCHES, "anything else")

    def __init__(self):
        self.info = {"spec": "yamnet", "revision": None}
        self.profile = real_profile("yamnet")

    def listen(self, sound):
        frames = [sound[start : start + RATE // 2] for start in range(0, len(sound), RATE // 2)]
        return np.array([[*0.9 * pitches_in(frame), 0] for frame in frames], np.float32)

    def likeness(self, phrases):
        named = sounds_named(phrases)
        return np.column_stack([named, ~named.any(axis=1)]).astype(np.float32)


class Describer:
    """Gives one answer when there is sound, and another over zeros."""

    def __init__(self, with_sound, without_sound="", hears=True):
        self.info = {"spec": "video-llama", "hears": hears, "sees": True}
        self.answers = (without_sound, with_sound)
        self.asked = []

    def describe(self, clip, question, decoding):
        self.asked.append((clip, question))
        yield Reply(self.answers[bool(clip.sound and clip.sound.channels.any())])
