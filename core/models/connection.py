"""The client of an OpenAI-compatible server, and its failures in plain words. The environment has the address."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache

import httpx2
import openai

from core.errors import InputError, ModelError, gist
from core.models.roles import Message

TIMEOUT_SECONDS = 120  # without a byte from the server; the client's own default is ten minutes
RETRIES = 3  # of rate limits, server errors and lost connections, with the client's back-off
OVERFLOW = re.compile(r"context[ _](?:length|size|window)|too (?:long|large)|exceed", re.IGNORECASE)


def connect() -> openai.OpenAI:
    try:
        timeout = float(os.environ.get("SECOND_OPINION_TIMEOUT") or TIMEOUT_SECONDS)
    except ValueError as error:
        raise InputError("SECOND_OPINION_TIMEOUT must be a number of seconds.") from error
    return _client(os.environ.get("OPENAI_BASE_URL") or None, os.environ.get("OPENAI_API_KEY") or None, timeout)


def served_models(timeout: float) -> list[str]:
    try:
        return [model.id for model in connect().with_options(timeout=timeout, max_retries=0).models.list()]
    except (openai.OpenAIError, AttributeError) as error:  # a web page in place of the API raises the second
        raise ModelError(explain(error, "anything")) from None


def objection(error: Exception) -> str:
    """What a server said against the form of a request, in lower case. Empty if it failed for any other cause."""
    other_causes = (openai.APIConnectionError, openai.AuthenticationError, openai.RateLimitError)
    if not isinstance(error, openai.APIError) or isinstance(error, other_causes):
        return ""
    said = f"{error} {error.body}".lower()
    return "" if OVERFLOW.search(said) else said


def explain(error: Exception, model: str) -> str:
    """A server's failure, without its address or the key."""
    match error:
        case openai.APITimeoutError() | httpx2.TimeoutException():
            return "The endpoint did not answer in time. SECOND_OPINION_TIMEOUT sets how many seconds to wait."
        case openai.APIConnectionError() | httpx2.HTTPError():
            return "The endpoint could not be reached, or hung up. Check OPENAI_BASE_URL and that the server runs."
        case openai.AuthenticationError():
            return "The endpoint refused the key. Check OPENAI_API_KEY."
        case openai.PermissionDeniedError():
            return f"The endpoint does not allow this request ({_message(error)}). Check OPENAI_API_KEY's rights."
        case openai.NotFoundError():
            return f"The endpoint has no model called {model}. Check the name and OPENAI_BASE_URL."
        case openai.RateLimitError():
            return "The endpoint's rate limit or quota was reached, and retrying did not help."
        case _:
            return f"The endpoint failed ({_message(error)})."


def without_key(text: str) -> str:
    key = os.environ.get("OPENAI_API_KEY", "")
    is_secret = len(key) > len("placeholder")  # "none" and "EMPTY" are not
    return text.replace(key, "[key]") if is_secret else text


@lru_cache(maxsize=1)
def _client(address: str | None, key: str | None, timeout: float) -> openai.OpenAI:
    if not (address or key):
        raise ModelError("No endpoint is set. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.")
    return openai.OpenAI(base_url=address, api_key=key or "none", timeout=timeout, max_retries=RETRIES)


def _message(error: Exception) -> str:
    match getattr(error, "body", None):
        case {"message": message} | [{"error": {"message": message}}, *_]:  # Gemini answers with a list
            return gist(without_key(str(message)))
        case _:
            return gist(without_key(str(error)))


OLLAMA_FINGERPRINT = "fp_ollama"  # on each of its replies
NEEDS = {"image_url": "vision", "input_audio": "audio"}  # the capability for each type of part


def ollama_capabilities(client: openai.OpenAI, model: str) -> list[str] | None:
    """Ollama silently drops a picture or a sound that its model cannot take, so it is asked what that can.

    None if the server does not say, as behind a proxy that passes on only OpenAI's routes.
    """
    route = str(client.base_url.join("../api/show"))
    try:
        shown = client.with_options(max_retries=0).post(route, cast_to=object, body={"model": model})
    except openai.OpenAIError:
        return None
    return shown.get("capabilities") if isinstance(shown, dict) else None


def needs(messages: Sequence[Message]) -> set[str]:
    """The capabilities that a request needs."""
    content = messages[-1]["content"]
    if isinstance(content, str):
        return set()
    return {NEEDS[part["type"]] for part in content if part["type"] in NEEDS}
