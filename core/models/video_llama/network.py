"""The two branches that turn frames and sound into tokens for LLaMA."""

from typing import Any

import torch
from torch import nn
from transformers import Blip2QFormerConfig, Blip2QFormerModel, Blip2VisionConfig, Blip2VisionModel

Sizes = dict[str, dict[str, Any]]

_BERT = {"hidden_size": 768, "intermediate_size": 3072, "num_attention_heads": 12}
_OVER_TIME = _BERT | {"num_hidden_layers": 2, "cross_attention_frequency": 1}
OFFICIAL: Sizes = {
    # EVA's file holds 40 blocks, and the last is never run.
    "vit": {"hidden_size": 1408, "intermediate_size": 6144, "num_attention_heads": 16, "num_hidden_layers": 39},
    "qformer": _BERT
    | {"num_hidden_layers": 12, "cross_attention_frequency": 2, "encoder_hidden_size": 1408, "num_query_tokens": 32},
    "video_qformer": _OVER_TIME | {"encoder_hidden_size": 768, "num_query_tokens": 32, "max_positions": 32},
    "audio_qformer": _OVER_TIME | {"encoder_hidden_size": 1024, "num_query_tokens": 8, "max_positions": 8},
    "imagebind_audio": _BERT | {"num_hidden_layers": 12, "output_size": 1024},
}
BLOCK_EPS = 1e-6  # of both encoders' norms, inside their blocks
OUTER_EPS = 1e-5  # and at their edge
AUDIO_PATCH = 16
AUDIO_STRIDE = 10
AUDIO_POSITIONS = 229
MAX_AUDIO_SCALE = 100


class QFormer(nn.Module):
    """Learned queries that summarise a sequence."""

    def __init__(self, size: dict[str, Any]) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.empty(1, size["num_query_tokens"], size["hidden_size"]))
        self.bert = Blip2QFormerModel(Blip2QFormerConfig(**size))

    def forward(self, states: torch.Tensor) -> Any:
        return self.bert(self.queries.expand(len(states), -1, -1), encoder_hidden_states=states).last_hidden_state


class Bridge(nn.Module):
    """The layers that turn features, shaped (moment, token, width), into a fixed number of LLaMA's embeddings."""

    def __init__(self, size: dict[str, Any], llama_width: int) -> None:
        super().__init__()
        self.positions = nn.Embedding(size["max_positions"], size["encoder_hidden_size"])
        self.qformer = QFormer(size)
        self.projection = nn.Linear(size["hidden_size"], llama_width)

    def forward(self, features: torch.Tensor) -> Any:
        timed = features + self.positions.weight[: len(features), None]
        return self.projection(self.qformer(timed.flatten(0, 1)[None]))[0]


class AudioBlock(nn.Module):
    """One transformer layer of ImageBind's audio encoder."""

    def __init__(self, size: dict[str, Any]) -> None:
        super().__init__()
        width = size["hidden_size"]
        inner = size["intermediate_size"]
        self.norm_1 = nn.LayerNorm(width, BLOCK_EPS)
        self.norm_2 = nn.LayerNorm(width, BLOCK_EPS)
        self.attn = nn.MultiheadAttention(width, size["num_attention_heads"], add_bias_kv=True, batch_first=True)
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(width, inner), "fc2": nn.Linear(inner, width)})

    def forward(self, states: torch.Tensor) -> Any:
        normed = self.norm_1(states)
        states = states + self.attn(normed, normed, normed, need_weights=False)[0]
        return states + self.mlp["fc2"](nn.functional.gelu(self.mlp["fc1"](self.norm_2(states))))


class ImageBindAudio(nn.Module):
    """ImageBind's audio encoder: one scaled unit vector for each spectrogram."""

    def __init__(self, size: dict[str, Any]) -> None:
        super().__init__()
        width = size["hidden_size"]
        self.patches = nn.Conv2d(1, width, AUDIO_PATCH, AUDIO_STRIDE, bias=False)
        self.patch_norm = nn.LayerNorm(width, OUTER_EPS)
        self.cls_token = nn.Parameter(torch.empty(1, 1, width))
        self.positions = nn.Parameter(torch.empty(1, AUDIO_POSITIONS, width))
        self.blocks = nn.Sequential(*(AudioBlock(size) for _ in range(size["num_hidden_layers"])))
        self.head_norm = nn.LayerNorm(width, BLOCK_EPS)
        self.head = nn.Linear(width, size["output_size"], bias=False)
        self.log_scale = nn.Parameter(torch.empty(()))

    def forward(self, spectrograms: torch.Tensor) -> torch.Tensor:
        patches = self.patch_norm(self.patches(spectrograms).flatten(2).transpose(1, 2))
        states = torch.cat([self.cls_token.expand(len(patches), -1, -1), patches], dim=1) + self.positions
        features = self.head(self.head_norm(self.blocks(states)[:, 0]))
        return nn.functional.normalize(features, dim=-1) * self.log_scale.exp().clamp(max=MAX_AUDIO_SCALE)


class Branches(nn.Module):
    """Everything in Video-LLaMA but the LLaMA."""

    def __init__(self, sizes: Sizes, llama_width: int) -> None:
        super().__init__()
        self.vit = Blip2VisionModel(Blip2VisionConfig(**sizes["vit"] | {"layer_norm_eps": BLOCK_EPS}))
        self.vit.post_layernorm.eps = OUTER_EPS
        self.qformer = QFormer(sizes["qformer"])
        self.video = Bridge(sizes["video_qformer"], llama_width)
        self.imagebind = ImageBindAudio(sizes["imagebind_audio"])
        self.audio = Bridge(sizes["audio_qformer"], llama_width)

    def see(self, pixels: torch.Tensor) -> Any:
        return self.video(self.qformer(self.vit(pixels.to(self.qformer.queries)).last_hidden_state))

    def hear(self, spectrograms: torch.Tensor) -> Any:
        return self.audio(self.imagebind(spectrograms.to(self.qformer.queries))[:, None])
