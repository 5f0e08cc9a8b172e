"""Keep what a model makes of fixed inputs between runs of the program, in the Hugging Face cache."""

import hashlib
import io
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from huggingface_hub import cached_assets_path

from core import records
from core.models.roles import Card, Matrix


def stored(model: Card, inputs: object, compute: Callable[[], Matrix]) -> Matrix:
    """The result of `compute`, which depends only on `model` and on the `repr` of `inputs`."""
    if not model.get("revision"):  # a model in a folder may change
        return compute()
    digest = hashlib.sha256(repr((model, inputs)).encode()).hexdigest()
    with suppress(OSError, ValueError, EOFError):
        known: Matrix = np.load(cached_assets_path("second-opinion", "arrays") / digest)
        return known
    result = compute()
    content = io.BytesIO()
    np.save(content, result)
    with suppress(OSError):  # a read-only cache only costs time
        records.write(cached_assets_path("second-opinion", "arrays") / digest, content.getvalue())
    return result
