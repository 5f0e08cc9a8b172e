"""Whisper's network, for windows of any length up to 30 seconds, and for many captions in one pass."""

import json
from dataclasses import dataclass, field

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from torchaudio.functional import melscale_fbanks

from core.media.sound import Samples
from core.models import pretrained
from core.models.device import dtype, product_dtype
from core.models.weights import Checkpoint, Weights
from core.models.whisper import WHISPER

RATE = 16_000  # Hz
FFT_SAMPLES = 400
HOP_SAMPLES = 160
DYNAMIC_RANGE = 8  # powers of ten below the loudest bin
HEAD_WIDTH = 64  # in every size of Whisper
EPSILON = 1e-5


@dataclass
class Memory:
    """The keys and values that a decoder has read so far, of the sound and of the text, by layer."""

    sound: Tensor
    of_sound: dict[str, tuple[Tensor, Tensor]] = field(default_factory=dict)
    of_text: dict[str, tuple[Tensor, Tensor]] = field(default_factory=dict)


@dataclass(frozen=True)
class Network:
    """One size of Whisper. `suppressed` are the tokens that a transcript never holds, such as brackets."""

    weights: Weights
    tokenizer: Tokenizer
    suppressed: list[int]
    revision: str | None

    def encode(self, sound: Samples, seconds: float) -> tuple[Tensor, list[Tensor]]:
        """Return the encoder's output for `sound` padded to `seconds`, and the states after each of its layers."""
        weights = self.weights
        states = self._spectrogram(sound, seconds).to(weights.device, weights.dtype)
        for name, stride in (("model.encoder.conv1", 1), ("model.encoder.conv2", 2)):
            states = functional.conv1d(states, weights[f"{name}.weight"], weights[f"{name}.bias"], stride, padding=1)
            states = functional.gelu(states)
        states = states.transpose(1, 2) + weights["model.encoder.embed_positions.weight"][: states.shape[2]]
        layers = []
        for layer in weights.layers("model.encoder.layers"):
            normed = weights.norm(f"{layer}.self_attn_layer_norm", states)
            name = f"{layer}.self_attn"
            states = states + self._attend(name, normed, self._keys_and_values(name, normed))
            states = states + self._feed_forward(layer, states)
            layers.append(states)
        return weights.norm("model.encoder.layer_norm", states), layers

    def decode(self, tokens: Tensor, positions: Tensor, memory: Memory, visible: Tensor | None = None) -> Tensor:
        """Return the logits after each of `tokens`, which are added to `memory`."""
        weights = self.weights
        table = weights["model.decoder.embed_tokens.weight"]
        states = (table[tokens] + weights["model.decoder.embed_positions.weight"][positions])[None]
        visible = None if visible is None else visible.to(weights.device)
        for layer in weights.layers("model.decoder.layers"):
            normed = weights.norm(f"{layer}.self_attn_layer_norm", states)
            keys, values = self._keys_and_values(f"{layer}.self_attn", normed)
            if earlier := memory.of_text.get(layer):
                keys = torch.cat([earlier[0], keys], dim=1)
                values = torch.cat([earlier[1], values], dim=1)
            memory.of_text[layer] = (keys, values)
            states = states + self._attend(f"{layer}.self_attn", normed, (keys, values), visible)

            if layer not in memory.of_sound:
                memory.of_sound[layer] = self._keys_and_values(f"{layer}.encoder_attn", memory.sound)
            normed = weights.norm(f"{layer}.encoder_attn_layer_norm", states)
            states = states + self._attend(f"{layer}.encoder_attn", normed, memory.of_sound[layer])
            states = states + self._feed_forward(layer, states)
        return weights.linear("proj_out", weights.norm("model.decoder.layer_norm", states[0])).float()

    def _spectrogram(self, sound: Samples, seconds: float) -> Tensor:
        bands = self.weights["model.encoder.conv1.weight"].shape[1]
        filters: Tensor = melscale_fbanks(FFT_SAMPLES // 2 + 1, 0, RATE / 2, bands, RATE, "slaney", "slaney")
        padded = functional.pad(torch.tensor(sound), (0, round(seconds * RATE) - len(sound)))
        taper = torch.hann_window(FFT_SAMPLES)
        spectrum = torch.stft(padded, FFT_SAMPLES, HOP_SAMPLES, window=taper, return_complex=True)[:, :-1]
        levels = (filters.T @ spectrum.abs().square()).clamp(min=1e-10).log10()
        return (levels.clamp(min=levels.max() - DYNAMIC_RANGE)[None] + 4) / 4

    def _keys_and_values(self, name: str, states: Tensor) -> tuple[Tensor, Tensor]:
        return self.weights.linear(f"{name}.k_proj", states), self.weights.linear(f"{name}.v_proj", states)

    def _attend(self, name: str, states: Tensor, read: tuple[Tensor, Tensor], visible: Tensor | None = None) -> Tensor:
        queries = self.weights.linear(f"{name}.q_proj", states)
        return self.weights.linear(f"{name}.out_proj", self.weights.attend(queries, *read, visible))

    def _feed_forward(self, layer: str, states: Tensor) -> Tensor:
        normed = self.weights.norm(f"{layer}.final_layer_norm", states)
        return self.weights.linear(f"{layer}.fc2", functional.gelu(self.weights.linear(f"{layer}.fc1", normed)))


def load_default() -> Network:
    """Load whisper-small straight from its files."""
    file, tokenizer_file, generation_file = (needed.fetch() for needed in WHISPER.weights)
    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    generation = json.loads(generation_file.read_bytes())
    tensors = load_file(file)
    if (products := product_dtype()) != dtype():  # converting them in place would keep the float32 pages resident too
        checkpoint = Checkpoint(file)
        for name, tensor in tensors.items():
            if ".layers." in name and tensor.ndim == 2:
                tensors[name] = checkpoint.read(name, precision=products)
        tensors["proj_out.weight"] = checkpoint.read("model.decoder.embed_tokens.weight", precision=products)
    return Network(_weights(tensors), tokenizer, generation["suppress_tokens"], file.parent.name)


def load_named(name: str) -> Network:
    """Load any other Whisper through transformers, which knows every way in which one may be saved."""
    from transformers import AutoTokenizer, WhisperForConditionalGeneration

    model = pretrained.load(WhisperForConditionalGeneration, name)
    tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
    suppressed = model.generation_config.suppress_tokens or []
    return Network(_weights(model.state_dict()), tokenizer, suppressed, pretrained.revision(model))


def _weights(tensors: dict[str, Tensor]) -> Weights:
    width = len(tensors["model.encoder.layer_norm.weight"])
    tied = {"proj_out.weight": tensors["model.decoder.embed_tokens.weight"]}
    return Weights(tied | tensors, dtype(), width // HEAD_WIDTH, EPSILON, product_dtype())
