"""The flags of a check, made from its declared options, and the settings that they give.

Each error of a value ends argparse's sentence, "argument --name: …".
"""

import math
import os
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, get_args

from core.errors import InputError
from core.models.specs import Endpoint, is_served, server_for
from core.options import ImageSettings, Option, Settings, SoundSettings, Stage, options_of

S = TypeVar("S", SoundSettings, ImageSettings)


def add_settings(
    command: ArgumentParser,
    settings: type[Settings],
    stages: Collection[Stage] = get_args(Stage),
    without: Collection[str] = (),
) -> None:
    """Add the flags of the options that bear on the `stages` that the command runs."""
    options = {name: option for name, option in options_of(settings).items() if option.stage in stages}
    _add(command, {name: option for name, option in options.items() if name not in without})
    command.set_defaults(settings=settings)


def add_models(command: ArgumentParser) -> None:
    """Add the flag of each role's model, without the other settings."""
    options = options_of(SoundSettings) | options_of(ImageSettings)
    _add(command, {name: option for name, option in options.items() if option.role})


def settings_of(kind: type[S], arguments: Namespace) -> S:
    """Build the settings from the flags. An empty one, as an unset variable of the shell gives, counts as not given."""
    given = {name: value for name in options_of(kind) if (value := value_of(name, arguments)) not in (None, "")}
    if "threshold" in arguments:
        given["thresholds"] = _thresholds(arguments)
    return kind(**given)


def destination(arguments: Namespace) -> Path:
    """Make sure of `--out` before the work, not after it."""
    out: Path = arguments.out
    if out.is_dir() or out.resolve() == arguments.rows.resolve():
        raise InputError(f"--out must name a file of its own, and {out.name or out} is a folder or the input.")
    out.parent.mkdir(parents=True, exist_ok=True)
    return out


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        with suppress(ValueError):
            if least <= int(text) <= most:
                return int(text)
        raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most:,}")

    return read


def number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(float(text)):
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a number")


def _add(command: ArgumentParser, options: dict[str, Option]) -> None:
    """Add a flag for each option. None has a default, so that the settings' own is the only one."""
    group = command.add_argument_group("settings", argument_default=SUPPRESS)
    for name, option in options.items():
        singular = name.removesuffix("s") if option.control in ("models", "thresholds") else name
        specs = f" One of: {', '.join(option.role.choices)}." if option.role else ""
        repeat = " Repeat it for each." if option.control == "models" else ""
        group.add_argument(f"--{singular.replace('_', '-')}", help=option.help + specs + repeat, **_flag(name, option))
        if option.role and option.role.takes_any:
            group.add_argument(f"--{name}-url", metavar="ADDRESS", help="A server of its own, for openai:MODEL.")
            group.add_argument(f"--{name}-key-env", metavar="NAME", help="The variable that holds that server's key.")


def _flag(name: str, option: Option) -> dict[str, Any]:
    match option.control:
        case "model":
            return {"metavar": "SPEC"}
        case "models":
            return {"metavar": "SPEC", "action": "append", "dest": name}
        case "file":
            return {"metavar": "FILE", "type": Path}
        case "switch":
            return {"action": "store_true"}
        case "number":
            return {"metavar": "N", "type": whole_number(*option.bounds)}
        case "choice":
            return {"choices": list(option.choices), "type": type(next(iter(option.choices)))}
        case "thresholds":
            return {"metavar": "X", "type": number}
        case "cuts":
            return {"metavar": ("LOW", "HIGH"), "type": number, "nargs": 2}


def value_of(name: str, arguments: Namespace) -> Any:
    """Return the value of an option, with its own server if it has one.

    The key is named and not given, since anyone on the machine can read a command line.
    """
    given = vars(arguments)
    if f"{name}_url" not in given and f"{name}_key_env" not in given:
        return given.get(name)
    if not is_served(given.get(name, "")):
        raise InputError(f"A server of its own needs --{name} openai:MODEL.")
    variable = given.get(f"{name}_key_env", "")
    if variable and not os.environ.get(variable):
        raise InputError(f"--{name}-key-env takes the name of a variable that is set, and not the key itself.")
    takes = server_for(name).takes
    return Endpoint(given[name], given.get(f"{name}_url"), os.environ.get(variable), takes)


def _thresholds(arguments: Namespace) -> dict[str, float]:
    listeners = getattr(arguments, "listeners", [])
    if len(listeners) != 1 or "calibration" in arguments:
        raise InputError("Each listener has its own scale, so --threshold needs one --listener and no --calibration.")
    return {listeners[0]: arguments.threshold}
