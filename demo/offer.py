"""The models that the page offers. The operator alone sets them, through the environment."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from core.errors import InputError, ModelError
from core.models import defaults, registry
from core.models.adapters import DESCRIBER, DETECTOR, ENCODER, LISTENER, MODEL, REVIEWER, Role

Part = tuple[Role[object], str]
"""A role, and the spec of a model that plays it."""


@dataclass(frozen=True)
class Offer:
    """The specs that a visitor can choose from, by role. The first of each is the default."""

    describers: Sequence[str]
    listeners: Sequence[str]
    models: Sequence[str]
    reviewers: Sequence[str]
    detectors: Sequence[str]
    """The last is always "none"."""

    @classmethod
    def from_environment(cls, public: bool) -> "Offer":
        """A public server offers only what it loads at start-up, so that no visitor can start a download."""

        def offered(role: Role[object], usual: Sequence[str | None], local: Sequence[str] = ()) -> tuple[str, ...]:
            named = os.environ.get(f"SECOND_OPINION_{role.name.upper()}S", "").split(",")
            specs = [spec.strip() for spec in named if spec.strip()]
            if not specs:
                specs = [spec for spec in usual if spec]
                if not public:
                    specs += local
            for spec in specs:
                if spec not in role.keywords:
                    role.parse(spec)
            return tuple(dict.fromkeys(specs))

        served = defaults.endpoint()
        return cls(
            describers=offered(DESCRIBER, [defaults.describer(), served], [defaults.SMALL_VISION, "video-llama"]),
            listeners=offered(LISTENER, defaults.LISTENERS, ["laion-clap"]),
            models=offered(MODEL, [defaults.model(), served], [defaults.SMALL_VISION]),
            reviewers=offered(REVIEWER, [defaults.reviewer(), defaults.QUICK], [defaults.SMALL_CHAT]),
            detectors=tuple(dict.fromkeys([*offered(DETECTOR, [defaults.DETECTOR]), defaults.NO_DETECTOR])),
        )

    @property
    def default_listeners(self) -> list[str]:
        return list(self.listeners[: len(defaults.LISTENERS)])

    def parts(self, defaults_only: bool = False) -> list[Part]:
        """The models on offer, in the order in which a first check needs them."""
        first = slice(1 if defaults_only else None)
        by_role: list[tuple[Role[object], Sequence[str]]] = [
            (DESCRIBER, self.describers[first]),
            (ENCODER, [defaults.ENCODER]),
            (LISTENER, self.default_listeners if defaults_only else self.listeners),
            (MODEL, self.models[first]),
            (REVIEWER, self.reviewers[first]),
            (DETECTOR, self.detectors[first]),
        ]
        return [(role, spec) for role, specs in by_role for spec in specs if spec not in role.keywords]

    def load(self) -> None:
        """Load every model for good, and download it if need be."""
        for role, spec in self.parts():
            try:
                registry.pin(role, spec)
            except ModelError as error:
                logging.getLogger(__name__).warning(error)

    def warm(self) -> None:
        """Load the default models that need no download."""
        for role, spec in self.parts(defaults_only=True):
            registry.warm(role, spec)


def require_offered(chosen: Iterable[str], offered: Sequence[str]) -> None:
    if not set(chosen) <= set(offered):
        raise InputError(f"This server offers only {', '.join(offered)} in that role.")
