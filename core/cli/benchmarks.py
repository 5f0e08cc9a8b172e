"""The commands that score a model or a method: `eval` and `probe`."""

import hashlib
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from core import __version__
from core.cli.checks import run_to_end
from core.cli.options import destination, settings_of
from core.cli.terminal import Output, say
from core.evaluation import captions, chair, mmbench, pope, qa90, questions, sentences
from core.evaluation.datasets import Dataset
from core.evaluation.probe import Probe
from core.hearing.training.labels import label_rows
from core.options import ImageSettings, SoundSettings
from core.records import Figures, fingerprint, summary
from core.report.probes import ProbeResults

RESULTS = Path("second-opinion-results")
# Each benchmark of images, with the arguments that it takes after its data and its settings.
OF_IMAGES: dict[str, tuple[Callable[..., Figures], list[str]]] = {
    "ablation": (mmbench.evaluate_ablation, []),
    "captions": (captions.evaluate_captions, ["plant"]),
    "chair": (chair.evaluate, ["synonyms", "captions", "plant"]),
    "details": (captions.evaluate_pairs, []),
    "facts": (captions.evaluate_facts, []),
    "mmbench": (mmbench.evaluate, []),
    "pope": (pope.evaluate, ["repeats"]),
    "qa90": (qa90.evaluate, ["scorer"]),
    "questions": (questions.evaluate, []),
}


def run(arguments: Namespace) -> Figures:
    out = _out(arguments)
    if arguments.benchmark == "sentences":
        rows = label_rows(arguments.rows, arguments.split)
        figures = sentences.evaluate(rows, out, settings_of(SoundSettings, arguments), arguments.shuffle)
    else:
        evaluate, names = OF_IMAGES[arguments.benchmark]
        options = [getattr(arguments, name) for name in names]
        figures = evaluate(dataset(arguments, out), settings_of(ImageSettings, arguments), *options)
    say(f"Every record is in {out}.", sys.stderr)
    return summary(benchmark=arguments.benchmark, **figures)


def _out(arguments: Namespace) -> Path:
    """Return the file of results. Without --out it is named after the command, so the same command resumes it."""
    if arguments.out:
        return destination(arguments)
    options = {name: value for name, value in sorted(vars(arguments).items()) if name not in ("json", "limit")}
    files = [fingerprint(value) for value in options.values() if isinstance(value, Path) and value.is_file()]
    digest = hashlib.sha256(repr((__version__, options, files)).encode()).hexdigest()[:8]
    return RESULTS / f"{arguments.benchmark}-{digest}.jsonl"


def dataset(arguments: Namespace, out: Path | None = None) -> Dataset:
    return Dataset(arguments.rows, arguments.images, arguments.where, arguments.metadata, arguments.limit, out)


def probe(arguments: Namespace) -> Output:
    plan = Probe.read(arguments.rows, settings_of(arguments.settings, arguments))
    out = destination(arguments)
    say(plan.note, sys.stderr)
    reused = run_to_end(plan.run(out), out).reused
    say(f"Of {len(plan.rows)} files, {reused} were reused from an earlier run.", sys.stderr)
    results = ProbeResults.read([out])
    return Output(results.figures(reused=reused), results.lines())
