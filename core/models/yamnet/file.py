"""Find YAMNet's file, or download it from its makers."""

import hashlib
import os
from pathlib import Path
from urllib.request import urlopen

from huggingface_hub import constants

from core.errors import ModelError

ADDRESS = (
    "https://raw.githubusercontent.com/tensorflow/tflite-support/dd3362ea685bb7ab1f7268c81ec567d3b720ae57/"
    "tensorflow_lite_support/cc/test/testdata/task/audio/yamnet_audio_classifier_with_metadata.tflite"
)
SHA256 = "10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de"
SIZE = 4_126_810  # bytes
TIMEOUT_SECONDS = 3  # without a byte; the other listeners are waiting


def default_file() -> Path:
    """Where the download goes, and where a user may put the file instead."""
    usual = Path(constants.HF_ASSETS_CACHE, "second-opinion", "yamnet.tflite")
    return Path(os.environ.get("SECOND_OPINION_YAMNET") or usual)


def read(file: str = "") -> bytes:
    """The model in `file`, or else the default one, which must be the pinned one to the byte."""
    if file:
        return Path(file).read_bytes()
    if default_file().is_file():
        return _verified(default_file().read_bytes(), f"{default_file().name} is not YAMNet. Delete it")
    content = _verified(_download(), "the download was not YAMNet")
    default_file().parent.mkdir(parents=True, exist_ok=True)
    default_file().write_bytes(content)
    return content


def _download() -> bytes:
    advice = "`second-opinion doctor` says where to put the file"
    if constants.HF_HUB_OFFLINE:
        raise ConnectionError(f"it is not in the cache, and downloads are switched off. {advice}")
    try:
        with urlopen(ADDRESS, timeout=TIMEOUT_SECONDS) as response:
            return bytes(response.read(SIZE + 1))
    except OSError as error:
        raise ConnectionError(f"it could not be downloaded. {advice}") from error


def _verified(content: bytes, problem: str) -> bytes:
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise ModelError(f"Could not load yamnet, as its checksum is wrong: {problem}.")
    return content
