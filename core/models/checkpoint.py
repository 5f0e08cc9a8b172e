"""Read a safetensors file without keeping it in memory beside the weights that were made from it."""

from pathlib import Path

import torch
from safetensors import safe_open


def converted(file: Path, name: str, precision: torch.dtype) -> torch.Tensor:
    """A copy of one tensor in another type.

    A file's pages stay resident until the last tensor of its mapping is freed, so each copy gets a mapping of its own.
    """
    with safe_open(file, "pt") as tensors:
        copy: torch.Tensor = tensors.get_tensor(name).to(precision, copy=True)
    return copy
