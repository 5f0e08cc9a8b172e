"""A model's files: whether each is here, and how it is downloaded."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import huggingface_hub as hub  # its functions are imported on first use, which keeps `--help` quick
from tqdm import tqdm

from core.errors import ModelError

TIMEOUT_SECONDS = 10  # without a byte
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
UNREACHABLE = "it is not in the cache, and its server cannot be reached"
# Errors go by the names of their classes, since huggingface-hub 0 raises those of requests, and 1 those of httpx.
CAUSES = {
    "OfflineModeIsEnabled": "it is not in the cache, and HF_HUB_OFFLINE turns downloads off",
    "SSLError": "the server's certificate could not be verified. REQUESTS_CA_BUNDLE and SSL_CERT_FILE can name one",
    "ProxyError": "the proxy could not be reached",
    "Timeout": "the download timed out",
    "TimeoutException": "the download timed out",
    "RequestException": UNREACHABLE,
    "TransportError": UNREACHABLE,
    "LocalEntryNotFoundError": "it is not in the cache, and the Hub cannot be reached",
}


@dataclass(frozen=True)
class HubFile:
    """A file of a repository on the Hub."""

    repository: str
    name: str

    def __str__(self) -> str:
        return f"{self.repository}/{self.name}"

    def cached(self) -> Path | None:
        try:
            found = hub.try_to_load_from_cache(self.repository, self.name)
        except ValueError:  # a path that does not exist is no repository's name either
            return None
        return Path(found) if isinstance(found, str) else None

    def fetch(self) -> Path:
        return Path(hub.hf_hub_download(self.repository, self.name))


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
        return Path(os.environ.get(self.variable) or Path(hub.constants.HF_ASSETS_CACHE, "second-opinion", self.name))

    def cached(self) -> Path | None:
        return self.place if self.place.is_file() else None

    def fetch(self) -> Path:
        """Download the file if it is missing. Only a whole one, with the right checksum, takes its place."""
        if self.cached():
            return self.place
        self.place.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.place.parent) as scratch:
            draft = Path(scratch, "draft")
            checksum = self._download(draft)
            if self.sha256 and checksum != self.sha256:
                raise ModelError(f"The download of {self.place.name} has the wrong checksum.")
            return draft.replace(self.place)

    def _download(self, file: Path) -> str:
        """Write the download to `file`, and return its checksum."""
        import requests

        if hub.constants.HF_HUB_OFFLINE:
            raise hub.errors.OfflineModeIsEnabled(self.address)
        digest = hashlib.sha256()
        with requests.get(self.address, stream=True, timeout=TIMEOUT_SECONDS) as response, file.open("wb") as stream:
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            with tqdm(desc=self.place.name, total=size, unit="B", unit_scale=True, delay=1, leave=False) as progress:
                for block in response.iter_content(2**20):
                    digest.update(block)
                    progress.update(stream.write(block))
        return digest.hexdigest()


File = HubFile | WebFile


def on_hub(repository: str, *names: str) -> list[File]:
    """Name some files of one repository."""
    return [HubFile(repository, name) for name in names]


def has_cached_weights(repository: str) -> bool:
    """Return whether a transformers model's weights are here. Large ones come in shards, which an index lists."""
    for name in WEIGHT_FILES:
        index = HubFile(repository, f"{name}.index.json").cached()
        shards = set(json.loads(index.read_bytes())["weight_map"].values()) if index else {name}
        if all(HubFile(repository, shard).cached() for shard in shards):
            return True
    return False


def cause_of(error: BaseException) -> str:
    """Return why a download failed, in words, or nothing if the error is not a download's."""
    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    for cause in causes:
        if status := getattr(getattr(cause, "response", None), "status_code", None):
            return f"the download was refused (HTTP {status})"
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    return next((words for kind, words in CAUSES.items() if kind in kinds), "")


def file_of(model: str, name: str) -> Path:
    """Return a file of a model, which is a folder or a repository. The Hub is asked only if it is not here."""
    if Path(model).is_dir():
        return Path(model, name)
    return HubFile(model, name).cached() or HubFile(model, name).fetch()
