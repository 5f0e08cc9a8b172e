"""The command that asks a model questions whose answers are known."""

import sys
from argparse import Namespace

from core.cli import terminal
from core.cli.checks import run_to_end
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
    reused = run_to_end(probe.run(out), out).reused
    terminal.say(f"Of {len(probe.rows)} files, {reused} were reused from an earlier run.", sys.stderr)
    results = ProbeResults.read([out])
    return Output(results.figures(reused=reused), results.lines())
