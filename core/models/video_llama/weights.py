"""Load Video-LLaMA's weights from the official checkpoints, under the names that those files use.

They are read tensor by tensor, so that the Llama is never in memory with more bits than it keeps.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn
from tqdm import tqdm
from transformers import LlamaConfig, LlamaForCausalLM

from core.errors import ModelError
from core.models.device import device, dtype
from core.models.downloads import WEIGHT_FILES
from core.models.quantised import StoredLinear, linear, replace_linears
from core.models.video_llama.network import Branches
from core.models.weights import Checkpoint

_STEM = "modality_preprocessors.audio."
_QFORMER = {"bert.layernorm": "bert.embeddings.LayerNorm", "attention.attention": "attention.self"}
# For each start of a name here: the checkpoint that holds the weight, and the start of its name there.
SOURCES = {
    "vit.embeddings.class_embedding": ("vit", "cls_token"),
    "vit.embeddings.position_embedding": ("vit", "pos_embed"),
    "vit.embeddings.patch_embedding": ("vit", "patch_embed.proj"),
    "vit.encoder.layers": ("vit", "blocks"),
    "vit.post_layernorm": ("blip2", "ln_vision"),
    "qformer.queries": ("blip2", "query_tokens"),
    "qformer.": ("blip2", "Qformer."),
    "video.positions": ("video", "video_frame_position_embedding"),
    "video.qformer.queries": ("video", "video_query_tokens"),
    "video.qformer.": ("video", "video_Qformer."),
    "video.projection": ("video", "llama_proj"),
    "audio.positions": ("audio", "audio_position_embedding"),
    "audio.qformer.queries": ("audio", "audio_query_tokens"),
    "audio.qformer.": ("audio", "audio_Qformer."),
    "audio.projection": ("audio", "audio_llama_proj"),
    "imagebind.patches": ("imagebind", _STEM + "rgbt_stem.proj"),
    "imagebind.patch_norm": ("imagebind", _STEM + "rgbt_stem.norm_layer"),
    "imagebind.cls_token": ("imagebind", _STEM + "cls_token"),
    "imagebind.positions": ("imagebind", _STEM + "pos_embedding_helper.pos_embed"),
    "imagebind.blocks": ("imagebind", "modality_trunks.audio.blocks"),
    "imagebind.head_norm": ("imagebind", "modality_heads.audio.0"),
    "imagebind.head.": ("imagebind", "modality_heads.audio.2."),
    "imagebind.log_scale": ("imagebind", "modality_postprocessors.audio.1.log_logit_scale"),
}
RENAMES = _QFORMER | {"layer_norm": "norm", "self_attn.projection": "attn.proj", "self_attn": "attn"}

EMBEDDINGS = "model.embed_tokens.weight"


def source_of(name: str) -> tuple[str, str]:
    """Return the checkpoint that holds one of our weights, and its name there."""
    start = next(start for start in SOURCES if name.startswith(start))
    checkpoint, their_start = SOURCES[start]
    rest = name.removeprefix(start)
    for ours, theirs in RENAMES.items():
        rest = rest.replace(ours, theirs)
    return checkpoint, their_start + rest


def fill(branches: Branches, files: Mapping[str, Path], device: torch.device, dtype: torch.dtype) -> None:
    """Copy only the weights that are used out of `files`. The ViT's linear layers, most of them, stay in 16 bits."""
    checkpoints = {kind: Checkpoint(file) for kind, file in files.items()}
    layers = {name for name, layer in branches.vit.named_modules(prefix="vit") if isinstance(layer, nn.Linear)}

    def read(name: str, shape: torch.Size) -> torch.Tensor:
        kind, key = source_of(name)
        if key.endswith("attn.qkv.bias"):  # EVA has no bias for keys
            parts = (key.replace("qkv.bias", part) for part in ("q_bias", "v_bias"))
            query, value = (checkpoints[kind].read(part, [shape[0] // 3]) for part in parts)
            return torch.cat([query, torch.zeros_like(query), value]).to(device, dtype)
        tensor = checkpoints[kind].read(key, shape)
        is_kept = name.removesuffix(".weight") in layers and tensor.dtype.itemsize < dtype.itemsize
        return tensor.to(device, tensor.dtype if is_kept else dtype)

    wanted = tqdm(branches.state_dict().items(), "Loading the encoders", leave=False, disable=None)
    branches.requires_grad_(False).load_state_dict({name: read(name, like.shape) for name, like in wanted}, assign=True)
    replace_linears(branches.vit, lambda layer: StoredLinear(layer.weight, layer.bias))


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
            llama.set_submodule(name, linear(_narrowest(weight), 16 if name == "lm_head" else bits))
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
