"""The `eval` commands."""

import hashlib
import sys
from argparse import Namespace
from pathlib import Path

from core import __version__, records
from core.cli import terminal
from core.cli.options import destination, settings_of
from core.evaluation import captions as captions_benchmark
from core.evaluation import chair as chair_benchmark
from core.evaluation import facts as facts_benchmark
from core.evaluation import mmbench as mmbench_benchmark
from core.evaluation import pope as pope_benchmark
from core.evaluation import qa90 as qa90_benchmark
from core.evaluation import questions as questions_benchmark
from core.evaluation import sentences as sentences_benchmark
from core.evaluation.datasets import Dataset
from core.hearing.training.labels import label_rows
from core.options import ImageSettings, SoundSettings
from core.records import Figures

RESULTS = Path("second-opinion-results")


def sentences(arguments: Namespace) -> Figures:
    rows = label_rows(arguments.rows, arguments.split)
    settings = settings_of(SoundSettings, arguments)
    return _summary(arguments, sentences_benchmark.evaluate(rows, _out(arguments), settings, arguments.shuffle))


def pope(arguments: Namespace) -> Figures:
    return _summary(
        arguments, pope_benchmark.evaluate(_data(arguments), settings_of(ImageSettings, arguments), arguments.repeats)
    )


def chair(arguments: Namespace) -> Figures:
    figures = chair_benchmark.evaluate(
        _data(arguments), settings_of(ImageSettings, arguments), arguments.synonyms, arguments.captions, arguments.plant
    )
    return _summary(arguments, figures)


def captions(arguments: Namespace) -> Figures:
    return _summary(
        arguments, captions_benchmark.evaluate(_data(arguments), settings_of(ImageSettings, arguments), arguments.plant)
    )


def facts(arguments: Namespace) -> Figures:
    return _summary(arguments, facts_benchmark.evaluate(_data(arguments), settings_of(ImageSettings, arguments)))


def mmbench(arguments: Namespace) -> Figures:
    return _summary(arguments, mmbench_benchmark.evaluate(_data(arguments), settings_of(ImageSettings, arguments)))


def qa90(arguments: Namespace) -> Figures:
    return _summary(
        arguments, qa90_benchmark.evaluate(_data(arguments), settings_of(ImageSettings, arguments), arguments.judge)
    )


def questions(arguments: Namespace) -> Figures:
    return _summary(arguments, questions_benchmark.evaluate(_data(arguments), settings_of(ImageSettings, arguments)))


def _data(arguments: Namespace) -> Dataset:
    return dataset(arguments, _out(arguments))


def _out(arguments: Namespace) -> Path:
    """Without --out, the file is named after the command and its files, so the same command resumes it."""
    if arguments.out:
        return destination(arguments)
    options = {name: value for name, value in sorted(vars(arguments).items()) if name not in ("json", "limit")}
    files = [records.fingerprint(value) for value in options.values() if isinstance(value, Path) and value.is_file()]
    digest = hashlib.sha256(repr((__version__, options, files)).encode()).hexdigest()[:8]
    return RESULTS / f"{arguments.benchmark}-{digest}.jsonl"


def _summary(arguments: Namespace, figures: Figures) -> Figures:
    terminal.say(f"Every record is in {_out(arguments)}.", sys.stderr)
    return records.summary(benchmark=arguments.benchmark, **figures)


def dataset(arguments: Namespace, out: Path | None = None) -> Dataset:
    return Dataset(arguments.rows, arguments.images, arguments.where, arguments.metadata, arguments.limit, out)
