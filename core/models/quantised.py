"""Linear layers that hold their weights in 16, 8 or 4 bits, whatever type they compute in.

PyTorch's kernels read the packed weights where it has them, and suit a few tokens at a time. Otherwise the weights are
unpacked for each use, which needs no library and runs on any processor or GPU.
"""

import math
import os
import platform
import sys
from collections.abc import Callable
from copy import copy
from functools import cache, lru_cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.models.device import device, has_native_bfloat16, product_dtype

GROUP = 32  # weights that share a scale in 4 bits; both kernels also work in blocks of this many
LEVELS = 15  # steps between the least and the greatest weight of a group
MIDDLE = 8  # the level from which the 4-bit kernel counts
LEAST_SCALE = 1e-7  # so that a row of zeros is not divided by zero
MANY_TOKENS = 24  # from which it pays to unpack the weights, and use an ordinary matrix product
BLOCK = 128  # outputs that a CPU packs or unpacks at once, so that their float weights stay in its cache

ROTATED = 64  # the most neighbouring inputs that are rotated together
ZERO = 64  # inputs take 7 bits, from 1 to 127, since AVX2's sums of two products would overflow with 8


def has_x86_kernels() -> bool:
    """Return whether PyTorch's 8-bit and 4-bit kernels are vectorised here. In its Windows builds they are not."""
    return torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512") and sys.platform != "win32"


def has_neon_kernel() -> bool:
    """Return whether this is an ARM processor, for which PyTorch has a kernel in 8 bits but none in 4."""
    return platform.machine() in ("aarch64", "arm64")


def linear(weight: Tensor, bits: int) -> nn.Module:
    """Return a layer with no bias. One whose shape does not divide into groups keeps its weights as they are."""
    if bits == 16 or any(side % GROUP for side in weight.shape):
        return StoredLinear(weight)
    if bits == 8:
        return Int8Linear(weight)
    return KernelInt4Linear(weight) if weight.is_cpu and has_x86_kernels() else Int4Linear(weight)


def replace_linears(network: nn.Module, convert: Callable[[nn.Linear], nn.Module]) -> None:
    """Put a converted layer in the place of each of a network's linear layers."""
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear):
            network.set_submodule(name, convert(layer))


def to_int8(weight: Tensor, scale_type: torch.dtype) -> tuple[Tensor, Tensor]:
    """Return the weights as levels from -127 to 127, and the scale of each output."""
    scales = (_largest(weight).float() / 127).clamp(min=LEAST_SCALE).to(scale_type)
    levels = torch.empty_like(weight, dtype=torch.int8)
    for start in range(0, len(weight), BLOCK):
        rows = slice(start, start + BLOCK)
        levels[rows] = (weight[rows] / scales[rows, None].float()).round_().clamp_(-127, 127)
    return levels, scales


class StoredLinear(nn.Module):
    """A layer that keeps its weights in the type of their file."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.weight = weight
        self.bias = bias

    def forward(self, states: Tensor) -> Tensor:
        is_one_token = states.numel() == states.shape[-1]
        if is_one_token and self.bias is None:  # widening the weights would take many times as long as the product
            return functional.linear(states.to(self.weight.dtype), self.weight).to(states.dtype)
        return functional.linear(states, self.weight.to(states.dtype), self.bias)


class Int8Linear(nn.Module):
    """A layer of 8-bit weights, with one scale for each output."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.has_kernel = weight.is_cpu and (has_x86_kernels() or has_neon_kernel())
        # The kernel is fast only in bfloat16, which an older GPU lacks.
        self.levels, self.scales = to_int8(weight, torch.bfloat16 if self.has_kernel else torch.float16)

    @staticmethod
    def joined(*layers: "Int8Linear") -> "Int8Linear":
        """Return layers with a shared input as one layer. Their weights move into it, so that they are held once."""
        whole = copy(layers[0])
        whole.scales = torch.cat([layer.scales for layer in layers])
        whole.levels = torch.cat([layer.levels for layer in layers])
        parts = torch.split(whole.levels, [len(layer.levels) for layer in layers])
        for layer, levels in zip(layers, parts, strict=True):
            layer.levels = levels
        return whole

    def forward(self, states: Tensor) -> Tensor:
        if not self.levels.is_cpu:
            return functional.linear(states, self.levels * self.scales[:, None].to(states.dtype))
        rows = states.reshape(-1, states.shape[-1])
        if self.has_kernel and len(rows) < MANY_TOKENS:
            product = torch._weight_int8pack_mm(rows.bfloat16().contiguous(), self.levels, self.scales)
        elif self.has_kernel and has_native_bfloat16():
            product = functional.linear(rows.bfloat16(), self.levels.bfloat16()).mul_(self.scales)
        else:
            product = self._in_blocks(rows.float()).mul_(self.scales)
        return product.view(*states.shape[:-1], -1).to(states.dtype)

    def _in_blocks(self, rows: Tensor) -> Tensor:
        buffer = rows.new_empty(BLOCK, rows.shape[1])  # a new one for each block could be mapped anew each time
        blocks = torch.split(self.levels, BLOCK)
        products = [functional.linear(rows, buffer[: len(block)].copy_(block)) for block in blocks]
        return torch.cat(products, dim=1)


class KernelInt4Linear(nn.Module):
    """A layer of 4-bit weights, packed for PyTorch's x86 kernel."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        levels, scales, middles = _to_int4(weight, torch.bfloat16)
        self.levels = torch._convert_weight_to_int4pack_for_cpu(levels.flatten(1).int(), 1)
        self.grid = torch.cat([scales, middles], dim=2).transpose(0, 1).contiguous()

    def forward(self, states: Tensor) -> Tensor:
        rows = states.reshape(-1, states.shape[-1]).bfloat16().contiguous()
        product = torch._weight_int4pack_mm_for_cpu(rows, self.levels, GROUP, self.grid)
        return product.view(*states.shape[:-1], -1).to(states.dtype)


class Int4Linear(nn.Module):
    """A layer of 4-bit weights, two to a byte, that plain operations unpack a block at a time. A GPU has one block.

    Its tensors are shaped (block, group, input, output). With the outputs last, every operation runs along long rows.
    """

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        outputs = math.gcd(len(weight), BLOCK) if weight.is_cpu else len(weight)
        levels, scales, middles = _to_int4(weight, torch.float16)
        low, high = levels.to(torch.uint8).chunk(2, dim=2)
        self.levels, self.scales, self.least = (
            torch.unflatten(part, 0, (-1, outputs)).permute(0, 2, 3, 1).contiguous()
            for part in (low | (high << 4), scales, middles - MIDDLE * scales)
        )

    def forward(self, states: Tensor) -> Tensor:
        rows = states.reshape(-1, states.shape[-1]).to(torch.float32 if states.is_cpu else states.dtype)
        _, groups, _, outputs = self.levels.shape
        buffer = rows.new_empty(groups, GROUP, outputs)
        low, high = buffer.chunk(2, dim=1)
        products = []
        for levels, scales, least in zip(self.levels, self.scales, self.least, strict=True):
            low.copy_(levels & LEVELS)
            high.copy_(levels >> 4)
            products.append(_grouped_product(rows, buffer, scales.to(rows.dtype), least.to(rows.dtype)))
        return torch.cat(products, dim=1).view(*states.shape[:-1], -1).to(states.dtype)


def prefers_dynamic() -> bool:
    """Return whether products would otherwise be in float32 on an x86 processor, and the user allows 8 bits."""
    return (
        os.environ.get("SECOND_OPINION_INT8") != "0"
        and (device().type, product_dtype()) == ("cpu", torch.float32)
        and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    )


class DynamicLinear(nn.Module):
    """A layer that rounds its inputs as well as its weights, and multiplies integers.

    For many tokens at once, oneDNN does that over twice as fast as float32 on any x86 processor. Each output and each
    token has its own scale, so that no token's result depends on another. A few inputs of a transformer are far
    larger than the rest, and would leave those no precision. So inputs and weights are first rotated by a Hadamard
    matrix, which spreads them out and keeps the product (Ashkboos et al., "QuaRot").
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        levels, self.scales = to_int8(_rotated(weight), torch.float32)
        self.packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.offset = -ZERO * levels.sum(dim=1) * self.scales  # given the inputs' zero, oneDNN adds this up each time
        self.bias = torch.zeros(len(weight)) if bias is None else bias.to(torch.float32, copy=True)

    def forward(self, states: Tensor) -> Tensor:
        levels, steps = _rounded(states)
        product = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self.packed, self.scales, self.zeros, self.offset, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.bias, product, steps, out=product).view(*states.shape[:-1], -1)


def _grouped_product(rows: Tensor, levels: Tensor, scales: Tensor, least: Tensor) -> Tensor:
    """Multiply by the weights `least + levels * scales`. For one token on a CPU, it is quicker to scale the sums."""
    if len(rows) > 1 or not rows.is_cpu:
        return rows @ torch.addcmul(least, levels, scales, out=levels).flatten(0, 1)
    groups = rows.view(-1, 1, GROUP)
    return torch.addcmul(least * groups.sum(dim=2, keepdim=True), groups @ levels, scales).sum(dim=0)


@lru_cache(maxsize=1)  # queries, keys and values are made from one tensor, which is known by its identity
def _rounded(states: Tensor) -> tuple[Tensor, Tensor]:
    """Return the rotated inputs as levels from 1 to 127, and the step between each token's levels."""
    rows = _rotated(states)
    steps = (_largest(rows)[:, None] / (ZERO - 1)).clamp_(min=LEAST_SCALE)
    return rows.div_(steps).add_(ZERO + 0.5).to(torch.uint8), steps


def _to_int4(weight: Tensor, scale_type: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """Return the weights as levels from 0 to 15, and each group's scale and middle, shaped (output, group, input)."""
    groups = weight.to(torch.float32, copy=True).view(len(weight), -1, GROUP)
    least = groups.amin(dim=2, keepdim=True)
    scales = ((groups.amax(dim=2, keepdim=True) - least) / LEVELS).clamp(min=LEAST_SCALE).to(scale_type)
    middles = (least + MIDDLE * scales).to(scale_type)
    levels = groups.sub_(middles).div_(scales).round_().add_(MIDDLE).clamp_(0, LEVELS)
    return levels, scales, middles


def _rotated(rows: Tensor) -> Tensor:
    size = math.gcd(rows.shape[-1], ROTATED)
    return (rows.float().reshape(-1, size) @ _hadamard(size)).view(-1, rows.shape[-1])


@cache
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(_hadamard(size // 2), torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / math.sqrt(2))


def _largest(rows: Tensor) -> Tensor:
    """Return the largest magnitude in each row. Unlike `abs`, this makes no copy."""
    return torch.maximum(rows.amax(dim=1), -rows.amin(dim=1))
