"""Which models run when the user names none. The choice follows the hardware and the environment."""

import os
import shutil
from functools import cache

SMALL_VISION = "hf:HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
LARGE_VISION = "hf:llava-hf/llava-1.5-7b-hf"
LARGE_CHAT = "hf:Qwen/Qwen3-4B-Instruct-2507"
SMALL_CHAT = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"
ENCODER = "hf:sentence-transformers/all-MiniLM-L6-v2"
DETECTOR = "hf:facebook/detr-resnet-50"
LISTENERS = ("ms-clap", "whisper")

VIDEO_LLAMA_GB = 20
WHOLE_SET_GB = 44  # Video-LLaMA 16, LLaVA 14, the reviewer 8, the listeners 2, and room to run


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


@cache
def gpu_gb() -> float:
    """Memory on the first CUDA device. Without NVIDIA's driver, torch is not even imported."""
    if on_zero_gpu():
        return 48
    if not shutil.which("nvidia-smi"):
        return 0
    import torch

    return torch.cuda.get_device_properties(0).total_memory / 1e9 if torch.cuda.is_available() else 0


def endpoint() -> str | None:
    """The spec of the model that the environment names, if it names one."""
    name = os.environ.get("OPENAI_MODEL")
    return f"openai:{name}" if name else None


def describer() -> str:
    return "video-llama" if gpu_gb() >= VIDEO_LLAMA_GB else SMALL_VISION


def model() -> str:
    return LARGE_VISION if gpu_gb() >= WHOLE_SET_GB else SMALL_VISION


def reviewer(paper: bool = False) -> str:
    """The published method needs a language model, whatever the hardware."""
    return endpoint() or (LARGE_CHAT if gpu_gb() >= WHOLE_SET_GB else SMALL_CHAT if paper else "quick")
