"""The commands that run a check, on one answer or on many rows."""

import sys
from argparse import Namespace
from collections.abc import Generator
from pathlib import Path

from core.batch.checks import Batch, shortfall
from core.batch.jobs import Progress, finish
from core.checks import follow
from core.cli.options import destination, settings_of
from core.cli.terminal import Output, say
from core.media.limits import require_file
from core.records import Figures, summary
from core.render.terminal import lines
from core.steps import Loading


def one(arguments: Namespace) -> Output:
    """Check one answer. Someone who is watching is told what they are waiting for."""
    settings = settings_of(arguments.settings, arguments)
    for step, record in follow(arguments.media, arguments.question, arguments.answer, settings, arguments.soundtrack):  # noqa: B007
        if isinstance(step, Loading) and sys.stderr.isatty():
            say(f"Loading {step.spec}…", sys.stderr)
    return Output(record, lines(record, arguments.verbose), record.get("error") or shortfall(record))


def many(arguments: Namespace) -> Figures:
    """Check a file of rows."""
    out = arguments.out
    batch = Batch.read(
        arguments.rows,
        settings_of(arguments.settings, arguments),
        answer_column=arguments.answer_column,
        out=destination(arguments),
        run_name=arguments.run_name,
        media_column=arguments.media_column,
        media_dir=arguments.media_dir,
        questions=arguments.questions,
    )
    if arguments.question:
        batch = batch.filled("question", arguments.question)
    if arguments.soundtrack:
        batch = batch.filled("soundtrack", str(require_file(arguments.soundtrack, "a soundtrack")))
    if arguments.captions:
        batch = batch.with_captions(arguments.captions)
    say(batch.note)
    sys.stdout.flush()  # before the progress bar, where both go to one log
    last = run_to_end(batch.run(out), out)
    figures = batch.summary(out)
    if figures["failed"]:
        say(f"Each failed row has its `error` in {out}. The same command tries them again.", sys.stderr)
    return summary(**figures, reused=last.reused, **last.spent)


def run_to_end(steps: Generator[Progress, None, None], out: Path) -> Progress:
    """Run a batch or a probe. Someone who stops it is told how to go on."""
    try:
        return finish(steps)
    except KeyboardInterrupt:
        say(f"\nStopped. The finished rows are in {out}, and the same command does the rest.", sys.stderr)
        raise
