"""Find Video-LLaMA's files in a folder, or download them, once it is known that the model will fit."""

import json
import math
import shutil
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import constants

from core.errors import ModelError
from core.models import machine
from core.models.device import device, gpu_gb
from core.models.video_llama import FROM_LAVIS, files_in
from core.models.video_llama.network import OFFICIAL, Sizes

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
