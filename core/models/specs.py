"""Some specs carry more than a name: a server with its key, or a function of the user's."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from typing_extensions import Self

from core.errors import InputError

OPENAI = "https://api.openai.com/v1"
MEDIA = ("frames", "sound")


class CarryingSpec(str):
    """This is a spec with more attached. Wherever it is shown, saved or pickled, it is only its name."""

    def __str__(self) -> str:
        return self

    def __deepcopy__(self, _: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, ("".join(self),)


class Function(CarryingSpec):
    """This spec is a callable in the place of a model, as `function:NAME`."""

    function: Callable[..., Any]

    def __new__(cls, function: Callable[..., Any]) -> Self:
        named = getattr(function, "func", function)  # a partial has no name of its own
        spec = super().__new__(cls, f"function:{getattr(named, '__name__', type(named).__name__)}")
        spec.function = function
        return spec


@dataclass(frozen=True)
class Server:
    """A server is an address with the key that was given for it, and what a message calls each of the two."""

    url: str | None
    key: str | None = field(repr=False)
    takes: frozenset[str] | None = None
    url_name: str = "its address"
    key_name: str = "the key that was given for it"


class Endpoint(CarryingSpec):
    """An endpoint is a model on an OpenAI-compatible server, for `model`, `describer`, `reviewer` or `judge`.

    Args:
        model: Its name on the server.
        base_url: The server's address. The default is OpenAI's.
        api_key: The key for that address. No key of the environment's is ever sent there.
        takes: Which of "frames" and "sound" it takes, for a server that would drop the other without an error.
    """

    server: Server

    def __new__(
        cls, model: str, base_url: str | None = None, api_key: str | None = None, takes: Collection[str] | None = None
    ) -> Self:
        spec = super().__new__(cls, f"openai:{model.removeprefix('openai:')}")
        spec.server = Server(base_url, api_key, _media(takes))
        return spec


def server_for(role: str = "", spec: str = "") -> Server:
    """Return the spec's own server, or else the role's, or else the shared one. An address and its key never part."""
    if isinstance(spec, Endpoint):
        return spec.server
    own = f"SECOND_OPINION_{role.upper()}"
    prefix = own if os.environ.get(f"{own}_BASE_URL") or os.environ.get(f"{own}_API_KEY") else "OPENAI"
    url_name = f"{prefix}_BASE_URL"
    key_name = f"{prefix}_API_KEY"
    takes = _media(os.environ.get(f"{own}_TAKES") or None)
    return Server(os.environ.get(url_name) or None, os.environ.get(key_name) or None, takes, url_name, key_name)


def is_served(spec: str) -> bool:
    return spec.startswith("openai:")


def has_weights(spec: str) -> bool:
    """Tell whether there is anything to download or to load."""
    return not (is_served(spec) or isinstance(spec, Function))


def is_same_model(one: str, other: str) -> bool:
    """Tell whether two specs name one model. Two functions may share a name."""
    return bool(getattr(one, "function", one) == getattr(other, "function", other))


def _media(takes: Collection[str] | None) -> frozenset[str] | None:
    if takes is None:
        return None
    names = frozenset(takes.lower().replace(",", " ").split() if isinstance(takes, str) else takes)
    if not names or not names <= set(MEDIA):
        raise InputError(f"An endpoint takes {', '.join(MEDIA)} or both, and not {', '.join(sorted(names))!r}.")
    return names
