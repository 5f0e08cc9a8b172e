"""Load a Llama tensor by tensor, so that it is never in memory with more bits than it keeps."""

import json
from pathlib import Path
from typing import Any

import torch
from torch import nn
from tqdm import tqdm
from transformers import LlamaConfig, LlamaForCausalLM

from core.errors import ModelError
from core.models import quantised
from core.models.device import device, dtype
from core.models.downloads import WEIGHT_FILES
from core.models.weights import Checkpoint

EMBEDDINGS = "model.embed_tokens.weight"


def load_llama(folder: Path, bits: int) -> Any:
    """Load a Llama in `bits`. Its output layer and embeddings keep 16, as they decide between nearly tied words."""
    config = LlamaConfig.from_pretrained(folder)
    with torch.device("meta"):
        llama = LlamaForCausalLM(config)
    llama.model.rotary_emb = type(llama.model.rotary_emb)(config).to(device())
    shards = _shards(folder)
    layers = [(name, layer) for name, layer in llama.named_modules() if hasattr(layer, "weight")]
    for name, layer in tqdm(layers, f"Loading the language model in {bits} bits", leave=False, disable=None):
        key = EMBEDDINGS if name == "lm_head" and config.tie_word_embeddings else f"{name}.weight"
        if key not in shards:
            raise ModelError(f"{folder.name} lacks the weight {key}.")
        weight = shards[key].read(key, layer.weight.shape).to(device())
        if isinstance(layer, nn.Linear):
            llama.set_submodule(name, quantised.linear(_narrowest(weight), 16 if name == "lm_head" else bits))
        elif isinstance(layer, nn.Embedding):
            layer.weight = nn.Parameter(_narrowest(weight))
            layer.register_forward_hook(lambda _, __, rows: rows.to(llama.model.norm.weight.dtype))
        else:
            layer.weight = nn.Parameter(weight.to(dtype()))
    return llama.eval().requires_grad_(False)


def _narrowest(weight: torch.Tensor) -> torch.Tensor:
    """Return a weight in the type that the device computes in, unless its file's is narrower."""
    return weight if weight.dtype.itemsize < dtype().itemsize else weight.to(dtype())


def _shards(folder: Path) -> dict[str, Checkpoint]:
    """Return the file of each tensor."""
    for name in WEIGHT_FILES:
        index = folder / f"{name}.index.json"
        files = set(json.loads(index.read_bytes())["weight_map"].values()) if index.is_file() else {name}
        if all((folder / file).is_file() for file in files):
            checkpoints = [Checkpoint(folder / file) for file in sorted(files)]
            return {key: checkpoint for checkpoint in checkpoints for key in checkpoint.names}
    raise ModelError(f"{folder.name} lacks the language model's weights, or one of their files.")
