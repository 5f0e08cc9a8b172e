"""Object detectors (`hf:NAME`): open-vocabulary ones such as OWLv2, and closed ones such as DETR."""

from collections.abc import Hashable, Sequence
from copy import deepcopy
from itertools import pairwise
from operator import attrgetter
from typing import Any

import torch
from cachetools import LRUCache, cachedmethod
from PIL.Image import Image
from torch import nn
from torch.nn.utils import fuse_conv_bn_weights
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
from core.models.device import inference, product_dtype
from core.models.roles import Box, Detector, box_of
from core.models.stored import by_pixels

IMAGES_KEPT = 32  # so that the tiles of one check do not push out its whole image
OVERLAP = 0.5  # intersection over union above which two boxes are one object
DETR_SIZE = {"shortest_edge": 480, "longest_edge": 800}  # pixels; the least that it was trained on, and quickest
# A model trained on COCO lists 91 numbers. These ones were never annotated, so it can never find them.
COCO_NUMBERS = 91
NEVER_ANNOTATED = (0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83)

EPSILON = 1e-5  # of transformers' frozen batch norms


def load_detector(name: str) -> Detector:
    config = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if type(config) in MODEL_FOR_ZERO_SHOT_OBJECT_DETECTION_MAPPING:
        return OpenDetector(name)
    return ClosedDetector(name, config)


class ClosedDetector:
    """A detector that knows a fixed list of classes."""

    cut = 0.7  # the score at which DETR's authors show a box

    def __init__(self, name: str, config: Any) -> None:
        config.use_pretrained_backbone = False  # the checkpoint holds the backbone too
        self.processor = AutoImageProcessor.from_pretrained(name, use_fast=True)
        if config.model_type == "detr":
            self.processor.size = DETR_SIZE
        self.model = pretrained.load(AutoModelForObjectDetection, name, torch.float32, config=config)
        speed_up(self.model)
        self.model = deepcopy(self.model)  # which lets go of the file, with the weights that were just replaced
        self.info = pretrained.info(f"hf:{name}", self.model)
        is_coco = len(config.id2label) == COCO_NUMBERS and config.id2label[1] == "person"
        trained = set(config.id2label) - set(NEVER_ANNOTATED if is_coco else ())
        self._numbers = {config.id2label[number].lower(): number for number in sorted(trained)}
        self.classes: Sequence[str] | None = list(self._numbers)
        self._seen: LRUCache[Hashable, tuple[torch.Tensor, torch.Tensor]] = LRUCache(IMAGES_KEPT)

    @inference
    def find(self, image: Image, names: Sequence[str]) -> list[list[Box]]:
        edges, scores = self._detect(image)
        return [_boxes(name, edges, scores[:, self._numbers[name]], self.cut) for name in names]

    @cachedmethod(attrgetter("_seen"), key=by_pixels)
    def _detect(self, image: Image) -> tuple[torch.Tensor, torch.Tensor]:
        """Give every candidate's edges, and its score for every class."""
        outputs = self.model(**self.processor(images=image, return_tensors="pt").to(self.model.device))
        centres, sizes = outputs.pred_boxes[0].chunk(2, dim=-1)
        logits = outputs.logits[0]
        has_background = logits.shape[-1] > self.model.config.num_labels
        scores = logits.softmax(-1) if has_background else logits.sigmoid()
        return torch.cat([centres - sizes / 2, centres + sizes / 2], dim=-1), scores


class OpenDetector:
    """A detector that looks for any name."""

    classes: Sequence[str] | None = None
    cut = 0.25  # open-vocabulary scores run lower; this is not fitted

    def __init__(self, name: str) -> None:
        self.processor = AutoProcessor.from_pretrained(name, trust_remote_code=False)
        self.model = pretrained.load(AutoModelForZeroShotObjectDetection, name, torch.float32)
        self.info = pretrained.info(f"hf:{name}", self.model)

    @inference
    def find(self, image: Image, names: Sequence[str]) -> list[list[Box]]:
        if self.model.config.model_type.startswith("owl"):
            found = self._detect(image, names)
            by_name = [found["scores"] * (found["labels"] == number) for number in range(len(names))]
            return [_boxes(name, found["boxes"], scores, self.cut) for name, scores in zip(names, by_name, strict=True)]
        # Grounding DINO and its kin label a box with a stretch of the prompt, so each name is asked alone.
        alone = {name: self._detect(image, [name]) for name in names}
        return [_boxes(name, alone[name]["boxes"], alone[name]["scores"], self.cut) for name in names]

    def _detect(self, image: Image, names: Sequence[str]) -> Any:
        inputs = self.processor(images=image, text=[list(names)], truncation=True, return_tensors="pt")
        outputs = self.model(**inputs.to(self.model.device))
        found = self.processor.post_process_grounded_object_detection(outputs, threshold=-1)[0]
        if self.model.config.model_type == "owlv2":  # its boxes are shares of the image padded to a square
            found["boxes"] = found["boxes"] * max(image.size) / found["boxes"].new_tensor(image.size * 2)
        return found


def speed_up(detector: Any) -> None:
    """Quicken the ResNet under a detector such as DETR, which is most of its time on a CPU.

    Each frozen batch norm is folded into its convolution, and those get the layout and type that oneDNN prefers.
    """
    backbone = next((part for part in detector.modules() if type(part).__name__ == "FeatureListNet"), None)
    if backbone is None or detector.device.type != "cpu":
        return
    for block in list(backbone.modules()):
        for (_, conv), (name, norm) in pairwise(list(block.named_children())):
            if isinstance(conv, nn.Conv2d) and type(norm).__name__.endswith("FrozenBatchNorm2d"):
                statistics = (norm.running_mean, norm.running_var, EPSILON, norm.weight, norm.bias)
                conv.weight, conv.bias = fuse_conv_bn_weights(conv.weight, conv.bias, *statistics)
                block.set_submodule(name, nn.Identity())
    precision = product_dtype()
    backbone.to(precision, memory_format=torch.channels_last)
    backbone.register_forward_pre_hook(lambda _, pixels: pixels[0].to(precision))
    backbone.register_forward_hook(lambda _, __, maps: [features.float() for features in maps])


def _boxes(name: str, edges: torch.Tensor, scores: torch.Tensor, cut: float) -> list[Box]:
    chosen = scores >= min(cut, float(scores.max()))
    edges = edges[chosen].clamp(0, 1).cpu()
    scores = scores[chosen].cpu()
    return [box_of(name, scores[number], edges[number]) for number in nms(edges, scores, OVERLAP)]
