"""Run a real server on loopback for the length of a test."""

import os
import re
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.support.needs import ROOT

START_SECONDS = 300


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, port=None, cwd=ROOT, **variables):
    """Yields the address. Without a `port`, the command is taken to serve the page, and to say where."""
    variables["GRADIO_SERVER_PORT"] = port or free_port()
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    with (
        TemporaryDirectory() as folder,
        Path(folder, "log").open("w") as log,
        subprocess.Popen(command, cwd=cwd, env=environment, stdout=log, stderr=log) as process,
    ):
        printed = partial(Path(log.name).read_text, errors="replace")
        try:
            yield _await(process, partial(_listening, port) if port else lambda: _reported(printed()))
        finally:
            _end(process)
            print(printed())


def _end(process):
    """Its children go first, such as ZeroGPU's workers, which would outlive it."""
    with suppress(psutil.NoSuchProcess):
        children = psutil.Process(process.pid).children(recursive=True)
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        psutil.wait_procs(children, timeout=10)
    process.kill()


def _await(process, find_address):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if address := find_address():
            return address
        time.sleep(0.1)
    raise RuntimeError("The server did not start.")


def _reported(printed):
    line = re.search(r"Running on local URL: +(http://127\.0\.0\.1:\d+)\s", printed)
    return line and line[1]


def _listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return f"http://127.0.0.1:{port}"
    return None
