"""Which adapter each spec names in each role. An adapter is imported only when it loads, since most import torch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pkgutil import resolve_name
from typing import Any, Generic, Protocol, TypeVar

from core.errors import InputError
from core.models import defaults
from core.models.clap import HF_CLAP, LAION_CLAP, MS_CLAP
from core.models.roles import Chat, Describer, Detector, Encoder, Entailment, Judge, Listener, Profile, Subject
from core.models.specs import Function, is_served, server_for
from core.models.whisper import WHISPER
from core.models.yamnet import Yamnet

M = TypeVar("M")
M_co = TypeVar("M_co", covariant=True)


class Supply(Protocol):
    """Gives a loader the other models that its adapter is built on, so that each is loaded once."""

    def __call__(self, loader: "Loader[M]", name: str, spec: str) -> M: ...


Loader = Callable[..., M]
"""Builds an adapter from the text after the colon in its spec, a `Supply`, and any options of its own."""


@dataclass(frozen=True)
class Role(Generic[M_co]):
    """A part that a model can play, and the kinds of model that can play it."""

    name: str
    loaders: Mapping[str, Loader[M_co]]
    keywords: tuple[str, ...] = ()
    """The choices that name no model, such as "none"."""
    takes_any: bool = False
    """Whether an endpoint or a function can play it too."""

    @property
    def choices(self) -> list[str]:
        """The forms that a spec may take."""
        local = [kind.replace("hf", "hf:NAME_OR_FOLDER") for kind in self.loaders]
        return [*local, *(["openai:MODEL"] if self.takes_any else []), *self.keywords]

    def parse(self, spec: str) -> tuple[Loader[M_co], str]:
        """Return the loader that a spec names, and the text after its colon."""
        kind, _, name = str(spec).partition(":")
        if self.takes_any and isinstance(spec, Function):
            return partial(_function, spec), name
        if self.takes_any and is_served(str(spec)) and name:
            return partial(loader_of("core.models.served:ServedModel"), server=server_for(self.name, spec)), name
        if kind not in self.loaders or (kind == "hf" and not name):
            raise InputError(f"There is no {self.name} called {spec!r}. The choices are {', '.join(self.choices)}.")
        return self.loaders[kind], name


def loader_of(adapter: str) -> Loader[Any]:
    """Return the loader of an adapter that is built on no other model. The adapter is given as "module:Class"."""
    return lambda name, _, **options: resolve_name(adapter)(name, **options)


@dataclass(frozen=True)
class Witness:
    """A second source on an image. Its `name` is that of its option, its entry in a record and its weight in a fit."""

    name: str
    called: str
    """What a reason calls it."""
    default: str
    """The spec of the model that plays it, unless the user names another."""
    loader: str
    """Where its class is, as "module:name". That is built from a model's name, and is a `Subject` or a `Detector`."""

    @cached_property
    def role(self) -> Role[Any]:
        return Role(self.name, {"hf": loader_of(self.loader)}, keywords=(defaults.NONE,))


def _function(spec: Function, *_: object) -> Any:
    from core.models.function import FunctionModel

    return FunctionModel(spec)


def _local_describer(name: str, supply: Supply) -> Any:
    from core.models.deaf import DeafDescriber
    from core.models.omni import OmniModel, takes_sound

    if takes_sound(name):
        return OmniModel(name)
    return DeafDescriber(supply(_vision, name, f"hf:{name}"))


def _listener(profile: Profile, source: str, supply: Supply) -> Any:
    adapter = resolve_name(profile.adapter)
    if profile.needs_encoder:
        return adapter(source, supply(*ENCODER.parse(defaults.ENCODER), defaults.ENCODER))
    return adapter(source)


_vision = loader_of("core.models.vision:VisionModel")
LISTENERS = {profile.spec: profile for profile in (MS_CLAP, LAION_CLAP, HF_CLAP, Yamnet.profile, WHISPER)}

DESCRIBER: Role[Describer] = Role(
    "describer",
    {"video-llama": loader_of("core.models.video_llama.describer:VideoLlama"), "hf": _local_describer},
    takes_any=True,
)
LISTENER: Role[Listener] = Role("listener", {spec: partial(_listener, one) for spec, one in LISTENERS.items()})
MODEL: Role[Subject] = Role("model", {"hf": _vision}, takes_any=True)
REVIEWER: Role[Chat] = Role(
    "reviewer", {"hf": loader_of("core.models.chat:LocalChat")}, takes_any=True, keywords=(defaults.QUICK,)
)
JUDGE: Role[Judge] = Role("judge", {"hf": _local_describer}, takes_any=True, keywords=(defaults.NONE,))
ENCODER: Role[Encoder] = Role("encoder", {"hf": loader_of("core.models.bert:MiniLm")})
ENTAILMENT: Role[Entailment] = Role("entailment", {"hf": loader_of("core.models.bert:CrossEncoder")})

WITNESSES = {
    witness.name: witness
    for witness in (
        Witness("detector", "the detector", defaults.DETECTOR, "core.models.detector:load_detector"),
        Witness("vqa", "BLIP", defaults.VQA, "core.models.vqa:Blip"),
    )
}
DETECTOR: Role[Detector] = WITNESSES["detector"].role
