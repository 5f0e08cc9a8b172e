"""The command that asks a model questions whose answers are known."""

import sys
from argparse import Namespace
from collections import deque
from contextlib import closing

from core.batch.jobs import progress_bar
from core.cli import terminal
from core.cli.options import destination, settings_of
from core.cli.terminal import Output
from core.evaluation.probe import Probe
from core.options import ImageSettings, SoundSettings
from core.report.probes import ProbeResults


def run(arguments: Namespace) -> Output:
    settings = (
        settings_of(SoundSettings, arguments) if arguments.method == "hear" else settings_of(ImageSettings, arguments)
    )
    probe = Probe.read(arguments.rows, settings)
    out = destination(arguments)
    terminal.say(probe.note, sys.stderr)
    try:
        with closing(probe.run(out)) as steps:
            deque(progress_bar(steps, next(steps).total), maxlen=0)
    except KeyboardInterrupt:
        terminal.say(f"\nStopped. The finished files are in {out}, and the same command does the rest.", sys.stderr)
        raise
    results = ProbeResults.read([out])
    return Output(results.figures(), results.lines())
