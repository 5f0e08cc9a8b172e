"""Caches of what a model makes of its inputs: in memory, and between runs of the program on disk."""

import hashlib
from collections.abc import Callable, Hashable, Iterable, MutableMapping, Sequence
from contextlib import suppress
from typing import TypeVar, cast

import numpy as np
from huggingface_hub import cached_assets_path
from PIL.Image import Image

from core.media.image import digest
from core.models.roles import Matrix, ModelInfo

T = TypeVar("T")


def by_samples(_model: object, sound: Matrix) -> bytes:
    """Return the key under which `cachedmethod` keeps a model's result for a sound."""
    return hashlib.sha256(sound.tobytes()).digest()


def by_pixels(_model: object, image: Image) -> Hashable:
    """Return the key under which `cachedmethod` keeps a model's result for an image."""
    return image.size, digest(image)


def remembered(
    cache: MutableMapping[str, T], texts: Sequence[str], compute: Callable[[list[str]], Iterable[T]], at_once: int = 0
) -> list[T]:
    """Return each text's result. Those that `cache` lacks are computed in sorted order, all together or `at_once`."""
    known = {text: cache[text] for text in texts if text in cache}
    new = sorted(set(texts) - set(known))
    for batch in batched(new, at_once or len(new) or 1):
        known.update(zip(batch, compute(batch), strict=True))
    cache.update(known)
    return [known[text] for text in texts]


def batched(items: Sequence[T], size: int) -> list[list[T]]:
    """Cut items into the batches that go through a model together."""
    return [list(items[start : start + size]) for start in range(0, len(items), size)]


def stored(model: ModelInfo, inputs: object, compute: Callable[[], Matrix]) -> Matrix:
    """Return the result of `compute`, kept in the Hugging Face cache under `model` and the `repr` of `inputs`."""
    if not model.get("revision"):  # a model in a folder may change
        return compute()
    key = hashlib.sha256(repr((model, inputs)).encode()).hexdigest()
    with suppress(OSError, ValueError, EOFError):
        return cast(Matrix, np.load(cached_assets_path("second-opinion", "arrays") / f"{key}.npy"))
    result = compute()
    with suppress(OSError):  # a read-only cache only costs time
        np.save(cached_assets_path("second-opinion", "arrays") / f"{key}.npy", result)
    return result
