"""The models that the page offers. The operator alone sets them, through the environment."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import cast

from core import ImageSettings, InputError, ModelError, SoundSettings
from core.hearing.check import calibrated
from core.models import defaults, shelf


@dataclass(frozen=True)
class Offer:
    """The first of each is the default. SECOND_OPINION_DESCRIBERS and so on replace them, with commas between."""

    describers: Sequence[str]
    listeners: Sequence[str]
    models: Sequence[str]
    reviewers: Sequence[str]
    detectors: Sequence[str]

    @classmethod
    def from_environment(cls, public: bool) -> "Offer":
        """A public server offers only what it loads at start-up, so that no visitor can start a download."""
        served = [spec for spec in [defaults.endpoint()] if spec]
        usual = cls(
            [defaults.describer(), *served],
            defaults.LISTENERS,
            [defaults.model(), *served],
            [defaults.reviewer(), "quick"],
            [],
        )
        extra = cls(
            [defaults.SMALL_VISION, "video-llama"],
            ["laion-clap"],
            [defaults.SMALL_VISION],
            [defaults.SMALL_CHAT],
            [defaults.DETECTOR],
        )
        chosen = {}
        for name in (field.name for field in fields(cls)):
            named = [
                spec.strip() for spec in os.environ.get(f"SECOND_OPINION_{name.upper()}", "").split(",") if spec.strip()
            ]
            chosen[name] = tuple(
                dict.fromkeys(named or [*getattr(usual, name), *(() if public else getattr(extra, name))])
            )
        offer = cls(**chosen)
        for role, spec in offer.roles():
            shelf.parse(role, spec)
        return offer

    @property
    def default_listeners(self) -> list[str]:
        return list(self.listeners[:2])

    def roles(self) -> list[tuple[shelf.Role, str]]:
        pairs = [(cast(shelf.Role, f.name[:-1]), spec) for f in fields(self) for spec in getattr(self, f.name)]
        return [("encoder", defaults.ENCODER) if spec == "quick" else (role, spec) for role, spec in pairs]

    def load(self) -> None:
        for role, spec in self.roles():
            try:
                shelf.pin(role, spec)
            except ModelError as error:
                logging.getLogger(__name__).warning(error)

    def for_sound(self, settings: SoundSettings, calibration: str | None = None) -> SoundSettings:
        """The settings, once they are known to name nothing that is not on offer."""
        if not settings.listeners:
            raise InputError("Choose at least one listener.")
        _require([settings.describer], self.describers)
        _require(settings.listeners, self.listeners)
        return calibrated(settings, calibration) if calibration else settings

    def for_image(self, settings: ImageSettings) -> ImageSettings:
        _require([settings.model], self.models)
        _require([str(settings.reviewer)], self.reviewers)
        _require([settings.detector] if settings.detector else [], self.detectors)
        return settings


def _require(chosen: Sequence[str], offered: Sequence[str]) -> None:
    if not set(chosen) <= set(offered):
        raise InputError(f"This server offers only {', '.join(offered) or 'no model'} in that role.")
