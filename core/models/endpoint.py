"""A model behind an OpenAI-compatible server (`openai:MODEL`), and what is learnt of that server's habits."""

import threading
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import httpx2
import openai

from core.errors import ModelError
from core.models import ollama
from core.models.completion import Completion
from core.models.connection import connect, explain, objection
from core.models.roles import Decoding, Message, ModelInfo, Reply, whole

CONCURRENCY = 8  # requests in flight, in the whole process
TOP_LOGPROBS = 5  # the most that every known server allows
THINKING_TOKENS = 4096  # added to a cap, which also counts what a model thinks before it answers
# Servers disagree on these. One that a server objects to by name is renamed or dropped, and the record says so.
NEGOTIABLE = ("max_tokens", "temperature", "seed", "logprobs", "stream_options")


@dataclass(frozen=True)
class Senses:
    """Whether a model takes sound, and whether it takes pictures."""

    hears: bool
    sees: bool


@dataclass
class Habits:
    """What one model on one server needs, kept for as long as the program runs."""

    refused: set[str] = field(default_factory=set)
    thinks: bool = False
    senses: Senses | None = None


class RefusalError(ModelError):
    """A server objected to a request's form, with these `words`."""

    def __init__(self, message: str, words: str = "") -> None:
        super().__init__(message)
        self.words = words


_in_flight = threading.BoundedSemaphore(CONCURRENCY)
_habits: defaultdict[tuple[str, str], Habits] = defaultdict(Habits)


class Endpoint:
    """One run's use of a served model. It counts that run's tokens."""

    def __init__(self, model: str) -> None:
        self.model = model
        self.client = connect()
        self.habits = _habits[str(self.client.base_url), model]
        self._served_as: str | None = None
        self._usages: list[Counter[str]] = []

    @property
    def info(self) -> ModelInfo:
        return ModelInfo(
            spec=f"openai:{self.model}",
            revision=self._served_as,
            tokens=dict(sum(self._usages, Counter())),
            refused_parameters=sorted(self.habits.refused),
            thinks=self.habits.thinks,
        )

    def reply(self, messages: Sequence[Message], max_new_tokens: int) -> Reply:
        return self.complete(messages, Decoding(max_new_tokens))

    def complete(self, messages: Sequence[Message], decoding: Decoding, weigh: bool = False) -> Reply:
        with _in_flight:
            return whole(self.stream(messages, decoding, weigh))

    def stream(self, messages: Sequence[Message], decoding: Decoding, weigh: bool = False) -> Iterator[Reply]:
        """Ask until the server takes the request and the model has room to think. Only what worked is remembered."""
        refused = set(self.habits.refused)
        thinks = self.habits.thinks
        while True:
            options = _options(decoding, weigh, refused, thinks)
            try:
                completion = yield from self._ask(messages, options)
            except RefusalError as refusal:
                named = {name for name in NEGOTIABLE if name in options and name in refusal.words}
                if not named:
                    raise
                refused |= named
                continue
            has_room = thinks or "max_tokens" in refused
            if has_room or not completion.ran_out_thinking:
                break
            thinks = True
        if completion.ran_out_thinking and not completion.text:
            raise ModelError(f"{self.model} only thought, and gave no answer, even with {THINKING_TOKENS} more tokens.")
        self.habits.refused |= refused
        self.habits.thinks |= thinks
        yield completion.reply(is_over=True)

    def _ask(self, messages: Sequence[Message], options: dict[str, Any]) -> Generator[Reply, None, Completion]:
        """Always streamed, because some servers do nothing else."""
        completion = Completion()
        create: Any = self.client.chat.completions.create
        try:
            with create(model=self.model, messages=messages, stream=True, **options) as chunks:
                for chunk in chunks:
                    if chunk.system_fingerprint == ollama.FINGERPRINT:
                        self._require(ollama.needs(messages))
                    self._count(chunk)
                    completion.add(chunk)
                    yield completion.reply()
        except (openai.OpenAIError, httpx2.HTTPError, ValueError) as error:
            # The library's own error may quote the key, so it is not chained.
            if words := objection(error):
                raise RefusalError(explain(error, self.model), words) from None
            raise ModelError(explain(error, self.model)) from None
        return completion

    def _require(self, needs: set[str]) -> None:
        """Refuse on Ollama's behalf."""
        if not needs or self._capabilities is None:
            return
        if lacked := " or ".join(sorted(needs.difference(self._capabilities))):
            raise RefusalError(f"Ollama's model {self.model} has no {lacked} input.", lacked)

    @cached_property
    def _capabilities(self) -> list[str] | None:
        return ollama.capabilities(self.client, self.model)

    def _count(self, chunk: Any) -> None:
        self._served_as = chunk.model or self._served_as
        if usage := chunk.usage:
            self._usages.append(Counter(prompt=usage.prompt_tokens or 0, completion=usage.completion_tokens or 0))


def _options(decoding: Decoding, weigh: bool, refused: set[str], thinks: bool) -> dict[str, Any]:
    """`max_tokens` is tried first, because Ollama would silently ignore `max_completion_tokens`."""
    options: dict[str, Any] = {"stream_options": {"include_usage": True}, "temperature": 0}
    if decoding.seed is not None:
        options.update(temperature=1, seed=decoding.seed)
    if weigh and "logprobs" not in refused:
        options.update(logprobs=True, top_logprobs=TOP_LOGPROBS)
    if "max_tokens" in refused:  # as OpenAI's thinking models do
        options["max_completion_tokens"] = decoding.max_new_tokens + THINKING_TOKENS
    elif thinks:
        options["max_tokens"] = decoding.max_new_tokens + THINKING_TOKENS
    else:
        options["max_tokens"] = decoding.max_new_tokens
    return {name: value for name, value in options.items() if name not in refused}
