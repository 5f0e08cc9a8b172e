"""The one owner of loaded models. It loads on first use, and frees a model when no role needs it."""

import gc
import sys
from collections import defaultdict
from collections.abc import Collection, Generator
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from threading import RLock
from typing import Any, Literal
from weakref import WeakValueDictionary

from cachetools import TTLCache

from core import heap
from core.errors import InputError, ModelError, SecondOpinionError, gist

Role = Literal["describer", "listener", "model", "reviewer", "detector", "encoder"]

SERVED, VISION = "served:ServedModel", "vision:VisionModel"
# Adapters are named, not imported, so that nothing heavy loads before it is needed.
ADAPTERS: dict[Role, dict[str, str]] = {
    "describer": {"video-llama": "video_llama.describer:VideoLlama", "hf": VISION, "openai": SERVED},
    "listener": {"ms-clap": "clap:MsClap", "laion-clap": "clap:LaionClap", "whisper": "whisper:Whisper"},
    "model": {"hf": VISION, "openai": SERVED},
    "reviewer": {"hf": "chat:LocalChat", "openai": SERVED},
    "detector": {"hf": "detector:load_detector"},
    "encoder": {"hf": "encoder:SentenceEncoder"},
}
NEEDS_A_NAME = {"hf": "hf:NAME_OR_FOLDER", "openai": "openai:MODEL"}
RETRY_SECONDS = 60  # before a failed download is tried again; each row of a batch would wait for it

_loaded: WeakValueDictionary[tuple[str, str], Any] = WeakValueDictionary()
_held: defaultdict[str, dict[str, Any]] = defaultdict(dict)
_refusals: TTLCache[str, str] = TTLCache(64, RETRY_SECONDS)
_lock = RLock()


@dataclass(frozen=True)
class Loading:
    """A step of either method: a model is about to be loaded, and downloaded if this is its first use."""

    spec: str


def parse(role: Role, spec: str) -> tuple[str, str]:
    """The adapter that `spec` asks for in this role, and the name to give it."""
    kind, _, name = spec.partition(":")
    if kind not in ADAPTERS[role] or (kind in NEEDS_A_NAME and not name):
        choices = [NEEDS_A_NAME.get(kind, kind) for kind in ADAPTERS[role]] + ["quick"] * (role == "reviewer")
        raise InputError(f"There is no {role} called {spec!r}. The choices are {', '.join(choices)}.")
    return ADAPTERS[role][kind], name


def fetch(role: Role, spec: str, beside: Collection[str] = ()) -> Generator[Loading, None, Any]:
    """`get`, announced first if it will take a while."""
    key = parse(role, spec)
    if key[0] != SERVED and key not in _loaded and spec not in _held[role]:
        yield Loading(spec)
    return get(role, spec, beside)


def get(role: Role, spec: str, beside: Collection[str] = ()) -> Any:
    """The model for `spec`. The role's other models are freed first, except those named in `beside`."""
    key = parse(role, spec)
    with _lock:
        release(role, keep=[spec, *beside])
        if spec in _held[role]:
            return _held[role][spec]
        model = _loaded.get(key) or _load(spec, *key)
        if key[0] != SERVED:  # an endpoint holds no weights, and counts one run's tokens
            _held[role][spec] = _loaded[key] = model
        return model


def pin(role: Role, spec: str) -> None:
    """Load a model now and never free it."""
    _held["pinned"][f"{role} {spec}"] = get(role, spec)


def release(role: Role, keep: Collection[str] = ()) -> None:
    with _lock:
        if _held[role].keys() - set(keep):
            _held[role] = {spec: model for spec, model in _held[role].items() if spec in keep}
            gc.collect()
            heap.trim()
            if torch := sys.modules.get("torch"):
                torch.cuda.empty_cache()


def _load(spec: str, adapter: str, name: str) -> Any:
    if spec in _refusals:
        raise ModelError(_refusals[spec])
    try:
        return resolve_name(f"core.models.{adapter}")(name)
    except SecondOpinionError:
        raise
    except Exception as error:  # loading runs several libraries' code on files that may hold anything
        message = f"Could not load {spec}: {_reason(error)}."
        if not Path(name or spec).exists():
            _refusals[spec] = message
        raise ModelError(message) from error
    finally:
        heap.trim()


def _reason(error: BaseException) -> str:
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    for cause in causes:
        if status := getattr(getattr(cause, "response", None), "status_code", None):
            return f"the download was refused (HTTP {status})"
    if any(type(cause).__name__ in ("LocalEntryNotFoundError", "OfflineModeIsEnabled") for cause in causes):
        return "it is not in the cache, and the Hugging Face Hub cannot be reached"
    if "trust_remote_code" in str(error):
        return "it needs code from its repository, which is never run here. Serve it and use openai:MODEL"
    return gist(error)
