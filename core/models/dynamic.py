"""Dynamic quantisation: a linear layer that rounds its inputs as well as its weights, and multiplies integers.

For many tokens at once, oneDNN does that over twice as fast as float32 on any x86 processor. A few inputs of a
transformer are far larger than the rest, and would leave those no precision. So inputs and weights are first rotated
by a Hadamard matrix, which spreads them out and keeps the product (Ashkboos et al., "QuaRot").
"""

import math
import os
from functools import cache

import torch
from torch import Tensor, nn

from core.models.device import device, product_dtype
from core.models.quantised import LEAST_SCALE, to_int8

ROTATED = 64  # the most neighbouring inputs that are rotated together
ZERO = 64  # inputs take 7 bits, from 1 to 127, since AVX2's sums of two products would overflow with 8


def is_preferred() -> bool:
    """Return whether products would otherwise be in float32 on an x86 processor, and the user allows 8 bits."""
    return (
        os.environ.get("SECOND_OPINION_INT8") != "0"
        and (device().type, product_dtype()) == ("cpu", torch.float32)
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    )


class DynamicLinear(nn.Module):
    """A layer with one scale for each output and one for each token, so that no token's result depends on another."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        levels, self.scales = to_int8(_rotated(weight), torch.float32)
        self.packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.bias = torch.zeros(len(weight)) if bias is None else bias.to(torch.float32, copy=True)

    def forward(self, states: Tensor) -> Tensor:
        rows = _rotated(states)
        steps = (rows.abs().amax(dim=1, keepdim=True) / (ZERO - 1)).clamp_(min=LEAST_SCALE)
        levels = rows.div_(steps).add_(ZERO + 0.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, ZERO, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.bias, product, steps, out=product).view(*states.shape[:-1], -1)


def _rotated(rows: Tensor) -> Tensor:
    size = math.gcd(rows.shape[-1], ROTATED)
    return (rows.float().reshape(-1, size) @ _hadamard(size)).view(-1, rows.shape[-1])


@cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(_hadamard(size // 2), torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2))
