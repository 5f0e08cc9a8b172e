"""The `second-opinion` command."""

import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pkgutil import resolve_name

from core import records
from core.cli import terminal
from core.cli.arguments import parse
from core.errors import InputError, SecondOpinionError

INTERRUPTED = 130
QUIET_LIBRARIES = {
    "TRANSFORMERS_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    os.environ.update(QUIET_LIBRARIES | dict(os.environ))
    try:
        arguments = parse(sys.argv[1:] if argv is None else argv)
        # With --json, nothing that a library prints may get into the record.
        with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
            result = resolve_name(arguments.run)(arguments)
    except SecondOpinionError as error:
        terminal.say(str(error), sys.stderr)
        return error.exit_status
    except OSError as error:
        terminal.say(f"Could not use {error.filename or 'a file or port'}: {error.strerror or error}.", sys.stderr)
        return InputError.exit_status
    except KeyboardInterrupt:
        return INTERRUPTED
    if arguments.json:
        sys.stdout.write(records.to_json(result))
    elif result:
        terminal.show(result)
    if result and "error" in result:
        terminal.say(result["error"], sys.stderr)
        return SecondOpinionError.exit_status
    return 0
