"""Every option of a check, declared once. The command line, the page, the API and a batch's settings come from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Literal

from core.errors import InputError
from core.models import defaults
from core.models.adapters import DESCRIBER, DETECTOR, LISTENER, MODEL, REVIEWER, VQA, Role
from core.models.roles import Decoding
from core.models.specs import Function
from core.records.dentist import Branch
from core.records.methods import DENTIST, HEAR, Method

MAX_ROUNDS = 10
DEFAULT_DETECTOR = "default"  # stands for a witness that was not named, since None means none

Control = Literal["model", "models", "file", "switch", "number", "choice", "thresholds", "cuts"]
Stage = Literal["answer", "evidence", "review", "verdict"]


@dataclass(frozen=True)
class Option:
    """How a field of the settings is offered."""

    control: Control
    stage: Stage
    """The part of a check that it bears on. A command offers the options of the stages that it runs."""
    label: str
    """Its name in the page."""
    help: str
    role: Role[Any] | None = None
    """The role that a model plays."""
    bounds: tuple[int, int] = (0, 0)
    """The least and the most that a number may be."""
    choices: Mapping[Any, str] = field(default_factory=dict)
    """Each value of a choice, with its label."""
    in_page: bool = True
    """Whether a visitor may set it."""

    def field(self, **default: Any) -> Any:
        """Return a dataclass field that carries this option."""
        return field(metadata={Option: self}, **default)

    def require_in_bounds(self, name: str, value: object) -> None:
        """Refuse a number as the command line would."""
        least, most = self.bounds
        if not (isinstance(value, Integral) and least <= int(value) <= most):
            raise InputError(f"{name} must be a whole number from {least} to {most:,}.")


MAX_NEW_TOKENS = Option("number", "answer", "Longest answer", "Cap an answer at this many tokens.", bounds=(1, 4096))
SEED = Option(
    "number", "answer", "Sampling seed", "Sample with this seed, in place of greedy decoding.", bounds=(0, 2**32 - 1)
)


@dataclass(frozen=True)
class Declared:
    """Settings whose fields are options. A model may be a spec, an `Endpoint` or a function."""

    def __post_init__(self) -> None:
        for name, option in options_of(type(self)).items():
            value = getattr(self, name)
            if option.role and option.role.takes_any and callable(value):
                object.__setattr__(self, name, Function(value))
            elif option.choices and value is not None and value not in option.choices:
                raise InputError(f"The choices of {name} are {', '.join(map(str, option.choices))}.")
            elif option.control == "number" and value is not None:
                option.require_in_bounds(name, value)


@dataclass(frozen=True, kw_only=True)
class SoundSettings(Declared):
    """How `check_sound` runs. `second-opinion hear --help` describes each field."""

    method: ClassVar[Method] = HEAR

    describer: str = Option(
        "model", "answer", "Describer", "The model that answers, when no answer is given.", DESCRIBER
    ).field(default_factory=defaults.describer)

    listeners: Sequence[str] = Option(
        "models", "evidence", "Listeners", "The models that check its claims, together as a panel.", LISTENER
    ).field(default=())

    control: bool = Option(
        "switch", "answer", "Did it listen?", "Ask again over silence. This needs a describer that can hear."
    ).field(default=False)

    max_new_tokens: int = MAX_NEW_TOKENS.field(default=Decoding.max_new_tokens)

    seed: int | None = SEED.field(default=None)

    head: str | Path | None = Option(
        "file", "verdict", "Trained head", "A classifier from `train`. Its listener then decides alone."
    ).field(default=None)

    calibration: str | Path | None = Option(
        "file", "verdict", "Calibration", "A fit of the panel, from `calibrate hear`."
    ).field(default=None)

    thresholds: Mapping[str, float] = Option(
        "thresholds", "verdict", "Thresholds", "Let one listener decide alone, at this score in its own unit."
    ).field(default_factory=dict)

    cuts: Sequence[float] | None = Option(
        "cuts", "verdict", "Cuts", "A sound is absent under the first chance, and present from the second."
    ).field(default=None)

    bits: int | None = Option(
        "choice",
        "answer",
        "Bits",
        "For each weight of Video-LLaMA's language model. The default is the most that fit.",
        choices={4: "4", 8: "8", 16: "16"},
        in_page=False,
    ).field(default=None)


@dataclass(frozen=True, kw_only=True)
class ImageSettings(Declared):
    """How `check_image` runs. `second-opinion dentist --help` describes each field."""

    method: ClassVar[Method] = DENTIST

    model: str = Option(
        "model", "evidence", "Model under test", "Answers the question and the sub-questions.", MODEL
    ).field(default_factory=defaults.model)

    reviewer: str | None = Option(
        "model", "review", "Reviewer", "Writes the sub-questions and the corrections.", REVIEWER
    ).field(default=None)

    detector: str | None = Option(
        "model", "evidence", "Object detector", "A second witness for objects.", DETECTOR
    ).field(default=DEFAULT_DETECTOR)

    vqa: str | None = Option(
        "model",
        "evidence",
        "Second model",
        "Answers the same sub-questions, as an independent witness.",
        VQA,
    ).field(default=DEFAULT_DETECTOR)

    mark_only: bool = Option(
        "switch", "verdict", "Mark only", "Show what is wrong, and edit nothing."
    ).field(default=False)  # fmt: skip

    paper: bool = Option(
        "switch", "review", "As published", "A language model reviews, believes every sub-answer, and has no witness."
    ).field(default=False)

    branch: Branch = Option(
        "choice",
        "verdict",
        "Treatment",
        "Classify the question, give it both treatments, or force one.",
        choices={
            "auto": "Classify",
            "none": "No classification",
            "perception": "Perception only",
            "reasoning": "Reasoning only",
        },
    ).field(default="auto")

    rounds: int = Option(
        "number", "verdict", "Most rounds", "Pass through the loop at most this often.", bounds=(1, MAX_ROUNDS)
    ).field(default=3)

    max_new_tokens: int = MAX_NEW_TOKENS.field(default=Decoding.max_new_tokens)

    seed: int | None = SEED.field(default=None)

    calibration: str | Path | None = Option(
        "file", "verdict", "Calibration", "A fit of the model's confidence, from `calibrate dentist`."
    ).field(default=None)


Settings = SoundSettings | ImageSettings


def options_of(settings: type[Declared]) -> dict[str, Option]:
    """Return the options by the names of their fields, in the order in which they are shown."""
    return {declared.name: declared.metadata[Option] for declared in fields(settings)}
