"""Linear layers that hold their weights in 16, 8 or 4 bits, whatever type they compute in.

Only weights are quantised: Llama's outlying activations do not survive 8 bits. PyTorch's own kernels read the packed
weights on x86. Anywhere else a layer is unpacked for each use, which needs no library and runs on any GPU.
"""

import sys
from copy import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.models.device import has_native_bfloat16

GROUP = 32  # weights that share a scale in 4 bits; both kernels also work in blocks of this many
LEVELS = 15  # steps between the least and the greatest weight of a group
MIDDLE = 8  # the level from which the 4-bit kernel counts
LEAST_SCALE = 1e-7  # so that a row of zeros is not divided by zero
MANY_TOKENS = 24  # from which it pays to widen a layer's weights, where the processor multiplies bfloat16 itself
ROWS_AT_ONCE = 128  # while quantising; a float copy of a whole layer takes longer to allocate than to work out
VECTORISED = ("AVX2", "AVX512")  # elsewhere the kernels are scalar, and 3.6 times slower than float32


def has_fast_kernels() -> bool:
    """The kernels are private calls, and Windows builds have only their scalar form."""
    is_vectorised = torch.backends.cpu.get_cpu_capability() in VECTORISED and sys.platform != "win32"
    return is_vectorised and hasattr(torch, "_weight_int8pack_mm") and hasattr(torch, "_weight_int4pack_mm_for_cpu")


def linear(weight: Tensor, bits: int) -> nn.Module:
    """A layer with no bias. One whose shape does not divide into groups keeps its weights as they are."""
    if bits == 16 or any(side % GROUP for side in weight.shape):
        return StoredLinear(weight)
    return Int8Linear(weight) if bits == 8 else Int4Linear(weight)


class StoredLinear(nn.Module):
    """Weights in the type of their file."""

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
    """One scale for each output."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.has_kernel = weight.is_cpu and has_fast_kernels()
        largest = torch.maximum(weight.amax(dim=1), -weight.amin(dim=1)).float()  # unlike `abs`, it makes no copy
        self.scales = _scales(largest / 127, self.has_kernel)
        self.levels = torch.empty_like(weight, dtype=torch.int8)
        for start in range(0, len(weight), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            self.levels[rows] = (weight[rows] / self.scales[rows, None].float()).round_().clamp_(-127, 127)

    @staticmethod
    def joined(*layers: "Int8Linear") -> "Int8Linear":
        """Layers with a shared input, as one. Their weights move into it, so that they are held once."""
        whole = copy(layers[0])
        whole.scales = torch.cat([layer.scales for layer in layers])
        whole.levels = torch.cat([layer.levels for layer in layers])
        parts = torch.split(whole.levels, [len(layer.levels) for layer in layers])
        for layer, levels in zip(layers, parts, strict=True):
            layer.levels = levels
        return whole

    def forward(self, states: Tensor) -> Tensor:
        if not self.has_kernel:
            return functional.linear(states, self.levels * self.scales[:, None].to(states.dtype))
        if states.numel() >= MANY_TOKENS * states.shape[-1] and has_native_bfloat16():
            return _like(states, functional.linear(_rows(states), self.levels.bfloat16()).mul_(self.scales))
        return _like(states, torch._weight_int8pack_mm(_rows(states), self.levels, self.scales))


class Int4Linear(nn.Module):
    """One scale and one middle value for each group."""

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.has_kernel = weight.is_cpu and has_fast_kernels()
        groups = weight.to(torch.float32, copy=True).view(len(weight), -1, GROUP)
        least = groups.amin(dim=2, keepdim=True)
        scales = _scales((groups.amax(dim=2, keepdim=True) - least) / LEVELS, self.has_kernel)
        middles = (least + MIDDLE * scales).to(scales.dtype)
        levels = groups.sub_(middles).div_(scales).round_().add_(MIDDLE).clamp_(0, LEVELS)
        self.grid = torch.cat([scales, middles], dim=2)
        if self.has_kernel:
            self.levels = torch._convert_weight_to_int4pack_for_cpu(levels.flatten(1).int(), 1)
            self.grid = self.grid.transpose(0, 1).contiguous()
        else:
            low, high = levels.to(torch.uint8).chunk(2, dim=2)
            self.levels = low | (high << 4)

    def forward(self, states: Tensor) -> Tensor:
        if self.has_kernel:
            return _like(states, torch._weight_int4pack_mm_for_cpu(_rows(states), self.levels, GROUP, self.grid))
        scales, middles = self.grid.to(states.dtype).chunk(2, dim=2)
        levels = torch.cat([self.levels & LEVELS, self.levels >> 4], dim=2).to(states.dtype)
        return functional.linear(states, torch.addcmul(middles, levels - MIDDLE, scales).flatten(1))


def _scales(exact: Tensor, for_kernel: bool) -> Tensor:
    """The kernels are fast only in bfloat16, which an older GPU lacks."""
    return exact.clamp(min=LEAST_SCALE).to(torch.bfloat16 if for_kernel else torch.float16)


def _rows(states: Tensor) -> Tensor:
    return states.reshape(-1, states.shape[-1]).bfloat16().contiguous()


def _like(states: Tensor, rows: Tensor) -> Tensor:
    return rows.view(*states.shape[:-1], -1).to(states.dtype)
