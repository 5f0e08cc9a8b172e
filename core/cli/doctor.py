"""What this machine can run."""

import os
import platform
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata

import psutil
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

from core import __version__, records
from core.cli import terminal
from core.cli.terminal import Output
from core.errors import InputError, ModelError
from core.evaluation import trials
from core.evaluation.trials import Choice
from core.models import connection, defaults, yamnet
from core.models.device import device, dtype
from core.models.downloads import OWN_FILES, is_cached
from core.records import Figures

TIMEOUT_SECONDS = 5
MODELS = (
    *OWN_FILES,
    "yamnet",
    defaults.LARGE_VISION,
    defaults.LARGE_CHAT,
    defaults.SMALL_VISION,
    defaults.SMALL_CHAT,
    defaults.ENCODER,
    defaults.DETECTOR,
)
# A file that shows whether a repository's weights may be downloaded. Large ones come in shards, under an index.
WEIGHTS = "model.safetensors"
INDEX = "model.safetensors.index.json"
SHARDED = (defaults.LARGE_VISION, defaults.LARGE_CHAT)


def report(arguments: Namespace) -> Figures | Output:
    named = {role: specs for role, specs in vars(arguments).items() if role in Choice.__annotations__}
    if arguments.verify:
        return _verified(Choice(**named) if named else trials.default_choice())
    if named:
        raise InputError("A model is named for `doctor --verify` to run. Add that option.")
    return records.summary(
        **_machine(),
        defaults={
            "describer": defaults.describer(),
            "listeners": list(defaults.LISTENERS),
            "model": defaults.model(),
            "reviewer": defaults.reviewer(),
            "detector": defaults.DETECTOR,
        },
        endpoint=_endpoint(),
        models=_models(),
        yamnet_file=_yamnet_advice(),
    )


def _verified(choice: Choice) -> Output:
    """It holds no key and no address, so that it can be pasted into a bug report."""
    machine = _machine()
    results = trials.verify(choice)
    figures = records.summary(**machine, verified=results)
    failed = [name for name, result in results.items() if result["result"] == "fail"]
    failure = f"These failed: {', '.join(failed)}." if failed else ""
    return Output(figures, terminal.summary_lines(figures), failure)


def _machine() -> Figures:
    libraries = {name: metadata.version(name) for name in ("torch", "transformers")}
    return {
        "versions": {"second-opinion": __version__, "python": platform.python_version(), **libraries},
        "system": platform.platform(),
        "hardware": {"cores": os.cpu_count(), "memory_gb": round(psutil.virtual_memory().total / 1e9)},
        "device": {"type": device().type, "precision": str(dtype()), "gpu_memory_gb": round(defaults.gpu_gb())},
    }


def _models() -> Figures:
    with ThreadPoolExecutor(len(MODELS)) as pool:
        states = pool.map(_state, MODELS)
    return {spec: {"state": state} for spec, state in zip(MODELS, states, strict=True)}


def _state(spec: str) -> str:
    if is_cached(spec):
        return "cached"
    if constants.HF_HUB_OFFLINE:
        return "not cached, and offline"
    if spec == "yamnet":
        return "not cached"
    usual = (spec.removeprefix("hf:"), INDEX if spec in SHARDED else WEIGHTS)
    repository, file = OWN_FILES.get(spec, usual)
    try:
        get_hf_file_metadata(hf_hub_url(repository, file), timeout=TIMEOUT_SECONDS)
    except OSError as error:
        if status := getattr(getattr(error, "response", None), "status_code", None):
            return f"refused (HTTP {status})"
        return "not cached, and the Hub cannot be reached"
    return "reachable"


def _yamnet_advice() -> str:
    file = yamnet.default_file()
    if file.is_file():
        return str(file)
    return f"It is downloaded on first use. If that fails, save {yamnet.ADDRESS} as {file}"


def _endpoint() -> str:
    try:
        served = connection.served_models(TIMEOUT_SECONDS)
    except ModelError as error:
        return str(error)
    name = os.environ.get("OPENAI_MODEL")
    if not name:
        return "It answers. Set OPENAI_MODEL to offer one of its models."
    if name in served:
        return f"It answers, and lists {name}."
    return f"It answers, and does not list {name}."
