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

from core.errors import InputError
from core.media.clip import Clip
from core.media.image import to_jpeg
from core.media.sound import Sound
from core.models.connection import drops_sound
from core.models.deaf import opening_for
from core.models.endpoint import CONCURRENCY, RefusalError, Senses, ServedChat
from core.models.roles import Decoding, Message, ModelInfo, Reply, View
from core.models.specs import Server
from core.threads import in_background

FRAMES = 4
IMAGE_SIDE = 1536  # pixels
SOUND_RATE = 16_000  # Hz, which speech and audio models take
YES_OR_NO = Decoding(max_new_tokens=8)
BEGIN = '{question}\nBegin your reply with "{opening}".'  # few servers let a reply be begun for the model
ABOUT_MEDIA = re.compile(r"audio|image|vision|modal|content|message format")
BOTH = Senses(hears=True, sees=True)

Part = dict[str, Any]


class ServedModel(ServedChat):
    """An endpoint that is given pictures, sound or both."""

    def __init__(self, model: str, server: Server | None = None) -> None:
        super().__init__(model, server)
        self._given: list[str] = []

    @property
    def info(self) -> ModelInfo:
        """A model is taken to hear and to see until more is known."""
        info = super().info
        senses = self._senses or BOTH
        info["hears"] = senses.hears
        info["sees"] = senses.sees
        if self._given:
            info["given"] = list(self._given)
        return info

    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]:
        """Offer both sound and frames, then the sound alone, then the frames alone."""
        *earlier, last = self._offers(clip)
        for senses in earlier:
            try:
                yield from self._describe(clip, question, decoding, senses)
                return
            except RefusalError as refusal:
                if not ABOUT_MEDIA.search(refusal.words):
                    raise
        yield from self._describe(clip, question, decoding, last)

    def look(self, image: Image) -> View:
        return ServedView(self, _image_part(image))

    @property
    def _senses(self) -> Senses | None:
        """As the user says, or as is known of the server, or as was learnt from its refusals."""
        if takes := self.server.takes:
            return Senses(hears="sound" in takes, sees="frames" in takes)
        return Senses(hears=False, sees=True) if drops_sound(self.client, self.model) else self.habits.senses

    def _offers(self, clip: Clip) -> list[Senses]:
        if self._senses:
            return [self._senses]
        if clip.sound and clip.frame_times:
            return [BOTH, Senses(hears=True, sees=False), Senses(hears=False, sees=True)]
        return [BOTH]

    def _describe(self, clip: Clip, question: str, decoding: Decoding, senses: Senses) -> Iterator[Reply]:
        parts = []
        self._given = []
        if senses.sees and clip.frame_times:
            parts += [_image_part(frame) for frame in clip.spread(FRAMES)]
            self._given.append("frames")
        if senses.hears and clip.sound:
            parts.append(_sound_part(clip.sound))
            self._given.append("sound")
        if not parts:
            lacks = "picture, and this describer cannot hear" if clip.sound else "sound, and this describer cannot see"
            raise InputError(f"{clip.file.name} has no {lacks}. Type an answer.")
        opening = "" if senses.hears else opening_for(question)
        for reply in _begun(self, parts, question, decoding, opening):
            if len(self._offers(clip)) > 1:  # only then was there a choice to learn from
                self.habits.senses = senses
            yield reply


class ServedView(View):
    """One image, sent again with every question."""

    def __init__(self, endpoint: ServedChat, image: Part) -> None:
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


def _begun(endpoint: ServedChat, parts: list[Part], question: str, decoding: Decoding, opening: str) -> Iterator[Reply]:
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
