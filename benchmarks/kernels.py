"""One of Video-LLaMA's layers in fewer bits, without PyTorch's kernels, as on Windows."""

from collections.abc import Iterator
from functools import partial
from unittest.mock import patch

import torch

from benchmarks.timing import row, seconds
from benchmarks.versions import Plan
from core.models import quantised

SHAPE = (11_008, 4096)  # of the widest layers in the 7B model
LAPS = 9


@torch.inference_mode()
def kernels(_plan: Plan) -> Iterator[str]:
    weight = (0.02 * torch.randn(SHAPE)).half()
    token = torch.randn(1, 1, SHAPE[1])
    with patch.multiple(quantised, has_x86_kernels=lambda: False, has_neon_kernel=lambda: False):
        layers = {bits: quantised.linear(weight, bits) for bits in (16, 8, 4)}
    for bits in (8, 4):
        laps = [[1000 * seconds(partial(layers[each], token)) for each in (16, bits)] for _ in range(LAPS)]
        task = f"One token through a Video-LLaMA layer in {bits} bits with no kernel, against 16 bits"
        yield row(task, *zip(*laps, strict=True), unit="ms")
