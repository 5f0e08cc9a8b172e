"""A local chat model (`hf:NAME`), for the prompt-driven reviewer."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import torch
import transformers
from cachetools import LRUCache
from jinja2 import TemplateError
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache

from core.errors import ModelError, gist
from core.models import int8, pretrained
from core.models.decoding import KeysAndValues, keys_and_values, written
from core.models.device import inference
from core.models.quantised import Int8Linear, replace_linears
from core.models.roles import Message, Reply, answer_only, whole

CACHEABLE = ("llama", "qwen2", "qwen3")  # these keep plain keys and values, which can be copied and cut back
PROMPTS_KEPT = 6  # one for each of a reviewer's tasks
# A revision mostly copies its prompt, so tokens are drafted from there and checked in one pass. transformers 5 cannot:
# its drafting reads the cached part of a prompt a second time, and the reply changes.
DRAFT_TOKENS = 8 if transformers.__version__.startswith("4.") else None


class LocalChat:
    """A causal language model with a chat template."""

    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        self.model = pretrained.load(AutoModelForCausalLM, name, pretrained.precision_for(name))
        self.info = pretrained.info(f"hf:{name}", self.model)
        if int8.suits(self.model.base_model):
            reread = pretrained.rereader(name, self.model)
            replace_linears(self.model.base_model, lambda layer: Int8Linear(reread(layer.weight)))
            self.info["decoding_precision"] = "int8"
        self._prefixes: LRUCache[tuple[int, ...], KeysAndValues] = LRUCache(PROMPTS_KEPT)

    @inference
    def reply(self, messages: Sequence[Message], max_new_tokens: int) -> Reply:
        prompt = self.tokens(messages)
        ids = torch.tensor([prompt], device=self.model.device)
        options: dict[str, Any] = {"max_new_tokens": max_new_tokens, "do_sample": False}
        if self.model.config.model_type in CACHEABLE:
            options["past_key_values"] = self._cached_prefix(messages, prompt)
            options["prompt_lookup_num_tokens"] = DRAFT_TOKENS
        tokens = self.model.generate(ids, attention_mask=torch.ones_like(ids), **options)[0, len(prompt) :]
        return answer_only(whole(written(self.model, self.tokenizer, iter(tokens[:max_new_tokens].tolist()))))

    def tokens(self, messages: Sequence[Message]) -> list[int]:
        """Return a conversation's tokens. If the template refuses a system turn, that joins the first request."""
        turns: list[Message] = [
            {**turn, "content": pretrained.as_plain_text(turn["content"], self.tokenizer)} for turn in messages
        ]
        try:
            options = {"add_generation_prompt": True, "enable_thinking": False, "return_dict": False}
            return list(self.tokenizer.apply_chat_template(turns, **options))
        except TemplateError as error:
            if turns[0]["role"] != "system":
                raise ModelError(f"The reviewer's chat template failed: {gist(error)}.") from error
            system, first, *rest = turns
            return self.tokens([Message(role="user", content=f"{system['content']}\n\n{first['content']}"), *rest])

    def _cached_prefix(self, messages: Sequence[Message], prompt: list[int]) -> DynamicCache:
        """Return the keys and values of the instructions and examples, which are all but the last message."""
        without_request = self.tokens([*messages[:-1], Message(role="user", content="")])
        pairs = zip(prompt[:-1], without_request, strict=False)
        prefix = tuple(token for token, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
        if prefix not in self._prefixes:
            ids = torch.tensor([prefix], device=self.model.device)
            cache = self.model(ids, past_key_values=DynamicCache(), use_cache=True, logits_to_keep=1).past_key_values
            self._prefixes[prefix] = keys_and_values(cache)
        return DynamicCache(self._prefixes[prefix])
