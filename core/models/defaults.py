"""Which models run when the user names none. The choice follows the hardware and the environment."""

import os

from core.models import machine

SMALL_VISION = "hf:HuggingFaceTB/SmolVLM2-500M-Video-Instruct"
LARGE_VISION = "hf:llava-hf/llava-1.5-7b-hf"
LARGE_CHAT = "hf:Qwen/Qwen3-4B-Instruct-2507"
SMALL_CHAT = "hf:HuggingFaceTB/SmolLM2-1.7B-Instruct"
ENCODER = "hf:sentence-transformers/all-MiniLM-L6-v2"
DETECTOR = "hf:facebook/detr-resnet-50"
VQA = "hf:Salesforce/blip-vqa-base"
ENTAILMENT = "hf:cross-encoder/nli-deberta-v3-small"

VIDEO_LLAMA_REPOSITORY = "DAMO-NLP-SG/Video-LLaMA-2-7B-Finetuned"

VIDEO_LLAMA = "video-llama"
VIDEO_LLAMA_TERMS = "22 GB to download, for non-commercial use only"

LISTENERS = ("ms-clap", "yamnet", "whisper")
ALWAYS_NEEDED = (ENCODER, ENTAILMENT)  # whichever models are chosen
QUICK = "quick"  # the reviewer that needs no language model
NONE = "none"

WHOLE_SET_GB = 44  # Video-LLaMA 16, LLaVA 14, the reviewer 8, the listeners 2, and room to run


def endpoint() -> str | None:
    """The spec of the model that the environment names, if it names one."""
    name = os.environ.get("OPENAI_MODEL")
    return f"openai:{name}" if name else None


def describer() -> str:
    return VIDEO_LLAMA if _is_at_hand(VIDEO_LLAMA) else SMALL_VISION


def model() -> str:
    return LARGE_VISION if machine.gpu_gb() >= WHOLE_SET_GB and _is_at_hand(LARGE_VISION) else SMALL_VISION


def reviewer(paper: bool = False) -> str:
    """The published method needs a language model, whatever the hardware."""
    if served := endpoint():
        return served
    if machine.gpu_gb() >= WHOLE_SET_GB and _is_at_hand(LARGE_CHAT):
        return LARGE_CHAT
    return SMALL_CHAT if paper else QUICK


def _is_at_hand(spec: str) -> bool:
    """No large model is downloaded unasked, except on ZeroGPU, which has no other use."""
    from core.models.inventory import is_cached  # which lists the files of the models above

    return machine.on_zero_gpu() or is_cached(spec)
