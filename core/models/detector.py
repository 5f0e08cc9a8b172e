"""Object detectors (`hf:NAME`): open-vocabulary ones such as OWLv2, and closed ones such as DETR."""

from collections.abc import Sequence
from typing import Any

import torch
from PIL.Image import Image
from torchvision.ops import nms
from transformers import (
    MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING,
    AutoConfig,
    AutoImageProcessor,
    AutoModelForObjectDetection,
    AutoModelForZeroShotObjectDetection,
    AutoProcessor,
)

from core.models import pretrained
from core.models.device import inference
from core.models.roles import Box, Detector

CLOSED_CUT = 0.7  # the score at which DETR's authors show a box
OPEN_CUT = 0.25  # open-vocabulary scores run lower; this is not fitted
OVERLAP = 0.5  # intersection over union above which two boxes are one object


def load_detector(name: str) -> Detector:
    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    is_open = type(config) in MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING
    return OpenDetector(name) if is_open else ClosedDetector(name, config)


class ClosedDetector:
    """Knows a fixed list of classes, and abstains on every other name."""

    def __init__(self, name: str, config: Any) -> None:
        config.use_pretrained_backbone = False  # the checkpoint holds the backbone too
        self.processor = AutoImageProcessor.from_pretrained(name, use_fast=True)
        self.model = pretrained.load(AutoModelForObjectDetection, name, torch.float32, config=config)
        self.classes = {label.lower(): number for number, label in config.id2label.items()}
        self.card = pretrained.card(f"hf:{name}", self.model)
        self._last: tuple[Image, Any] | None = None

    @inference
    def find(self, image: Image, names: Sequence[str]) -> list[list[Box] | None]:
        if not (self._last and self._last[0] == image):
            self._last = (image, self._detect(image))
        numbers = [self.classes.get(name.lower()) for name in names]
        found = self._last[1]
        return [None if n is None else _boxes(found, n, name) for n, name in zip(numbers, names, strict=True)]

    @inference
    def _detect(self, image: Image) -> Any:
        outputs = self.model(**self.processor(images=image, return_tensors="pt").to(self.model.device))
        return self.processor.post_process_object_detection(outputs, threshold=CLOSED_CUT)[0]


class OpenDetector:
    def __init__(self, name: str) -> None:
        self.processor = AutoProcessor.from_pretrained(name, trust_remote_code=False)
        self.model = pretrained.load(AutoModelForZeroShotObjectDetection, name, torch.float32)
        self.card = pretrained.card(f"hf:{name}", self.model)

    @inference
    def find(self, image: Image, names: Sequence[str]) -> list[list[Box] | None]:
        if self.model.config.model_type.startswith("owl"):
            found = self._detect(image, names)
            return [_boxes(found, number, name) for number, name in enumerate(names)]
        # Grounding DINO and its kin label a box with a stretch of the prompt, so each name is asked alone.
        return [_boxes(self._detect(image, [name]), None, name) for name in names]

    def _detect(self, image: Image, names: Sequence[str]) -> Any:
        inputs = self.processor(images=image, text=[list(names)], truncation=True, return_tensors="pt")
        outputs = self.model(**inputs.to(self.model.device))
        found = self.processor.post_process_grounded_object_detection(outputs, threshold=OPEN_CUT)[0]
        if self.model.config.model_type == "owlv2":  # its boxes are shares of the image padded to a square
            found["boxes"] = found["boxes"] * max(image.size) / found["boxes"].new_tensor(image.size * 2)
        return found


def _boxes(found: Any, label: int | None, name: str) -> list[Box]:
    chosen = slice(None) if label is None else found["labels"] == label
    edges, scores = found["boxes"][chosen].clamp(0, 1).cpu(), found["scores"][chosen].cpu()
    return [
        Box(name, round(float(scores[box]), 3), tuple(round(edge, 4) for edge in edges[box].tolist()))
        for box in nms(edges, scores, OVERLAP)
    ]
