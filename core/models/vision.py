"""A local vision-language model (`hf:NAME`), as the model under test."""

import hashlib
import os
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
from cachetools import LRUCache
from PIL.Image import Image
from transformers import AutoModelForImageTextToText, AutoProcessor, DynamicCache

from core.models import pretrained
from core.models.decoding import advance_with, decode, end_tokens, generate, spell
from core.models.device import inference
from core.models.int8 import Int8Decoder
from core.models.packing import pack
from core.models.roles import Decoding, Reply, View

# In these the image's tokens come first and do not depend on the question, and positions are a plain count.
CACHEABLE = ("smolvlm", "idefics3", "llava")
IMAGE_ENCODERS = ("vision_model", "vision_tower", "visual")
QUESTIONS_PER_PASS = 32
VIEWS_KEPT = 3  # the last image of each tab, and a blank one
LEANS_KEPT = 4096  # for each view; the blank one is asked the same questions run after run

Encoding = tuple[tuple[Any, ...], MutableMapping[str, Reply]]
"""An image's keys and values, and the yes-or-no questions already answered about it."""


class VisionModel:
    def __init__(self, name: str) -> None:
        self.processor = AutoProcessor.from_pretrained(name, trust_remote_code=False, use_fast=True)
        self.model = pretrained.load(AutoModelForImageTextToText, name)
        self.tokenizer = self.processor.tokenizer
        self.card = pretrained.card(f"hf:{name}", self.model)
        self.cacheable = self.model.config.model_type in CACHEABLE
        self.int8: Int8Decoder | None = None
        self._views: LRUCache[str, Encoding] = LRUCache(VIEWS_KEPT)
        images = self.processor.image_processor
        # SmolVLM would encode up to 17 tiles, and a calibration fits one setting.
        if hasattr(images, "do_image_splitting"):
            images.do_image_splitting, images.size = False, images.max_image_size
            self.card["tiles"] = 1
        if self.cacheable and os.environ.get("SECOND_OPINION_INT8") != "0":
            llama = getattr(self.model.model, "text_model", None) or self.model.model.language_model
            if Int8Decoder.suits(llama):
                self.int8 = Int8Decoder(llama, self.model.lm_head)
                self.card["decoding_precision"] = "int8"

    @inference
    def look(self, image: Image) -> View:
        if not self.cacheable:
            return PlainView(self, image)
        key = f"{image.size}{hashlib.sha256(image.tobytes()).hexdigest()}"
        if key not in self._views:
            self._views[key] = (self._encode(image), LRUCache(LEANS_KEPT))
        return CachedView(self, *self._views[key])

    def prompt(self, question: str) -> str:
        question = pretrained.as_plain_text(question, self.tokenizer)
        if not self.processor.chat_template:  # InstructBLIP takes the bare question
            return question
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}
        return str(self.processor.apply_chat_template([turn], add_generation_prompt=True))

    def inputs(self, image: Image, question: str) -> dict[str, Any]:
        encoded = self.processor(text=self.prompt(question), images=[image], return_tensors="pt")
        return dict(encoded.to(self.model.device, self.model.dtype))

    def after_image(self, question: str) -> list[int]:
        """The prompt's tokens that follow the image."""
        tokens: list[int] = self.tokenizer.encode(self.prompt(question), add_special_tokens=False)
        return tokens[tokens.index(self.model.config.image_token_id) + 1 :]

    def spell(self, tokens: Iterator[int]) -> Iterator[Reply]:
        ends = end_tokens(self.model, self.tokenizer)
        return spell(tokens, lambda ids: self.tokenizer.decode(ids, skip_special_tokens=True), ends)

    def yes_or_no(self, logits: torch.Tensor) -> Reply:
        yes, no = (logits[tokens].float().logsumexp(0) for tokens in self._yes_and_no)
        return Reply("Yes." if yes > no else "No.", lean=float(yes - no))

    @cached_property
    def _yes_and_no(self) -> list[list[int]]:
        def first_tokens(word: str) -> list[int]:
            spellings = [space + form for space in ("", " ") for form in (word, word.lower())]
            firsts = {self.tokenizer.encode(spelling, add_special_tokens=False)[0] for spelling in spellings}
            return [token for token in firsts if self.tokenizer.decode([token]).strip()]

        return [first_tokens("Yes"), first_tokens("No")]

    @inference
    def _encode(self, image: Image) -> tuple[Any, ...]:
        """The keys and values of the prompt up to the end of the image."""
        inputs, rest = self.inputs(image, "?"), len(self.after_image("?"))
        inputs |= {name: inputs[name][:, :-rest] for name in ("input_ids", "attention_mask")}
        return tuple(self.model.model(**inputs, use_cache=True).past_key_values.to_legacy_cache())


class CachedView(View):
    """Continues from the image's keys and values, so a question costs only its own tokens."""

    def __init__(self, owner: VisionModel, prefix: tuple[Any, ...], weighed: MutableMapping[str, Reply]) -> None:
        self.owner, self.prefix, self.weighed = owner, prefix, weighed

    def answer(self, question: str, decoding: Decoding) -> Iterator[Reply]:
        owner, (logits, cache) = self.owner, self._ask([question])
        room = decoding.max_new_tokens
        advance = owner.int8.continue_from(cache, room) if owner.int8 else advance_with(owner.model, cache)
        return owner.spell(decode(logits[0], advance, decoding))

    @inference
    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        known = {question: self.weighed[question] for question in questions if question in self.weighed}
        new = sorted(set(questions) - set(known))
        for start in range(0, len(new), QUESTIONS_PER_PASS):
            batch = new[start : start + QUESTIONS_PER_PASS]
            known |= zip(batch, map(self.owner.yes_or_no, self._ask(batch)[0]), strict=True)
        self.weighed.update(known)
        return [known[question] for question in questions]

    @inference
    def _ask(self, questions: Sequence[str]) -> tuple[torch.Tensor, DynamicCache]:
        """The logits of each answer's first token, from one pass."""
        model, cache = self.owner.model, DynamicCache.from_legacy_cache(self.prefix)
        tree = pack([self.owner.after_image(question) for question in questions])
        inputs = tree.inputs(cache.get_seq_length(), model.dtype, model.device)
        states = model.model(**inputs, past_key_values=cache, use_cache=True).last_hidden_state[0]
        return model.lm_head(states[[path[-1] for path in tree.paths]]), cache


class PlainView(View):
    """Calls the model's own `generate` for each question, reusing the image encoder's output."""

    def __init__(self, owner: VisionModel, image: Image) -> None:
        self.owner, self.image = owner, image
        self._encoded: list[Any] = []

    @inference
    def answer(self, question: str, decoding: Decoding) -> Iterator[Reply]:
        tokens = generate(self.owner.model, self.owner.inputs(self.image, question), decoding)
        with self._encoding_once():  # only the first token needs the image
            first = next(tokens)
        return self.owner.spell(token for part in ([first], tokens) for token in part)

    @inference
    def weigh(self, questions: Sequence[str]) -> list[Reply]:
        options = {"max_new_tokens": 1, "do_sample": False, "output_logits": True, "return_dict_in_generate": True}
        with self._encoding_once():
            runs = (self.owner.model.generate(**self.owner.inputs(self.image, text), **options) for text in questions)
            return [self.owner.yes_or_no(run.logits[0][0]) for run in runs]

    @contextmanager
    def _encoding_once(self) -> Iterator[None]:
        """Have the image encoder repeat its first output. No argument of `generate` does this for every model."""
        named = (part for name, part in self.owner.model.named_modules() if name.split(".")[-1] in IMAGE_ENCODERS)
        encoder = next(named, torch.nn.Identity())
        forward = encoder.forward

        def remembered(*args: Any, **kwargs: Any) -> Any:
            self._encoded = self._encoded or [forward(*args, **kwargs)]
            return self._encoded[0]

        vars(encoder)["forward"] = remembered
        try:
            yield
        finally:
            del vars(encoder)["forward"]
