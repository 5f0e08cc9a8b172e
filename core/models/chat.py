"""A local chat model (`hf:NAME`), for the prompt-driven reviewer."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch
from cachetools import LRUCache
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from core.models import pretrained
from core.models.decoding import end_tokens
from core.models.device import inference
from core.models.roles import Message, Reply

PROMPTS_KEPT = 6  # one for each of a reviewer's tasks
DRAFT_TOKENS = 8  # a revision mostly copies its prompt, so tokens are drafted from there and checked in one pass


class LocalChat:
    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        self.model = pretrained.load(AutoModelForCausalLM, name)
        self.card = pretrained.card(f"hf:{name}", self.model)
        self._prefixes: LRUCache[tuple[int, ...], Any] = LRUCache(PROMPTS_KEPT)

    @inference
    def reply(self, messages: Sequence[Message], max_new_tokens: int) -> Reply:
        prompt = self.tokens(messages)
        ids = torch.tensor([prompt], device=self.model.device)
        written = self.model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            past_key_values=self._cached_prefix(messages, prompt),
            prompt_lookup_num_tokens=DRAFT_TOKENS,
            max_new_tokens=max_new_tokens,
            do_sample=False,
        )[0, len(prompt) :].tolist()[:max_new_tokens]
        ends = end_tokens(self.model, self.tokenizer)
        length = next((place for place, token in enumerate(written) if token in ends), len(written))
        return Reply(self.tokenizer.decode(written[:length]).strip(), cut_off=length == len(written))

    def tokens(self, messages: Sequence[Message]) -> list[int]:
        turns = [turn | {"content": pretrained.as_plain_text(turn["content"], self.tokenizer)} for turn in messages]
        return list(self.tokenizer.apply_chat_template(turns, add_generation_prompt=True, enable_thinking=False))

    def _cached_prefix(self, messages: Sequence[Message], prompt: list[int]) -> DynamicCache:
        """The keys and values of the instructions and examples, which are everything but the last message."""
        without_request = self.tokens([*messages[:-1], {"role": "user", "content": ""}])
        pairs = zip(prompt[:-1], without_request, strict=False)
        prefix = tuple(token for token, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        if prefix not in self._prefixes:
            ids = torch.tensor([prefix], device=self.model.device)
            cache = self.model(ids, past_key_values=DynamicCache(), use_cache=True, logits_to_keep=1).past_key_values
            self._prefixes[prefix] = cache.to_legacy_cache()
        return DynamicCache.from_legacy_cache(self._prefixes[prefix])
