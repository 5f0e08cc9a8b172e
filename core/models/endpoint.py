"""Ask a model behind an OpenAI-compatible server (`openai:MODEL`), read its reply, and learn what it accepts."""

import math
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import httpx2
import openai
from openai.types.chat import ChatCompletionChunk

from core.english.answers import contains, plain_words
from core.english.turns import has_thoughts, reply_in
from core.errors import ModelError, gist
from core.models import connection
from core.models.roles import Decoding, Message, ModelInfo, Reply, answer_only, whole
from core.models.specs import Server, server_for

CONCURRENCY = 8  # requests in flight, in the whole process
TOP_LOGPROBS = 5  # the most that every known server allows
LEAST_CHANCE = 1e-12
THINKING_TOKENS = 4096  # added to a cap, which also counts what a model thinks before it answers
# Servers disagree on these. One that a server objects to by name is renamed or dropped, and the record says so.
NEGOTIABLE = ("max_tokens", "temperature", "seed", "logprobs", "stream_options", "stream")


@dataclass
class Completion:
    """A completion is one reply, put together from its chunks. Its `content` may hold thoughts."""

    content: str = ""
    refusal: str = ""
    finish: str | None = None
    logit: float | None = None
    has_reasoning: bool = False
    """Whether the server tells of thoughts that are not in `content`."""
    chunks: int = 0
    usage: Counter[str] = field(default_factory=Counter)

    @property
    def ran_out_thinking(self) -> bool:
        """Tell whether thoughts took the room of some or all of the answer."""
        is_capped = self.finish == "length"
        if self.has_reasoning or has_thoughts(self.content):
            return is_capped or not reply_in(self.content)
        return is_capped and not self.content.strip()  # all that shows of thoughts which a server hides

    def add(self, chunk: Any) -> None:
        self.chunks += 1
        if chunk.usage:
            self._count(chunk.usage)
        for choice in chunk.choices or ():
            self.finish = choice.finish_reason or self.finish
            if delta := choice.delta:
                self.has_reasoning |= any(getattr(delta, name, None) for name in ("reasoning", "reasoning_content"))
                self.refusal += delta.refusal or ""
                self._write(self._text_of(delta.content), choice.logprobs and choice.logprobs.content)

    def _count(self, usage: Any) -> None:
        """Keep the latest count. Gemini repeats it in each chunk, and shows its thoughts only in the total."""
        self.usage.clear()
        self.usage.update(prompt=usage.prompt_tokens or 0, completion=usage.completion_tokens or 0)
        details = usage.completion_tokens_details
        self.has_reasoning |= bool(details and details.reasoning_tokens)
        self.has_reasoning |= (usage.total_tokens or 0) > self.usage.total()

    def _text_of(self, content: Any) -> str:
        """Return a chunk's text. Mistral sends a list of parts, of which some are thoughts."""
        if not isinstance(content, list):
            return content or ""
        self.has_reasoning |= any(part.get("type") == "thinking" for part in content)
        return "".join(part["text"] for part in content if part.get("type") == "text")

    def _write(self, content: str, tokens: Sequence[Any] | None) -> None:
        """Add to the text, and keep the logit of its first word, which may come after thoughts or Markdown."""
        earlier = self.content
        self.content += content
        for token in tokens or ():
            if _word(token.token) in ("yes", "no") and not plain_words(reply_in(earlier)):
                is_first_word = bool(plain_words(reply_in(earlier + token.token)))
                if is_first_word:
                    self.logit = _logit(token.top_logprobs or ())
            earlier += token.token


@dataclass
class Quirks:
    """Quirks are what one model on one server was found to need. They are kept while the program runs."""

    refused: set[str] = field(default_factory=set)
    thinks: bool = False
    takes: Collection[str] | None = None


class RefusalError(ModelError):
    """A server objected to a request's form, with these `words`."""

    def __init__(self, message: str, words: str = "") -> None:
        super().__init__(message)
        self.words = words


class HungUpError(ModelError):
    """A reply began, and then broke off."""


_in_flight = threading.BoundedSemaphore(CONCURRENCY)
_quirks: defaultdict[tuple[str, str], Quirks] = defaultdict(Quirks)


class ServedChat:
    """This is one run's use of a served model. It counts that run's requests and tokens."""

    def __init__(self, model: str, server: Server | None = None) -> None:
        self.model = model
        self.server = server or server_for()
        self.client = connection.connect(self.server)
        self.quirks = _quirks[str(self.client.base_url), model]
        self._served_as: str | None = None
        self._usages: list[Counter[str]] = []

    @property
    def info(self) -> ModelInfo:
        return ModelInfo(
            spec=f"openai:{self.model}",
            revision=self._served_as,
            requests=len(self._usages),
            tokens=dict(sum(self._usages, Counter())),
            refused_parameters=sorted(self.quirks.refused),
            thinks=self.quirks.thinks,
        )

    def reply(self, messages: Sequence[Message], max_new_tokens: int) -> Reply:
        return self.complete(messages, Decoding(max_new_tokens))

    def complete(self, messages: Sequence[Message], decoding: Decoding, weigh: bool = False) -> Reply:
        """Return the whole reply, without its thoughts."""
        with _in_flight:
            return answer_only(whole(self.stream(messages, decoding, weigh)))

    def stream(self, messages: Sequence[Message], decoding: Decoding, weigh: bool = False) -> Iterator[Reply]:
        """Ask until the server takes the request and the model has room to think. Only what worked is remembered."""
        refused = set(self.quirks.refused)
        thinks = self.quirks.thinks
        while True:
            options = _options(decoding, weigh, refused, thinks)
            try:
                completion = yield from self._ask(messages, options)
            except RefusalError as refusal:
                named = [name for name in NEGOTIABLE if name in options and contains(refusal.words, name)]
                if not named and "response_format" not in options:
                    raise
                refused.add(named[0] if named else "response_format")  # servers refuse a schema in many wordings
                continue
            has_room = thinks or "max_tokens" in refused
            if has_room or not completion.ran_out_thinking:
                break
            thinks = True
        if completion.ran_out_thinking and not reply_in(completion.content):
            raise ModelError(f"{self.model} only thought, and gave no answer, even with {THINKING_TOKENS} more tokens.")
        self.quirks.refused |= refused
        self.quirks.thinks |= thinks
        yield Reply(self._text(completion), cut_off=completion.finish == "length", logit=completion.logit)

    def _ask(self, messages: Sequence[Message], options: dict[str, Any]) -> Generator[Reply, None, Completion]:
        """Send one request. It is streamed unless that is refused, because some servers do nothing else."""
        completion = Completion()
        self._usages.append(completion.usage)
        create: Any = self.client.chat.completions.create
        body = {"stream": False} | options
        try:
            with create(model=self.model, messages=messages, stream=True, extra_body=body) as stream:
                for chunk in _chunks(stream):
                    if chunk.system_fingerprint == connection.OLLAMA_FINGERPRINT:
                        self._require(connection.needs(messages))
                    self._served_as = chunk.model or self._served_as
                    completion.add(chunk)
                    yield Reply(self._text(completion))
        except (openai.OpenAIError, httpx2.HTTPError, ValueError) as error:
            # The library's own error may quote the key, so it is not chained.
            message = connection.explain(error, self.model, self.server)
            if words := connection.objection(error):
                raise RefusalError(message, words) from None
            failure = HungUpError if completion.chunks else ModelError
            raise failure(message) from None
        self._require_answer(completion)
        return completion

    def _text(self, completion: Completion) -> str:
        return connection.without_key(completion.content.strip(), self.server)

    def _require_answer(self, completion: Completion) -> None:
        if not completion.chunks:
            raise ModelError(f"What answered is not a chat API. Check {self.server.url_name}, which may lack its /v1.")
        if completion.refusal or completion.finish == "content_filter":
            reason = gist(connection.without_key(completion.refusal, self.server) or "its content filter stopped it")
            raise ModelError(f"{self.model} refused to answer: {reason}.")
        if not completion.finish:
            raise HungUpError("The endpoint hung up before its reply was finished.")

    def _require(self, needed: set[str]) -> None:
        """Refuse media that an Ollama model cannot take, since Ollama itself would drop it in silence."""
        if not needed or self._capabilities is None:
            return
        if lacked := " or ".join(sorted(needed.difference(self._capabilities))):
            raise RefusalError(f"Ollama's model {self.model} has no {lacked} input.", lacked)

    @cached_property
    def _capabilities(self) -> list[str] | None:
        return connection.ollama_capabilities(self.client, self.model)


def _chunks(stream: Any) -> Iterator[Any]:
    """Yield the chunks of a reply. One that is not streamed is a single chunk."""
    response = stream.response
    if "event-stream" in response.headers.get("Content-Type", "") or not response.read().lstrip().startswith(b"{"):
        yield from stream
    elif choices := response.json().get("choices"):
        as_deltas = [{"finish_reason": "stop", **choice, "delta": choice.get("message")} for choice in choices]
        yield ChatCompletionChunk.construct(**response.json() | {"choices": as_deltas})


def _options(decoding: Decoding, weigh: bool, refused: set[str], thinks: bool) -> dict[str, Any]:
    """Return a request's parameters. `max_tokens` is tried first, since Ollama ignores `max_completion_tokens`."""
    options: dict[str, Any] = {"temperature": 0}
    if "stream" not in refused:
        options.update(stream=True, stream_options={"include_usage": True})
    if decoding.seed is not None:
        options.update(temperature=1, seed=decoding.seed)
    if decoding.schema:
        schema = {"name": "reply", "strict": True, "schema": decoding.schema}
        options["response_format"] = {"type": "json_schema", "json_schema": schema}
    if weigh and "logprobs" not in refused:
        options.update(logprobs=True, top_logprobs=TOP_LOGPROBS)
    if "max_tokens" in refused:  # as OpenAI's thinking models do
        options["max_completion_tokens"] = decoding.max_new_tokens + THINKING_TOKENS
    elif thinks:
        options["max_tokens"] = decoding.max_new_tokens + THINKING_TOKENS
    else:
        options["max_tokens"] = decoding.max_new_tokens
    return {name: value for name, value in options.items() if name not in refused}


def _word(token: str) -> str:
    return "".join(plain_words(token))


def _logit(candidates: Sequence[Any]) -> float | None:
    """Return the log-odds of yes over no. A word that is not listed is at most as likely as the last that is."""
    chances: defaultdict[str, float] = defaultdict(float)
    for candidate in candidates:
        chances[_word(candidate.token)] += math.exp(candidate.logprob)
    if not chances.keys() & {"yes", "no"}:
        return None
    unlisted = min(math.exp(candidate.logprob) for candidate in candidates)
    if len(candidates) == 1:
        unlisted = 1 - unlisted
    floor = max(unlisted, LEAST_CHANCE)
    return math.log((chances["yes"] or floor) / (chances["no"] or floor))
