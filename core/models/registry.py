"""The one owner of loaded models. It loads on first use, and frees a model when no role needs it."""

import gc
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Generator
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from cachetools import TTLCache

from core.errors import InputError, ModelError, SecondOpinionError, gist
from core.models import defaults, machine
from core.models.adapters import DESCRIBER, ENCODER, Loader, Role
from core.models.downloads import cause_of
from core.models.inventory import is_cached
from core.models.roles import Describer, Encoder
from core.models.specs import has_weights
from core.steps import Loading, Noted

M = TypeVar("M")

RETRY_SECONDS = 600  # before a failed download is tried again; every check would wait for it

Key = tuple[object, ...]
"""A loader, a name, and the loader's options."""

_loaded: WeakValueDictionary[Key, Any] = WeakValueDictionary()
_held: defaultdict[str, dict[str, object]] = defaultdict(dict)
_refusals: TTLCache[Key, str] = TTLCache(64, RETRY_SECONDS)
_holding = RLock()
building = RLock()
"""This lock is held while a network is built: as transformers loads one, it empties any that another thread builds."""


def fetch(
    role: Role[M], spec: str, beside: Collection[str] = (), **options: object
) -> Generator[Loading | Noted, None, M]:
    """Get a model, and first announce its loading if that will take a while."""
    key = (*role.parse(spec), *options.values())
    if has_weights(spec) and key not in _refusals and key not in _loaded:
        yield Loading(spec)
    model = get(role, spec, beside, **options)
    if key in _loaded and "torch" in sys.modules and (fault := machine.gpu_fault()):
        yield Noted(fault)
    return model


def fetch_describer(spec: str, bits: int | None, may_fall_back: bool) -> Generator[Loading | Noted, None, Describer]:
    """Fetch the describer. If the official Video-LLaMA does not load, one that only sees may take its place."""
    options = {"bits": bits} if bits else {}
    if bits and not spec.startswith(defaults.VIDEO_LLAMA):
        raise InputError("Only Video-LLaMA comes in a choice of bits. Name it as the describer.")
    try:
        return (yield from fetch(DESCRIBER, spec, (), **options))
    except ModelError as error:
        if spec != defaults.VIDEO_LLAMA or not may_fall_back:
            raise
        _refusals.setdefault((*DESCRIBER.parse(spec), *options.values()), str(error))
        yield Noted(f"{error} SmolVLM2 answered in its place.")
    return (yield from fetch(DESCRIBER, defaults.SMALL_VISION))


def get(role: Role[M], spec: str, beside: Collection[str] = (), **options: object) -> M:
    """Return the model for `spec`. The role's other models are freed first, except those named in `beside`."""
    loader, name = role.parse(spec)
    key = (loader, name, *options.values())
    if key in _refusals:
        raise ModelError(_refusals[key])
    release(role, keep=[*beside, spec] if key in _loaded else beside)
    if not has_weights(spec):  # each run has its own, which counts that run's tokens
        return loader(name, shared)
    model = shared(loader, name, spec, **options)
    with _holding:
        _held[role.name][spec] = model
    return model


def shared(loader: Loader[M], name: str, spec: str, **options: object) -> M:
    """Return the one copy of a model, which lasts for as long as a role or another model holds it."""
    key = (loader, name, *options.values())
    model = _loaded.get(key)
    if model is None:
        with building:  # a model that is loaded does not wait for this
            model = _loaded[key] = _loaded.get(key) or _load(partial(loader, name, shared, **options), key, name, spec)
    return cast(M, model)


def encoder() -> Encoder:
    return get(ENCODER, defaults.ENCODER)


def pin(role: Role[M], spec: str) -> None:
    """Load a model now and never free it."""
    _held["pinned"][f"{role.name} {spec}"] = get(role, spec)


def warm(role: Role[M], spec: str) -> None:
    """Load a model ahead of its first use, if that needs no download. It frees no other, and reports no failure."""
    with suppress(SecondOpinionError):
        if is_cached(spec):
            get(role, spec, beside=list(_held[role.name]))


def release(role: Role[M], keep: Collection[str] = ()) -> None:
    """Let go of the role's models, except those in `keep`."""
    with _holding:
        if _held[role.name].keys() - set(keep):
            _held[role.name] = {spec: model for spec, model in _held[role.name].items() if spec in keep}
            gc.collect()
            machine.trim_heap()
            if torch := sys.modules.get("torch"):
                torch.cuda.empty_cache()


def _load(load: Callable[[], M], key: Key, name: str, spec: str) -> M:
    if key in _refusals:
        raise ModelError(_refusals[key])
    try:
        with machine.collection_paused():
            return load()
    except SecondOpinionError as error:
        raise type(error)(_without_folder(str(error), name)) from error
    except Exception as error:  # loading runs several libraries' code on files that may hold anything
        is_local = os.path.isabs(name) or os.path.exists(name)
        is_missing = is_local and not os.path.exists(name)
        reason = "there is no such file or folder" if is_missing else _reason(error, name)
        message = f"Could not load {_without_folder(spec, name)}: {reason}."
        if not is_local:  # a file may be mended at once, and costs no wait
            _refusals[key] = message
        raise ModelError(message) from error
    finally:
        machine.trim_heap()
        machine.keep_heap()


def _without_folder(message: str, name: str) -> str:
    """Hide a model's folder, since a visitor to the page must not learn where the operator keeps it."""
    if not os.path.isabs(name):
        return message
    return message.replace(name, Path(name).name)


def _reason(error: BaseException, name: str) -> str:
    if cause := cause_of(error):
        return cause
    if "trust_remote_code" in str(error):
        return "it needs code from its repository, which is never run here. Serve it and use openai:MODEL"
    return gist(_without_folder(str(error), name) or error)
