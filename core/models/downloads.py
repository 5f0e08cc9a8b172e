"""Whether a model can load without a download. Nothing here imports torch or reaches the network."""

import json
import os
from pathlib import Path

from huggingface_hub import try_to_load_from_cache
from huggingface_hub.errors import HFValidationError

from core.models import defaults
from core.models.yamnet import default_file

WHOLE_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
PROCESSOR_FILES = ("preprocessor_config.json", "tokenizer_config.json")
OWN_FILES = {
    "ms-clap": defaults.MS_CLAP,
    "laion-clap": defaults.LAION_CLAP,
    "whisper": defaults.WHISPER,
    "video-llama": defaults.VIDEO_LLAMA,
}


def is_cached(spec: str) -> bool:
    """Whether the weights that `spec` names are on this machine. A served model has none to fetch."""
    kind, _, name = spec.partition(":")
    if defaults.is_served(spec) or os.path.exists(name):
        return True
    if kind == "yamnet":
        return not name and default_file().is_file()
    if kind in OWN_FILES and not name:
        return cached_file(*OWN_FILES[kind]) is not None
    return any(_has_weights(name, file) for file in WHOLE_WEIGHTS)


def has_processor(repository: str) -> bool:
    """Whether a model has been loaded here before, with all that it needs to read images and text."""
    return is_cached(f"hf:{repository}") and all(cached_file(repository, file) for file in PROCESSOR_FILES)


def _has_weights(repository: str, file: str) -> bool:
    """Large weights come in shards, which an index lists."""
    if cached_file(repository, file):
        return True
    index = cached_file(repository, f"{file}.index.json")
    if index is None:
        return False
    shards = set(json.loads(index.read_bytes())["weight_map"].values())
    return all(cached_file(repository, shard) for shard in shards)


def cached_file(repository: str, file: str) -> Path | None:
    try:
        found = try_to_load_from_cache(repository, file)
    except HFValidationError:  # a path that does not exist is no repository's name either
        return None
    return Path(found) if isinstance(found, str) else None
