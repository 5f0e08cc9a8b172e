"""A quicker form of the ResNet under a detector such as DETR, which is most of that detector's time on a CPU."""

from itertools import pairwise
from typing import Any

import torch
from torch import nn
from torch.nn.utils import fuse_conv_bn_weights

from core.models.device import product_dtype

EPSILON = 1e-5  # of transformers' frozen batch norms


def speed_up(detector: Any) -> None:
    """Fold each frozen batch norm into its convolution, and give those the layout and type that oneDNN prefers."""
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
