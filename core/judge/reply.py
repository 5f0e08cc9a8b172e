"""Read a judge's reply: what it has said while it writes, and all of it when it is done."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from core.claims import CHANCE_OF_VERDICT, Verdict
from core.english.sentences import UNENCODABLE
from core.english.turns import body_of

OPENING = re.compile(r'\{\s*"')
# Models copy the backslashes of LaTeX as they stand. The group holds an escape that JSON allows.
BACKSLASH = re.compile(r'(\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})|\\')


@dataclass(frozen=True)
class QuotedClaim:
    """A claim as the judge gives it, before its quote has been found in the answer."""

    quote: str
    verdict: Verdict
    reason: str
    question: str
    instead: str


@dataclass(frozen=True)
class JudgeReply:
    """The fields of a reply. Only `claims` is required of a judge."""

    claims: tuple[QuotedClaim, ...] = ()
    category: Literal["perception", "reasoning"] | None = None
    steps: str = ""
    has_media: bool = True


def read_reply(text: str, answer: str) -> JudgeReply | None:
    """Read a reply. Return None unless it holds exactly one well-formed list of claims.

    Thinking may hold drafts of the reply, and is passed over. So is an object that is only copied from the answer.
    """
    thoughts = [aside["span"][1] for aside in body_of(text).asides if aside["kind"] == "thinking"]
    objects = _objects(_mended(text[max(thoughts, default=0) :]))
    replies = {_as_reply(fields) for source, fields in objects if "claims" in fields and source not in _mended(answer)}
    return replies.pop() if len(replies) == 1 else None


def closed(text: str) -> str:
    """Return a reply that is still being written, as if its list had ended after its last finished claim."""
    return text[: max(text.rfind("["), text.rfind("}")) + 1] + "]}"


def _mended(text: str) -> str:
    return BACKSLASH.sub(lambda found: found[1] or "\\\\", text)


def _objects(text: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each JSON object that is not inside another, with its source."""
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)  # a string may hold a line break
    end = 0
    for opening in OPENING.finditer(text):
        if opening.start() >= end:
            with suppress(ValueError, RecursionError):
                fields, end = decoder.raw_decode(text, opening.start())
                yield text[opening.start() : end], fields


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a key that comes twice. Two claims that have run together would give one's verdict to the other."""
    if len(dict(pairs)) < len(pairs):
        raise ValueError("A key is repeated.")
    return dict(pairs)


def _as_reply(fields: dict[str, Any]) -> JudgeReply | None:
    """One claim that cannot be read spoils the reply, since it may be the one that finds a fault."""
    if not isinstance(fields["claims"], list):
        return None
    claims = [claim for item in fields["claims"] if (claim := _as_claim(item))]
    if len(claims) < len(fields["claims"]) or _is_echo(claims):
        return None
    category = fields.get("class") if fields.get("class") in ("perception", "reasoning") else None
    has_media = str(fields.get("attached")).lower() != "false"
    return JudgeReply(tuple(claims), category, _text(fields.get("steps")), has_media)


def _is_echo(claims: list[QuotedClaim]) -> bool:
    """A server that enforces the schema lets a tiny model fill it in, by copying each quote as its reason."""
    return len(claims) > 1 and all(claim.reason == claim.quote for claim in claims)


def _as_claim(item: object) -> QuotedClaim | None:
    if not isinstance(item, dict):
        return None
    quote = _text(item.get("quote"))
    verdict = _text(item.get("verdict")).lower().replace(" ", "_")
    if not quote or verdict not in CHANCE_OF_VERDICT:
        return None
    reason = _text(item.get("reason")) or "The judge gave no reason."
    return QuotedClaim(quote, verdict, reason, _text(item.get("question")), _text(item.get("instead")))


def _text(value: object) -> str:
    return UNENCODABLE.sub("?", value).strip() if isinstance(value, str) else ""
