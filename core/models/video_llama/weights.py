"""Fill the branches from the official checkpoints, under the names that those files use."""

from collections.abc import Mapping
from pathlib import Path

import torch

from core.errors import ModelError
from core.models.video_llama.network import Branches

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
    """The checkpoint that holds one of our weights, and its name there."""
    start = next(start for start in SOURCES if name.startswith(start))
    checkpoint, their_start = SOURCES[start]
    rest = name.removeprefix(start)
    for ours, theirs in RENAMES.items():
        rest = rest.replace(ours, theirs)
    return checkpoint, their_start + rest


def fill(branches: Branches, files: Mapping[str, Path], device: torch.device, dtype: torch.dtype) -> None:
    """Copy only the weights that are used out of the memory-mapped `files`, straight to `device` and `dtype`."""
    loaded = {kind: torch.load(file, "cpu", weights_only=True, mmap=True) for kind, file in files.items()}

    def read(checkpoint: str, key: str) -> torch.Tensor:
        if key.endswith("attn.qkv.bias"):  # EVA has no bias for keys
            query, value = (read(checkpoint, key.replace("qkv.bias", part)) for part in ("q_bias", "v_bias"))
            return torch.cat([query, torch.zeros_like(query), value])
        tensors: dict[str, torch.Tensor] = loaded[checkpoint].get("model", loaded[checkpoint])
        if key not in tensors:
            raise ModelError(f"{files[checkpoint].name} lacks the weight {key}.")
        return tensors[key].to(device, dtype, copy=True)

    weights = {}
    for name, wanted in branches.state_dict().items():
        checkpoint, key = source_of(name)
        weights[name] = read(checkpoint, key)
        if (shape := weights[name].shape) != wanted.shape:
            raise ModelError(f"{key} in {files[checkpoint].name} has shape {list(shape)}, not {list(wanted.shape)}.")
    branches.load_state_dict(weights, assign=True)
