"""The `eval` commands."""

import hashlib
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from core import __version__, records
from core.cli import terminal
from core.cli.options import destination, settings_of
from core.evaluation import ablation as ablation_benchmark
from core.evaluation import captions as captions_benchmark
from core.evaluation import chair as chair_benchmark
from core.evaluation import details as details_benchmark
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
    return _on_images(pope_benchmark.evaluate, arguments, arguments.repeats)


def chair(arguments: Namespace) -> Figures:
    return _on_images(chair_benchmark.evaluate, arguments, arguments.synonyms, arguments.captions, arguments.plant)


def captions(arguments: Namespace) -> Figures:
    return _on_images(captions_benchmark.evaluate, arguments, arguments.plant)


def details(arguments: Namespace) -> Figures:
    return _on_images(details_benchmark.evaluate, arguments)


def facts(arguments: Namespace) -> Figures:
    return _on_images(facts_benchmark.evaluate, arguments)


def mmbench(arguments: Namespace) -> Figures:
    return _on_images(mmbench_benchmark.evaluate, arguments)


def ablation(arguments: Namespace) -> Figures:
    return _on_images(ablation_benchmark.evaluate, arguments)


def qa90(arguments: Namespace) -> Figures:
    return _on_images(qa90_benchmark.evaluate, arguments, arguments.scorer)


def questions(arguments: Namespace) -> Figures:
    return _on_images(questions_benchmark.evaluate, arguments)


def _on_images(evaluate: Callable[..., Figures], arguments: Namespace, *options: object) -> Figures:
    data = dataset(arguments, _out(arguments))
    return _summary(arguments, evaluate(data, settings_of(ImageSettings, arguments), *options))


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
