"""The options that several commands share. Those of a check are named after the fields of its settings."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import get_args

from core.cli import values
from core.dentist.record import Branch
from core.models.roles import Decoding

Add = Callable[..., object]

ANY_MODEL = "hf:NAME_OR_FOLDER or openai:MODEL"


def sound(command: ArgumentParser) -> None:
    add = _settings_group(command)
    _sound_models(add)
    add("--head", type=Path, metavar="FILE", help="a classifier from `train`; its listener then decides alone")
    add("--calibration", type=Path, metavar="FILE", help="from `calibrate hear`")
    add(
        "--cuts",
        type=values.number,
        nargs=2,
        metavar=("LOW", "HIGH"),
        help="a sound is absent under the chance LOW, and present from HIGH",
    )
    add("--threshold", type=values.number, metavar="X", help="let the one named listener decide alone, at this score")
    add("--control", action="store_true", help='"Did it listen?": ask again over a soundtrack of zeros')
    _decoding(add)


def image(command: ArgumentParser) -> None:
    add = _settings_group(command)
    _image_models(add)
    add("--calibration", type=Path, metavar="FILE", help="from `calibrate dentist`")
    add("--mark-only", action="store_true", help="mark what is refuted, and change no word")
    add("--paper", action="store_true", help="the method as published")
    add("--rounds", type=values.positive, metavar="N", help="at most this many (the paper's 3)")
    add("--branch", choices=get_args(Branch), help="classify the question (auto), use no class, or force one")
    _decoding(add)


def models(command: ArgumentParser) -> None:
    """Each role's model, without the other settings."""
    add = _settings_group(command)
    _sound_models(add)
    _image_models(add)


def probe(command: ArgumentParser) -> None:
    """What the describer is asked, and what it is given to hear."""
    add = command.add_argument
    add("--question", default="", metavar="TEXT", help='in place of "What do you hear?"')
    add("--soundtrack", type=Path, metavar="FILE", help="use this file's sound in place of the clip's own")


def selection(command: ArgumentParser) -> None:
    add = command.add_argument_group("rows").add_argument
    add("--images", type=Path, metavar="FOLDER", help="where the images are, if not beside the data")
    add("--where", type=values.condition, action="append", default=[], metavar="COLUMN=VALUE", help="keep such rows")
    add("--metadata", type=Path, metavar="FILE", help="rows with more columns for each image, for --where")
    add("--limit", type=values.positive, metavar="N", help="keep only the first rows")


def _settings_group(command: ArgumentParser) -> Add:
    """These options have no default here, so that the settings' own is the only one."""
    return command.add_argument_group("settings", argument_default=SUPPRESS).add_argument


def _sound_models(add: Add) -> None:
    add("--describer", metavar="SPEC", help=f"video-llama[:REPO_OR_FOLDER], {ANY_MODEL}")
    add(
        "--listener",
        dest="listeners",
        action="append",
        metavar="NAME",
        help="ms-clap, laion-clap, yamnet[:FILE] or whisper; repeat it for a panel",
    )


def _image_models(add: Add) -> None:
    add("--model", metavar="SPEC", help=f"the model under test: {ANY_MODEL}")
    add("--reviewer", metavar="SPEC", help=f"quick, {ANY_MODEL}")
    add("--detector", metavar="SPEC", help="a second witness for objects: hf:NAME_OR_FOLDER, or none")


def _decoding(add: Add) -> None:
    add("--max-new-tokens", type=values.tokens, metavar="N", help=f"cap an answer ({Decoding.max_new_tokens})")
    add("--seed", type=values.seed, metavar="N", help="sample with this seed, in place of greedy decoding")
