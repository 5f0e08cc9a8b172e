"""Find or download Video-LLaMA's checkpoints, once it is known that they will fit, and load their weights.

They are read tensor by tensor, so that the Llama is never in memory with more bits than it keeps.
"""

import json
import math
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import constants
from torch import nn
from tqdm import tqdm
from transformers import LlamaConfig, LlamaForCausalLM

from core.errors import ModelError
from core.models import machine
from core.models.device import device, dtype, gpu_gb
from core.models.downloads import WEIGHT_FILES
from core.models.quantised import StoredLinear, linear, replace_linears
from core.models.video_llama import FROM_LAVIS, files_in
from core.models.video_llama.network import OFFICIAL, Branches, Sizes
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

PATTERNS = {
    "video": ("VL_*.pth", "*vicuna*-v2.pth"),
    "audio": ("AL_*.pth", "*audiobranch.pth"),
    "imagebind": ("imagebind_huge.pth",),
}
# Weights, in billions.
SMALL_LLAMA = 6.74
LARGE_LLAMA = 13.02
SMALL_LLAMA_WIDTH = 4096
BYTES_PER_WEIGHT = {16: 2.0, 8: 1.04, 4: 0.68}  # with the scales, and the embeddings that keep 16 bits
BESIDE_GB = 4.5  # both branches, the listeners, and room to run
OTHER_FILES_GB = 8.5  # the checkpoints hold much that is not used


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


@dataclass(frozen=True)
class Checkpoints:
    """The files of one Video-LLaMA, its sizes, and the bits in which it will be loaded."""

    llama: Path
    branches: dict[str, Path]
    sizes: Sizes
    bits: int
    revision: str | None


def locate(source: str, bits: int | None = None) -> Checkpoints:
    """Find the checkpoints in `source`, which is a folder, or a repository with the layout of the official one."""
    is_local = Path(source).is_dir()
    if not is_local:
        billions = LARGE_LLAMA if "13B" in source else SMALL_LLAMA
        bits = bits_that_fit(billions, bits)
    folder = Path(source) if is_local else _download(source, billions)
    llama = _one(folder, ("tokenizer.model",)).parent
    branches = {kind: _one(folder, patterns) for kind, patterns in PATTERNS.items()}
    sizes = _sizes(folder / "config.json", llama)
    if is_local and sizes is OFFICIAL:
        bits = bits_that_fit(SMALL_LLAMA if _width(llama) <= SMALL_LLAMA_WIDTH else LARGE_LLAMA, bits)
    for kind, file in FROM_LAVIS.items():
        branches[kind] = next(folder.rglob(file.place.name), None) or file.fetch()
    return Checkpoints(llama, branches, sizes, bits or 16, None if is_local else folder.name)


def bits_that_fit(billions: float, chosen: int | None = None) -> int:
    """Return the most bits that fit. A `chosen` number need only fit the language model, as swap may hold the rest."""
    is_gpu = device().type == "cuda"
    free = _free_gpu_gb() if is_gpu else machine.free_memory_gb()
    for bits in [chosen] if chosen else BYTES_PER_WEIGHT:
        llama = billions * BYTES_PER_WEIGHT[bits]
        if llama + (0 if chosen else BESIDE_GB) <= free:
            return bits
    needed = f"{math.ceil(llama + BESIDE_GB)} GB of {'GPU memory' if is_gpu else 'memory'}"
    raise ModelError(f"Video-LLaMA needs {needed} in {bits} bits, and {math.floor(free)} GB is free.")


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


def _free_gpu_gb() -> float:
    """Return the GPU's free memory, or all of it on ZeroGPU, which has no GPU to ask while the models load."""
    return gpu_gb() if machine.on_zero_gpu() else torch.cuda.mem_get_info(device())[0] / 1e9


def _one(folder: Path, patterns: tuple[str, ...]) -> Path:
    found = [file for pattern in patterns for file in folder.rglob(pattern)]
    if len(found) != 1:
        raise ModelError(f"Video-LLaMA needs one {patterns[0]} in {folder.name}, which has {len(found)}.")
    return found[0]


def _sizes(config: Path, llama: Path) -> Sizes:
    """Return the sizes in a config.json that match the folder's LLaMA, or else the official ones."""
    described = json.loads(config.read_bytes()) if config.is_file() else {}
    width = _width(llama)
    sets = [each for each in (described, *described.values()) if isinstance(each, dict) and "vit" in each]
    return next((each for each in sets if each.get("llama", {}).get("hidden_size", width) == width), OFFICIAL)


def _width(llama: Path) -> int:
    return int(json.loads((llama / "config.json").read_bytes())["hidden_size"])


def _download(repository: str, billions: float) -> Path:
    files = files_in(repository)
    here = sum(found.stat().st_size for file in files if (found := file.cached())) / 1e9
    if not all(file.cached() for file in files):
        _require_disk(2 * billions + OTHER_FILES_GB - here)
    config, *_ = [file.cached() or file.fetch() for file in files]
    return config.parents[1]


def _require_disk(needed: float) -> None:
    cache = Path(constants.HF_HUB_CACHE)
    cache.mkdir(parents=True, exist_ok=True)
    free = shutil.disk_usage(cache).free / 1e9
    if free < needed:
        raise ModelError(f"Video-LLaMA needs {math.ceil(needed)} GB of disk, and {math.floor(free)} GB is free.")
