"""Every option of a check, declared once. The command line, the page, the API and a batch's settings come from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Literal

from core.errors import InputError
from core.models import defaults
from core.models.adapters import DESCRIBER, DETECTOR, JUDGE, LISTENER, MODEL, REVIEWER, WITNESSES, Role
from core.models.roles import Decoding
from core.models.specs import Function
from core.records.dentist import Branch
from core.records.methods import DENTIST, HEAR, Method

DESCRIBE = "Describe this image in detail."
MAX_ROUNDS = 10
DEFAULT_WITNESS = "default"  # stands for a witness that was not named, since None means none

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
JUDGE_OPTION = Option(
    "model",
    "verdict",
    "Judge",
    "A strong model that decides every claim in place of the built-in ones. "
    "It is sent the file, the question and the answer.",
    JUDGE,
)


@dataclass(frozen=True)
class Declared:
    """Settings whose fields are options. A model may be a spec, an `Endpoint` or a function."""

    def __post_init__(self) -> None:
        for name, option in options_of(type(self)).items():
            value = getattr(self, name)
            if option.role and option.role.takes_any and callable(value):
                object.__setattr__(self, name, Function(value))
            elif option.role is JUDGE and value in ("", defaults.NONE):
                object.__setattr__(self, name, None)
            elif option.choices and value is not None and value not in option.choices:
                raise InputError(f"The choices of {name} are {', '.join(map(str, option.choices))}.")
            elif option.control == "number" and value is not None:
                option.require_in_bounds(name, value)


@dataclass(frozen=True, kw_only=True)
class SoundSettings(Declared):
    """How `check_sound` runs. `second-opinion hear --help` describes each field."""

    method: ClassVar[Method] = HEAR

    describer: str = Option(
        "model", "answer", "Model that answers", "It is asked the question when you give no answer.", DESCRIBER
    ).field(default_factory=defaults.describer)

    listeners: Sequence[str] = Option(
        "models",
        "evidence",
        "Models that check the sound",
        "They listen, and their evidence is weighed together.",
        LISTENER,
    ).field(default=())

    control: bool = Option(
        "switch", "answer", "Did it listen?", "Ask again over silence. The model that answers must be able to hear."
    ).field(default=False)

    max_new_tokens: int = MAX_NEW_TOKENS.field(default=Decoding.max_new_tokens)

    seed: int | None = SEED.field(default=None)

    head: str | Path | None = Option(
        "file", "verdict", "Trained head", "A classifier that you trained. It then decides alone."
    ).field(default=None)

    calibration: str | Path | None = Option(
        "file", "verdict", "Calibration", "A fit that you made on your own labels."
    ).field(default=None)

    thresholds: Mapping[str, float] = Option(
        "thresholds", "verdict", "Thresholds", "Let one listener decide alone, at this score in its own unit."
    ).field(default_factory=dict)

    cuts: Sequence[float] | None = Option(
        "cuts", "verdict", "Cuts", "A sound is hallucinated under the first chance, and supported from the second."
    ).field(default=None)

    bits: int | None = Option(
        "choice",
        "answer",
        "Bits",
        "For each weight of Video-LLaMA's language model. The default is the most that fit.",
        choices={4: "4", 8: "8", 16: "16"},
        in_page=False,
    ).field(default=None)

    judge: str | None = JUDGE_OPTION.field(default=None)


@dataclass(frozen=True, kw_only=True)
class ImageSettings(Declared):
    """How `check_image` runs. `second-opinion dentist --help` describes each field."""

    method: ClassVar[Method] = DENTIST

    model: str = Option(
        "model",
        "evidence",
        "Model that answers",
        "It is asked the question when you give no answer, and then the sub-questions.",
        MODEL,
    ).field(default_factory=defaults.model)

    reviewer: str | None = Option(
        "model",
        "review",
        "Writer of the sub-questions",
        "It also makes the corrections. The built-in one, quick, needs no language model.",
        REVIEWER,
    ).field(default=None)

    detector: str | None = Option(
        "model", "evidence", "Object detector", "It checks objects, counts and sides, and draws the boxes.", DETECTOR
    ).field(default=DEFAULT_WITNESS)

    vqa: str | None = Option(
        "model",
        "evidence",
        "Second model that checks",
        "It answers the same sub-questions on its own.",
        WITNESSES["vqa"].role,
    ).field(default=DEFAULT_WITNESS)

    mark_only: bool = Option(
        "switch", "verdict", "Mark only", "Show what is wrong, and edit nothing."
    ).field(default=False)  # fmt: skip

    paper: bool = Option(
        "switch",
        "review",
        "As published",
        "Dentist as in its paper: a language model writes the sub-questions, and every reply is believed.",
    ).field(default=False)

    branch: Branch = Option(
        "choice",
        "verdict",
        "Way of checking",
        "Sub-questions suit what is seen, and step-by-step thinking suits reasoning.",
        choices={
            "auto": "Choose by the question",
            "none": "Both",
            "perception": "Sub-questions only",
            "reasoning": "Step by step only",
        },
    ).field(default="auto")

    rounds: int = Option(
        "number", "verdict", "Most rounds", "Pass through the loop at most this often.", bounds=(1, MAX_ROUNDS)
    ).field(default=3)

    max_new_tokens: int = MAX_NEW_TOKENS.field(default=Decoding.max_new_tokens)

    seed: int | None = SEED.field(default=None)

    calibration: str | Path | None = Option(
        "file", "verdict", "Calibration", "A fit that you made on your own labels."
    ).field(default=None)

    judge: str | None = JUDGE_OPTION.field(default=None)


Settings = SoundSettings | ImageSettings


def options_of(settings: type[Declared]) -> dict[str, Option]:
    """Return the options by the names of their fields, in the order in which they are shown."""
    return {declared.name: declared.metadata[Option] for declared in fields(settings)}


def decoding_of(settings: Settings) -> Decoding:
    return Decoding(settings.max_new_tokens, settings.seed)
