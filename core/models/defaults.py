"""Which models run when the user names none. A large one is the default only once it has been downloaded."""

import os

from core.models import video_llama
from core.models.clap import HF_CLAP, MS_CLAP, missing_package
from core.models.downloads import has_cached_weights

SMALL_VISION = "hf:HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
LARGE_VISION = "hf:llava-hf/llava-1.5-7b-hf"
LARGE_CHAT = "hf:Qwen/Qwen3-4B-Instruct-2507"
SMALL_CHAT = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"
ENCODER = "hf:sentence-transformers/all-MiniLM-L6-v2"
DETECTOR = "hf:facebook/detr-resnet-50"
VQA = "hf:Salesforce/blip-vqa-base"
ENTAILMENT = "hf:cross-encoder/nli-deberta-v3-small"

VIDEO_LLAMA = "video-llama"
VIDEO_LLAMA_TERMS = "22 GB to download, for non-commercial use only"

CLAP = HF_CLAP.spec if missing_package(MS_CLAP.spec) else MS_CLAP.spec
LISTENERS = (CLAP, "yamnet", "whisper")
ALWAYS_NEEDED = (ENCODER, ENTAILMENT)  # whichever models are chosen
QUICK = "quick"  # the reviewer that needs no language model
NONE = "none"

WHOLE_SET_GB = 44  # Video-LLaMA 16, LLaVA 14, the reviewer 8, the listeners 2, and room to run


def endpoint() -> str | None:
    """Return the spec of the model that the environment names, if it names one."""
    name = os.environ.get("OPENAI_MODEL")
    return f"openai:{name}" if name else None


def describer() -> str:
    is_here = all(file.cached() for file in video_llama.files_in(video_llama.REPOSITORY))
    return VIDEO_LLAMA if is_here else SMALL_VISION


def model() -> str:
    return LARGE_VISION if _is_ready(LARGE_VISION) else SMALL_VISION


def reviewer(paper: bool = False) -> str:
    """Return the default reviewer. The published method needs a language model, whatever the hardware."""
    if served := endpoint():
        return served
    if _is_ready(LARGE_CHAT):
        return LARGE_CHAT
    return SMALL_CHAT if paper else QUICK


def _is_ready(large_model: str) -> bool:
    """Return whether a large model has been downloaded, and the GPU has room for it beside the others."""
    if not has_cached_weights(large_model.removeprefix("hf:")):
        return False
    from core.models.device import gpu_gb  # which imports torch

    return gpu_gb() >= WHOLE_SET_GB
