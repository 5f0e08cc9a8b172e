"""What this machine can run."""

import os
import platform
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor

import psutil
import torch
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url, try_to_load_from_cache

from core import __version__, records
from core.errors import ModelError
from core.models import clap, defaults, endpoint, whisper
from core.models.device import device, dtype
from core.models.video_llama.files import REPOSITORY
from core.records import Record

TIMEOUT_SECONDS = 5
ONE_FILE, SHARDED = "model.safetensors", "model.safetensors.index.json"
# The repository of each model, and a file that shows whether its weights are there.
WEIGHTS = {
    "ms-clap": clap.MsClap.checkpoint,
    "laion-clap": clap.LaionClap.checkpoint,
    "whisper": (whisper.NAME, ONE_FILE),
    "video-llama": (REPOSITORY, "imagebind_huge.pth"),
    **{spec: (spec.removeprefix("hf:"), SHARDED) for spec in (defaults.LARGE_VISION, defaults.LARGE_CHAT)},
    **{
        spec: (spec.removeprefix("hf:"), ONE_FILE)
        for spec in (defaults.SMALL_VISION, defaults.SMALL_CHAT, defaults.ENCODER, defaults.DETECTOR)
    },
}


def report(_: Namespace) -> Record:
    with ThreadPoolExecutor(len(WEIGHTS)) as pool:
        states = dict(zip(WEIGHTS, pool.map(_state, *zip(*WEIGHTS.values(), strict=True)), strict=True))
    return records.new(
        "summary",
        versions={"second-opinion": __version__, "python": platform.python_version(), "torch": torch.__version__},
        hardware={"cores": os.cpu_count(), "memory_gb": round(psutil.virtual_memory().total / 1e9)},
        device={"type": device().type, "precision": str(dtype()), "gpu_memory_gb": round(defaults.gpu_gb())},
        defaults={"describer": defaults.describer(), "model": defaults.model(), "reviewer": defaults.reviewer()},
        endpoint=_endpoint(),
        models={spec: {"state": state} for spec, state in states.items()},
    )


def _state(repository: str, file: str) -> str:
    if isinstance(try_to_load_from_cache(repository, file), str):
        return "cached"
    if constants.HF_HUB_OFFLINE:
        return "not cached, and offline"
    try:
        get_hf_file_metadata(hf_hub_url(repository, file), timeout=TIMEOUT_SECONDS)
    except OSError as error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        return f"refused (HTTP {status})" if status else "not cached, and the Hub cannot be reached"
    return "reachable"


def _endpoint() -> str:
    name = os.environ.get("OPENAI_MODEL")
    try:
        served = endpoint.served_models(TIMEOUT_SECONDS)
    except ModelError as error:
        return str(error)
    if not name:
        return "It answers. Set OPENAI_MODEL to offer one of its models."
    return f"It answers, and {'lists' if name in served else 'does not list'} {name}."
