"""How the papers' code works: the same models and steps, each as a fresh float32 call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from PIL.Image import Image

from core.media.sound import Samples
from core.models.roles import Card, Decoding, Reply, View
from core.models.vision import PlainView, VisionModel
from core.models.whisper import Whisper


@dataclass
class Untuned:
    """A model under test that calls `generate` for every question. It may keep each image's encoding, and no more."""

    model: VisionModel
    keeps_encoding: bool

    @property
    def card(self) -> Card:
        return self.model.card

    def look(self, image: Image) -> View:
        return PlainView(self.model, image) if self.keeps_encoding else Fresh(self.model, image)


@dataclass
class Fresh(View):
    model: VisionModel
    image: Image

    def answer(self, question: str, decoding: Decoding) -> Iterator[Reply]:
        return PlainView(self.model, self.image).answer(question, decoding)

    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        return [PlainView(self.model, self.image).weigh([question])[0] for question in questions]


@torch.inference_mode()
def one_pass(whisper: Whisper, window: Samples, phrase: str) -> Any:
    """The whole of Whisper on one phrase and one window, padded to 30 seconds as its own `forward` demands."""
    features = whisper.processor.feature_extractor(window, sampling_rate=whisper.rate, return_tensors="pt")
    tokens = torch.tensor([whisper.caption(phrase)])
    return whisper.model(features.input_features, decoder_input_ids=tokens[:, :-1]).logits.log_softmax(dim=-1)
