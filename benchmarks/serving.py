"""Measure the real server: how soon it serves, its memory with both tabs in use, and how it bears a crowd."""

import re
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import httpx
from gradio_client import Client, handle_file
from gradio_client.utils import QueueError
from openpyxl import Workbook

from benchmarks.timing import row, seconds
from benchmarks.versions import EXAMPLES, HERE, POLL_SECONDS, PROBES, Plan, environment, gigabytes, run
from core.models import defaults
from core.models.inventory import is_cached

APP = ["app.py"]
EMPTY_APP = ["-c", "import gradio\nwith gradio.Blocks(analytics_enabled=False) as page: pass\npage.launch()"]
CLIPS = ("cat_over_drums.mp4", "launch.mp4")
PHOTOS = ("coffee.jpg", "astronaut.jpg")
LAPS = 3
CROWD = 64
HUGE_ROWS = 100_000


@dataclass(frozen=True)
class Server:
    """This is a running server, with the seconds that it took to start."""

    address: str
    pid: int
    seconds: float


def starting(plan: Plan) -> Iterator[str]:
    laps = [(_seconds_to_serve(EMPTY_APP), _seconds_to_serve(APP)) for _ in range(plan.repeats)]
    yield row("Serve the page, against an empty Gradio app", *zip(*laps, strict=True))


def memory(plan: Plan) -> Iterator[str]:
    """Measure the peak memory of both tabs in turn, on their default models."""
    requests: list[tuple[str, Path, list[str]]] = []
    for clip, photo in zip(CLIPS, PHOTOS, strict=True):
        requests.append(("/hear", EXAMPLES / clip, []))
        requests.append(("/dentist", EXAMPLES / photo, ["Describe this image in detail."]))
    listeners = _listeners(plan.scratch)
    peak = 0.0
    with (
        _serving(APP, SECOND_OPINION_LISTENERS=",".join(listeners)) as server,
        closing(Client(server.address, verbose=False)) as client,
    ):
        for route, file, words in requests:
            job = client.submit(handle_file(file), *words, api_name=route)
            while not job.done():
                peak = max(peak, gigabytes(server.pid))
                time.sleep(POLL_SECONDS)
            job.result()
            if failed := [spec for spec, result in job.outputs()[-1].get("listeners", {}).items() if "error" in result]:
                raise ChildProcessError(f"These listeners did not run: {failed}")
    yield row(f"The server's peak memory over {len(requests)} checks, in both tabs", [peak], unit="GB")


def load(plan: Plan) -> Iterator[str]:
    """Time the refusal of a huge batch, and a check of sound: alone, beside a description, and from a crowd at once."""
    with _serving(APP) as server, closing(Client(server.address, verbose=False)) as client:
        yield from _refusals(server.address, plan.scratch)
        hear = partial(_hear, client, "I hear drums and a dog barking.")
        hear()  # the models load
        alone = [seconds(hear) for _ in range(LAPS)]
        describing = client.submit(
            handle_file(EXAMPLES / PHOTOS[0]), "Describe this image in detail.", api_name="/dentist"
        )
        while not (describing.done() or any(record["original"] for record in describing.outputs())):
            time.sleep(POLL_SECONDS)
        beside = [seconds(hear) for _ in range(LAPS)]
        if describing.done():
            raise ChildProcessError("The description ended before the checks beside it did.")
        describing.cancel()
        yield row("A sound check beside a running description, against alone", alone, beside)

        with ThreadPoolExecutor(CROWD) as pool:
            served = sum(pool.map(partial(_is_served, server.address), range(CROWD)))
        yield f"| {CROWD} clients at once | | {served} got their own result, and {CROWD - served} a full queue | | 1 |"


def _refusals(address: str, scratch: Path) -> Iterator[str]:
    rows = [("media", "answer"), *((f"{number}.wav", f"I hear {number} dogs.") for number in range(HUGE_ROWS))]
    (scratch / "huge.csv").write_text("".join(f"{media},{answer}\n" for media, answer in rows))
    workbook = Workbook()
    for cells in rows:
        workbook.active.append(cells)
    workbook.save(scratch / "huge.xlsx")
    with httpx.Client(base_url=address, timeout=120) as http:
        config = http.get("/config").json()
        for file in (scratch / "huge.csv", scratch / "huge.xlsx"):
            laps = [seconds(partial(_be_refused, http, config, file)) for _ in range(LAPS)]
            yield row(f"Upload and refuse a batch of {HUGE_ROWS:,} rows, as {file.suffix}", laps)


def _be_refused(http: httpx.Client, config: dict[str, Any], file: Path) -> None:
    """Upload a file to the Batches tab and press Run, with the requests that a browser would make."""
    (path,) = http.post("/gradio_api/upload", files={"files": (file.name, file.read_bytes())}).json()
    values = {part["id"]: part["props"].get("value") for part in config["components"]}
    (upload,) = (part["id"] for part in config["components"] if part["props"].get("elem_id") == "batches-file")
    values[upload] = [{"path": path, "meta": {"_type": "gradio.FileData"}}]
    run = next(event for event in config["dependencies"] if upload in event["inputs"])
    session = {"session_hash": uuid4().hex}
    request = {"fn_index": run["id"], "data": [values[part] for part in run["inputs"]], **session}
    http.post("/gradio_api/queue/join", json=request)
    with http.stream("GET", "/gradio_api/queue/data", params=session) as events:
        reply = next(line for line in events.iter_lines() if "process_completed" in line)
    if "more than 500 rows" not in reply:
        raise ChildProcessError(f"{file.name} was not refused for its rows: {reply}")


def _hear(client: Client, answer: str) -> str:
    """Check an answer, and return the answer that the record is of."""
    return str(client.predict(handle_file(EXAMPLES / CLIPS[0]), answer, api_name="/hear")["answer"])


def _is_served(address: str, number: int) -> bool:
    """Return False if it was told that the queue is full. Any other failure, or another's result, is raised."""
    answer = f"I hear {number} drums."
    with closing(Client(address, verbose=False)) as client:
        try:
            if _hear(client, answer) != answer:
                raise ChildProcessError(f"Client {number} got another's result.")
        except QueueError:
            return False
    return True


def _listeners(scratch: Path) -> list[str]:
    """Return the defaults. Where MS-CLAP has not been downloaded, random weights stand in for it."""
    if is_cached("ms-clap"):
        return list(defaults.LISTENERS)
    file = scratch / "random.pth"
    run(HERE, PROBES / "random_clap.py", file)
    return [f"{spec}:{file}" if spec == "ms-clap" else spec for spec in defaults.LISTENERS]


def _seconds_to_serve(arguments: list[str]) -> float:
    with _serving(arguments) as server:
        return server.seconds


@contextmanager
def _serving(arguments: list[str], **variables: str) -> Iterator[Server]:
    """Start a Gradio app on a free port, and wait for it to print its address."""
    start = time.perf_counter()
    command = [sys.executable, "-u", *arguments]
    variables = environment(HERE) | {"GRADIO_SERVER_PORT": str(_free_port())} | variables
    with subprocess.Popen(command, cwd=HERE, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stdout or ():
                if address := re.search(r"http://\S+", line):
                    yield Server(address[0], process.pid, time.perf_counter() - start)
                    return
            raise ChildProcessError(f"The server ended before it served: {arguments}")
        finally:
            process.kill()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
