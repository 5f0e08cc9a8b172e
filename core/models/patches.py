"""Exact patch positions for SmolVLM and Idefics.

transformers 4.57 works them out in the pixels' own type, times (1 - 1e-6). In float32 that gives rows and columns
0, 0, 1 … 30, where 16 bits give the intended 0 … 31 (its issue 41190). Whole numbers give every type the same image.
"""

from typing import Any

import torch
from torch import Tensor, nn


class ExactEmbeddings(nn.Module):
    """Takes the place of a vision model's `embeddings`, with the same weights."""

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.patch_embedding = original.patch_embedding
        self.position_embedding = original.position_embedding
        self.side: int = original.num_patches_per_side

    def forward(self, pixel_values: Tensor, patch_attention_mask: Tensor) -> Tensor:
        patches = self.patch_embedding(pixel_values.to(self.patch_embedding.weight.dtype))
        positions = torch.stack([self.positions(mask) for mask in patch_attention_mask])
        embeddings: Tensor = patches.flatten(2).transpose(1, 2) + self.position_embedding(positions)
        return embeddings.contiguous()  # or every layer would inherit the transposed layout, and copy it

    def positions(self, mask: Tensor) -> Tensor:
        """The place of each patch in the grid that the model was trained on. Padding is at 0."""
        rows = torch.arange(mask.shape[0], device=mask.device) * self.side // mask[:, 0].sum()
        columns = torch.arange(mask.shape[1], device=mask.device) * self.side // mask[0].sum()
        return ((rows[:, None] * self.side + columns) * mask).flatten()


def mend(image_encoder: nn.Module) -> None:
    """Give the encoder exact positions, if it is of a kind that works them out."""
    embeddings = getattr(image_encoder, "embeddings", None)
    if hasattr(embeddings, "num_patches_per_side"):
        image_encoder.embeddings = ExactEmbeddings(embeddings)
