"""Which files each model needs, and whether it loads without a download."""

import os
from fnmatch import fnmatch

from huggingface_hub import list_repo_files

from core.models import defaults, video_llama
from core.models.adapters import LISTENERS
from core.models.downloads import File, HubFile, has_cached_weights, on_hub
from core.models.specs import has_weights

PROCESSOR_FILES = ("preprocessor_config.json", "tokenizer_config.json")
SETTINGS_FILES = ("*.json", "*.txt", "*.model", "*.jinja")

# The models, other than listeners, that transformers does not load.
OWN_FILES: dict[str, list[File]] = {
    defaults.VIDEO_LLAMA: video_llama.files_in(video_llama.REPOSITORY),
    **{
        spec: on_hub(spec.removeprefix("hf:"), "model.safetensors", "config.json", "tokenizer.json")
        for spec in (defaults.ENCODER, defaults.VQA, defaults.ENTAILMENT)
    },
}


def files_of(spec: str) -> list[File]:
    """Return the files that a model downloads. For one that transformers loads, the Hub is asked for its list."""
    if (files := _known_files(spec)) is not None:
        return files
    repository = spec.partition(":")[2]
    names = [name for name in list_repo_files(repository) if "/" not in name]
    weights = "model*.safetensors" if any(name.endswith(".safetensors") for name in names) else "pytorch_model*.bin"
    needed = [name for name in names if any(fnmatch(name, pattern) for pattern in (*SETTINGS_FILES, weights))]
    return on_hub(repository, *needed)


def is_cached(spec: str) -> bool:
    """Return whether a model loads without a download. No network is reached."""
    if (files := _known_files(spec)) is not None:
        return all(file.cached() for file in files)
    return has_cached_weights(spec.partition(":")[2])


def has_processor(repository: str) -> bool:
    """Return whether a model has been loaded here before, with all that it needs to read images and text."""
    return has_cached_weights(repository) and all(HubFile(repository, file).cached() for file in PROCESSOR_FILES)


def _known_files(spec: str) -> list[File] | None:
    """Return a model's files, or None if it is a repository that transformers loads."""
    kind, _, name = spec.partition(":")
    if spec in OWN_FILES:
        return OWN_FILES[spec]
    if spec in LISTENERS:
        return [*LISTENERS[spec].weights, *LISTENERS[spec].other_files]
    if kind in LISTENERS and LISTENERS[kind].other_files:  # the user has named its weights
        return list(LISTENERS[kind].other_files)
    if not has_weights(spec) or os.path.exists(name):
        return []
    return video_llama.files_in(name) if kind == defaults.VIDEO_LLAMA else None
