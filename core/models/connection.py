"""Connect to an OpenAI-compatible server, allow for what is known of certain servers, and explain their failures."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache

import httpx2
import openai

from core.errors import InputError, ModelError, gist
from core.models.roles import Message
from core.models.specs import OPENAI, Server

TIMEOUT_SECONDS = 120  # without a byte from the server; the client's own default is ten minutes
RETRIES = 3  # of rate limits, server errors and lost connections, with the client's back-off
OVERFLOW = re.compile(r"context[ _](?:length|size|window)|too (?:long|large)|exceed", re.IGNORECASE)
DROP_SOUND = ("api.anthropic.com", "api.poe.com")  # without an error, as their own docs say
OLLAMA_FINGERPRINT = "fp_ollama"  # on each of its replies
NEEDS = {"image_url": "vision", "input_audio": "audio"}  # Ollama's capability for each type of part


def connect(server: Server) -> openai.OpenAI:
    if not (server.url or server.key):
        raise ModelError("No endpoint is set. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own.")
    try:
        timeout = float(os.environ.get("SECOND_OPINION_TIMEOUT") or TIMEOUT_SECONDS)
    except ValueError as error:
        raise InputError("SECOND_OPINION_TIMEOUT must be a number of seconds.") from error
    return _client(server.url or OPENAI, server.key or "none", timeout)


def served_models(server: Server, timeout: float) -> list[str]:
    try:
        return [model.id for model in connect(server).with_options(timeout=timeout, max_retries=0).models.list()]
    except (openai.OpenAIError, AttributeError) as error:  # a web page in place of the API raises the second
        raise ModelError(explain(error, "anything", server)) from None


def drops_sound(client: openai.OpenAI, model: str) -> bool:
    """Tell whether sound would be dropped in silence. Claude takes none, and its proxies do not say so either."""
    return client.base_url.host in DROP_SOUND or "claude" in model.lower()


def sound_prefix(host: str) -> str:
    """Return what goes before the base64 of a sound. Alibaba's servers want a data URL, which others refuse."""
    return "data:;base64," if host.endswith(".aliyuncs.com") else ""


def ollama_capabilities(client: openai.OpenAI, model: str) -> list[str] | None:
    """Ask Ollama what its model can take, since it silently drops any other picture or sound.

    Return None if the server does not say, as behind a proxy that passes on only OpenAI's routes.
    """
    route = str(client.base_url.join("../api/show"))
    try:
        shown = client.with_options(max_retries=0).post(route, cast_to=object, body={"model": model})
    except openai.OpenAIError:
        return None
    return shown.get("capabilities") if isinstance(shown, dict) else None


def needs(messages: Sequence[Message]) -> set[str]:
    """Return the capabilities that a request needs."""
    content = messages[-1]["content"]
    if isinstance(content, str):
        return set()
    return {NEEDS[part["type"]] for part in content if part["type"] in NEEDS}


def objection(error: Exception) -> str:
    """Return what a server said against a request's form, in lower case. It is empty for any other failure."""
    other_causes = (openai.APIConnectionError, openai.AuthenticationError, openai.RateLimitError)
    if not isinstance(error, openai.APIError) or isinstance(error, other_causes):
        return ""
    said = f"{error} {error.body}".lower()
    return "" if OVERFLOW.search(said) else said


def explain(error: Exception, model: str, server: Server) -> str:
    """Describe a server's failure, without its address or the key."""
    message = _message(error, server)
    match error:
        case openai.APITimeoutError() | httpx2.TimeoutException():
            return "The endpoint did not answer in time. SECOND_OPINION_TIMEOUT sets how many seconds to wait."
        case openai.APIConnectionError() | httpx2.HTTPError():
            return f"The endpoint could not be reached, or hung up. Check {server.url_name} and that the server runs."
        case openai.AuthenticationError():
            return f"The endpoint refused the key. Check {server.key_name}."
        case openai.PermissionDeniedError():
            return f"The endpoint does not allow this request ({message}). Check the rights of {server.key_name}."
        case openai.NotFoundError():
            return f"The endpoint did not take a request for {model} ({message}). Check the name and {server.url_name}."
        case openai.RateLimitError():
            return "The endpoint's rate limit or quota was reached, and retrying did not help."
        case _:
            return f"The endpoint failed ({message})."


def without_key(text: str, server: Server) -> str:
    key = server.key or ""
    is_secret = len(key) > len("placeholder")  # "none" and "EMPTY" are not
    return text.replace(key, "[key]") if is_secret else text


@lru_cache(maxsize=8)
def _client(address: str, key: str, timeout: float) -> openai.OpenAI:
    """Give the client both an address and a key, or it would take the missing one from the environment."""
    return openai.OpenAI(base_url=address, api_key=key, timeout=timeout, max_retries=RETRIES)


def _message(error: Exception, server: Server) -> str:
    match getattr(error, "body", None):
        case {"message": message} | [{"error": {"message": message}}, *_]:  # Gemini answers with a list
            return gist(without_key(str(message), server))
        case _:
            return gist(without_key(str(error), server))
