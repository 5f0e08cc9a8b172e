"""Where local models run, in what precision, and one at a time."""

import inspect
from collections.abc import Callable, Iterator
from functools import wraps
from threading import RLock
from typing import Any, ParamSpec, TypeVar, cast

import torch

from core.errors import ModelError, gist

P = ParamSpec("P")
T = TypeVar("T")

_running = RLock()


def device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def dtype() -> torch.dtype:
    """16 bits on a GPU. Most CPUs have no fast 16-bit arithmetic."""
    match device().type:
        case "cuda":
            return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
        case "mps":
            return torch.float16
        case _:
            return torch.float32


def inference(function: Callable[P, T]) -> Callable[P, T]:
    """Run without gradients, while no other thread runs a model. A generator lets others run between its items."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            with _running, torch.inference_mode():
                return function(*args, **kwargs)
        except (RuntimeError, IndexError, ValueError) as error:  # such as too little memory, or too long a prompt
            raise ModelError(f"The model failed: {gist(error)}.") from error

    @wraps(function)
    def stream(*args: P.args, **kwargs: P.kwargs) -> Iterator[Any]:
        items = cast(Iterator[Any], function(*args, **kwargs))
        yield from iter(inference(lambda: next(items, None)), None)

    return cast(Callable[P, T], stream) if inspect.isgeneratorfunction(function) else call
