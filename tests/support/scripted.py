"""Scripted models, each with a log of what it was asked."""

import zlib

import numpy as np

from core.dentist.witness import BLANK
from core.models.roles import Box, Reply, View
from tests.support.files import PITCHES, RATE


class ToneListener:
    """Hears the sounds of `PITCHES` as pure tones. Any other phrase gets a low score of its own."""

    rate, window_seconds = RATE, 7.0

    def __init__(self, spec="ms-clap", transcript=None, present=0.6):
        self.card, self.transcript, self.present = {"spec": spec, "revision": None}, transcript, present
        self.scored = []

    def prepare(self, vocabulary):
        pass

    def embed_sound(self, window):
        spectrum = np.abs(np.fft.rfft(window, 7 * RATE))
        return np.array([spectrum[7 * pitch - 7 : 7 * pitch + 7].max() > 100 for pitch in PITCHES.values()], np.float32)

    def embed_text(self, texts):
        return np.array([[sound in text.lower() for sound in PITCHES] for text in texts], np.float32)

    def score(self, window, phrases):
        self.scored.append(len(window))
        named = self.embed_text(phrases)
        low = np.where(named.any(axis=1), 0, [zlib.crc32(phrase.encode()) % 100 / 1000 for phrase in phrases])
        return np.where(named @ self.embed_sound(window), self.present, low).astype(np.float32)

    def transcribe(self, sound):
        return self.transcript


class Describer:
    hears = True

    def __init__(self, with_sound, without_sound=""):
        self.card, self.answers, self.asked = {"spec": "video-llama"}, (without_sound, with_sound), []

    def describe(self, clip, question, decoding):
        self.asked.append((clip, question))
        yield Reply(self.answers[bool(clip.sound and clip.sound.channels.any())])


class Subject(View):
    """`leans` and `answers` go by the longest key that a question contains. It leans to yes on anything else."""

    def __init__(self, leans=(), answers=(), blank=0.0):
        self.card = {"spec": "hf:scripted", "revision": None}
        self.leans, self.answers, self.blank = dict(leans), dict(answers), blank
        self.asked, self.looks = [], 0

    def look(self, image):
        if image is BLANK:
            return Subject({"": self.blank})
        self.looks += 1
        return self

    def answer(self, question, decoding):
        self.asked.append(question)
        yield Reply(_matching(self.answers, question, "Yes."))

    def weigh(self, questions):
        self.asked += questions
        leans = [_matching(self.leans, question, 5.0) for question in questions]
        return [Reply("Yes." if lean > 0 else "No.", lean=lean) for lean in leans]


class Chat:
    """Gives its replies in order. One that is an exception is raised."""

    def __init__(self, *replies):
        self.card, self.replies, self.asked = {"spec": "hf:chat"}, list(replies), []

    def reply(self, messages, max_new_tokens):
        self.asked.append(messages[-1]["content"])
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, Reply) else Reply(reply)


class Detector:
    def __init__(self, **counts):
        self.card, self.counts = {"spec": "hf:detector"}, counts

    def find(self, image, names):
        box = (0.1, 0.2, 0.6, 0.9)
        return [[Box(name, 0.9, box)] * self.counts[name] if name in self.counts else None for name in names]


def _matching(table, question, default):
    return table.get(max((key for key in table if key in question), key=len, default=None), default)
