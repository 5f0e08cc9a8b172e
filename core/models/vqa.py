"""BLIP's model for visual questions (`hf:NAME`), as a witness that did not write the answer.

transformers would encode the image again for each question. Here it is encoded once, and the questions go through as
one sequence, in which each token attends only to its own question. The tests hold this to transformers' output.
"""

import json
from collections.abc import Hashable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path

import numpy as np
import torch
from cachetools import LRUCache, cachedmethod
from PIL import Image
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from core.errors import ModelError
from core.models.decoding import KeysAndValues
from core.models.device import device, inference, product_dtype
from core.models.downloads import file_of
from core.models.quantised import DynamicLinear, StoredLinear, prefers_dynamic
from core.models.roles import Decoding, ModelInfo, Reply, View
from core.models.stored import batched, by_pixels
from core.models.weights import Checkpoint, Weights

MEAN = (0.48145466, 0.4578275, 0.40821073)  # of red, green and blue in CLIP's training images
DEVIATION = (0.26862954, 0.26130258, 0.27577711)
ENCODER = "text_encoder"
DECODER = "text_decoder.bert"
HEAD = "text_decoder.cls.predictions"
QUESTION_TOKENS = 128
ANSWER_TOKENS = 8
QUESTIONS_PER_PASS = 24
IMAGES_KEPT = 24  # 2 MB each; a check may look at several crops
WORDS = f"{DECODER}.embeddings.word_embeddings.weight"  # which the head shares


class CompactWeights(Weights):
    """A network of BLIP's, with its matrices in 16 or 8 bits, and multiplied in the way that is quickest here."""

    def __init__(self, file: Path, prefix: str, config: dict[str, float]) -> None:
        checkpoint = Checkpoint(file)
        products = product_dtype()
        stored = torch.bfloat16 if products == torch.float32 else products
        self._linears: dict[str, torch.nn.Module] = {}
        tensors = {}
        for name in checkpoint.names:
            if not name.startswith(prefix) or name.startswith(f"{HEAD}.decoder"):
                continue
            weight = checkpoint.view(name)
            layer = name.removesuffix(".weight")
            if weight.ndim != 2 or "embeddings" in name:
                tensors[name] = weight.to(products if weight.ndim == 2 else torch.float32, copy=True)
                continue
            bias = checkpoint.view(f"{layer}.bias").to(device(), products, copy=True)
            if prefers_dynamic():
                self._linears[layer] = DynamicLinear(weight, bias)
            else:
                self._linears[layer] = StoredLinear(weight.to(device(), stored, copy=True), bias)
        super().__init__(tensors, torch.float32, int(config["num_attention_heads"]), config["layer_norm_eps"], products)

    def linear(self, name: str, states: Tensor) -> Tensor:
        product: Tensor = self._linears[name](states.to(self.products))
        return product


class Blip:
    """The model `Salesforce/blip-vqa-base`, or another checkpoint of its layout."""

    def __init__(self, name: str) -> None:
        config = json.loads(file_of(name, "config.json").read_bytes())
        if config.get("architectures") != ["BlipForQuestionAnswering"]:
            raise ModelError(f"{name} is not a BLIP model for visual questions.")
        file = file_of(name, "model.safetensors")
        self.vision = CompactWeights(file, "vision_model", config["vision_config"])
        self.text = CompactWeights(file, "text_", config["text_config"])
        self.side: int = config["vision_config"]["image_size"]
        self.opening: int = config["text_config"]["bos_token_id"]
        self.closing: int = config["text_config"]["sep_token_id"]
        self.tokenizer = Tokenizer.from_file(str(file_of(name, "tokenizer.json")))
        self.tokenizer.enable_truncation(QUESTION_TOKENS)
        revision = None if Path(name).is_dir() else file.parent.name
        precision = "int8" if prefers_dynamic() else str(self.text.products).removeprefix("torch.")
        self.info = ModelInfo(spec=f"hf:{name}", revision=revision, precision=precision)
        self._images: LRUCache[Hashable, Tensor] = LRUCache(IMAGES_KEPT)

    @inference
    def look(self, image: Image.Image) -> View:
        small = image.resize((self.side, self.side), Image.Resampling.BICUBIC)
        return BlipView(self, self._attended_by(ENCODER, self._encode(small)))

    def read(self, questions: Sequence[str], image: KeysAndValues) -> tuple[KeysAndValues, Tensor]:
        """Return what the decoder attends to, and the number of the question that each of its places belongs to."""
        states, owners = self._run(ENCODER, [self.tokenizer.encode(question).ids for question in questions], image)
        return self._attended_by(DECODER, states), owners

    def next_logits(
        self, answers: Sequence[list[int]], questions: KeysAndValues, owners: Tensor, among: list[int] | slice
    ) -> Tensor:
        """Return a row for each answer so far, with the logits of its next token `among` those of the vocabulary."""
        text = self.text
        states, _ = self._run(DECODER, answers, questions, owners)
        states = states[0, np.cumsum([len(answer) for answer in answers]) - 1]
        states = functional.gelu(text.linear(f"{HEAD}.transform.dense", states)).float()
        states = text.norm(f"{HEAD}.transform.LayerNorm", states)
        return functional.linear(states.to(text.products), text[WORDS][among]).float() + text[f"{HEAD}.bias"][among]

    @cachedmethod(attrgetter("_images"), key=by_pixels)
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
        """Return the states of all the texts' tokens, and the number of each one's text.

        With `askers`, the number of the question at each attended place, each text is the answer to its own question.
        """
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
            states = text.self_attention(layer, states, visible)
            queries = text.linear(f"{layer}.crossattention.self.query", states)
            read = text.attend(queries, keys, values, across)
            states = text.feed_forward(layer, text.add_and_norm(f"{layer}.crossattention.output", states, read))
        return states, owners


class BlipView(View):
    """One image, as its keys and values. BLIP answers in a word or two, and always greedily."""

    def __init__(self, owner: Blip, image: KeysAndValues) -> None:
        self.owner = owner
        self.image = image

    def answer(self, question: str, decoding: Decoding, opening: str = "") -> Iterator[Reply]:
        return self.answer_each([question], decoding)

    @inference
    def answer_each(self, questions: Sequence[str], decoding: Decoding) -> Iterator[Reply]:
        blip = self.owner
        for batch in batched(questions, QUESTIONS_PER_PASS):
            read = blip.read(batch, self.image)
            answers = [[blip.opening] for _ in batch]
            for _ in range(ANSWER_TOKENS):
                tokens = blip.next_logits(answers, *read, among=slice(None)).argmax(dim=1).tolist()
                for answer, token in zip(answers, tokens, strict=True):
                    if answer[-1] != blip.closing:
                        answer.append(token)
                if all(answer[-1] == blip.closing for answer in answers):
                    break
            yield from (Reply(blip.tokenizer.decode(answer[1:])) for answer in answers)

    @inference
    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        blip = self.owner
        words = [blip.tokenizer.token_to_id(word) for word in ("yes", "no")]
        margins = []
        for batch in batched(questions, QUESTIONS_PER_PASS):
            yes, no = blip.next_logits([[blip.opening]] * len(batch), *blip.read(batch, self.image), among=words).T
            margins += (yes - no).tolist()
        return [Reply("Yes." if margin > 0 else "No.", logit=margin) for margin in margins]
