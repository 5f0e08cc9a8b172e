"""MiniLM, the small sentence encoder under the tagger, the classifiers and YAMNet's reading of a phrase."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from core.models.device import inference
from core.models.roles import Matrix, ModelInfo
from core.models.weights import Weights

HEADS = 12
WIDTH = 384
EPSILON = 1e-12
MAX_TOKENS = 256  # the length that it was trained on
TEXTS_PER_PASS = 32
PADDING = -1  # no token's number, so that a text may hold any


class MiniLm:
    """The six-layer BERT of `sentence-transformers/all-MiniLM-L6-v2`."""

    def __init__(self, name: str) -> None:
        file = Path(hf_hub_download(name, "model.safetensors"))
        self.weights = Weights(load_file(file), torch.float32, HEADS, EPSILON)
        self.tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.info = ModelInfo(spec=f"hf:{name}", revision=file.parent.name, precision="float32")

    @inference
    def embed(self, texts: Sequence[str]) -> Matrix:
        """One unit vector for each text. Texts of like length go through together, so that few are padded."""
        encodings = [self.tokenizer.encode(text) for text in texts]
        vectors = np.zeros((len(texts), WIDTH), np.float32)
        by_length = sorted(range(len(texts)), key=lambda number: len(encodings[number]))
        for start in range(0, len(texts), TEXTS_PER_PASS):
            batch = by_length[start : start + TEXTS_PER_PASS]
            states = self._layers([encodings[number] for number in batch])[-1]
            vectors[batch] = functional.normalize(states.sum(dim=1), dim=-1).cpu().numpy()
        return vectors

    def read(self, words: Sequence[str]) -> Matrix:
        """Each word's state in its context, shaped (layer, word, width). Layer 0 is the embedding."""
        return self.read_together([words])[0]

    @inference
    def read_together(self, sentences: Sequence[Sequence[str]]) -> list[Matrix]:
        """What `read` gives for each of several sentences, from one pass."""
        encodings = [self.tokenizer.encode(list(words), is_pretokenized=True) for words in sentences]
        states = torch.stack(self._layers(encodings), dim=1).cpu()
        read = []
        for words, encoding, own in zip(sentences, encodings, states, strict=True):
            owners = torch.tensor([PADDING if word is None else word for word in encoding.word_ids])
            pieces = (owners == torch.arange(len(words))[:, None]).float()
            means = pieces / pieces.sum(dim=1, keepdim=True).clamp(min=1)
            read.append((means @ own[:, : len(encoding)]).numpy())
        return read

    def _layers(self, encodings: Sequence[Encoding]) -> list[Tensor]:
        """The states after each layer, which are 0 past the end of a text."""
        weights = self.weights
        rows = [torch.tensor(encoding.ids, device=weights.device) for encoding in encodings]
        tokens = pad_sequence(rows, batch_first=True, padding_value=PADDING)
        is_real = tokens != PADDING
        states = weights["embeddings.word_embeddings.weight"][tokens]
        states = states + weights["embeddings.position_embeddings.weight"][: tokens.shape[1]]
        states = states + weights["embeddings.token_type_embeddings.weight"][0]
        layers = [weights.norm("embeddings.LayerNorm", states)]
        for layer in weights.layers("encoder.layer"):
            parts = (weights.linear(f"{layer}.attention.self.{part}", layers[-1]) for part in ("query", "key", "value"))
            queries, keys, values = parts
            attended = weights.attend(queries, keys, values, is_real[:, None, None])
            layers.append(after_attention(weights, layer, layers[-1], attended))
        return [states * is_real[..., None] for states in layers]


def after_attention(weights: Weights, layer: str, states: Tensor, attended: Tensor) -> Tensor:
    """The rest of a layer of BERT, or of DeBERTa, once its heads have attended."""
    states = weights.add_and_norm(f"{layer}.attention.output", states, attended)
    widened = functional.gelu(weights.linear(f"{layer}.intermediate.dense", states))
    return weights.add_and_norm(f"{layer}.output", states, widened)
