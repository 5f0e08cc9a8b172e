"""Keep what a model makes of fixed inputs between runs of the program, in the Hugging Face cache."""

import hashlib
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from huggingface_hub import cached_assets_path

from core.models.roles import Matrix, ModelInfo


def stored(model: ModelInfo, inputs: object, compute: Callable[[], Matrix]) -> Matrix:
    """The result of `compute`, which depends only on `model` and on the `repr` of `inputs`."""
    if not model.get("revision"):  # a model in a folder may change
        return compute()
    digest = hashlib.sha256(repr((model, inputs)).encode()).hexdigest()
    with suppress(OSError, ValueError, EOFError):
        known: Matrix = np.load(cached_assets_path("second-opinion", "arrays") / f"{digest}.npy")
        return known
    result = compute()
    with suppress(OSError):  # a read-only cache only costs time
        np.save(cached_assets_path("second-opinion", "arrays") / f"{digest}.npy", result)
    return result
