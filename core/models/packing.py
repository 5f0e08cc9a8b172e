"""Run many short continuations of one prefix in a single forward pass.

The continuations are merged into a tree, so that common beginnings are computed once, and the tree is laid out as one
sequence in which each token attends only to its ancestors.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Pack:
    """A tree of tokens. `paths[i]` holds the places in `tokens` of sequence i."""

    tokens: torch.Tensor
    depths: torch.Tensor
    ancestry: torch.Tensor
    paths: list[list[int]]

    def inputs(self, prefix_length: int, dtype: torch.dtype, device: torch.device) -> dict[str, torch.Tensor]:
        """Return a decoder's arguments for this tree, after `prefix_length` cached tokens."""
        visible = torch.nn.functional.pad(self.ancestry, (prefix_length, 0), value=True)
        mask = torch.zeros(visible.shape, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)
        return {
            "input_ids": self.tokens[None].to(device),
            "position_ids": (prefix_length + self.depths)[None].to(device),
            "attention_mask": mask[None, None].to(device),
        }


def pack(sequences: Sequence[Sequence[int]]) -> Pack:
    places: dict[tuple[int, ...], int] = {}  # of each distinct beginning, which is one node of the tree
    paths = []
    for sequence in sequences:
        beginnings = [tuple(sequence[: end + 1]) for end in range(len(sequence))]
        paths.append([places.setdefault(beginning, len(places)) for beginning in beginnings])
    ancestry = torch.zeros(len(places), len(places), dtype=torch.bool)
    for path in map(torch.tensor, paths):
        ancestry[path[:, None], path] = True
    tokens = torch.tensor([beginning[-1] for beginning in places])
    depths = torch.tensor([len(beginning) - 1 for beginning in places])
    return Pack(tokens, depths, ancestry.tril(), paths)
