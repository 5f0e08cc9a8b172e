"""Run a real server on loopback for the length of a test."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile

from tests.support.needs import ROOT

START_SECONDS = 300


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, port=None, cwd=ROOT, **variables):
    """Yields the address. Without a `port`, the command is taken to serve the page."""
    port = port or free_port()
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port)} | {name: str(v) for name, v in variables.items()}
    with (
        TemporaryFile("w+") as log,
        subprocess.Popen(command, cwd=cwd, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            _await(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
            log.seek(0)
            print(log.read())


def _await(port, process):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise RuntimeError("The server did not start.")
