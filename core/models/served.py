"""An endpoint in the roles of describer and model under test."""

import base64
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from PIL.Image import Image

from core.media.clip import Clip
from core.media.image import to_jpeg
from core.models.endpoint import CONCURRENCY, Endpoint
from core.models.roles import Decoding, Message, Reply, View

FRAMES = 4
IMAGE_SIDE = 1536  # pixels
SOUND_RATE = 16_000  # Hz, which speech and audio models take
YES_OR_NO = Decoding(max_new_tokens=8)


def image_part(image: Image) -> Message:
    data = base64.b64encode(to_jpeg(image, IMAGE_SIDE)).decode()
    return {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{data}"}}


def turn(parts: Sequence[Message], text: str) -> list[Message]:
    return [{"role": "user", "content": [*parts, {"type": "text", "text": text}]}]


class ServedModel(Endpoint):
    hears = True

    def describe(self, clip: Clip, question: str, decoding: Decoding) -> Iterator[Reply]:
        parts = [image_part(frame) for frame in clip.spread(FRAMES)]
        if clip.sound:
            data = base64.b64encode(clip.sound.to_wav(SOUND_RATE)).decode()
            parts.append({"type": "input_audio", "input_audio": {"data": data, "format": "wav"}})
        return self.stream(turn(parts, question), decoding)

    def look(self, image: Image) -> View:
        return ServedView(self, image_part(image))


class ServedView(View):
    def __init__(self, endpoint: Endpoint, image: Message) -> None:
        self.endpoint, self.image = endpoint, image

    def answer(self, question: str, decoding: Decoding) -> Iterator[Reply]:
        return self.endpoint.stream(turn([self.image], question), decoding)

    def answer_each(self, questions: Sequence[str], decoding: Decoding, weigh: bool = False) -> Iterator[Reply]:
        """Concurrent, but never far ahead of the caller, so that a stopped run sends no more."""
        pending: deque[Future[Reply]] = deque()
        with ThreadPoolExecutor(CONCURRENCY) as pool:
            for question in questions:
                if len(pending) == CONCURRENCY:
                    yield pending.popleft().result()
                pending.append(pool.submit(self.endpoint.complete, turn([self.image], question), decoding, weigh))
            yield from (reply.result() for reply in pending)

    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        return list(self.answer_each(questions, YES_OR_NO, weigh=True))
