"""Replies of a scripted judge."""

import json
import re
from dataclasses import dataclass, field
from threading import Semaphore

from tests.support.loopback import Says


def claim(quote, verdict="supported", **fields):
    return {"quote": quote, "question": f"Is it so that {quote}?", "reason": "So it is.", "verdict": verdict, **fields}


def reply(*claims, **fields):
    return json.dumps({**fields, "claims": list(claims)}, ensure_ascii=False)


def answer_in(prompt):
    return re.search(r"<(answer-\w+)>\n(.*)\n</\1>", prompt, re.DOTALL)[2]


def knowing(*claims, **fields):
    """Make a judge that gives those of `claims` whose quotes are in the answer, and keeps its prompts."""

    def judge(media, prompt):
        judge.prompts.append(prompt)
        return reply(*(one for one in claims if one["quote"] in answer_in(prompt)), **fields)

    judge.prompts = []
    return judge


@dataclass
class Dictates:
    """A reply of the loopback server that comes in pieces. If it `is_held`, each piece waits for `release`."""

    pieces: list[str]
    is_held: bool = False
    _turns: Semaphore = field(default_factory=lambda: Semaphore(0))

    def release(self, pieces=1):
        self._turns.release(pieces)

    def chunks(self, request):
        for piece in self.pieces:
            if self.is_held:
                self._turns.acquire(timeout=120)
            yield from Says(piece, None).chunks(request)
        yield from Says("").chunks(request)
