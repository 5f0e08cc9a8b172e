"""A model behind an OpenAI-compatible server (`openai:MODEL`). The address and key come from the environment."""

import math
import os
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import httpx2
import openai

from core.errors import ModelError, gist
from core.models.roles import Card, Decoding, Message, Reply, whole

TIMEOUT_SECONDS = 120  # without a byte from the server; the client's own default is ten minutes
RETRIES = 3  # of rate limits, server errors and lost connections, with the client's back-off
CONCURRENCY = 8  # requests in flight, in the whole process
TOP_LOGPROBS = 5  # the most that every known server allows
# Servers disagree on these. One that a server refuses by name is renamed or dropped, and the record says so.
# `max_tokens` goes first because Ollama would silently ignore `max_completion_tokens`.
NEGOTIABLE = {
    "max_tokens": "max_completion_tokens",
    "temperature": None,
    "seed": None,
    "logprobs": None,
    "stream_options": None,
}
HIDDEN_REASONING_TOKENS = 2048  # `max_completion_tokens` also counts what a reasoning model thinks before it answers

_in_flight = threading.BoundedSemaphore(CONCURRENCY)
_refused: defaultdict[tuple[str, str], set[str]] = defaultdict(set)


@lru_cache(maxsize=1)
def _client(address: str | None, key: str | None, timeout: float) -> openai.OpenAI:
    if not (address or key):
        raise ModelError("No endpoint is set. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.")
    return openai.OpenAI(base_url=address, api_key=key or "none", timeout=timeout, max_retries=RETRIES)


def connect() -> openai.OpenAI:
    timeout = float(os.environ.get("SECOND_OPINION_TIMEOUT") or TIMEOUT_SECONDS)
    return _client(os.environ.get("OPENAI_BASE_URL") or None, os.environ.get("OPENAI_API_KEY") or None, timeout)


def served_models(timeout: float) -> list[str]:
    try:
        return [model.id for model in connect().with_options(timeout=timeout, max_retries=0).models.list()]
    except (openai.OpenAIError, AttributeError) as error:  # a web page in place of the API raises the second
        raise ModelError(explain(error, "anything")) from None


class Endpoint:
    """One run's use of a served model. It counts that run's tokens."""

    def __init__(self, model: str) -> None:
        self.model, self.client = model, connect()
        self.refused = _refused[str(self.client.base_url), model]
        self._served_as: str | None = None
        self._usages: list[Counter[str]] = []

    @property
    def card(self) -> Card:
        return {
            "spec": f"openai:{self.model}",
            "revision": self._served_as,
            "tokens": dict(sum(self._usages, Counter())),
            "refused_parameters": sorted(self.refused),
        }

    def reply(self, messages: Sequence[Message], max_new_tokens: int) -> Reply:
        return self.complete(messages, Decoding(max_new_tokens))

    def complete(self, messages: Sequence[Message], decoding: Decoding, weigh: bool = False) -> Reply:
        with _in_flight:
            return whole(self.stream(messages, decoding, weigh))

    def stream(self, messages: Sequence[Message], decoding: Decoding, weigh: bool = False) -> Iterator[Reply]:
        """Always streamed, because some servers do nothing else."""
        text, lean, finish = "", None, None
        try:
            with self._request(messages, decoding, weigh) as chunks:
                for chunk in chunks:
                    self._count(chunk)
                    for choice in chunk.choices or ():
                        if not text.strip() and choice.logprobs and choice.logprobs.content:
                            lean = _lean(choice.logprobs.content[0].top_logprobs)
                        text += (choice.delta and choice.delta.content) or ""
                        finish = choice.finish_reason or finish
                        yield Reply(_without_key(text).strip(), lean=lean)
        except (openai.OpenAIError, httpx2.HTTPError, ValueError) as error:
            raise ModelError(explain(error, self.model, _has_sound(messages))) from None  # it may quote the key
        yield Reply(_without_key(text).strip(), cut_off=finish != "stop", lean=lean)

    def _request(self, messages: Sequence[Message], decoding: Decoding, weigh: bool) -> Any:
        while True:
            options = self._options(decoding, weigh)
            try:
                create: Any = self.client.chat.completions.create
                return create(model=self.model, messages=messages, stream=True, **options)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                named = {name for name in NEGOTIABLE if name in options and name in str(error)}
                if not named:
                    raise
                self.refused |= named

    def _options(self, decoding: Decoding, weigh: bool) -> dict[str, Any]:
        options: dict[str, Any] = {"max_tokens": decoding.max_new_tokens, "stream_options": {"include_usage": True}}
        options |= {"temperature": 0} if decoding.seed is None else {"temperature": 1, "seed": decoding.seed}
        options |= {"logprobs": True} if weigh else {}
        for name in self.refused.intersection(options):
            value = options.pop(name)
            if successor := NEGOTIABLE[name]:
                options[successor] = value + HIDDEN_REASONING_TOKENS
        return options | ({"top_logprobs": TOP_LOGPROBS} if "logprobs" in options else {})

    def _count(self, chunk: Any) -> None:
        self._served_as = chunk.model or self._served_as
        if usage := chunk.usage:
            self._usages.append(Counter(prompt=usage.prompt_tokens or 0, completion=usage.completion_tokens or 0))


def explain(error: Exception, model: str, with_sound: bool = False) -> str:
    """A server's failure in plain words, without its address or the key."""
    match error:
        case openai.APITimeoutError() | httpx2.TimeoutException():
            return "The endpoint did not answer in time. SECOND_OPINION_TIMEOUT sets how many seconds to wait."
        case openai.APIConnectionError() | httpx2.HTTPError():
            return (
                "The endpoint could not be reached, or hung up. Check OPENAI_BASE_URL and that the server is running."
            )
        case openai.AuthenticationError() | openai.PermissionDeniedError():
            return "The endpoint refused the key. Check OPENAI_API_KEY."
        case openai.NotFoundError():
            return f"The endpoint has no model called {model}. Check the name and OPENAI_BASE_URL."
        case openai.RateLimitError():
            return "The endpoint's rate limit or quota was reached, and retrying did not help."
    body = getattr(error, "body", None)
    said = gist(Exception(_without_key(str(body.get("message", error) if isinstance(body, dict) else error))))
    if with_sound:
        return f"The endpoint refused the request with sound ({said}). It was not asked again without the sound."
    return f"The endpoint failed ({said})."


def _without_key(text: str) -> str:
    key = os.environ.get("OPENAI_API_KEY", "")
    return text.replace(key, "[key]") if len(key) > len("placeholder") else text  # "none" and "EMPTY" are no secrets


def _has_sound(messages: Sequence[Message]) -> bool:
    parts = (part for message in messages if isinstance(message["content"], list) for part in message["content"])
    return any(part["type"] == "input_audio" for part in parts)


def _lean(candidates: Sequence[Any]) -> float | None:
    """The log-odds of yes over no. A word that is not listed is at most as likely as the last one that is."""
    chances: defaultdict[str, float] = defaultdict(float)
    for candidate in candidates or ():
        chances[re.sub(r"[\W_]", "", candidate.token.lower())] += math.exp(candidate.logprob)
    if not chances.keys() & {"yes", "no"}:
        return None
    floor = max(min(math.exp(candidate.logprob) for candidate in candidates), 1e-12)
    if len(candidates) == 1:
        floor = max(1 - floor, 1e-12)
    return math.log((chances["yes"] or floor) / (chances["no"] or floor))
