"""The command that writes a report."""

from argparse import Namespace

from core.cli.terminal import Output
from core.render.report import EMBED_MB, write_report


def write(arguments: Namespace) -> Output:
    summary = write_report(arguments.saved, arguments.out, arguments.by, getattr(arguments, "embed_mb", EMBED_MB))
    return Output(summary.figures, [summary.text])
