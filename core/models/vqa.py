"""BLIP's model for visual questions (`hf:NAME`), as a witness that did not write the answer.

transformers would encode the image again for each question. Here it is encoded once, and the questions go through as
one sequence, in which each token attends only to its own question. The tests hold this to transformers' output.
"""

import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from cachetools import LRUCache
from PIL import Image
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from core.errors import ModelError
from core.models.device import chosen_dtype, dtype, has_native_bfloat16, inference
from core.models.downloads import HubFile
from core.models.roles import Decoding, ModelInfo, Reply, View
from core.models.weights import Checkpoint, Weights

MEAN = (0.48145466, 0.4578275, 0.40821073)  # of red, green and blue in CLIP's training images
DEVIATION = (0.26862954, 0.26130258, 0.27577711)
ENCODER = "text_encoder"
DECODER = "text_decoder.bert"
HEAD = "text_decoder.cls.predictions"
QUESTION_TOKENS = 128
ANSWER_TOKENS = 8
QUESTIONS_PER_PASS = 24
VIEWS_KEPT = 2  # 21 MB each

KeysAndValues = list[tuple[Tensor, Tensor]]
"""What each layer of a text network attends to."""


class HalfWeights(Weights):
    """Keeps matrices in 16 bits, which halves their memory, and multiplies in the type that is quick on this device."""

    def __init__(self, file: Path, prefix: str, config: dict[str, float]) -> None:
        self.fast = torch.bfloat16 if has_native_bfloat16() and not chosen_dtype() else dtype()
        half = torch.bfloat16 if self.fast == torch.float32 else self.fast
        checkpoint = Checkpoint(file)
        tensors = {}
        for name in checkpoint.names:
            if name.startswith(prefix) and not name.startswith(f"{HEAD}.decoder"):
                is_matrix = name.endswith(".weight") and "norm" not in name.lower() and "patch" not in name
                tensors[name] = checkpoint.read(name, precision=half if is_matrix else torch.float32)
        super().__init__(tensors, torch.float32, int(config["num_attention_heads"]), config["layer_norm_eps"], half)

    def linear(self, name: str, states: Tensor) -> Tensor:
        weight, bias = self[f"{name}.weight"], self[f"{name}.bias"]
        return functional.linear(states.to(self.fast), weight.to(self.fast), bias.to(self.fast))


class Blip:
    """`Salesforce/blip-vqa-base`, or another checkpoint of its layout."""

    def __init__(self, name: str) -> None:
        config = json.loads(_file(name, "config.json").read_bytes())
        if config.get("architectures") != ["BlipForQuestionAnswering"]:
            raise ModelError(f"{name} is not a BLIP model for visual questions.")
        file = _file(name, "model.safetensors")
        self.vision = HalfWeights(file, "vision_model", config["vision_config"])
        self.text = HalfWeights(file, "text_", config["text_config"])
        self.side: int = config["vision_config"]["image_size"]
        self.opening: int = config["text_config"]["bos_token_id"]
        self.closing: int = config["text_config"]["sep_token_id"]
        self.tokenizer = Tokenizer.from_file(str(_file(name, "tokenizer.json")))
        self.tokenizer.enable_truncation(QUESTION_TOKENS)
        revision = None if Path(name).is_dir() else file.parent.name
        self.info = ModelInfo(spec=f"hf:{name}", revision=revision, precision=str(self.text.products)[len("torch.") :])
        self._views: LRUCache[str, KeysAndValues] = LRUCache(VIEWS_KEPT)

    @inference
    def look(self, image: Image.Image) -> View:
        small = image.resize((self.side, self.side), Image.Resampling.BICUBIC)
        key = hashlib.sha256(small.tobytes()).hexdigest()
        if key not in self._views:
            self._views[key] = self._attended_by(ENCODER, self._encode(small))
        return BlipView(self, self._views[key])

    def read(self, questions: Sequence[str], image: KeysAndValues) -> tuple[KeysAndValues, Tensor]:
        """What the decoder attends to, and the number of the question that each of its places belongs to."""
        states, owners = self._run(ENCODER, [self.tokenizer.encode(question).ids for question in questions], image)
        return self._attended_by(DECODER, states), owners

    def next_logits(self, answers: Sequence[list[int]], questions: KeysAndValues, owners: Tensor) -> Tensor:
        """A row for the token that follows each answer so far."""
        text = self.text
        states, _ = self._run(DECODER, answers, questions, owners)
        states = states[0, np.cumsum([len(answer) for answer in answers]) - 1]
        states = functional.gelu(text.linear(f"{HEAD}.transform.dense", states)).float()
        states = text.norm(f"{HEAD}.transform.LayerNorm", states)
        vocabulary = text[f"{DECODER}.embeddings.word_embeddings.weight"].to(text.fast)  # the head shares them
        return functional.linear(states.to(text.fast), vocabulary).float() + text[f"{HEAD}.bias"]

    def _encode(self, image: Image.Image) -> Tensor:
        vision = self.vision
        pixels = torch.tensor((np.asarray(image) / 255 - MEAN) / DEVIATION, dtype=torch.float32, device=vision.device)
        name = "vision_model.embeddings"
        kernel, bias = vision[f"{name}.patch_embedding.weight"], vision[f"{name}.patch_embedding.bias"]
        patches = functional.conv2d(pixels.permute(2, 0, 1)[None], kernel, bias, stride=kernel.shape[-1])
        states = torch.cat([vision[f"{name}.class_embedding"], patches.flatten(2).transpose(1, 2)], dim=1)
        states = states + vision[f"{name}.position_embedding"]
        for layer in vision.layers("vision_model.encoder.layers"):
            parts = vision.linear(f"{layer}.self_attn.qkv", vision.norm(f"{layer}.layer_norm1", states)).chunk(3, -1)
            states = states + vision.linear(f"{layer}.self_attn.projection", vision.attend(*parts))
            widened = functional.gelu(vision.linear(f"{layer}.mlp.fc1", vision.norm(f"{layer}.layer_norm2", states)))
            states = states + vision.linear(f"{layer}.mlp.fc2", widened)
        return vision.norm("vision_model.post_layernorm", states)

    def _attended_by(self, network: str, states: Tensor) -> KeysAndValues:
        names = [f"{layer}.crossattention.self" for layer in self.text.layers(f"{network}.encoder.layer")]
        return [(self.text.linear(f"{name}.key", states), self.text.linear(f"{name}.value", states)) for name in names]

    def _run(
        self, network: str, texts: Sequence[list[int]], attended: KeysAndValues, askers: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The states of all the texts' tokens, and whose each is. With `askers`, the texts are answers to them."""
        text = self.text
        packed = [(token, place, owner) for owner, tokens in enumerate(texts) for place, token in enumerate(tokens)]
        tokens, places, owners = torch.tensor(packed, device=text.device).T
        visible = owners[:, None] == owners
        across = None
        if askers is not None:
            visible = visible.tril()
            across = owners[:, None] == askers
        states = text[f"{network}.embeddings.word_embeddings.weight"][tokens].float()
        states = states + text[f"{network}.embeddings.position_embeddings.weight"][places]
        states = text.norm(f"{network}.embeddings.LayerNorm", states[None])
        for layer, (keys, values) in zip(text.layers(f"{network}.encoder.layer"), attended, strict=True):
            own = [text.linear(f"{layer}.attention.self.{part}", states) for part in ("query", "key", "value")]
            states = self._added(f"{layer}.attention.output", states, text.attend(own[0], own[1], own[2], visible))
            queries = text.linear(f"{layer}.crossattention.self.query", states)
            states = self._added(f"{layer}.crossattention.output", states, text.attend(queries, keys, values, across))
            widened = functional.gelu(text.linear(f"{layer}.intermediate.dense", states))
            states = self._added(f"{layer}.output", states, widened)
        return states, owners

    def _added(self, name: str, states: Tensor, change: Tensor) -> Tensor:
        return self.text.norm(f"{name}.LayerNorm", states + self.text.linear(f"{name}.dense", change))


class BlipView(View):
    """One image's keys and values. BLIP answers in a word or two, and always greedily."""

    def __init__(self, owner: Blip, image: KeysAndValues) -> None:
        self.owner = owner
        self.image = image

    @inference
    def answer(self, question: str, decoding: Decoding, opening: str = "") -> Iterator[Reply]:
        blip = self.owner
        read = blip.read([question], self.image)
        tokens = [blip.opening]
        while tokens[-1] != blip.closing and len(tokens) <= ANSWER_TOKENS:
            tokens.append(int(blip.next_logits([tokens], *read).argmax()))
        yield Reply(blip.tokenizer.decode(tokens[1:]))

    @inference
    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        blip = self.owner
        yes, no = map(blip.tokenizer.token_to_id, ("yes", "no"))
        margins = []
        for start in range(0, len(questions), QUESTIONS_PER_PASS):
            batch = questions[start : start + QUESTIONS_PER_PASS]
            logits = blip.next_logits([[blip.opening]] * len(batch), *blip.read(batch, self.image))
            margins += (logits[:, yes] - logits[:, no]).tolist()
        return [Reply("Yes." if margin > 0 else "No.", logit=margin) for margin in margins]


def _file(name: str, file: str) -> Path:
    if Path(name).is_dir():
        return Path(name, file)
    return HubFile(name, file).cached() or HubFile(name, file).fetch()
