"""The paper's two listeners, through their own packages.

Both packages crop long sound at random, and msclap joins stereo channels end to end, so they are only ever given one
mono window that fits.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cachetools import LRUCache

from core.media.sound import Samples
from core.models.clap import LAION_CLAP, MS_CLAP
from core.models.device import device, inference
from core.models.listeners import Profile
from core.models.pretrained import require_weights
from core.models.roles import Matrix, ModelInfo

TEXT_TOKENS = 77  # the length that both text encoders were trained on
TEXTS_PER_PASS = 32
TEXTS_KEPT = 4096


class Clap(ABC):
    """Scores a phrase by the cosine between its embedding and the window's."""

    profile: Profile
    rate: int
    window_seconds: float

    def __init__(self, file: str = "") -> None:
        # Download first: a refusal then costs no slow import.
        path = Path(file or self.profile.weights[0].fetch())
        if file:
            self.info = ModelInfo(spec=f"{self.profile.spec}:{file}", revision=None)
        else:
            self.info = ModelInfo(spec=self.profile.spec, revision=path.parent.name)
        self._texts: LRUCache[str, Matrix] = LRUCache(TEXTS_KEPT)
        with warnings.catch_warnings():  # importing msclap would silence all warnings for good
            warnings.simplefilter("ignore")
            self._load(path)

    def prepare(self, vocabulary: Sequence[str]) -> None:
        self.embed_text(vocabulary)

    def score(self, window: Samples, phrases: Sequence[str]) -> Matrix:
        return _unit(self.embed_text(phrases)) @ _unit(self.embed_sound(window))

    @inference
    def embed_sound(self, window: Samples) -> Matrix:
        embedding: Matrix = self._embed_sound(window)[0].cpu().numpy()
        return embedding

    @inference
    def embed_text(self, texts: Sequence[str]) -> Matrix:
        known = {text: self._texts[text] for text in texts if text in self._texts}
        new = sorted(set(texts) - set(known), key=lambda text: (len(text), text))
        for start in range(0, len(new), TEXTS_PER_PASS):
            batch = new[start : start + TEXTS_PER_PASS]
            known |= zip(batch, self._embed_text(batch).cpu().numpy(), strict=True)
        self._texts.update(known)
        return np.stack([known[text] for text in texts])

    @abstractmethod
    def _load(self, path: Path) -> None: ...

    @abstractmethod
    def _embed_sound(self, window: Samples) -> Any: ...

    @abstractmethod
    def _embed_text(self, texts: list[str]) -> Any: ...


class MsClap(Clap):
    """Microsoft's CLAP of 2023."""

    profile = MS_CLAP
    rate = 44_100
    window_seconds = 7.0

    def _load(self, path: Path) -> None:
        from msclap import CLAP

        weights = torch.load(path, "cpu", weights_only=True, mmap=True)["model"]
        self.package = CLAP(str(path), version="2023")
        # The package ignores missing weights, and would leave them random.
        require_weights(path.name, [name for name, _ in self.package.clap.named_parameters() if name not in weights])
        self.model = self.package.clap.to(device())

    def _embed_sound(self, window: Samples) -> Any:
        tiled = np.resize(window, round(self.window_seconds * self.rate))
        return self.model.audio_encoder(torch.from_numpy(tiled)[None].to(device()))[0]

    def _embed_text(self, texts: list[str]) -> Any:
        """As the package does, less the padding to 77 tokens, which a causal model never reads."""
        tokenizer = self.package.tokenizer
        ending = tokenizer.encode(" <|endoftext|>")
        # "!" is the padding token, and would move the position that is pooled.
        rows = [tokenizer.encode(text.replace("!", "."))[: TEXT_TOKENS - len(ending)] + ending for text in texts]
        return self.model.caption_encoder(dict(tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(device())))


class LaionClap(Clap):
    """LAION's CLAP, without feature fusion."""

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
        require_weights(path.name, self.package.model.load_state_dict(weights, strict=False).missing_keys)

    def _embed_sound(self, window: Samples) -> Any:
        return torch.from_numpy(self.package.get_audio_embedding_from_data([window]))

    def _embed_text(self, texts: list[str]) -> Any:
        tokens = self.package.tokenize(
            texts, padding=True, truncation=True, max_length=TEXT_TOKENS, return_tensors="pt"
        )
        return self.package.model.get_text_embedding(tokens)


def _unit(vectors: Matrix) -> Matrix:
    unit: Matrix = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    return unit
