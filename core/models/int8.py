"""A Llama whose layers hold 8-bit weights in the place of their float ones, and a quick way to write with it.

On a CPU, writing a token means reading every weight once, so a quarter of the bytes is most of the speed.
"""

import os
from typing import Any

import torch
from torch.nn import functional

from core.models.decoding import TOP_K, Advance, keys_and_values
from core.models.quantised import GROUP, DynamicLinear, Int8Linear, has_x86_kernels


def suits(llama: Any) -> bool:
    """Return whether this decoder can run from 8-bit weights, and is the faster for it."""
    config = llama.config
    return (
        os.environ.get("SECOND_OPINION_INT8") != "0"
        and has_x86_kernels()
        and llama.device.type == "cpu"
        and llama.dtype == torch.float32
        and config.model_type == "llama"
        and config.hidden_act == "silu"
        and not (config.attention_bias or config.mlp_bias)
        and all(width % GROUP == 0 for width in (config.hidden_size, config.intermediate_size))
    )


class TwoKernelLinear(Int8Linear):
    """A layer that holds its 8-bit weights twice: for the kernel that suits one token, and the one that suits many."""

    def __init__(self, weight: torch.Tensor) -> None:
        super().__init__(weight)
        self.for_many = DynamicLinear(weight)

    def forward(self, states: torch.Tensor) -> Any:
        return self.for_many(states) if states.shape[-2] > 1 else super().forward(states)


class Block:
    """One of the decoder's layers, without the work that transformers does for a batch."""

    def __init__(self, layer: Any) -> None:
        attention = layer.self_attn
        self.norms = (layer.input_layernorm.weight, layer.post_attention_layernorm.weight)
        self.eps = layer.input_layernorm.variance_epsilon
        self.head_width = attention.head_dim
        self.qkv = Int8Linear.joined(attention.q_proj, attention.k_proj, attention.v_proj)
        self.out = attention.o_proj
        self.gate_up = Int8Linear.joined(layer.mlp.gate_proj, layer.mlp.up_proj)
        self.down = layer.mlp.down_proj

    def __call__(self, state: torch.Tensor, rotation: torch.Tensor, memory: torch.Tensor) -> torch.Tensor:
        """Run one token. It fills the last position of `memory`, shaped (key or value, head, position, width)."""
        groups = memory.shape[1]
        heads = self.qkv(self._norm(state, 0)).float().view(-1, self.head_width)
        turned = heads[:-groups] @ rotation
        memory[0, :, -1] = turned[-groups:]
        memory[1, :, -1] = heads[-groups:]
        queries = turned[:-groups].view(1, groups, -1, self.head_width)
        attended = functional.scaled_dot_product_attention(queries, memory[:1], memory[1:])
        state = state + self.out(attended.reshape(1, -1).bfloat16())
        gate, up = self.gate_up(self._norm(state, 1)).chunk(2, dim=1)
        return torch.add(state, self.down(functional.silu(gate) * up))

    def _norm(self, state: torch.Tensor, which: int) -> torch.Tensor:
        scale: torch.Tensor = self.norms[which] * (float(state[0] @ state[0]) / state.shape[1] + self.eps) ** -0.5
        return (state * scale).bfloat16()


class Decoder:
    """A decoder that writes one token at a time with a quantised Llama and its output layer."""

    def __init__(self, llama: Any, head: torch.nn.Linear) -> None:
        self.llama = llama
        self.blocks = [Block(layer) for layer in llama.layers]
        self.head = Int8Linear(head.weight)
        self.exact_head = head.weight

    def continue_from(self, cache: Any, room: int) -> Advance:
        """Take over from a prompt's key-value `cache`, for at most `room` tokens."""
        memories = [functional.pad(torch.cat(pair), (0, 0, 0, room)) for pair in keys_and_values(cache)]
        positions = iter(range(cache.get_seq_length(), memories[0].shape[2]))

        def advance(token: int) -> torch.Tensor:
            position = next(positions)
            state = self.llama.embed_tokens.weight[token][None]
            rotation = self._rotation(position)
            for block, memory in zip(self.blocks, memories, strict=True):
                state = block(state, rotation, memory[:, :, : position + 1])
            return self._logits(self.llama.norm(state))

        return advance

    def _rotation(self, position: int) -> torch.Tensor:
        """Return the rotary embedding as one matrix, so that each block applies it in one operation."""
        cos, sin = (part.flatten() for part in self.llama.rotary_emb(self.exact_head, torch.tensor([[position]])))
        half = len(sin) // 2
        return torch.diag(cos) + torch.diag(sin[:half], half) - torch.diag(sin[:half], -half)

    def _logits(self, state: torch.Tensor) -> torch.Tensor:
        """Shortlist in 8 bits, then score the shortlist exactly: 16-bit logits often tie."""
        logits: torch.Tensor = self.head(state)[0].float()
        shortlist = logits.topk(min(TOP_K, len(logits))).indices
        logits[shortlist] = self.exact_head[shortlist] @ state[0]
        return logits
