"""Whisper as a listener: a phrase's score is its likelihood as the caption of a sound, such as " (dog barking)".

The idea is from Ma et al., "Investigating the Emergent Audio Classification Ability of ASR Foundation Models". Some
captions are likely whatever the sound, so each phrase's mean likelihood over a bank of reference sounds is subtracted.
"""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import soundfile
import torch
from cachetools import LRUCache
from huggingface_hub import cached_assets_path
from torch.nn.functional import gelu
from transformers import WhisperForConditionalGeneration, WhisperProcessor

from core.media.sound import Samples
from core.models import defaults, pretrained, shelf
from core.models.device import inference
from core.models.packing import pack
from core.models.roles import Matrix

NAME = "openai/whisper-small"
BANK = sorted(Path(__file__).with_name("reference_sounds").glob("*.ogg"))
START = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
CAPTION_TOKENS = 77  # longer phrases are cut, as CLAP cuts them
PHRASES_PER_PASS = 192
PRIORS_KEPT = 8192
WINDOWS_KEPT = 12  # a minute of sound, so that checking an edited answer does not listen again
SAMPLES_PER_STATE = 320


@dataclass(frozen=True)
class Window:
    """An encoded window, with the likelihood of each phrase that it has been scored on."""

    states: torch.Tensor
    pooled: torch.Tensor
    likelihoods: dict[str, float] = field(default_factory=dict)


class Whisper:
    rate = 16_000
    window_seconds = 10.0  # Whisper pads to 30 s; a third of that costs a quarter as much

    def __init__(self, name: str = "") -> None:
        self.processor = WhisperProcessor.from_pretrained(name or NAME)
        self.model = pretrained.load(WhisperForConditionalGeneration, name or NAME)
        self.card = pretrained.card(f"whisper:{name}" if name else "whisper", self.model) | {"model": name or NAME}
        self._priors: LRUCache[str, float] = LRUCache(PRIORS_KEPT)
        self._windows: LRUCache[bytes, Window] = LRUCache(WINDOWS_KEPT)

    @inference
    def prepare(self, vocabulary: Sequence[str]) -> None:
        if any(phrase not in self._priors for phrase in vocabulary):
            priors = self._stored(lambda: self._over_bank(vocabulary), list(vocabulary))
            self._priors.update(zip(vocabulary, priors.tolist(), strict=True))

    @inference
    def score(self, window: Samples, phrases: Sequence[str]) -> Matrix:
        priors = {phrase: self._priors[phrase] for phrase in phrases if phrase in self._priors}
        if new := sorted(set(phrases) - set(priors)):
            priors |= zip(new, self._over_bank(new).tolist(), strict=True)
            self._priors.update(priors)
        heard = self._encoded(window)
        if new := sorted(set(phrases) - set(heard.likelihoods)):
            heard.likelihoods.update(zip(new, self._likelihoods(heard.states, new)[0].tolist(), strict=True))
        return np.array([heard.likelihoods[phrase] - priors[phrase] for phrase in phrases], np.float32)

    @inference
    def embed_sound(self, window: Samples) -> Matrix:
        """The mean and spread over time of every layer of the encoder's first half, where sound is not yet words."""
        layers = self._encoded(window).pooled
        return layers[: len(layers) // 2].flatten().numpy()

    def embed_text(self, texts: Sequence[str]) -> Matrix:
        embeddings: Matrix = shelf.get("encoder", defaults.ENCODER).embed(texts)
        return embeddings

    @inference
    def transcribe(self, sound: Samples) -> str:
        spectrogram, options = self._spectrogram(sound), {"task": "transcribe", "max_new_tokens": 224}
        tokens = self.model.generate(spectrogram, attention_mask=torch.ones_like(spectrogram[:, 0]).long(), **options)
        return str(self.processor.decode(tokens[0], skip_special_tokens=True)).strip()

    def caption(self, phrase: str) -> list[int]:
        tokenizer = self.processor.tokenizer
        text = f" ({pretrained.as_plain_text(phrase, tokenizer) if '<|' in phrase else phrase})"
        words = tokenizer.encode(text, add_special_tokens=False)[:CAPTION_TOKENS]
        return [*tokenizer.convert_tokens_to_ids(START), *words]

    def _spectrogram(self, sound: Samples, **options: Any) -> Any:
        features = self.processor.feature_extractor(sound, sampling_rate=self.rate, return_tensors="pt", **options)
        return features.input_features.to(self.model.device, self.model.dtype)

    def _encoded(self, window: Samples) -> Window:
        key = hashlib.sha256(window.tobytes()).digest()
        if key not in self._windows:
            self._windows[key] = Window(*self._encode(window))
        return self._windows[key]

    @inference
    def _encode(self, window: Samples) -> tuple[torch.Tensor, torch.Tensor]:
        """The encoder's output, and each layer's pooled states. Its own `forward` insists on 30 seconds."""
        encoder = self.model.model.encoder
        spectrogram = self._spectrogram(window, max_length=round(self.window_seconds * self.rate))
        states = gelu(encoder.conv2(gelu(encoder.conv1(spectrogram)))).transpose(1, 2)
        states = states + encoder.embed_positions.weight[: states.shape[1]]
        pooled = []
        for layer in encoder.layers:
            states = layer(states, None, None)[0]
            unpadded = states[0, : max(2, len(window) // SAMPLES_PER_STATE)].float()
            pooled.append(torch.cat([unpadded.mean(dim=0), unpadded.std(dim=0)]))
        return encoder.layer_norm(states), torch.stack(pooled).cpu()

    @inference
    def _likelihoods(self, sounds: torch.Tensor, phrases: Sequence[str]) -> torch.Tensor:
        """The log-likelihood of each phrase as the caption of each encoded sound."""
        totals = []
        for start in range(0, len(phrases), PHRASES_PER_PASS):
            captions = [self.caption(phrase) for phrase in phrases[start : start + PHRASES_PER_PASS]]
            tree = pack([caption[:-1] for caption in captions])
            inputs = tree.inputs(0, self.model.dtype, self.model.device)
            places = [path[len(START) - 1 :] for path in tree.paths]
            for sound in sounds:
                states = self.model.model.decoder(**inputs, encoder_hidden_states=sound[None], use_cache=False)[0][0]
                chances = self.model.proj_out(states).float().log_softmax(dim=-1).cpu()
                totals.append([chances[at, c[len(START) :]].sum() for at, c in zip(places, captions, strict=True)])
        rows = range(len(sounds))
        return torch.tensor([[total for batch in totals[row :: len(sounds)] for total in batch] for row in rows])

    def _over_bank(self, phrases: Sequence[str]) -> torch.Tensor:
        return self._likelihoods(self._bank, phrases).mean(dim=0)

    @cached_property
    def _bank(self) -> torch.Tensor:
        def encode() -> torch.Tensor:
            return torch.cat([self._encode(soundfile.read(file, dtype="float32")[0])[0] for file in BANK]).cpu()

        return self._stored(encode, "bank").to(self.model.device)

    def _stored(self, compute: Any, what: object) -> torch.Tensor:
        """Keep work on the bank between runs of the program. A model without a revision may change, so is not kept."""
        if self.card["revision"]:
            bank = [hashlib.sha256(file.read_bytes()).hexdigest() for file in BANK]
            with suppress(OSError):  # a read-only cache only costs time
                memory = joblib.Memory(cached_assets_path("second-opinion", "whisper"), verbose=0)
                stored: torch.Tensor = memory.cache(_call, ignore=["compute"])(compute, (self.card, bank, what))
                return stored
        return _call(compute, None)


def _call(compute: Any, key: object) -> torch.Tensor:
    result: torch.Tensor = compute()
    return result
