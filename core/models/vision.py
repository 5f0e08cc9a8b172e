"""A local vision-language model (`hf:NAME`), as the model under test."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain
from operator import attrgetter
from typing import Any

import torch
from cachetools import LRUCache, cachedmethod
from PIL.Image import Image
from torch import Tensor, nn
from transformers import AutoModelForImageTextToText, AutoProcessor, DynamicCache

from core.models import int8, pretrained
from core.models.decoding import Advance, KeysAndValues, advance_with, decode, generate, keys_and_values, written
from core.models.device import dtype, inference, lock_of, product_dtype
from core.models.inventory import has_processor
from core.models.packing import pack
from core.models.quantised import DynamicLinear, Int8Linear, prefers_dynamic, replace_linears
from core.models.roles import Decoding, Reply, View
from core.models.stored import by_pixels, remembered

SMOL = ("smolvlm", "idefics3")
# In these the image's tokens come first and do not depend on the question, and positions are a plain count.
CACHEABLE = (*SMOL, "llava")
IMAGE_ENCODERS = ("vision_model", "vision_tower", "visual")
QUESTIONS_PER_PASS = 32
VIEWS_KEPT = 3  # the last image of each tab, and a blank one
REPLIES_KEPT = 4096  # for each view; the blank one is asked the same questions run after run


class VisionModel:
    """A model that transformers loads for image and text."""

    def __init__(self, name: str) -> None:
        source = {"local_files_only": has_processor(name)}  # or the Hub is asked about some twenty files, each time
        self.processor = AutoProcessor.from_pretrained(name, trust_remote_code=False, use_fast=True, **source)
        self.model = pretrained.load(AutoModelForImageTextToText, name, pretrained.precision_for(name), **source)
        self.tokenizer = self.processor.tokenizer
        self.info = pretrained.info(f"hf:{name}", self.model)
        self.dtype: torch.dtype = self.model.dtype  # kept, since its image encoder may be given another
        self.cacheable = self.model.config.model_type in CACHEABLE
        self._views: LRUCache[Hashable, CachedView] = LRUCache(VIEWS_KEPT)

        encoders = (part for path, part in self.model.named_modules() if path.split(".")[-1] in IMAGE_ENCODERS)
        self.image_encoder: Any = next(encoders, torch.nn.Identity())
        if hasattr(getattr(self.image_encoder, "embeddings", None), "num_patches_per_side"):
            self.image_encoder.embeddings = ExactEmbeddings(self.image_encoder.embeddings)
        self._use_one_tile()
        reread = pretrained.rereader(name, self.model)
        is_small = self.model.config.model_type in SMOL
        if is_small:
            self._speed_up_image_encoder(reread)
        self.int8 = None
        if self.cacheable and int8.suits(self._llama):
            kind = int8.TwoKernelLinear if prefers_dynamic() and is_small else Int8Linear
            replace_linears(self._llama, lambda layer: kind(reread(layer.weight)))
            self.int8 = int8.Decoder(self._llama, self.model.lm_head)
            self.info["decoding_precision"] = "int8"

    def look(self, image: Image) -> View:
        return self._encode(image) if self.cacheable else PlainView(self, image)

    def prompt(self, question: str, opening: str = "") -> str:
        """Return the text that the model continues, which ends with the `opening` of its reply."""
        prompt = pretrained.as_plain_text(question, self.tokenizer)
        if self.processor.chat_template:  # InstructBLIP takes the bare question
            turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}
            prompt = self.processor.apply_chat_template([turn], add_generation_prompt=True)
        is_mid_line = opening and not prompt[-1:].isspace()
        return f"{prompt} {opening}" if is_mid_line else prompt + opening

    def inputs(self, image: Image, question: str, opening: str = "") -> dict[str, Any]:
        prompt = self.prompt(question, opening)
        opens = pretrained.lacks_opening_token(prompt, self.tokenizer)
        encoded = self.processor(text=prompt, images=[image], add_special_tokens=opens, return_tensors="pt")
        return dict(encoded.to(self.model.device, self.dtype))

    def after_image(self, question: str, opening: str = "") -> list[int]:
        """Return the prompt's tokens that follow the image."""
        tokens: list[int] = self.tokenizer.encode(self.prompt(question, opening), add_special_tokens=False)
        return tokens[tokens.index(self.model.config.image_token_id) + 1 :]

    def advance_from(self, cache: DynamicCache, room: int) -> Advance:
        return self.int8.continue_from(cache, room) if self.int8 else advance_with(self.model, cache)

    def spell(self, tokens: Iterator[int], opening: str) -> Iterator[Reply]:
        first = self.tokenizer.encode(opening, add_special_tokens=False)
        for reply in written(self.model, self.tokenizer, tokens, first):
            yield replace(reply, opening=opening)

    def yes_or_no(self, logits_of: Callable[[list[int]], Tensor]) -> list[Reply]:
        """Read replies from a function that gives the logits of some tokens, shaped (question, token)."""
        yes, no = (logits_of(self._first_tokens[word]).float().logsumexp(-1) for word in ("Yes", "No"))
        return [Reply("Yes." if margin > 0 else "No.", logit=margin) for margin in (yes - no).tolist()]

    @cached_property
    def _first_tokens(self) -> dict[str, list[int]]:
        """The tokens with which each of the two words may begin."""
        tokens = {}
        for word in ("Yes", "No"):
            spellings = (word, word.lower(), f" {word}", f" {word.lower()}")
            firsts = {self.tokenizer.encode(spelling, add_special_tokens=False)[0] for spelling in spellings}
            tokens[word] = [token for token in firsts if self.tokenizer.decode([token]).strip()]
        return tokens

    @property
    def _llama(self) -> Any:
        return getattr(self.model.model, "text_model", None) or self.model.model.language_model

    def _use_one_tile(self) -> None:
        """Encode an image as one tile. SmolVLM would take up to 17, and a calibration fits one setting."""
        images = self.processor.image_processor
        if hasattr(images, "do_image_splitting"):
            images.do_image_splitting = False
            images.size = getattr(images, "max_image_size", images.size)
            self.info["tiles"] = 1

    def _speed_up_image_encoder(self, reread: pretrained.Reread) -> None:
        """Give the image encoder, which is most of the cost of a new image, the CPU's quickest type."""
        if prefers_dynamic():
            replace_linears(self.image_encoder, lambda layer: DynamicLinear(reread(layer.weight), layer.bias))
            self.info["image_precision"] = "int8"
        elif product_dtype() != dtype():
            for weight in self.image_encoder.parameters():
                weight.data = reread(weight).to(torch.bfloat16, copy=True)
            self.model.model.connector.register_forward_pre_hook(lambda _, states: states[0].float())
            # transformers 5 casts the image's tokens to the type of the model's first parameter.
            self.model.model.register_parameter("first", nn.Parameter(torch.empty(0), requires_grad=False))
            self.info["image_precision"] = "bfloat16"
        else:
            return
        for layer in self.image_encoder.encoder.layers:
            layer.mlp.activation_fn = nn.GELU()  # five times as quick as its tanh form, and within this type's rounding

    @cachedmethod(attrgetter("_views"), key=by_pixels, lock=lock_of)
    @inference
    def _encode(self, image: Image) -> "CachedView":
        """Return a view that holds the keys and values of the prompt up to the end of the image."""
        inputs = self.inputs(image, "?")
        rest = len(self.after_image("?"))
        for name in ("input_ids", "attention_mask"):
            inputs[name] = inputs[name][:, :-rest]
        return CachedView(self, keys_and_values(self.model.model(**inputs, use_cache=True).past_key_values))


class CachedView(View):
    """A view that continues from the image's keys and values, so that a question costs only its own tokens."""

    def __init__(self, owner: VisionModel, prefix: KeysAndValues) -> None:
        self.owner = owner
        self.prefix = prefix
        self._replies: LRUCache[str, Reply] = LRUCache(REPLIES_KEPT)

    @inference
    def answer(self, question: str, decoding: Decoding, opening: str = "") -> Iterator[Reply]:
        states, cache = self._ask([self.owner.after_image(question, opening)])
        advance = self.owner.advance_from(cache, decoding.max_new_tokens)
        return self.owner.spell(decode(self.owner.model.lm_head(states[0]), advance, decoding), opening)

    @inference
    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        return remembered(self._replies, questions, self._weigh_together, QUESTIONS_PER_PASS)

    def _weigh_together(self, questions: Sequence[str]) -> list[Reply]:
        states, _ = self._ask([self.owner.after_image(question) for question in questions])
        return self.owner.yes_or_no(lambda tokens: states @ self.owner.model.lm_head.weight[tokens].T)

    @inference
    def _ask(self, prompts: Sequence[list[int]]) -> tuple[torch.Tensor, DynamicCache]:
        """Return the last state of each prompt, from one pass."""
        model = self.owner.model
        cache = DynamicCache(self.prefix)
        tree = pack(prompts)
        inputs = tree.inputs(cache.get_seq_length(), self.owner.dtype, model.device)
        states = model.model(**inputs, past_key_values=cache, use_cache=True).last_hidden_state[0]
        return states[[path[-1] for path in tree.paths]], cache


class PlainView(View):
    """A view that calls the model's own `generate` for each question, and reuses the image encoder's output."""

    def __init__(self, owner: VisionModel, image: Image) -> None:
        self.owner = owner
        self.image = image
        self._encoded: list[Any] = []

    @inference
    def answer(self, question: str, decoding: Decoding, opening: str = "") -> Iterator[Reply]:
        tokens = generate(self.owner.model, self.owner.inputs(self.image, question, opening), decoding)
        with self._encoding_once():  # only the first token needs the image
            first = next(tokens)
        return self.owner.spell(chain([first], tokens), opening)

    @inference
    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        options = {"max_new_tokens": 1, "do_sample": False, "output_logits": True, "return_dict_in_generate": True}
        inputs = (self.owner.inputs(self.image, question) for question in questions)
        with self._encoding_once():
            logits = torch.cat([self.owner.model.generate(**one, **options).logits[0] for one in inputs])
        return self.owner.yes_or_no(lambda tokens: logits[:, tokens])

    @contextmanager
    def _encoding_once(self) -> Iterator[None]:
        """Have the image encoder repeat its first output. No argument of `generate` does this for every model."""
        encoder = self.owner.image_encoder
        forward = encoder.forward

        def forward_once(*args: Any, **kwargs: Any) -> Any:
            self._encoded = self._encoded or [forward(*args, **kwargs)]
            return self._encoded[0]

        vars(encoder)["forward"] = forward_once
        try:
            yield
        finally:
            del vars(encoder)["forward"]


class ExactEmbeddings(nn.Module):
    """The `embeddings` of SmolVLM and Idefics, with the same weights and exact positions.

    transformers 4.57 works those out in the pixels' own type, times (1 - 1e-6). In float32 that gives rows and columns
    0, 0, 1 … 30, where 16 bits give the intended 0 … 31 (its issue 41190).
    """

    def __init__(self, original: Any) -> None:
        super().__init__()
        self.patch_embedding = original.patch_embedding
        self.position_embedding = original.position_embedding
        self.side: int = original.num_patches_per_side

    def forward(self, pixel_values: Tensor, patch_attention_mask: Tensor) -> Tensor:
        patches = self.patch_embedding(pixel_values.to(self.patch_embedding.weight.dtype))
        positions = torch.stack([self.positions(mask) for mask in patch_attention_mask])
        embeddings: Tensor = patches.flatten(2).transpose(1, 2) + self.position_embedding(positions)
        return embeddings.contiguous()  # or every layer would inherit the transposed layout, and copy it

    def positions(self, mask: Tensor) -> Tensor:
        """Return the place of each patch in the grid that the model was trained on. Padding is at 0."""
        rows = torch.arange(mask.shape[0], device=mask.device) * self.side // mask[:, 0].sum()
        columns = torch.arange(mask.shape[1], device=mask.device) * self.side // mask[0].sum()
        return ((rows[:, None] * self.side + columns) * mask).flatten()
