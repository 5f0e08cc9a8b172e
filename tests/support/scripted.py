"""Scripted models for Dentist, each with a log of what it was asked."""

from itertools import chain, repeat

from core.dentist.panel import BLANK, PHOTOGRAPH
from core.models.roles import Box, Reply, View


class Subject(View):
    """`logits` and `answers` go by the longest key that a question contains.

    It takes the image for a photograph, and says yes to anything else. Its log leaves out what the image is.
    """

    def __init__(self, logits=(), answers=(), blank=0.0):
        self.info = {"spec": "hf:scripted", "revision": None}
        self.logits = {PHOTOGRAPH: 9.0} | dict(logits)
        self.answers = dict(answers)
        self.blank = blank
        self.asked = []
        self.looks = 0
        self.blank_looks = 0

    def look(self, image):
        if image is BLANK:
            self.blank_looks += 1
            return Subject({"": self.blank})
        self.looks += 1
        return self

    def answer(self, question, decoding, opening=""):
        self.asked.append(question)
        yield _as_reply(_matching(self.answers, question, "Yes."))

    def weigh(self, questions):
        """A text among the `logits` is a reply with no log-probabilities."""
        self.asked += [question for question in questions if not question.startswith(PHOTOGRAPH)]
        return [_weighed(_matching(self.logits, question, 5.0)) for question in questions]


class Zoomed:
    """Answers as `whole` of the first image that it is shown, and as `closer` of any other."""

    def __init__(self, whole, closer):
        self.info = whole.info
        self.views = chain([whole], repeat(closer))

    def look(self, image):
        return next(self.views)


def without(*names):
    return Subject(dict.fromkeys(names, -5))


class Chat:
    """Gives its replies in order. One that is an exception is raised."""

    def __init__(self, *replies):
        self.info = {"spec": "hf:chat"}
        self.replies = list(replies)
        self.asked = []

    def reply(self, messages, max_new_tokens):
        self.asked.append(messages[-1]["content"])
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return _as_reply(reply)


class Detector:
    """Knows only the classes that it is given, and finds that many of each."""

    cut = 0.7

    def __init__(self, **counts):
        self.info = {"spec": "hf:detector"}
        self.counts = counts
        self.classes = list(counts)

    def find(self, image, names):
        return [[_box(name, 0.99)] * self.counts[name] or [_box(name, 0.001)] for name in names]


def _box(name, score):
    return Box(label=name, score=score, edges=[0.1, 0.2, 0.6, 0.9])


def _weighed(logit):
    if isinstance(logit, str):
        return Reply(logit)
    return Reply("Yes." if logit > 0 else "No.", logit=logit)


def _as_reply(reply):
    return reply if isinstance(reply, Reply) else Reply(reply)


def _matching(table, question, default):
    return table.get(max((key for key in table if key in question), key=len, default=None), default)
