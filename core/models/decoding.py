"""Streamed text generation. Nothing runs between two items of a stream, so closing one stops the model."""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

import torch
from transformers import TopKLogitsWarper, TopPLogitsWarper

from core.models.device import inference
from core.models.roles import Decoding, Reply

# Video-LLaMA's sampling, at temperature 1; used for every local model.
TOP_K = 50
TOP_P = 0.9

Advance = Callable[[int], torch.Tensor]
"""A function that feeds a decoder one token, and returns the logits of the next."""

KeysAndValues = Sequence[tuple[torch.Tensor, torch.Tensor]]
"""What each layer of a transformer attends to."""


def keys_and_values(cache: Any) -> KeysAndValues:
    """Return the contents of a cache. `DynamicCache` makes a new one from them, and leaves them as they are."""
    return [(layer.keys, layer.values) for layer in cache.layers]


def advance_with(model: Any, cache: Any) -> Advance:
    """Return a function that feeds a transformers model one token at a time, from its cache."""

    def advance(token: int) -> torch.Tensor:
        ids = torch.tensor([[token]], device=model.device)
        logits: torch.Tensor = model(input_ids=ids, past_key_values=cache, use_cache=True).logits
        return logits[0, -1]

    return advance


@inference
def decode(logits: torch.Tensor, advance: Advance, decoding: Decoding) -> Iterator[int]:
    """Choose up to `max_new_tokens` tokens, starting from the prompt's last `logits`."""
    generator = None if decoding.seed is None else torch.Generator().manual_seed(decoding.seed)
    for remaining in reversed(range(decoding.max_new_tokens)):
        token = int(logits.argmax()) if generator is None else _sample(logits, generator)
        yield token
        if remaining:
            logits = advance(token)


def _sample(logits: torch.Tensor, generator: torch.Generator) -> int:
    scores: Any = logits[None].float().cpu()
    for narrow in (TopKLogitsWarper(TOP_K), TopPLogitsWarper(TOP_P)):
        scores = narrow(torch.LongTensor(), scores)
    return int(torch.multinomial(scores.softmax(-1), 1, generator=generator))


@inference
def generate(model: Any, inputs: dict[str, Any], decoding: Decoding) -> Iterator[int]:
    """Stream the tokens of a model's own `generate`, which waits in a thread while the caller holds each one."""
    tokens: SimpleQueue[int | None] = SimpleQueue()
    stop: SimpleQueue[bool] = SimpleQueue()

    def hand_over(ids: torch.Tensor, _scores: Any) -> torch.Tensor:
        tokens.put(int(ids[0, -1]))
        return torch.tensor([stop.get()], device=ids.device)

    options: dict[str, Any] = {"max_new_tokens": decoding.max_new_tokens, "num_beams": 1, "do_sample": False}
    if decoding.seed is not None:
        torch.manual_seed(decoding.seed)
        options |= {"do_sample": True, "temperature": 1.0, "top_k": TOP_K, "top_p": TOP_P}
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(model.generate, **inputs, **options, stopping_criteria=[hand_over])
        run.add_done_callback(lambda _: tokens.put(None))
        try:
            for token in iter(tokens.get, None):
                yield token
                stop.put(False)
        finally:
            stop.put(True)
    run.result()


def spell(tokens: Iterator[int], to_text: Callable[[list[int]], str], ends: Collection[int]) -> Iterator[Reply]:
    """Yield the reply as it grows. It is cut off if the tokens run out before one of `ends`."""
    so_far: list[int] = []
    for token in tokens:
        if token in ends:
            return
        so_far.append(token)
        yield Reply(to_text(so_far).strip())
    yield Reply(to_text(so_far).strip(), cut_off=True)


def written(model: Any, tokenizer: Any, tokens: Iterator[int], first: Sequence[int] = ()) -> Iterator[Reply]:
    """Yield the growing reply of a transformers model, which began with the tokens `first`."""

    def to_text(so_far: list[int]) -> str:
        return str(tokenizer.decode([*first, *so_far], skip_special_tokens=True))

    configured = model.generation_config.eos_token_id
    listed = configured if isinstance(configured, list) else [configured]
    return spell(tokens, to_text, {*listed, tokenizer.eos_token_id})
