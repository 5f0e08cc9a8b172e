"""Which files each model needs, and whether it loads without a download."""

import json
import os
from fnmatch import fnmatch

from huggingface_hub import list_repo_files

from core.models import defaults
from core.models.adapters import LISTENERS
from core.models.downloads import File, HubFile, WebFile, on_hub
from core.models.specs import has_weights

WHOLE_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
PROCESSOR_FILES = ("preprocessor_config.json", "tokenizer_config.json")
SETTINGS_FILES = ("*.json", "*.txt", "*.model", "*.jinja")
LAVIS = "https://storage.googleapis.com/sfr-vision-language-research/LAVIS/models/BLIP2/"

# Video-LLaMA's repository lacks these two; the original code also takes them from LAVIS.
FROM_LAVIS = {
    "vit": WebFile(f"{LAVIS}eva_vit_g.pth", "lavis/default/eva_vit_g.pth"),
    "blip2": WebFile(f"{LAVIS}blip2_pretrained_flant5xxl.pth", "lavis/default/blip2_pretrained_flant5xxl.pth"),
}


def video_llama_files(repository: str) -> list[File]:
    """Those of a repository in the official layout. The language model's come first."""
    stem = repository.rpartition("/")[2].replace("Video-", "").replace("-", "_")  # LLaMA_2_7B_Finetuned
    llama, count = ("llama-2-13b-chat-hf", 3) if "13B" in stem else ("llama-2-7b-chat-hf", 2)
    shards = [f"pytorch_model-{number:05}-of-{count:05}.bin" for number in range(1, count + 1)]
    names = [f"{llama}/{name}" for name in ("config.json", "tokenizer.model", "pytorch_model.bin.index.json", *shards)]
    return [
        *on_hub(repository, *names, f"VL_{stem}.pth", f"AL_{stem}.pth", "imagebind_huge.pth"),
        *FROM_LAVIS.values(),
    ]


# The models, other than listeners, that transformers does not load.
OWN_FILES: dict[str, list[File]] = {
    defaults.VIDEO_LLAMA: video_llama_files(defaults.VIDEO_LLAMA_REPOSITORY),
    defaults.ENCODER: on_hub(defaults.ENCODER.removeprefix("hf:"), "model.safetensors", "tokenizer.json"),
    defaults.VQA: on_hub(defaults.VQA.removeprefix("hf:"), "config.json", "model.safetensors", "tokenizer.json"),
}


def files_of(spec: str) -> list[File]:
    """What `spec` needs from a network. For a model that transformers loads, the Hub is asked."""
    kind, _, name = spec.partition(":")
    if spec in OWN_FILES:
        return OWN_FILES[spec]
    if spec in LISTENERS:
        return [*LISTENERS[spec].weights, *LISTENERS[spec].other_files]
    if kind in LISTENERS and LISTENERS[kind].other_files:  # the user has named its weights
        return list(LISTENERS[kind].other_files)
    if not has_weights(spec) or os.path.exists(name):
        return []
    if kind == defaults.VIDEO_LLAMA:
        return video_llama_files(name)
    names = [file for file in list_repo_files(name) if "/" not in file]
    weights = "model*.safetensors" if any(file.endswith(".safetensors") for file in names) else "pytorch_model*.bin"
    return on_hub(name, *(file for file in names if any(fnmatch(file, kept) for kept in (*SETTINGS_FILES, weights))))


def is_cached(spec: str) -> bool:
    """Whether `spec` loads without a download. No network is reached."""
    kind, _, name = spec.partition(":")
    is_listener = spec in LISTENERS or (kind in LISTENERS and LISTENERS[kind].other_files)
    if is_listener or spec in OWN_FILES or kind == defaults.VIDEO_LLAMA or not has_weights(spec):
        return all(file.cached() for file in files_of(spec))
    return os.path.exists(name) or any(_has_weights(name, file) for file in WHOLE_WEIGHTS)


def has_processor(repository: str) -> bool:
    """Whether a model has been loaded here before, with all that it needs to read images and text."""
    return is_cached(f"hf:{repository}") and all(HubFile(repository, file).cached() for file in PROCESSOR_FILES)


def _has_weights(repository: str, file: str) -> bool:
    """Large weights come in shards, which an index lists."""
    if HubFile(repository, file).cached():
        return True
    index = HubFile(repository, f"{file}.index.json").cached()
    if index is None:
        return False
    shards = set(json.loads(index.read_bytes())["weight_map"].values())
    return all(HubFile(repository, shard).cached() for shard in shards)
