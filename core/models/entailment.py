"""A small model of natural language inference, which tells whether one text follows from another."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from core.models.device import inference
from core.models.encoder import after_attention
from core.models.roles import Matrix, ModelInfo
from core.models.weights import Weights

LABELS = ("entailment", "contradiction")
MAX_TOKENS = 256
PAIRS_PER_PASS = 16


class CrossEncoder:
    """A DeBERTa-v3 classifier whose labels include `LABELS`. It runs without transformers, which is slow to import."""

    def __init__(self, name: str) -> None:
        file = Path(hf_hub_download(name, "model.safetensors"))
        self.config = json.loads(Path(hf_hub_download(name, "config.json")).read_bytes())
        tensors = {key.removeprefix("deberta."): tensor for key, tensor in load_file(file).items()}
        self.weights = Weights(
            tensors, torch.float32, self.config["num_attention_heads"], self.config["layer_norm_eps"]
        )
        self.tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
        self.tokenizer.enable_padding()
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.info = ModelInfo(spec=f"hf:{name}", revision=file.parent.name, precision="float32")

    @inference
    def judge(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """For each premise and hypothesis, the chances of entailment and of contradiction, shaped (pair, 2)."""
        passes = [pairs[start : start + PAIRS_PER_PASS] for start in range(0, len(pairs), PAIRS_PER_PASS)]
        chances = torch.cat([self._logits(batch) for batch in passes]).softmax(-1)
        return chances[:, [self.config["label2id"][label] for label in LABELS]].cpu().numpy()

    def _logits(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        weights = self.weights
        encodings = self.tokenizer.encode_batch(list(pairs))
        tokens = torch.tensor([one.ids for one in encodings], device=weights.device)
        is_real = torch.tensor([one.attention_mask for one in encodings], device=weights.device).bool()
        used, distances = torch.unique(self._distances(tokens.shape[1]).to(weights.device), return_inverse=True)
        positions = weights.norm("encoder.LayerNorm", weights["encoder.rel_embeddings.weight"][used])
        states = weights.norm("embeddings.LayerNorm", weights["embeddings.word_embeddings.weight"][tokens])
        for layer in weights.layers("encoder.layer"):
            attended = self._attended(f"{layer}.attention.self", states, positions[None], distances, is_real)
            states = after_attention(weights, layer, states, attended)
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
