"""The arguments of every command. Each names its function, which is imported only when it runs."""

import os
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from core import __version__
from core.cli.options import add_models, add_settings, number, whole_number
from core.errors import InputError
from core.models.adapters import DETECTOR, WITNESSES
from core.options import SEED, ImageSettings, SoundSettings
from core.rows import column_name

positive = whole_number(1, 10**6)
seed = whole_number(*SEED.bounds)


class Parser(ArgumentParser):
    """A parser that reports a mistake in one line, like any other bad input."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class Commands:
    """The commands under one parser. With a `choice`, one must be given, and is stored under that name."""

    def __init__(self, parent: Parser, choice: str | None = None) -> None:
        self.parsers = parent.add_subparsers(title="commands", dest=choice or SUPPRESS, required=bool(choice))

    def add(self, name: str, function: str, summary: str) -> Parser:
        command = self.parsers.add_parser(name, help=summary, description=summary)
        command.add_argument("--json", action="store_true", help="print one JSON record and nothing else")
        command.set_defaults(run=f"core.cli.{function}")
        return command

    def group(self, name: str, choice: str, summary: str) -> "Commands":
        return Commands(self.parsers.add_parser(name, help=summary, description=summary), choice)


def parse(argv: Sequence[str]) -> Namespace:
    return parser().parse_args([_as_file(word) for word in argv])


def parser() -> Parser:
    top = Parser(prog="second-opinion", description="Catch multimodal models making things up. Alone, serves the page.")
    top.add_argument("--version", action="version", version=__version__)
    top.set_defaults(run="core.cli:serve", json=False, question="", soundtrack=None)
    commands = Commands(top)
    _checks(commands)
    _batches(commands.group("batch", "method", "check many rows"))
    _probes(commands.group("probe", "method", "ask a model yes-or-no questions whose answers are known"))
    _audit(commands)
    _report(commands)
    _heads(commands)
    _calibrations(commands.group("calibrate", "method", "fit to your labels"))
    _benchmarks(commands.group("eval", "benchmark", "score on a benchmark"))
    _doctor(commands)
    return top


def _as_file(word: str) -> str:
    """Keep the name of an existing file from being read as an option, if it begins with a dash."""
    if word.startswith("-") and os.path.isfile(word):
        return f"./{word}"
    return word


def _checks(commands: Commands) -> None:
    hear = commands.add("hear", "checks:one", "judge what is said to be heard in a video or sound file")
    hear.add_argument("media", metavar="VIDEO_OR_SOUND")
    _asking(hear)
    add_settings(hear, SoundSettings)

    dentist = commands.add("dentist", "checks:one", "verify and correct an answer about an image")
    dentist.add_argument("media", metavar="IMAGE")
    dentist.add_argument("question", metavar="QUESTION")
    add_settings(dentist, ImageSettings)

    for command in (hear, dentist):
        command.add_argument("--answer", default="", metavar="TEXT", help="check this text in place of generating one")
        command.add_argument("--verbose", action="store_true", help="print every claim, and how it was checked")


def _batches(commands: Commands) -> None:
    hear = commands.add("hear", "checks:many", "rows of media, and optionally answer, question and soundtrack")
    dentist = commands.add("dentist", "checks:many", "rows of image and question, and optionally answer")
    for command in (hear, dentist):
        _rows_and_out(command, "ROWS", "RESULTS.jsonl")
        add = command.add_argument
        add("--answer-column", default="", metavar="NAME", help="the column to check, where that is not clear")
        add("--media-column", default="", metavar="NAME", help="the column that names or holds each file")
        add("--media-dir", type=Path, metavar="FOLDER", help="where the files are, if not beside the rows")
        add("--questions", type=Path, metavar="FILE", help="the benchmark's own rows, to join to the answers by id")
        add("--run", dest="run_name", default="", metavar="NAME", help="name this run, so that no other's rows resume")
        add("--captions", type=Path, metavar="ROWS", help="also check people's captions of the same files")
    _asking(hear)
    add_settings(hear, SoundSettings)
    add_settings(dentist, ImageSettings)


def _probes(commands: Commands) -> None:
    hear = commands.add("hear", "benchmarks:probe", "whether a describer follows the sound or the picture")
    dentist = commands.add("dentist", "benchmarks:probe", "whether a model says yes to objects that are not there")
    for command in (hear, dentist):
        command.add_argument("rows", type=Path, metavar="FOLDER_OR_ROWS")
        command.add_argument("--out", type=Path, required=True, metavar="RESULTS.jsonl")
    add_settings(hear, SoundSettings, ["answer"], without=["control"])
    add_settings(dentist, ImageSettings, ["answer", "evidence"], without=WITNESSES.keys() - {DETECTOR.name})


def _audit(commands: Commands) -> None:
    add = commands.add("audit", "report:audit", "draw a random sample of answers for a person to label").add_argument
    add("saved", type=Path, nargs="+", metavar="RESULTS")
    add("--out", type=Path, required=True, metavar="SAMPLE.csv")
    add("--size", type=positive, default=100, metavar="N", help="answers of each model (100)")
    add("--seed", type=seed, metavar="N", help="for the draw (that of the sheet at --out, or else 0)")


def _report(commands: Commands) -> None:
    add = commands.add("report", "report:write", "write one page that shows and compares saved results").add_argument
    add("saved", type=Path, nargs="+", metavar="RECORD_OR_RESULTS")
    add("--out", type=Path, metavar="REPORT.html", help="by default, it is named after its input")
    add("--by", metavar="COLUMN", help="compare the groups of this column (model)")
    add("--audit", type=Path, metavar="SAMPLE.csv", help="a labelled sample, to correct for the checker's errors")
    add("--cuts", type=number, nargs=2, metavar=("LOW", "HIGH"), help="judge again at these chances, with no model")
    add("--paper-dir", type=Path, metavar="FOLDER", help="also write the table, the chart and a paragraph of method")
    add("--figure", type=positive, nargs="+", default=[], metavar="ROW", help="draw these rows, into --paper-dir")
    add(
        "--embed-mb",
        type=whole_number(0, 2000),
        default=SUPPRESS,
        metavar="N",
        help="link pictures and sound, in place of embedding them, past this size",
    )


def _heads(commands: Commands) -> None:
    build = commands.add("sentences", "fitting:sentences", "build labelled sentences from labels or captions")
    _rows_and_out(build, "CLIPS", "SENTENCES.csv")
    build.add_argument("--per-clip", type=positive, default=3, metavar="N", help="pairs of true and false (3)")

    train = commands.add("train", "fitting:train", "train the paper's classifier on labelled sentences")
    _rows_and_out(train, "SENTENCES", "HEAD.safetensors")
    train.add_argument("--listener", required=True, metavar="NAME", help="ms-clap, laion-clap or whisper")
    train.add_argument("--epochs", type=positive, metavar="N", help="how many to choose the best from")

    for command in (build, train):
        command.add_argument("--seed", type=seed, default=0, metavar="N", help="for its random choices (0)")


def _calibrations(commands: Commands) -> None:
    hear = commands.add("hear", "fitting:calibrate_hear", "fit the panel to labelled sentences, or CLAP to ESC-10")
    hear.add_argument("rows", type=Path, nargs="?", metavar="LABELLED_ROWS", help="with none, ESC-10 is downloaded")
    hear.add_argument("--out", type=Path, metavar="CALIBRATION.json", help="needed with rows of your own")
    add_settings(hear, SoundSettings, ["evidence"])

    dentist = commands.add("dentist", "fitting:calibrate_dentist", "fit a model's confidence to yes-or-no questions")
    _rows_and_out(dentist, "LABELLED_ROWS", "CALIBRATION.json")
    add_settings(dentist, ImageSettings, ["evidence"])
    _selection(dentist)


def _benchmarks(commands: Commands) -> None:
    sentences = _benchmark(commands, "sentences", "the audio paper's tables")
    sentences.add_argument("--split", default="", help="a value of the split column, or all (test, if there is one)")
    sentences.add_argument("--shuffle", action="store_true", help="give each sentence another clip, as a control")
    add_settings(sentences, SoundSettings, ["evidence", "verdict"])

    add = _image_benchmark(commands, "pope", "yes-or-no questions about objects").add_argument
    add("--repeats", type=positive, default=0, metavar="N", help="add the repeated-response baselines")

    add = _image_benchmark(commands, "chair", "invented objects in descriptions").add_argument
    add("--synonyms", type=Path, metavar="FILE", help="CHAIR's list (chair_synonyms.txt beside the data)")
    add("--captions", type=Path, metavar="FILE", help="COCO's captions, if the data is its instances")
    add("--plant", action="store_true", help="check true captions with one absent object put in")

    add = _image_benchmark(commands, "qa90", "a judge model's scores", without=["judge"]).add_argument
    add("--judge", dest="scorer", required=True, metavar="openai:MODEL", help="a model that can see images")

    add = _image_benchmark(commands, "captions", "people's true captions, as a control").add_argument
    add("--plant", choices=("colour", "count"), help="check them with one such word made wrong")

    _image_benchmark(commands, "details", "captions, each beside a twin with one wrong detail")
    _image_benchmark(commands, "facts", "facts that people labelled true or false")
    _image_benchmark(commands, "mmbench", "multiple-choice and short answers, by category")

    ablation = _benchmark(commands, "ablation", "the Dentist paper's ablation of branches and rounds")
    add_settings(ablation, ImageSettings, without=["branch", "mark_only"])
    _selection(ablation)

    questions = _benchmark(commands, "questions", "the question classifier")
    add_settings(questions, ImageSettings, ["review"])
    _selection(questions)


def _benchmark(commands: Commands, name: str, summary: str) -> Parser:
    command = commands.add(name, "benchmarks:run", summary)
    command.add_argument("rows", type=Path, metavar="DATA")
    command.add_argument("--out", type=Path, metavar="RESULTS.jsonl", help="where records are saved and resumed from")
    return command


def _image_benchmark(commands: Commands, name: str, summary: str, without: Sequence[str] = ()) -> Parser:
    command = _benchmark(commands, name, summary)
    add_settings(command, ImageSettings, without=without)
    _selection(command)
    return command


def _doctor(commands: Commands) -> None:
    doctor = commands.add("doctor", "doctor:report", "list the hardware, the models and the endpoint's state")
    add = doctor.add_mutually_exclusive_group().add_argument
    add("--verify", action="store_true", help="run the named models, or else the defaults, on examples of known truth")
    add("--fetch", action="store_true", help="download every file of the named models, or else of the defaults")
    add_models(doctor)


def _rows_and_out(command: Parser, rows: str, out: str) -> None:
    command.add_argument("rows", type=Path, metavar=rows, help="CSV, xlsx, JSON or Parquet; paths start beside it")
    command.add_argument("--out", type=Path, required=True, metavar=out)


def _asking(command: Parser) -> None:
    """Add the flags for what the describer is asked, and what it is given to hear."""
    add = command.add_argument
    add("--question", default="", metavar="TEXT", help='in place of "What do you hear?"')
    add("--soundtrack", type=Path, metavar="FILE", help="use this file's sound in place of the clip's own")


def _selection(command: Parser) -> None:
    add = command.add_argument_group("rows").add_argument
    add("--images", type=Path, metavar="FOLDER", help="where the images are, if not beside the data")
    add("--where", type=_condition, action="append", default=[], metavar="COLUMN=VALUE", help="keep such rows")
    add("--metadata", type=Path, metavar="FILE", help="rows with more columns for each image, for --where")
    add("--limit", type=positive, metavar="N", help="keep only the first rows")


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not COLUMN=VALUE")
    return column_name(column), value.strip()
