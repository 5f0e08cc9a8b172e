"""A model behind an OpenAI-compatible server (`openai:MODEL`), and what is learnt of that server's habits."""

import math
import re
import threading
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import httpx2
import openai

from core.errors import ModelError
from core.models.connection import (
    OLLAMA_FINGERPRINT,
    connect,
    explain,
    needs,
    objection,
    ollama_capabilities,
    without_key,
)
from core.models.roles import Decoding, Message, ModelInfo, Reply, whole
from core.models.thoughts import has_thoughts, without_thoughts

LEAST_CHANCE = 1e-12


@dataclass
class Completion:
    """`content` may hold thoughts. `thought` is whether the server told of any beside it."""

    content: str = ""
    finish: str | None = None
    logit: float | None = None
    thought: bool = False

    @property
    def text(self) -> str:
        return without_key(without_thoughts(self.content))

    @property
    def ran_out_thinking(self) -> bool:
        """Whether thoughts took the room of some or all of the answer."""
        is_capped = self.finish == "length"
        if self.thought or has_thoughts(self.content):
            return is_capped or not self.text
        return is_capped and not self.text  # all that shows of thoughts which a server hides

    def reply(self, is_over: bool = False) -> Reply:
        return Reply(self.text, cut_off=is_over and self.finish != "stop", logit=self.logit)

    def add(self, chunk: Any) -> None:
        details = chunk.usage and chunk.usage.completion_tokens_details
        self.thought |= bool(details and details.reasoning_tokens)
        for choice in chunk.choices or ():
            self.finish = choice.finish_reason or self.finish
            if choice.delta:
                self.thought |= any(getattr(choice.delta, name, None) for name in ("reasoning", "reasoning_content"))
                self._write(choice.delta.content or "", choice.logprobs and choice.logprobs.content)

    def _write(self, content: str, tokens: Sequence[Any] | None) -> None:
        """The logit is that of the reply's first word, which may come after thoughts or Markdown."""
        earlier = self.content
        self.content += content
        if not content:
            return
        for token in tokens or ():
            had_begun = _letters(without_thoughts(earlier))
            earlier += token.token
            if not had_begun and _letters(without_thoughts(earlier)):
                self.logit = _logit(token.top_logprobs or ())


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _logit(candidates: Sequence[Any]) -> float | None:
    """The log-odds of yes over no. A word that is not listed is at most as likely as the last one that is."""
    chances: defaultdict[str, float] = defaultdict(float)
    for candidate in candidates:
        chances[_letters(candidate.token)] += math.exp(candidate.logprob)
    if not chances.keys() & {"yes", "no"}:
        return None
    unlisted = min(math.exp(candidate.logprob) for candidate in candidates)
    if len(candidates) == 1:
        unlisted = 1 - unlisted
    floor = max(unlisted, LEAST_CHANCE)
    return math.log((chances["yes"] or floor) / (chances["no"] or floor))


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
                    if chunk.system_fingerprint == OLLAMA_FINGERPRINT:
                        self._require(needs(messages))
                    self._count(chunk)
                    completion.add(chunk)
                    yield completion.reply()
        except (openai.OpenAIError, httpx2.HTTPError, ValueError) as error:
            # The library's own error may quote the key, so it is not chained.
            if words := objection(error):
                raise RefusalError(explain(error, self.model), words) from None
            raise ModelError(explain(error, self.model)) from None
        return completion

    def _require(self, needed: set[str]) -> None:
        """Refuse on Ollama's behalf."""
        if not needed or self._capabilities is None:
            return
        if lacked := " or ".join(sorted(needed.difference(self._capabilities))):
            raise RefusalError(f"Ollama's model {self.model} has no {lacked} input.", lacked)

    @cached_property
    def _capabilities(self) -> list[str] | None:
        return ollama_capabilities(self.client, self.model)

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
