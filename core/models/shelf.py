"""The one owner of loaded models. It loads on first use, and frees a model when no role needs it."""

import gc
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Generator
from dataclasses import dataclass
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from cachetools import TTLCache

from core import heap
from core.errors import ModelError, SecondOpinionError, gist
from core.models import defaults
from core.models.adapters import ENCODER, Loader, Role
from core.models.roles import Encoder

M = TypeVar("M")

RETRY_SECONDS = 600  # before a failed download is tried again; every check would wait for it

_loaded: WeakValueDictionary[tuple[object, str], Any] = WeakValueDictionary()
_held: defaultdict[str, dict[str, object]] = defaultdict(dict)
_refusals: TTLCache[str, str] = TTLCache(64, RETRY_SECONDS)
_lock = RLock()


@dataclass(frozen=True)
class Loading:
    """A step of either method: a model is about to be loaded, and downloaded if this is its first use."""

    spec: str


def fetch(role: Role[M], spec: str, beside: Collection[str] = ()) -> Generator[Loading, None, M]:
    """`get`, announced first if it will take a while."""
    is_ready = defaults.is_served(spec) or spec in _refusals or role.parse(spec) in _loaded
    if not is_ready:
        yield Loading(spec)
    return get(role, spec, beside)


def get(role: Role[M], spec: str, beside: Collection[str] = ()) -> M:
    """The model for `spec`. The role's other models are freed first, except those named in `beside`."""
    loader, name = role.parse(spec)
    with _lock:
        release(role, keep=[spec, *beside])
        if defaults.is_served(spec):  # an endpoint holds no weights, and counts one run's tokens
            return loader(name, shared)
        model = _held[role.name][spec] = _held[role.name].get(spec) or shared(loader, name, spec)
        return cast(M, model)


def shared(loader: Loader[M], name: str, spec: str) -> M:
    """The one copy of a model, which lasts for as long as a role or another model holds it."""
    if (loader, name) in _loaded:
        return cast(M, _loaded[loader, name])
    model = _loaded[loader, name] = _load(spec, name, lambda: loader(name, shared))
    return model


def encoder() -> Encoder:
    return get(ENCODER, defaults.ENCODER)


def pin(role: Role[M], spec: str) -> None:
    """Load a model now and never free it."""
    _held["pinned"][f"{role.name} {spec}"] = get(role, spec)


def release(role: Role[M], keep: Collection[str] = ()) -> None:
    with _lock:
        if _held[role.name].keys() - set(keep):
            _held[role.name] = {spec: model for spec, model in _held[role.name].items() if spec in keep}
            gc.collect()
            heap.trim()
            if torch := sys.modules.get("torch"):
                torch.cuda.empty_cache()


def _load(spec: str, name: str, load: Callable[[], M]) -> M:
    if spec in _refusals:
        raise ModelError(_refusals[spec])
    try:
        return load()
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
