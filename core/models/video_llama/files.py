"""Find Video-LLaMA's files in a folder, or download them."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import psutil
import torch
from huggingface_hub import cached_assets_path, constants, hf_hub_download, try_to_load_from_cache

from core.errors import ModelError
from core.models.device import device
from core.models.video_llama.network import OFFICIAL, Sizes

REPOSITORY = "DAMO-NLP-SG/Video-LLaMA-2-7B-Finetuned"
PATTERNS = {
    "video": ("VL_*.pth", "*vicuna*-v2.pth"),
    "audio": ("AL_*.pth", "*audiobranch.pth"),
    "imagebind": ("imagebind_huge.pth",),
}
# The official repository lacks these two; the original code also takes them from LAVIS.
LAVIS = "https://storage.googleapis.com/sfr-vision-language-research/LAVIS/models/BLIP2/"
FROM_LAVIS = {"vit": "eva_vit_g.pth", "blip2": "blip2_pretrained_flant5xxl.pth"}
LLAMA_INDEX = "pytorch_model.bin.index.json"
DOWNLOAD_GB = 22
GPU_GB, CPU_GB = 18, 34  # 7.96 billion weights in 16 or 32 bits, and room to run


@dataclass(frozen=True)
class Files:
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
        _require_memory()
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
    width = json.loads((llama / "config.json").read_bytes())["hidden_size"]
    sets = [each for each in (described, *described.values()) if isinstance(each, dict) and "vit" in each]
    return next((each for each in sets if each.get("llama", {}).get("hidden_size", width) == width), OFFICIAL)


def _download(repository: str) -> Path:
    _require_memory()
    stem = repository.rpartition("/")[2].replace("Video-", "").replace("-", "_")  # LLaMA_2_7B_Finetuned
    llama = "llama-2-13b-chat-hf" if "13B" in stem else "llama-2-7b-chat-hf"
    last = "imagebind_huge.pth"
    if not isinstance(try_to_load_from_cache(repository, last), str):
        _require_disk()
    index = Path(hf_hub_download(repository, f"{llama}/{LLAMA_INDEX}"))
    shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
    llama_files = [f"{llama}/{name}" for name in ("config.json", "tokenizer.model", *shards)]
    for name in (*llama_files, f"VL_{stem}.pth", f"AL_{stem}.pth", last):
        hf_hub_download(repository, name)
    return index.parents[1]


def _from_lavis(name: str) -> Path:
    file = Path(cached_assets_path("second-opinion", "lavis"), name)
    if not file.is_file():
        torch.hub.download_url_to_file(LAVIS + name, str(file))
    return file


def _require_memory() -> None:
    kind = device().type
    free = torch.cuda.mem_get_info()[0] if kind == "cuda" else psutil.virtual_memory().available
    needed = CPU_GB if kind == "cpu" else GPU_GB
    if free < needed * 1e9:
        raise ModelError(
            f"Video-LLaMA needs {GPU_GB} GB of free GPU memory or {CPU_GB} GB without a GPU, and {DOWNLOAD_GB} GB "
            f"of disk. This {kind.upper()} has {free / 1e9:.0f} GB of memory free."
        )


def _require_disk() -> None:
    cache = Path(constants.HF_HUB_CACHE)
    cache.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(cache).free / 1e9) < DOWNLOAD_GB:
        raise ModelError(f"Video-LLaMA needs {DOWNLOAD_GB} GB of disk, and the model cache has {free:.0f} GB free.")
