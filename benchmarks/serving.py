"""The real server: how soon it serves and responds, and the memory that it holds."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from urllib.request import urlopen

import psutil
from gradio_client import Client, handle_file

from benchmarks.timing import row
from core.media.image import read_image
from demo.examples import IMAGES, SOUNDS

APP = [str(Path(__file__).parents[1] / "app.py")]
EMPTY_APP = ["-c", "import gradio\nwith gradio.Blocks(analytics_enabled=False) as page: pass\npage.launch()"]
RUNS = 50


def starting(repeats: int) -> Iterator[str]:
    pairs = [(_seconds_to_serve(EMPTY_APP), _seconds_to_serve(APP)) for _ in range(repeats + 1)][1:]
    yield row("Serve the page, against an empty Gradio app", *zip(*pairs, strict=True))


def memory(_repeats: int) -> Iterator[str]:
    """Both tabs in turn on their defaults, each time with a photo that no cache has seen."""
    sizes, waits = [], []
    with (
        _server(APP) as (address, process),
        closing(Client(address, verbose=False)) as client,
        TemporaryDirectory() as folder,
    ):
        for number in range(RUNS):
            photo, file = read_image(IMAGES[number // 2 % len(IMAGES)].file), Path(folder, "photo.png")
            photo.crop((number, 0, *photo.size)).save(file)
            inputs = (
                [handle_file(file), "Describe the image."]
                if number % 2
                else [handle_file(SOUNDS[number // 2 % len(SOUNDS)].file)]
            )
            start, first = time.perf_counter(), None
            job = client.submit(*inputs, max_new_tokens=32, api_name="/dentist" if number % 2 else "/hear")
            while not job.done():
                sizes.append((number, process.memory_info().rss / 1e9))
                if first is None and job.outputs():
                    first = time.perf_counter() - start
                time.sleep(0.05)
            job.result()
            waits += [first] if first else []
    peaks = [f"{max(size for run, size in sizes if run // 10 == ten):.2f}" for ten in range(RUNS // 10)]
    yield f"\nPeak memory in each ten of {RUNS} runs: {', '.join(peaks)} GB."
    yield f"From the start of an upload to the first record: median {median(waits):.2f} s, at most {max(waits):.2f} s."


def _seconds_to_serve(arguments: list[str]) -> float:
    start = time.perf_counter()
    with _server(arguments):
        return time.perf_counter() - start


@contextmanager
def _server(arguments: list[str]) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    address, environment = f"http://127.0.0.1:{port}", os.environ | {"GRADIO_SERVER_PORT": port}
    with subprocess.Popen([sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            while not _answers(address):
                if process.poll() is not None:
                    raise ChildProcessError(f"The server ended before it served: {arguments}")
                time.sleep(0.02)
            yield address, psutil.Process(process.pid)
        finally:
            process.kill()


def _answers(address: str) -> bool:
    with suppress(OSError), urlopen(address):
        return True
    return False
