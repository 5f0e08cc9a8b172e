"""Ollama answers as if it had taken a picture or a sound that its model cannot take, so it is asked what that can."""

from collections.abc import Sequence

import openai

from core.models.roles import Message

FINGERPRINT = "fp_ollama"  # on each of its replies
NEEDS = {"image_url": "vision", "input_audio": "audio"}  # the capability for each type of part


def capabilities(client: openai.OpenAI, model: str) -> list[str] | None:
    """None if the server does not say, as behind a proxy that passes on only OpenAI's routes."""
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
