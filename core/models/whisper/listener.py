"""Whisper as a listener. A phrase's score is its likelihood as the caption of a sound, such as " (dog barking)".

The idea is from Ma et al., "Investigating the Emergent Audio Classification Ability of ASR Foundation Models". Some
captions are likely whatever the sound, so each phrase's mean likelihood over a bank of reference sounds is subtracted.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path

import numpy as np
import soundfile
import torch
from cachetools import LRUCache, cachedmethod
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from torchaudio.functional import melscale_fbanks

from core.media.sound import Samples
from core.models import pretrained
from core.models.device import dtype, inference, lock_of, product_dtype
from core.models.packing import pack
from core.models.roles import Encoder, Matrix, ModelInfo
from core.models.stored import by_samples, remembered, stored
from core.models.weights import Checkpoint, Weights
from core.models.whisper import REPOSITORY, WHISPER

BANK = sorted(Path(__file__).with_name("reference_sounds").glob("*.ogg"))
START = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
END = "<|endoftext|>"
CAPTION_TOKENS = 77  # longer phrases are cut, as CLAP cuts them
TRANSCRIPT_TOKENS = 224  # Whisper's own limit for one window
TRANSCRIPT_SECONDS = 30
TOKENS_PER_PASS = 384  # each has a logit for every word of the vocabulary, so this bounds the memory
PRIORS_KEPT = 8192
WINDOWS_KEPT = 12  # a minute of sound, so that checking an edited answer does not listen again
TRANSCRIPTS_KEPT = 256
SAMPLES_PER_STATE = 320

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


@dataclass(frozen=True)
class Encoded:
    """An encoded window, with the likelihood of each phrase that it has been scored on."""

    states: Tensor
    pooled: Tensor
    likelihoods: dict[str, float] = field(default_factory=dict)


class Whisper:
    """The `whisper` listener. `encoder` embeds sentences for a trained head, since Whisper has no text encoder."""

    profile = WHISPER
    rate = RATE
    window_seconds = 10.0  # Whisper pads to 30 s; a third of that costs a quarter as much

    def __init__(self, name: str, encoder: Encoder) -> None:
        self.network = load_named(name) if name else load_default()
        self.encoder = encoder
        self.info = ModelInfo(
            spec=f"whisper:{name}" if name else "whisper",
            revision=self.network.revision,
            precision=str(self.network.weights.products).removeprefix("torch."),
            model=name or REPOSITORY,
        )
        self._start = [self.network.tokenizer.token_to_id(token) for token in START]
        self._priors: LRUCache[str, float] = LRUCache(PRIORS_KEPT)
        self._windows: LRUCache[bytes, Encoded] = LRUCache(WINDOWS_KEPT)
        self._transcripts: LRUCache[bytes, str] = LRUCache(TRANSCRIPTS_KEPT)

    @inference
    def prepare(self, vocabulary: Sequence[str]) -> None:
        if any(phrase not in self._priors for phrase in vocabulary):
            priors = self._stored(list(vocabulary), lambda: self._over_bank(vocabulary))
            self._priors.update(zip(vocabulary, priors.tolist(), strict=True))

    @inference
    def score(self, window: Samples, phrases: Sequence[str]) -> Matrix:
        priors = remembered(self._priors, phrases, lambda new: self._over_bank(new).tolist())
        heard = self._encoded(window)
        likelihoods = remembered(heard.likelihoods, phrases, lambda new: self._likelihoods(heard.states, new).tolist())
        return np.subtract(likelihoods, priors).astype(np.float32)

    @inference
    def embed_sound(self, window: Samples) -> Matrix:
        """Return the mean and spread over time of the encoder's earlier layers, where sound is not yet words."""
        layers = self._encoded(window).pooled
        return layers[: len(layers) // 2].flatten().numpy()

    def embed_text(self, texts: Sequence[str]) -> Matrix:
        return self.encoder.embed(texts)

    @cachedmethod(attrgetter("_transcripts"), key=by_samples, lock=lock_of)
    @inference
    def transcribe(self, sound: Samples) -> str:
        network = self.network
        end = network.tokenizer.token_to_id(END)
        memory = Memory(network.encode(sound, TRANSCRIPT_SECONDS)[0])
        tokens = self._start[:1]
        for position in range(TRANSCRIPT_TOKENS):
            logits = network.decode(torch.tensor(tokens[-1:]), torch.tensor([position]), memory)[0]
            tokens.append(self._next_token(logits, len(tokens), end))
            if tokens[-1] == end:
                break
        return str(network.tokenizer.decode(tokens, skip_special_tokens=True)).strip()

    def caption(self, phrase: str) -> list[int]:
        text = f" ({phrase.replace('<|', ' ')})"  # a model's text must not hold a control token
        words = self.network.tokenizer.encode(text, add_special_tokens=False).ids
        return [*self._start, *words[:CAPTION_TOKENS]]

    def _next_token(self, logits: Tensor, place: int, end: int) -> int:
        """Choose a transcript's next token. Whisper chooses the language, the task is fixed, and then come words."""
        if place == 1:
            english, task = self._start[1:3]
            return int(english + logits[english : task - 1].argmax())
        if place < len(START):
            return int(self._start[place])
        logits[self.network.suppressed] = -torch.inf
        return int(logits[: end + 1].argmax())

    @cachedmethod(attrgetter("_windows"), key=by_samples)
    def _encoded(self, window: Samples) -> Encoded:
        states, layers = self.network.encode(window, self.window_seconds)
        unpadded = torch.cat(layers)[:, : max(2, len(window) // SAMPLES_PER_STATE)].float()
        pooled = torch.cat([unpadded.mean(dim=1), unpadded.std(dim=1)], dim=1)
        return Encoded(states, pooled.cpu())

    def _likelihoods(self, sound: Tensor, phrases: Sequence[str]) -> Matrix:
        """Return the log-likelihood of each phrase as the caption of an encoded sound."""
        totals = []
        for captions in _in_passes([self.caption(phrase) for phrase in phrases]):
            tree = pack([caption[:-1] for caption in captions])
            logits = self.network.decode(tree.tokens, tree.depths, Memory(sound), tree.ancestry)
            chances = logits.log_softmax(dim=-1).cpu()
            for path, caption in zip(tree.paths, captions, strict=True):
                totals.append(float(chances[path[len(START) - 1 :], caption[len(START) :]].sum()))
        return np.array(totals, np.float32)

    def _over_bank(self, phrases: Sequence[str]) -> Matrix:
        mean: Matrix = np.mean([self._likelihoods(sound[None], phrases) for sound in self._bank], axis=0)
        return mean

    @cached_property
    def _bank(self) -> Tensor:
        def encode() -> Matrix:
            sounds = [soundfile.read(file, dtype="float32")[0] for file in BANK]
            states = [self.network.encode(sound, self.window_seconds)[0] for sound in sounds]
            return torch.cat(states).float().cpu().numpy()

        weights = self.network.weights
        return torch.from_numpy(self._stored("bank", encode)).to(weights.device, weights.dtype)

    def _stored(self, what: object, compute: Callable[[], Matrix]) -> Matrix:
        bank = [hashlib.sha256(file.read_bytes()).hexdigest() for file in BANK]
        return stored(self.info, (bank, what), compute)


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


def _in_passes(captions: Sequence[list[int]]) -> list[list[list[int]]]:
    passes: list[list[list[int]]] = [[]]
    tokens = 0
    for caption in captions:
        if tokens > TOKENS_PER_PASS:
            passes.append([])
            tokens = 0
        passes[-1].append(caption)
        tokens += len(caption) - len(START)
    return passes


def _weights(tensors: dict[str, Tensor]) -> Weights:
    width = len(tensors["model.encoder.layer_norm.weight"])
    tied = {"proj_out.weight": tensors["model.decoder.embed_tokens.weight"]}
    return Weights(tied | tensors, dtype(), width // HEAD_WIDTH, EPSILON, product_dtype())
