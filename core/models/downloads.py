"""Every file that each model needs: whether it is here, and fetching it. All go through huggingface-hub's session."""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import constants, get_session, hf_hub_download, list_repo_files, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError
from tqdm import tqdm

from core.errors import ModelError
from core.models import defaults
from core.models.specs import has_weights

TIMEOUT_SECONDS = 10  # without a byte
WHOLE_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
PROCESSOR_FILES = ("preprocessor_config.json", "tokenizer_config.json")
SETTINGS_FILES = ("*.json", "*.txt", "*.model", "*.jinja")
BYTE_PAIRS = ("config.json", "vocab.json", "merges.txt", "tokenizer.json")
LAVIS = "https://storage.googleapis.com/sfr-vision-language-research/LAVIS/models/BLIP2/"


@dataclass(frozen=True)
class HubFile:
    """A file of a repository on the Hub."""

    repository: str
    name: str

    def __str__(self) -> str:
        return f"{self.repository}/{self.name}"

    def cached(self) -> Path | None:
        try:
            found = try_to_load_from_cache(self.repository, self.name)
        except HFValidationError:  # a path that does not exist is no repository's name either
            return None
        return Path(found) if isinstance(found, str) else None

    def fetch(self) -> Path:
        return Path(hf_hub_download(self.repository, self.name))


@dataclass(frozen=True)
class WebFile:
    """A file that its makers publish elsewhere. It is kept among the Hub's assets, or where `variable` says."""

    address: str
    name: str
    sha256: str = ""
    variable: str = ""

    def __str__(self) -> str:
        return self.address

    @property
    def place(self) -> Path:
        return Path(os.environ.get(self.variable) or Path(constants.HF_ASSETS_CACHE, "second-opinion", self.name))

    def cached(self) -> Path | None:
        return self.place if self.place.is_file() else None

    def fetch(self) -> Path:
        """Only a whole file, with the right checksum, takes its place."""
        if self.cached():
            return self.place
        self.place.parent.mkdir(parents=True, exist_ok=True)
        digest = hashlib.sha256()
        with TemporaryDirectory(dir=self.place.parent) as scratch:
            draft = Path(scratch, "draft")
            with draft.open("wb") as stream:
                for block in self._blocks():
                    digest.update(block)
                    stream.write(block)
            if self.sha256 and digest.hexdigest() != self.sha256:
                raise ModelError(f"The download of {self.place.name} has the wrong checksum.")
            return draft.replace(self.place)

    def _blocks(self) -> Iterator[bytes]:
        with get_session().get(self.address, stream=True, timeout=TIMEOUT_SECONDS) as response:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            with tqdm(desc=self.place.name, total=size, unit="B", unit_scale=True, delay=1, leave=False) as progress:
                for block in response.iter_content(2**20):
                    progress.update(len(block))
                    yield block


File = HubFile | WebFile

YAMNET = WebFile(
    "https://raw.githubusercontent.com/tensorflow/tflite-support/dd3362ea685bb7ab1f7268c81ec567d3b720ae57/"
    "tensorflow_lite_support/cc/test/testdata/task/audio/yamnet_audio_classifier_with_metadata.tflite",
    "yamnet.tflite",
    "10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de",
    "SECOND_OPINION_YAMNET",
)
# Video-LLaMA's repository lacks these two; the original code also takes them from LAVIS.
FROM_LAVIS = {
    "vit": WebFile(f"{LAVIS}eva_vit_g.pth", "lavis/default/eva_vit_g.pth"),
    "blip2": WebFile(f"{LAVIS}blip2_pretrained_flant5xxl.pth", "lavis/default/blip2_pretrained_flant5xxl.pth"),
}


def _on_hub(repository: str, *names: str) -> list[File]:
    return [HubFile(repository, name) for name in names]


def video_llama_files(repository: str) -> list[File]:
    """Those of a repository in the official layout. The language model's come first."""
    stem = repository.rpartition("/")[2].replace("Video-", "").replace("-", "_")  # LLaMA_2_7B_Finetuned
    llama, count = ("llama-2-13b-chat-hf", 3) if "13B" in stem else ("llama-2-7b-chat-hf", 2)
    shards = [f"pytorch_model-{number:05}-of-{count:05}.bin" for number in range(1, count + 1)]
    names = [f"{llama}/{name}" for name in ("config.json", "tokenizer.model", "pytorch_model.bin.index.json", *shards)]
    return [
        *_on_hub(repository, *names, f"VL_{stem}.pth", f"AL_{stem}.pth", "imagebind_huge.pth"),
        *FROM_LAVIS.values(),
    ]


# The models that transformers does not load. Both CLAP packages fetch text encoders of their own as they start.
OWN_FILES: dict[str, list[File]] = {
    "ms-clap": [HubFile(*defaults.MS_CLAP), *_on_hub("gpt2", *BYTE_PAIRS, "model.safetensors")],
    "laion-clap": [
        HubFile(*defaults.LAION_CLAP),
        *_on_hub("roberta-base", *BYTE_PAIRS, "tokenizer_config.json", "model.safetensors"),
        *_on_hub("bert-base-uncased", "config.json", "vocab.txt", "tokenizer_config.json"),
        *_on_hub("facebook/bart-base", *BYTE_PAIRS),
    ],
    "yamnet": [YAMNET],
    "whisper": _on_hub(*defaults.WHISPER, "tokenizer.json", "generation_config.json"),
    defaults.VIDEO_LLAMA: video_llama_files(defaults.VIDEO_LLAMA_REPOSITORY),
    defaults.ENCODER: _on_hub(defaults.ENCODER.removeprefix("hf:"), "model.safetensors", "tokenizer.json"),
    defaults.VQA: _on_hub(defaults.VQA.removeprefix("hf:"), "config.json", "model.safetensors", "tokenizer.json"),
}


def files_of(spec: str) -> list[File]:
    """What `spec` needs from a network. For a model that transformers loads, the Hub is asked."""
    kind, _, name = spec.partition(":")
    if spec in OWN_FILES:
        return OWN_FILES[spec]
    if kind in ("ms-clap", "laion-clap"):
        return OWN_FILES[kind][1:]
    if not has_weights(spec) or os.path.exists(name):
        return []
    if kind == defaults.VIDEO_LLAMA:
        return video_llama_files(name)
    names = [file for file in list_repo_files(name) if "/" not in file]
    weights = "model*.safetensors" if any(file.endswith(".safetensors") for file in names) else "pytorch_model*.bin"
    return _on_hub(name, *(file for file in names if any(fnmatch(file, kept) for kept in (*SETTINGS_FILES, weights))))


def is_cached(spec: str) -> bool:
    """Whether `spec` loads without a download. No network is reached."""
    kind, _, name = spec.partition(":")
    if spec in OWN_FILES or kind in ("ms-clap", "laion-clap", defaults.VIDEO_LLAMA) or not has_weights(spec):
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


def cause_of(error: BaseException) -> str:
    """Why a download failed, in words; empty if the error is not a download's."""
    from requests import RequestException, exceptions

    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    for cause in causes:
        if status := getattr(getattr(cause, "response", None), "status_code", None):
            return f"the download was refused (HTTP {status})"
    for kind, words in (
        (exceptions.SSLError, "the server's certificate could not be verified. REQUESTS_CA_BUNDLE can name one"),
        (exceptions.ProxyError, "the proxy could not be reached"),
        (exceptions.Timeout, "the download timed out"),
        (RequestException, "it is not in the cache, and its server cannot be reached"),
    ):
        if any(isinstance(cause, kind) for cause in causes):
            return words
    if any(type(cause).__name__ in ("LocalEntryNotFoundError", "OfflineModeIsEnabled") for cause in causes):
        return "it is not in the cache, and downloads are switched off or the Hub cannot be reached"
    return ""
