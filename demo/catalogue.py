"""The catalogue lists the models that the page offers. The operator alone sets it."""

import logging
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from core.checks import settled
from core.errors import ModelError
from core.models import defaults, registry
from core.models.adapters import DESCRIBER, ENCODER, ENTAILMENT, JUDGE, LISTENER, MODEL, REVIEWER, Role
from core.models.inventory import is_cached
from core.options import ImageSettings, SoundSettings, options_of

# These are offered beside the defaults, but not to the public: choosing one may start a download.
LOCAL_CHOICES = {
    DESCRIBER.name: [defaults.SMALL_VISION, defaults.VIDEO_LLAMA],
    LISTENER.name: list(LISTENER.loaders),
    MODEL.name: [defaults.SMALL_VISION],
    REVIEWER.name: [defaults.SMALL_CHAT],
}


@dataclass(frozen=True)
class Choices:
    """These are the specs that a visitor can choose for one role, and those that are `chosen` at the start."""

    role: Role[Any]
    specs: Sequence[str]
    chosen: Sequence[str]

    def spec(self, name: str) -> str:
        """Return the operator's own spec, which may hold a function or an address that the visitor never sees."""
        return self.specs[self.specs.index(name)]


@dataclass(frozen=True)
class Catalogue:
    """A catalogue holds the choices of each option that names a model."""

    choices: Mapping[str, Choices]
    is_public: bool

    @classmethod
    def from_environment(cls, public: bool, **own: Any) -> "Catalogue":
        """Read the operator's lists. The `own` models, by the name of their option, come first.

        A public server offers only what it loads at start-up, so that no visitor can start a download.
        """
        usual = vars(settled(SoundSettings())) | vars(settled(ImageSettings()))
        choices = {}
        for declared in (SoundSettings, ImageSettings):
            for name, option in options_of(declared).items():
                if option.role:
                    first = getattr(declared(**{name: own[name]}), name) if name in own else usual[name]
                    first = first if option.control == "models" else [first or defaults.NONE]
                    choices[name] = _choices(option.role, first, public, is_own=name in own)
        return cls(choices, public)

    @property
    def takes_addresses(self) -> bool:
        """Return whether a visitor may type a judge's address, which is so only if nobody else can reach the page."""
        is_shared = os.environ.get("GRADIO_SHARE", "").lower() == "true" or "google.colab" in sys.modules
        return not (self.is_public or is_shared)

    def models(self, defaults_only: bool = False) -> list[tuple[Role[Any], str]]:
        """Return each model with its role, in the order in which a first check needs them."""
        models: list[tuple[Role[Any], str]] = [(ENCODER, defaults.ENCODER)]
        for choices in self.choices.values():
            specs = choices.chosen if defaults_only else choices.specs
            models += [(choices.role, spec) for spec in specs if spec not in choices.role.keywords]
        return [*models, (ENTAILMENT, defaults.ENTAILMENT)]

    def load(self) -> None:
        """Load every model for good, and download it if need be."""
        for role, spec in self.models():
            try:
                registry.pin(role, spec)
            except ModelError as error:
                logging.getLogger(__name__).warning(error)

    def warm(self) -> None:
        """Load the default models that need no download."""
        for role, spec in self.models(defaults_only=True):
            registry.warm(role, spec)


def is_deaf(describer: str) -> bool:
    """Return whether a model is known not to hear. Nothing is downloaded to find out."""
    if describer == defaults.SMALL_VISION:
        return True
    if not (describer.startswith("hf:") and is_cached(describer)):
        return False
    from core.models.omni import takes_sound  # imports torch

    return not takes_sound(describer.removeprefix("hf:"))


def _choices(role: Role[Any], usual: Sequence[str], public: bool, is_own: bool) -> Choices:
    named = os.environ.get(f"SECOND_OPINION_{role.name.upper()}S", "").split(",")
    specs = [spec.strip() for spec in named if spec.strip()]
    if not specs:
        served = defaults.endpoint()
        specs = [*usual, *role.keywords]
        if served and role.takes_any:
            specs.append(served)
        if not public:
            specs += LOCAL_CHOICES.get(role.name, [])
    if defaults.NONE in role.keywords:  # a witness can always be left out
        specs.append(defaults.NONE)
    for spec in set(specs) - set(role.keywords):
        role.parse(spec)
    if is_own or role is JUDGE:  # nothing goes to a judge unless someone chose it
        specs = [*usual, *specs]
    specs = list(dict.fromkeys(specs))
    return Choices(role, specs, specs[: len(usual)])
