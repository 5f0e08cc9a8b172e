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
VQA = "hf:Salesforce/blip-vqa-base"
ENTAILMENT = "hf:cross-encoder/nli-deberta-v3-small"

# The repository and the file of each model that is not loaded by transformers.
MS_CLAP = ("microsoft/msclap", "CLAP_weights_2023.pth")
LAION_CLAP = ("lukewys/laion_clap", "630k-audioset-best.pt")
WHISPER = ("openai/whisper-small", "model.safetensors")
VIDEO_LLAMA = ("DAMO-NLP-SG/Video-LLaMA-2-7B-Finetuned", "imagebind_huge.pth")

LISTENERS = ("ms-clap", "yamnet", "whisper")
QUICK = "quick"  # the reviewer that needs no language model
NO_DETECTOR = "none"

ZERO_GPU_GB = 48
VIDEO_LLAMA_GB = 20
WHOLE_SET_GB = 44  # Video-LLaMA 16, LLaVA 14, the reviewer 8, the listeners 2, and room to run


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


@cache
def gpu_gb() -> float:
    """Memory on the CUDA device. Without NVIDIA's driver, torch is not even imported."""
    if on_zero_gpu():
        return ZERO_GPU_GB
    device = os.environ.get("SECOND_OPINION_DEVICE", "").strip().lower() or "cuda"
    if not (device.startswith("cuda") and shutil.which("nvidia-smi")):
        return 0
    import torch

    from core.models.device import device as chosen_device

    if not torch.cuda.is_available():
        return 0
    return float(torch.cuda.get_device_properties(chosen_device()).total_memory / 1e9)


def is_served(spec: str) -> bool:
    return spec.startswith("openai:")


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
    if served := endpoint():
        return served
    if gpu_gb() >= WHOLE_SET_GB:
        return LARGE_CHAT
    return SMALL_CHAT if paper else QUICK
