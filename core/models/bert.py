"""The two small text models: MiniLM, which encodes sentences, and DeBERTa, which tells whether one follows another."""

import json
import math
from collections.abc import Sequence

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from torch.nn import functional

from core.models.device import inference
from core.models.downloads import file_of
from core.models.roles import Matrix, ModelInfo
from core.models.stored import batched
from core.models.weights import Weights

MAX_TOKENS = 256  # the length that MiniLM was trained on
TEXTS_PER_PASS = 32

LABELS = ("entailment", "contradiction")
PAIRS_PER_PASS = 16


class Bert:
    """A BERT or a DeBERTa. It runs without transformers, which is slow to import."""

    def __init__(self, name: str) -> None:
        file = file_of(name, "model.safetensors")
        self.config = config = json.loads(file_of(name, "config.json").read_bytes())
        tensors = {key.removeprefix("deberta."): tensor for key, tensor in load_file(file).items()}
        self.weights = Weights(tensors, torch.float32, config["num_attention_heads"], config["layer_norm_eps"])
        self.tokenizer = Tokenizer.from_file(str(file_of(name, "tokenizer.json")))
        self.tokenizer.enable_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.info = ModelInfo(spec=f"hf:{name}", revision=file.parent.name, precision="float32")

    def _embedded(self, encodings: Sequence[Encoding]) -> tuple[Tensor, Tensor]:
        """Return the embedding of each token, and whether it is the text's own and no padding."""
        tokens = torch.tensor([one.ids for one in encodings], device=self.weights.device)
        is_real = torch.tensor([one.attention_mask for one in encodings], device=self.weights.device).bool()
        return self.weights["embeddings.word_embeddings.weight"][tokens], is_real


class MiniLm(Bert):
    """The six-layer BERT of `all-MiniLM-L6-v2`, under the tagger, the classifiers and YAMNet's reading of a phrase."""

    @inference
    def embed(self, texts: Sequence[str]) -> Matrix:
        """One unit vector for each text. Texts of like length go through together, so that few are padded."""
        vectors = np.zeros((len(texts), self.config["hidden_size"]), np.float32)
        by_length = sorted(range(len(texts)), key=lambda number: len(texts[number]))
        for batch in batched(by_length, TEXTS_PER_PASS):
            states = self._layers(self.tokenizer.encode_batch([texts[number] for number in batch]))[-1]
            vectors[batch] = functional.normalize(states.sum(dim=1), dim=-1).cpu().numpy()
        return vectors

    def read(self, words: Sequence[str]) -> Matrix:
        """Each word's state in its context, shaped (layer, word, width). Layer 0 is the embedding."""
        return self.read_together([words])[0]

    @inference
    def read_together(self, sentences: Sequence[Sequence[str]]) -> list[Matrix]:
        """What `read` gives for each of several sentences, from one pass."""
        encodings = self.tokenizer.encode_batch(list(map(list, sentences)), is_pretokenized=True)
        states = torch.stack(self._layers(encodings), dim=1).cpu()
        read = []
        for words, encoding, own in zip(sentences, encodings, states, strict=True):
            owners = torch.tensor([-1 if word is None else word for word in encoding.word_ids])
            pieces = (owners == torch.arange(len(words))[:, None]).float()
            means = pieces / pieces.sum(dim=1, keepdim=True).clamp(min=1)
            read.append((means @ own).numpy())
        return read

    def _layers(self, encodings: Sequence[Encoding]) -> list[Tensor]:
        """The states after each layer, which are 0 past the end of a text."""
        weights = self.weights
        states, is_real = self._embedded(encodings)
        states = states + weights["embeddings.position_embeddings.weight"][: states.shape[1]]
        states = states + weights["embeddings.token_type_embeddings.weight"][0]
        layers = [weights.norm("embeddings.LayerNorm", states)]
        for layer in weights.layers("encoder.layer"):
            states = weights.self_attention(layer, layers[-1], is_real[:, None, None])
            layers.append(weights.feed_forward(layer, states))
        return [states * is_real[..., None] for states in layers]


class CrossEncoder(Bert):
    """A DeBERTa-v3 classifier whose labels include `LABELS`."""

    @inference
    def judge(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """For each premise and hypothesis, the chances of entailment and of contradiction, shaped (pair, 2)."""
        chances = torch.cat([self._logits(batch) for batch in batched(pairs, PAIRS_PER_PASS)]).softmax(-1)
        return chances[:, [self.config["label2id"][label] for label in LABELS]].cpu().numpy()

    def _logits(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        weights = self.weights
        states, is_real = self._embedded(self.tokenizer.encode_batch(list(pairs)))
        used, distances = torch.unique(self._distances(states.shape[1]).to(weights.device), return_inverse=True)
        positions = weights.norm("encoder.LayerNorm", weights["encoder.rel_embeddings.weight"][used])
        states = weights.norm("embeddings.LayerNorm", states)
        for layer in weights.layers("encoder.layer"):
            attended = self._attended(f"{layer}.attention.self", states, positions[None], distances, is_real)
            states = weights.feed_forward(layer, weights.add_and_norm(f"{layer}.attention.output", states, attended))
        return weights.linear("classifier", functional.gelu(weights.linear("pooler.dense", states[:, 0])))

    def _distances(self, length: int) -> Tensor:
        """For each pair of tokens, the row that embeds their distance. Long distances share rows, by logarithm."""
        buckets = self.config["position_buckets"]
        exact = buckets // 2
        distances = torch.arange(length)[:, None] - torch.arange(length)
        growth = math.log((self.config["max_position_embeddings"] - 1) / exact)
        rough = torch.ceil(torch.log(distances.abs().clamp(min=exact) / exact) / growth * (exact - 1)) + exact
        return torch.where(distances.abs() <= exact, distances, rough.long() * distances.sign()) + int(buckets)

    def _attended(self, name: str, states: Tensor, positions: Tensor, distances: Tensor, is_real: Tensor) -> Tensor:
        """Disentangled attention: a token is matched with each other token, and each with the distance between them."""

        def heads(projection: str, inputs: Tensor) -> Tensor:
            projected = self.weights.linear(f"{name}.{projection}_proj", inputs)
            return torch.unflatten(projected, -1, (self.weights.heads, -1)).transpose(1, 2)

        queries, keys = heads("query", states), heads("key", states)
        scores = queries @ keys.mT
        scores += (queries @ heads("key", positions).mT).gather(-1, distances.expand_as(scores))
        scores += (heads("query", positions) @ keys.mT).gather(-2, distances.expand_as(scores))
        scores = scores.masked_fill(~is_real[:, None, None], -math.inf) / math.sqrt(3 * keys.shape[-1])
        return (scores.softmax(-1) @ heads("value", states)).transpose(1, 2).flatten(2)
