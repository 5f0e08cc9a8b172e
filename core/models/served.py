"""An endpoint in the roles of describer and model under test."""

import base64
import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from PIL.Image import Image

from core.media.clip import Clip
from core.media.image import to_jpeg
from core.media.sound import Sound
from core.models.deaf import opening_for
from core.models.endpoint import CONCURRENCY, Endpoint, RefusalError
from core.models.roles import Card, Decoding, Message, Reply, View
from core.threads import in_background

FRAMES = 4
IMAGE_SIDE = 1536  # pixels
SOUND_RATE = 16_000  # Hz, which speech and audio models take
YES_OR_NO = Decoding(max_new_tokens=8)
BEGIN = '{question}\nBegin your reply with "{opening}".'  # few servers let a reply be begun for the model
ABOUT_MEDIA = re.compile(r"audio|image|vision|modal|content|message format")

Part = dict[str, Any]


class ServedModel(Endpoint):
    """An endpoint that is given pictures, sound or both."""

    def __init__(self, model: str) -> None:
        super().__init__(model)
        self._senses: tuple[bool, bool] | None = None

    @property
    def card(self) -> Card:
        card = super().card
        if self._senses:
            card["hears"], card["sees"] = self._senses
        return card

    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]:
        """Offer both sound and pictures, then the sound alone, then the pictures alone."""
        *earlier, last = self._offers(clip)
        for hears, sees in earlier:
            try:
                yield from self._describe(clip, question, decoding, hears, sees)
                return
            except RefusalError as refusal:
                if not ABOUT_MEDIA.search(refusal.words):
                    raise
        yield from self._describe(clip, question, decoding, *last)

    def look(self, image: Image) -> View:
        return ServedView(self, _image_part(image))

    def _offers(self, clip: Clip) -> list[tuple[bool, bool]]:
        if not (clip.sound and clip.frame_times):
            return [(True, True)]
        if self.habits.senses:
            return [self.habits.senses]
        return [(True, True), (True, False), (False, True)]

    def _describe(self, clip: Clip, question: str, decoding: Decoding, hears: bool, sees: bool) -> Iterator[Reply]:
        self._senses = (hears, sees)
        parts = [_image_part(frame) for frame in clip.spread(FRAMES)] if sees else []
        if hears and clip.sound:
            parts.append(_sound_part(clip.sound))
        yield from _begun(self, parts, question, decoding, "" if hears else opening_for(question))
        if clip.sound and clip.frame_times:
            self.habits.senses = self._senses


class ServedView(View):
    """One image, sent again with every question."""

    def __init__(self, endpoint: Endpoint, image: Part) -> None:
        self.endpoint = endpoint
        self.image = image

    def answer(self, question: str, decoding: Decoding, opening: str = "") -> Iterator[Reply]:
        return _begun(self.endpoint, [self.image], question, decoding, opening)

    def answer_each(self, questions: Sequence[str], decoding: Decoding, weigh: bool = False) -> Iterator[Reply]:
        """Concurrent, but never far ahead of the caller, so that a stopped run sends no more."""
        pending: deque[Future[Reply]] = deque()
        for question in questions:
            if len(pending) == CONCURRENCY:
                yield pending.popleft().result()
            ask = partial(self.endpoint.complete, _turn([self.image], question), decoding, weigh)
            pending.append(in_background(ask))
        for reply in pending:
            yield reply.result()

    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        return list(self.answer_each(questions, YES_OR_NO, weigh=True))


def _begun(endpoint: Endpoint, parts: list[Part], question: str, decoding: Decoding, opening: str) -> Iterator[Reply]:
    text = BEGIN.format(question=question, opening=opening) if opening else question
    for reply in endpoint.stream(_turn(parts, text), decoding):
        yield replace(reply, opening=opening) if reply.text.startswith(opening) else reply


def _turn(parts: Sequence[Part], text: str) -> list[Message]:
    return [Message(role="user", content=[*parts, {"type": "text", "text": text}])]


def _image_part(image: Image) -> Part:
    data = base64.b64encode(to_jpeg(image, IMAGE_SIDE)).decode()
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}}


def _sound_part(sound: Sound) -> Part:
    data = base64.b64encode(sound.to_wav(SOUND_RATE)).decode()
    return {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}
