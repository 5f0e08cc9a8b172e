"""The networks of the CLAP listeners.

Each library crops long sound at random, and msclap joins stereo channels end to end, so they are only ever given one
mono window that fits.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from cachetools import LRUCache, cachedmethod

from core.errors import ModelError
from core.media.sound import Samples
from core.models import pretrained
from core.models.clap import HF_CLAP, LAION_CLAP, MS_CLAP, missing_package
from core.models.device import device, inference, lock_of
from core.models.roles import Matrix, ModelInfo, Profile
from core.models.stored import by_samples, remembered

TEXT_TOKENS = 77  # the length that both text encoders were trained on
PADDED = {"padding": True, "truncation": True, "max_length": TEXT_TOKENS, "return_tensors": "pt"}
TEXTS_PER_PASS = 32
EMBEDDINGS_KEPT = 4096
LOUDEST_INT16 = 32_767


class Clap(ABC):
    """A listener that scores a phrase by the cosine between its embedding and the window's."""

    profile: Profile
    rate: int
    window_seconds: float

    def __init__(self, source: str = "") -> None:
        if advice := missing_package(self.profile.spec):
            raise ModelError(advice)
        if source:
            self.info = ModelInfo(spec=f"{self.profile.spec}:{source}", revision=None)
        else:  # the download comes before the slow imports, in case it is refused
            weights, *_ = [file.fetch() for file in self.profile.weights]
            self.info = ModelInfo(spec=self.profile.spec, revision=weights.parent.name)
        self._texts: LRUCache[str, Matrix] = LRUCache(EMBEDDINGS_KEPT)
        self._windows: LRUCache[bytes, Matrix] = LRUCache(EMBEDDINGS_KEPT)
        with warnings.catch_warnings():  # importing msclap would silence all warnings for good
            warnings.simplefilter("ignore")
            self._load(Path(source or weights))

    def prepare(self, vocabulary: Sequence[str]) -> None:
        self.embed_text(vocabulary)

    def score(self, window: Samples, phrases: Sequence[str]) -> Matrix:
        return _unit(self.embed_text(phrases)) @ _unit(self.embed_sound(window))

    @cachedmethod(attrgetter("_windows"), key=by_samples, lock=lock_of)
    @inference
    def embed_sound(self, window: Samples) -> Matrix:
        return cast(Matrix, self._embed_sound(window)[0].cpu().numpy())

    @inference
    def embed_text(self, texts: Sequence[str]) -> Matrix:
        return np.stack(remembered(self._texts, texts, lambda new: self._embed_text(new).cpu().numpy(), TEXTS_PER_PASS))

    @abstractmethod
    def _load(self, path: Path) -> None: ...

    @abstractmethod
    def _embed_sound(self, window: Samples) -> Any: ...

    @abstractmethod
    def _embed_text(self, texts: list[str]) -> Any: ...


class MsClap(Clap):
    """Microsoft's CLAP of 2023, through the msclap package."""

    profile = MS_CLAP
    rate = 44_100
    window_seconds = 7.0

    def _load(self, path: Path) -> None:
        from msclap import CLAP

        weights = torch.load(path, "cpu", weights_only=True, mmap=True)["model"]
        self.package = CLAP(str(path), version="2023")
        # The package ignores missing weights, and would leave them random.
        missing = [name for name, _ in self.package.clap.named_parameters() if name not in weights]
        pretrained.require_weights(path.name, missing)
        self.model = self.package.clap.to(device())

    def _embed_sound(self, window: Samples) -> Any:
        tiled = np.resize(window, round(self.window_seconds * self.rate))
        return self.model.audio_encoder(torch.from_numpy(tiled)[None].to(device()))[0]

    def _embed_text(self, texts: list[str]) -> Any:
        """Embed texts as the package does, but without the padding to 77 tokens, which a causal model never reads."""
        tokenizer = self.package.tokenizer
        ending = tokenizer.encode(" <|endoftext|>")
        # "!" is the padding token, and would move the position that is pooled.
        rows = [tokenizer.encode(text.replace("!", "."))[: TEXT_TOKENS - len(ending)] + ending for text in texts]
        return self.model.caption_encoder(dict(tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(device())))


class LaionClap(Clap):
    """LAION's CLAP without feature fusion, through the laion-clap package."""

    profile = LAION_CLAP
    rate = 48_000
    window_seconds = 10.0

    def _load(self, path: Path) -> None:
        from laion_clap import CLAP_Module

        self.package = CLAP_Module(enable_fusion=False, device=str(device())).eval()
        # The package's own loader would unpickle anything. The trainer saved NumPy scalars beside the weights.
        scalar = (np.float64(0).__reduce__()[0], "numpy.core.multiarray.scalar")
        with torch.serialization.safe_globals([scalar, np.dtype, np.dtypes.Float64DType, np.dtypes.Float32DType]):  # type: ignore[list-item]
            saved = torch.load(path, "cpu", weights_only=True, mmap=True)["state_dict"]
        weights = {name.removeprefix("module."): tensor for name, tensor in saved.items()}
        pretrained.require_weights(path.name, self.package.model.load_state_dict(weights, strict=False).missing_keys)

    def _embed_sound(self, window: Samples) -> Any:
        return torch.from_numpy(self.package.get_audio_embedding_from_data([window]))

    def _embed_text(self, texts: list[str]) -> Any:
        return self.package.model.get_text_embedding(self.package.tokenize(texts, **PADDED))


class TransformersClap(Clap):
    """LAION's CLAP as converted for transformers, or another model of that kind, from the Hub or a folder."""

    profile = HF_CLAP
    rate = LaionClap.rate
    window_seconds = LaionClap.window_seconds

    def _load(self, path: Path) -> None:
        from transformers import ClapModel, ClapProcessor

        name = (path.parent if path.is_file() else path).as_posix()
        self.processor = ClapProcessor.from_pretrained(name)
        self.model = pretrained.load(ClapModel, name, torch.float32)
        self.info["revision"] = self.info["revision"] or pretrained.revision(self.model)

    def _embed_sound(self, window: Samples) -> Any:
        rounded = np.trunc(window.clip(-1, 1) * LOUDEST_INT16) / LOUDEST_INT16  # as the laion-clap package does
        features = self.processor.feature_extractor(rounded, sampling_rate=self.rate, return_tensors="pt")
        pooled = self.model.audio_model(**features.to(device())).pooler_output
        return torch.nn.functional.normalize(self.model.audio_projection(pooled))

    def _embed_text(self, texts: list[str]) -> Any:
        tokens = self.processor.tokenizer(texts, **PADDED).to(device())
        pooled = self.model.text_model(tokens["input_ids"], tokens["attention_mask"]).pooler_output
        return torch.nn.functional.normalize(self.model.text_projection(pooled))


def _unit(vectors: Matrix) -> Matrix:
    return cast(Matrix, vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12))
