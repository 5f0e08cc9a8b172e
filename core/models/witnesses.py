"""The witnesses that check an answer about an image, beside the model under test.

A witness is a class that is built from a model's name, and is either a `roles.Subject` or a `roles.Detector`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from core.models import defaults
from core.models.adapters import Role, loader_of
from core.models.roles import Detector


@dataclass(frozen=True)
class Witness:
    """A kind of witness. Its `name` is that of its option, of its entry in a record, and of its weight in a fit."""

    name: str
    called: str
    """What a reason calls it."""
    default: str
    """The spec of the model that plays it, unless the user names another."""
    loader: str
    """Where its class is, as "module:name". It is imported only when it loads, since most import torch."""

    @cached_property
    def role(self) -> Role[Any]:
        return Role(self.name, {"hf": loader_of(self.loader)}, keywords=(defaults.NONE,))


WITNESSES = {
    witness.name: witness
    for witness in (
        Witness("detector", "the detector", defaults.DETECTOR, "core.models.detector:load_detector"),
        Witness("vqa", "BLIP", defaults.VQA, "core.models.vqa:Blip"),
    )
}
DETECTOR: Role[Detector] = WITNESSES["detector"].role
