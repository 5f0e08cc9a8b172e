"""The device and the type in which local models run, and the lock that gives each to one thread at a time."""

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from threading import RLock
from typing import Any, ParamSpec, TypeVar, cast

import torch

from core.errors import InputError, ModelError, gist
from core.models import machine

P = ParamSpec("P")
T = TypeVar("T")

ZERO_GPU_GB = 48
TYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def device() -> torch.device:
    """Return the device that SECOND_OPINION_DEVICE names, or else the best that works."""
    present = ["cpu"]
    if torch.backends.mps.is_available():
        present.insert(0, "mps")
    if torch.cuda.is_available():
        present.insert(0, "cuda")
    chosen = machine.chosen_device() or ("cpu" if machine.gpu_fault() else present[0])
    kind, colon, number = chosen.partition(":")
    if kind not in present or (colon and not number.isdigit()):
        raise InputError(f"SECOND_OPINION_DEVICE is {chosen!r}, and this machine has {' and '.join(present)}.")
    return torch.device(chosen)


def gpu_gb() -> float:
    """Return the memory of the CUDA device in use, or 0. ZeroGPU has none to ask until a request comes."""
    if machine.on_zero_gpu():
        return ZERO_GPU_GB
    return torch.cuda.get_device_properties(device()).total_memory / 1e9 if device().type == "cuda" else 0


def chosen_dtype() -> torch.dtype | None:
    """Return the type that SECOND_OPINION_DTYPE names, if it is set."""
    name = os.environ.get("SECOND_OPINION_DTYPE", "").strip().lower()
    if name and name not in TYPES:
        raise InputError(f"SECOND_OPINION_DTYPE is {name!r}. The choices are {', '.join(TYPES)}.")
    return TYPES.get(name)


def dtype() -> torch.dtype:
    """Return the type that the user chose, or else 16 bits on a GPU. Most CPUs have no fast 16-bit arithmetic."""
    if chosen := chosen_dtype():
        return chosen
    match device().type:
        case "cuda" if torch.cuda.is_bf16_supported(including_emulation=False):
            return torch.bfloat16
        case "cuda" | "mps":
            return torch.float16
        case _:
            return torch.float32


def product_dtype() -> torch.dtype:
    """Return the type in which encoders of images and sound multiply, which on some CPUs is not that of the rest."""
    return torch.bfloat16 if has_native_bfloat16() and not chosen_dtype() else dtype()


def has_native_bfloat16() -> bool:
    """Return whether models run on a CPU that multiplies bfloat16 itself. Any other emulates it, slowly."""
    is_allowed = device().type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return is_allowed and torch.cpu._is_avx512_bf16_supported()


def inference(function: Callable[P, T]) -> Callable[P, T]:
    """Run without gradients, while no other thread runs this model. A generator lets others run between its items."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        with _running(args[0]):
            return function(*args, **kwargs)

    @wraps(function)
    def stream(*args: P.args, **kwargs: P.kwargs) -> Iterator[Any]:
        items = cast(Iterator[Any], function(*args, **kwargs))
        while True:
            with _running(args[0]):
                item = next(items, None)
            if item is None:
                return
            yield item

    return cast(Callable[P, T], stream) if inspect.isgeneratorfunction(function) else call


def lock_of(model: object) -> RLock:
    """Return a model's lock, which its views share."""
    return cast(RLock, vars(getattr(model, "owner", model)).setdefault("_lock", RLock()))


@contextmanager
def _running(model: object) -> Iterator[None]:
    """Hold a model's lock, and report a library's error as the model's failure."""
    try:
        with lock_of(model), torch.inference_mode():
            yield
    except (RuntimeError, IndexError, ValueError) as error:  # such as too little memory, or too long a prompt
        raise ModelError(f"The model failed: {gist(error)}.") from error
