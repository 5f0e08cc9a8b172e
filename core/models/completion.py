"""One streamed reply from a server, put together from its chunks."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from core.models.connection import without_key
from core.models.roles import Reply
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
                self.logit = _lean(token.top_logprobs or ())


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _lean(candidates: Sequence[Any]) -> float | None:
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
