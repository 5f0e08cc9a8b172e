"""The `second-opinion` command."""

import gc
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stdout
from pkgutil import resolve_name

from core import records
from core.cli.arguments import parse
from core.cli.terminal import Output, say, summary_lines
from core.errors import InputError, SecondOpinionError

INTERRUPTED = 130  # as shells report Ctrl-C
YOUNG_OBJECTS = 100_000  # between collections; at Python's 700, importing torch and transformers causes thousands
QUIET_LIBRARIES = {
    "TRANSFORMERS_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. Without `argv`, the process is the command's own."""
    for name, value in QUIET_LIBRARIES.items():
        os.environ.setdefault(name, value)
    if argv is not None:
        return _status_of(argv)
    gc.set_threshold(YOUNG_OBJECTS)
    sys.modules["wandb"] = None  # type: ignore[assignment]  # timm spends a second importing it, only to log training
    status = _status_of(sys.argv[1:])
    gc.freeze()  # or the exit would search all that was imported for garbage
    return status


def serve(_: Namespace) -> None:
    """Serve the page. It is named and not imported, so that nothing in `core` depends on it."""
    resolve_name("demo.server:serve")()


def _status_of(argv: Sequence[str]) -> int:
    try:
        _run(parse(argv))
    except SecondOpinionError as error:
        say(str(error), sys.stderr)
        return error.exit_status
    except OSError as error:
        say(f"Could not use {error.filename or 'a file or port'}: {error.strerror or error}.", sys.stderr)
        return InputError.exit_status
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def _run(arguments: Namespace) -> None:
    # With --json, nothing that a library prints may get into the record.
    with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
        output = resolve_name(arguments.run)(arguments)
    if output is None:
        return
    if not isinstance(output, Output):
        output = Output(output, summary_lines(output))
    if arguments.json:
        sys.stdout.write(records.to_json(output.record))
    else:
        say("\n".join(output.lines))
    if output.failure:
        raise SecondOpinionError(output.failure)
