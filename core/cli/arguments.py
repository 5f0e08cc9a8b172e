"""Every command and option. A command names its function, which is imported only when it runs."""

import math
import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn, get_args

from core import __version__
from core.dentist.loop import Branch
from core.errors import InputError
from core.models.roles import Decoding


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


def parse(argv: Sequence[str]) -> Namespace:
    """A word that begins with a dash is a file's name, not an option, if that file exists."""
    return parser().parse_args(
        [f"./{word}" if word.startswith("-") and os.path.isfile(word) else word for word in argv]
    )


def parser() -> Parser:
    top = Parser(prog="second-opinion", description="Catch multimodal models making things up. Alone, serves the page.")
    top.add_argument("--version", action="version", version=__version__)
    top.set_defaults(run="core.cli.checks:serve", json=False)
    commands = top.add_subparsers(title="commands")
    _checks(commands)
    _fitting(commands)
    _benchmarks(
        commands.add_parser("eval", help="score on a benchmark").add_subparsers(required=True, dest="benchmark")
    )
    _command(commands, "doctor", "doctor:report", "list the hardware, the models and the endpoint's state")
    return top


def _checks(commands: Any) -> None:
    hear = _command(commands, "hear", "checks:hear", "judge what is said to be heard in a video or sound file")
    hear.add_argument("media", metavar="VIDEO_OR_SOUND")
    dentist = _command(commands, "dentist", "checks:dentist", "verify and correct an answer about an image")
    dentist.add_argument("image", metavar="IMAGE")
    dentist.add_argument("question", metavar="QUESTION")
    for command in (hear, dentist):
        command.add_argument("--answer", default="", metavar="TEXT", help="check this text in place of generating one")

    batches = commands.add_parser("batch", help="check many rows").add_subparsers(required=True, dest="method")
    many_sounds = _command(batches, "hear", "checks:batch_hear", "rows of media, and optionally answer")
    many_images = _command(batches, "dentist", "checks:batch_dentist", "rows of image, question, and optionally answer")
    for command in (many_sounds, many_images):
        _rows_and_out(command, "ROWS", "RESULTS.jsonl")
    _sound_options(hear, many_sounds)
    _image_options(dentist, many_images)


def _fitting(commands: Any) -> None:
    train = _command(commands, "train", "fitting:train", "train the paper's classifier on labelled sentences")
    _rows_and_out(train, "SENTENCES", "HEAD.safetensors")
    train.add_argument("--listener", required=True, metavar="NAME", help="ms-clap, laion-clap or whisper")
    train.add_argument("--epochs", type=_positive, metavar="N", help="how many to choose the best from")
    build = _command(commands, "sentences", "fitting:sentences", "build labelled sentences from labels or captions")
    _rows_and_out(build, "CLIPS", "SENTENCES.csv")
    build.add_argument("--per-clip", type=_positive, default=3, metavar="N", help="pairs of true and false (3)")
    for command in (train, build):
        command.add_argument("--seed", type=_seed, default=0, metavar="N")

    kinds = commands.add_parser("calibrate", help="fit to your labels").add_subparsers(required=True, dest="method")
    hear = _command(kinds, "hear", "fitting:calibrate_hear", "fit a listener's threshold to labelled sentences")
    dentist = _command(kinds, "dentist", "fitting:calibrate_dentist", "fit a model's confidence to yes-or-no questions")
    for command in (hear, dentist):
        _rows_and_out(command, "LABELLED_ROWS", "CALIBRATION.json")
    _sound_options(hear)
    _image_options(dentist)
    _selection_options(dentist)


def _benchmarks(benchmarks: Any) -> None:
    sentences = _command(benchmarks, "sentences", "benchmarks:sentences", "the audio paper's tables")
    sentences.add_argument("--split", default="", help="a value of the split column, or all (test, if there is one)")
    sentences.add_argument("--shuffle", action="store_true", help="give each sentence another clip, as a control")
    _sound_options(sentences)
    pope = _command(benchmarks, "pope", "benchmarks:pope", "yes-or-no questions about objects")
    pope.add_argument("--repeats", type=_positive, default=0, metavar="N", help="add the repeated-response baselines")
    chair = _command(benchmarks, "chair", "benchmarks:chair", "invented objects in descriptions")
    chair.add_argument(
        "--synonyms", type=Path, metavar="FILE", help="CHAIR's list (chair_synonyms.txt beside the data)"
    )
    chair.add_argument("--captions", type=Path, metavar="FILE", help="COCO's captions, if the data is its instances")
    chair.add_argument("--plant", action="store_true", help="check true captions with one absent object put in")
    mmbench = _command(benchmarks, "mmbench", "benchmarks:mmbench", "multiple-choice and short answers, by category")
    qa90 = _command(benchmarks, "qa90", "benchmarks:qa90", "a judge model's scores")
    qa90.add_argument("--judge", required=True, metavar="openai:MODEL", help="a model that can see images")
    questions = _command(benchmarks, "questions", "benchmarks:questions", "the question classifier")
    for command in (sentences, pope, chair, mmbench, qa90, questions):
        command.add_argument("rows", type=Path, metavar="DATA")
        command.add_argument(
            "--out", type=Path, metavar="RESULTS.jsonl", help="where records are saved and resumed from"
        )
    _image_options(pope, chair, mmbench, qa90, questions)
    _selection_options(pope, chair, mmbench, qa90, questions)


def _command(commands: Any, name: str, function: str, summary: str) -> Parser:
    command: Parser = commands.add_parser(name, help=summary, description=summary)
    command.add_argument("--json", action="store_true", help="print one JSON record and nothing else")
    command.set_defaults(run=f"core.cli.{function}")
    return command


def _rows_and_out(command: Parser, rows: str, out: str) -> None:
    command.add_argument("rows", type=Path, metavar=rows, help="CSV or JSON Lines, with paths relative to it")
    command.add_argument("--out", type=Path, required=True, metavar=out)


def _sound_options(*commands: Parser) -> None:
    for command in commands:
        add = command.add_argument
        add("--describer", metavar="SPEC", help="video-llama[:REPO_OR_FOLDER], hf:NAME_OR_FOLDER or openai:MODEL")
        add(
            "--listener", action="append", default=[], metavar="NAME", help="ms-clap, laion-clap or whisper; repeatable"
        )
        add("--head", type=Path, metavar="FILE", help="a classifier from `train`")
        add("--threshold", type=_finite, metavar="X", help="for the one listener that is named")
        add("--calibration", type=Path, metavar="FILE", help="a threshold from `calibrate hear`")
        add("--control", action="store_true", help='"Did it listen?": ask again over a soundtrack of zeros')
        _decoding_options(command)


def _image_options(*commands: Parser) -> None:
    for command in commands:
        add = command.add_argument
        add("--model", metavar="SPEC", help="the model under test: hf:NAME_OR_FOLDER or openai:MODEL")
        add("--reviewer", metavar="SPEC", help="quick, hf:NAME_OR_FOLDER or openai:MODEL")
        add("--detector", metavar="SPEC", help="an object detector as second witness: hf:NAME_OR_FOLDER")
        add("--calibration", type=Path, metavar="FILE", help="from `calibrate dentist`")
        add("--paper", action="store_true", help="the method as published")
        add("--rounds", type=_positive, default=3, metavar="N", help="at most this many (3)")
        add("--branch", choices=get_args(Branch), default="auto", help="classify, use no class, or force one (auto)")
        _decoding_options(command)


def _decoding_options(command: Parser) -> None:
    limit = Decoding.max_new_tokens
    command.add_argument("--max-new-tokens", type=_tokens, default=limit, metavar="N", help=f"cap an answer ({limit})")
    command.add_argument("--seed", type=_seed, metavar="N", help="sample with this seed, in place of greedy decoding")


def _selection_options(*commands: Parser) -> None:
    for command in commands:
        add = command.add_argument
        add("--images", type=Path, metavar="FOLDER", help="where the images are, if not beside the data")
        add("--where", type=_condition, action="append", default=[], metavar="COLUMN=VALUE", help="keep only such rows")
        add("--metadata", type=Path, metavar="FILE", help="rows with more columns for each image, for --where")
        add("--limit", type=_positive, metavar="N", help="keep only the first rows")


def _whole_number(text: str, least: int, most: int) -> int:
    if not (text.isascii() and text.isdigit() and least <= int(text) <= most):
        raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most:,}")
    return int(text)


def _positive(text: str) -> int:
    return _whole_number(text, 1, 10**6)


def _tokens(text: str) -> int:
    return _whole_number(text, 1, 4096)


def _seed(text: str) -> int:
    return _whole_number(text, 0, 2**32 - 1)


def _finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(text)
    return float(text)


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not COLUMN=VALUE")
    return column.strip().lower(), value.strip()
