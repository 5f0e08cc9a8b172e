"""Find Video-LLaMA's files in a folder, or download them."""

import json
import math
import shutil
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch
from huggingface_hub import cached_assets_path, constants, hf_hub_download, try_to_load_from_cache

from core.errors import ModelError
from core.models import defaults
from core.models.device import device, dtype
from core.models.video_llama.network import OFFICIAL, Sizes

REPOSITORY, LAST_FILE = defaults.VIDEO_LLAMA
PATTERNS = {
    "video": ("VL_*.pth", "*vicuna*-v2.pth"),
    "audio": ("AL_*.pth", "*audiobranch.pth"),
    "imagebind": ("imagebind_huge.pth",),
}
# The official repository lacks these two; the original code also takes them from LAVIS.
LAVIS = "https://storage.googleapis.com/sfr-vision-language-research/LAVIS/models/BLIP2/"
FROM_LAVIS = {"vit": "eva_vit_g.pth", "blip2": "blip2_pretrained_flant5xxl.pth"}
LLAMA_INDEX = "pytorch_model.bin.index.json"
# Weights, in billions.
SMALL_LLAMA = 6.74
LARGE_LLAMA = 13.02
BRANCHES = 1.22
SMALL_LLAMA_WIDTH = 4096
OTHER_FILES_GB = 8.5  # the checkpoints hold much that is not used
WORKING_GB = 2


@dataclass(frozen=True)
class Files:
    """Everything that loading needs."""

    llama: Path
    checkpoints: dict[str, Path]
    sizes: Sizes
    revision: str | None


def locate(source: str) -> Files:
    """`source` is a folder, or a repository with the layout of the official one."""
    local = Path(source).is_dir()
    folder = Path(source) if local else _download(source)
    llama = _one(folder, ("tokenizer.model",)).parent
    checkpoints = {kind: _one(folder, patterns) for kind, patterns in PATTERNS.items()}
    sizes = _sizes(folder / "config.json", llama)
    if local and sizes is OFFICIAL:
        _require_memory(SMALL_LLAMA if _width(llama) <= SMALL_LLAMA_WIDTH else LARGE_LLAMA)
    checkpoints |= {kind: next(folder.rglob(name), None) or _from_lavis(name) for kind, name in FROM_LAVIS.items()}
    return Files(llama, checkpoints, sizes, None if local else folder.name)


def _one(folder: Path, patterns: tuple[str, ...]) -> Path:
    found = [file for pattern in patterns for file in folder.rglob(pattern)]
    if len(found) != 1:
        raise ModelError(f"Video-LLaMA needs one {patterns[0]} in {folder.name}, which has {len(found)}.")
    return found[0]


def _sizes(config: Path, llama: Path) -> Sizes:
    """A config.json holds one set of sizes, or several by name, of which one matches the folder's LLaMA."""
    described = json.loads(config.read_bytes()) if config.is_file() else {}
    width = _width(llama)
    sets = [each for each in (described, *described.values()) if isinstance(each, dict) and "vit" in each]
    return next((each for each in sets if each.get("llama", {}).get("hidden_size", width) == width), OFFICIAL)


def _width(llama: Path) -> int:
    return int(json.loads((llama / "config.json").read_bytes())["hidden_size"])


def _download(repository: str) -> Path:
    stem = repository.rpartition("/")[2].replace("Video-", "").replace("-", "_")  # LLaMA_2_7B_Finetuned
    llama = "llama-2-13b-chat-hf" if "13B" in stem else "llama-2-7b-chat-hf"
    billions = LARGE_LLAMA if "13B" in stem else SMALL_LLAMA
    _require_memory(billions)
    if not isinstance(try_to_load_from_cache(repository, LAST_FILE), str):
        _require_disk(2 * billions + OTHER_FILES_GB)
    index = Path(hf_hub_download(repository, f"{llama}/{LLAMA_INDEX}"))
    shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
    llama_files = [f"{llama}/{name}" for name in ("config.json", "tokenizer.model", *shards)]
    for name in (*llama_files, f"VL_{stem}.pth", f"AL_{stem}.pth", LAST_FILE):
        hf_hub_download(repository, name)
    return index.parents[1]


def _from_lavis(name: str) -> Path:
    file = Path(cached_assets_path("second-opinion", "lavis"), name)
    if not file.is_file():
        torch.hub.download_url_to_file(LAVIS + name, str(file))
    return file


def _require_memory(llama_billions: float) -> None:
    """The LLaMA is read into the host's memory even when it is bound for a GPU."""
    host_free = psutil.virtual_memory().available / 1e9
    whole = (llama_billions + BRANCHES) * dtype().itemsize + WORKING_GB
    if device().type == "cuda":
        _require("GPU memory", whole, torch.cuda.mem_get_info(device())[0] / 1e9)
        _require("main memory while it loads", llama_billions * dtype().itemsize, host_free)
    else:
        _require("memory", whole, host_free)


def _require_disk(gigabytes: float) -> None:
    cache = Path(constants.HF_HUB_CACHE)
    cache.mkdir(parents=True, exist_ok=True)
    _require("disk for the model cache", gigabytes, shutil.disk_usage(cache).free / 1e9)


def _require(what: str, needed: float, free: float) -> None:
    if free < needed:
        raise ModelError(f"This Video-LLaMA needs {math.ceil(needed)} GB of {what}, and {free:.0f} GB is free.")
