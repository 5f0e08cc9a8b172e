"""The one owner of loaded models. It loads on first use, and frees a model when no role needs it."""

import gc
import os
import sys
from collections import defaultdict
from collections.abc import Collection, Generator
from contextlib import suppress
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
from core.steps import Loading

M = TypeVar("M")

RETRY_SECONDS = 600  # before a failed download is tried again; every check would wait for it

_loaded: WeakValueDictionary[tuple[object, str], Any] = WeakValueDictionary()
_held: defaultdict[str, dict[str, object]] = defaultdict(dict)
_refusals: TTLCache[tuple[object, str], str] = TTLCache(64, RETRY_SECONDS)
_lock = RLock()


def fetch(role: Role[M], spec: str, beside: Collection[str] = ()) -> Generator[Loading, None, M]:
    """`get`, announced first if it will take a while."""
    key = role.parse(spec)
    is_ready = defaults.is_served(spec) or key in _refusals or key in _loaded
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
        model = shared(loader, name, spec)
        _held[role.name][spec] = model
        return model


def shared(loader: Loader[M], name: str, spec: str) -> M:
    """The one copy of a model, which lasts for as long as a role or another model holds it."""
    if (loader, name) in _loaded:
        return cast(M, _loaded[loader, name])
    model = _load(loader, name, spec)
    _loaded[loader, name] = model
    return model


def encoder() -> Encoder:
    return get(ENCODER, defaults.ENCODER)


def pin(role: Role[M], spec: str) -> None:
    """Load a model now and never free it."""
    _held["pinned"][f"{role.name} {spec}"] = get(role, spec)


def warm(role: Role[M], spec: str) -> None:
    """Load a model ahead of its first use, if that needs no download. It frees no other, and reports no failure."""
    from core.models.downloads import is_cached

    with _lock, suppress(SecondOpinionError):
        if is_cached(spec):
            get(role, spec, beside=list(_held[role.name]))


def release(role: Role[M], keep: Collection[str] = ()) -> None:
    """Let go of the role's models, except those in `keep`."""
    with _lock:
        if _held[role.name].keys() - set(keep):
            _held[role.name] = {spec: model for spec, model in _held[role.name].items() if spec in keep}
            gc.collect()
            heap.trim()
            if torch := sys.modules.get("torch"):
                torch.cuda.empty_cache()


def _load(loader: Loader[M], name: str, spec: str) -> M:
    if (loader, name) in _refusals:
        raise ModelError(_refusals[loader, name])
    try:
        with heap.collection_paused():
            return loader(name, shared)
    except SecondOpinionError as error:
        raise type(error)(_without_folder(str(error), name)) from error
    except Exception as error:  # loading runs several libraries' code on files that may hold anything
        is_local = os.path.isabs(name) or os.path.exists(name)
        is_missing = is_local and not os.path.exists(name)
        reason = "there is no such file or folder" if is_missing else _reason(error, name)
        message = f"Could not load {_without_folder(spec, name)}: {reason}."
        if not is_local:  # a file may be mended at once, and costs no wait
            _refusals[loader, name] = message
        raise ModelError(message) from error
    finally:
        heap.trim()


def _without_folder(message: str, name: str) -> str:
    """A visitor to the page must not learn where the operator keeps a model."""
    if not os.path.isabs(name):
        return message
    return message.replace(name, Path(name).name)


def _reason(error: BaseException, name: str) -> str:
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
    return gist(_without_folder(str(error), name) or error)
