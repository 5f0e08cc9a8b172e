"""Fill the branches from the official checkpoints, under the names that those files use."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import nn
from tqdm import tqdm

from core.models.quantised import StoredLinear, replace_linears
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
