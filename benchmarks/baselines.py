"""How the paper's code works: the same model and steps, each as a fresh call of `generate`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from PIL.Image import Image

from core.models.roles import Decoding, Reply, View
from core.models.vision import PlainView, VisionModel


@dataclass
class Fresh(View):
    """Encodes the image again for every question."""

    model: VisionModel
    image: Image

    def answer(self, question: str, decoding: Decoding, opening: str = "") -> Iterator[Reply]:
        return PlainView(self.model, self.image).answer(question, decoding, opening)

    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        return [PlainView(self.model, self.image).weigh([question])[0] for question in questions]
