"""A checkpoint's tensors, and the few layers that MiniLM, DeBERTa, Whisper and BLIP share.

Importing transformers takes longer than a whole check of a short clip, so these networks run without it.
The tests hold each to its output.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from core.errors import ModelError
from core.models.device import device

REMAP_BYTES = 200 * 2**20


class Checkpoint:
    """A file of tensors, read one at a time.

    A file's pages stay resident until the last tensor of its mapping is freed, so it is mapped anew every so often.
    """

    def __init__(self, file: Path) -> None:
        self.file = file
        self._map()
        self.names = list(self._tensors)

    def read(self, name: str, shape: Sequence[int] | None = None, precision: torch.dtype | None = None) -> Tensor:
        """Return a copy of a tensor, which must have `shape`."""
        tensor = self.view(name, shape)
        return tensor.to(precision or tensor.dtype, copy=True)

    def view(self, name: str, shape: Sequence[int] | None = None) -> Tensor:
        """Return the tensor in the file itself, which is for converting and not for keeping."""
        if name not in self._tensors:
            raise ModelError(f"{self.file.name} lacks the weight {name}.")
        tensor = self._tensors[name]
        if shape is not None and list(tensor.shape) != list(shape):
            raise ModelError(f"{name} in {self.file.name} has shape {list(tensor.shape)}, not {list(shape)}.")
        self._bytes_read += tensor.nbytes
        if self._bytes_read > REMAP_BYTES:
            self._map()
        return tensor

    def _map(self) -> None:
        self._bytes_read = 0
        if self.file.suffix == ".safetensors":
            self._tensors: dict[str, Tensor] = load_file(self.file)
        else:
            saved = torch.load(self.file, "cpu", weights_only=True, mmap=True)
            self._tensors = saved.get("model", saved)


class Weights:
    """A network's layers, by their names in its checkpoint. States are shaped (batch, position, width).

    Linear layers multiply in `products`, if that is given. Sums and norms stay in `precision`.
    """

    def __init__(
        self,
        tensors: Mapping[str, Tensor],
        precision: torch.dtype,
        heads: int,
        epsilon: float,
        products: torch.dtype | None = None,
    ) -> None:
        self.device = device()
        self.dtype = precision
        self.products = products or precision
        self.heads = heads
        self.epsilon = epsilon
        self._tensors = {}
        for name, tensor in tensors.items():
            kind = products if tensor.dtype == products else precision
            self._tensors[name] = tensor.to(self.device, kind)

    def __getitem__(self, name: str) -> Tensor:
        return self._tensors[name]

    def layers(self, stack: str) -> list[str]:
        """Return the names of the numbered layers under `stack`, in order."""
        inside = [name.removeprefix(f"{stack}.") for name in self._tensors if name.startswith(f"{stack}.")]
        numbers = {int(name.partition(".")[0]) for name in inside}
        return [f"{stack}.{number}" for number in sorted(numbers)]

    def linear(self, name: str, states: Tensor) -> Tensor:
        weight = self._tensors[f"{name}.weight"] = self[f"{name}.weight"].to(self.products)  # converted on first use
        product = functional.linear(states.to(self.products), weight).to(self.dtype)
        bias = self._tensors.get(f"{name}.bias")
        return product if bias is None else product.add_(bias)

    def norm(self, name: str, states: Tensor) -> Tensor:
        weight = self[f"{name}.weight"]
        return functional.layer_norm(states, weight.shape, weight, self[f"{name}.bias"], self.epsilon)

    def add_and_norm(self, name: str, states: Tensor, change: Tensor) -> Tensor:
        """Apply one of BERT's output blocks: project `change`, add it to `states`, and normalise the sum."""
        return self.norm(f"{name}.LayerNorm", states + self.linear(f"{name}.dense", change))

    def self_attention(self, layer: str, states: Tensor, visible: Tensor) -> Tensor:
        """Apply the first half of a layer of BERT."""
        queries, keys, values = (
            self.linear(f"{layer}.attention.self.{part}", states) for part in ("query", "key", "value")
        )
        return self.add_and_norm(f"{layer}.attention.output", states, self.attend(queries, keys, values, visible))

    def feed_forward(self, layer: str, states: Tensor) -> Tensor:
        """Apply the last half of a layer of BERT."""
        widened = functional.gelu(self.linear(f"{layer}.intermediate.dense", states))
        return self.add_and_norm(f"{layer}.output", states, widened)

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, visible: Tensor | None = None) -> Tensor:
        """Apply multi-head attention. `visible` says which keys each query may read."""
        parts = [torch.unflatten(part, -1, (self.heads, -1)).transpose(1, 2) for part in (queries, keys, values)]
        attended = functional.scaled_dot_product_attention(parts[0], parts[1], parts[2], attn_mask=visible)
        return attended.transpose(1, 2).flatten(2)
