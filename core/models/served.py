"""An endpoint plays the describer, the model under test or the judge."""

import base64
import math
import re
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PIL.Image import Image

from core.errors import InputError
from core.media.clip import Clip
from core.media.image import photo_url
from core.media.sound import Sound
from core.models.connection import drops_sound, sound_prefix
from core.models.deaf import opening_for
from core.models.endpoint import CONCURRENCY, HungUpError, RefusalError, ServedChat
from core.models.roles import Decoding, Message, ModelInfo, Reply, View
from core.models.specs import MEDIA, Server
from core.threads import in_background

FRAMES = 4
IMAGE_SIDE = 1536  # pixels
SOUND_RATE = 16_000  # Hz, which speech and audio models take
PART_SECONDS = 30  # of a judge's sound; some servers silently cut a longer piece to this
YES_OR_NO = Decoding(max_new_tokens=8)
BEGIN = '{question}\nBegin your reply with "{opening}".'  # few servers let a reply be begun for the model
ABOUT_MEDIA = re.compile(r"audio|image|vision|modal|content|message format")

Part = dict[str, Any]


class ServedModel(ServedChat):
    """This is an endpoint that is given pictures, sound or both."""

    def __init__(self, model: str, server: Server | None = None) -> None:
        super().__init__(model, server)
        self._given: list[str] = []

    @property
    def info(self) -> ModelInfo:
        """Describe the model, which is taken to hear and to see until more is known."""
        info = super().info
        info["hears"] = "sound" in (self._takes or MEDIA)
        info["sees"] = "frames" in (self._takes or MEDIA)
        if self._given:
            info["given"] = list(self._given)
        return info

    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]:
        """Offer both sound and frames, then the sound alone, then the frames alone."""
        has_choice = not self._takes and clip.sound and clip.frame_times
        offers = [MEDIA, ("sound",), ("frames",)] if has_choice else [self._takes or MEDIA]
        for takes in offers:
            try:
                for reply in self._describe(clip, question, decoding, takes):
                    if has_choice:
                        self.quirks.takes = takes
                    yield reply
                return
            except RefusalError as refusal:
                if takes == offers[-1] or not ABOUT_MEDIA.search(refusal.words):
                    raise

    def decide(self, media: Image | Clip, prompt: str, decoding: Decoding) -> Iterator[Reply]:
        """Reply as a judge. It gets a clip's sound alone, since frames would suggest sounds that are not there."""
        if isinstance(media, Image):
            given, parts = "image", [_image_part(media)]
        else:
            assert media.sound, "a judge is given silence for a missing sound track"
            given, parts = "sound", [self._sound_part(piece) for piece in _pieces(media.sound)]
        try:
            yield from self.stream(_turn(parts, prompt), decoding)
        except HungUpError:
            yield Reply("", cut_off=True)
        except RefusalError as refusal:
            if not ABOUT_MEDIA.search(refusal.words):
                raise
            raise InputError(f"The judge did not take the {given}, so it cannot judge this. {refusal}") from None

    def look(self, image: Image) -> View:
        return ServedView(self, _image_part(image))

    @property
    def _takes(self) -> Collection[str] | None:
        """Return what the model takes: as the user says, as is known of the server, or as its refusals showed."""
        return self.server.takes or (("frames",) if drops_sound(self.client, self.model) else self.quirks.takes)

    def _describe(self, clip: Clip, question: str, decoding: Decoding, takes: Collection[str]) -> Iterator[Reply]:
        parts = []
        self._given = []
        if "frames" in takes and clip.frame_times:
            parts += [_image_part(frame) for frame in clip.spread(FRAMES)]
            self._given.append("frames")
        if "sound" in takes and clip.sound:
            parts.append(self._sound_part(clip.sound))
            self._given.append("sound")
        if not parts:
            medium, sense = ("picture", "hear") if clip.sound else ("sound", "see")
            raise InputError(
                f"{clip.file.name} has no {medium}, and the model that answers cannot {sense}. "
                f"Give an answer to check, or choose a model that can {sense}."
            )
        return _with_opening(self, parts, question, decoding, "" if "sound" in takes else opening_for(question))

    def _sound_part(self, sound: Sound) -> Part:
        data = sound_prefix(self.client.base_url.host) + base64.b64encode(sound.to_wav(SOUND_RATE)).decode()
        return {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}


class ServedView(View):
    """A served view is one image, which is sent again with every question."""

    def __init__(self, endpoint: ServedChat, image: Part) -> None:
        self.endpoint = endpoint
        self.image = image

    def answer(self, question: str, decoding: Decoding, opening: str = "") -> Iterator[Reply]:
        return _with_opening(self.endpoint, [self.image], question, decoding, opening)

    def answer_each(self, questions: Sequence[str], decoding: Decoding, weigh: bool = False) -> Iterator[Reply]:
        """Ask several at once, but never far ahead of the caller, so that a stopped run sends no more."""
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


def _with_opening(
    endpoint: ServedChat, parts: list[Part], question: str, decoding: Decoding, opening: str
) -> Iterator[Reply]:
    text = BEGIN.format(question=question, opening=opening) if opening else question
    for reply in endpoint.stream(_turn(parts, text), decoding):
        yield replace(reply, opening=opening) if reply.text.startswith(opening) else reply


def _turn(parts: Sequence[Part], text: str) -> list[Message]:
    return [Message(role="user", content=[*parts, {"type": "text", "text": text}])]


def _image_part(image: Image) -> Part:
    return {"type": "image_url", "image_url": {"url": photo_url(image, IMAGE_SIDE)}}


def _pieces(sound: Sound) -> list[Sound]:
    """Cut a sound into equal pieces that are short enough for any server."""
    count = math.ceil(sound.seconds / PART_SECONDS)
    return [replace(sound, channels=piece) for piece in np.array_split(sound.channels, count, axis=1)]
