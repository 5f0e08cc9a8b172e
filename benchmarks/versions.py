"""Run a program under this version of the product, or under an earlier one, and watch its time and memory."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import psutil

HERE = Path(__file__).parents[1]
PROBES = HERE / "benchmarks" / "probes"
EXAMPLES = HERE / "assets" / "examples"
POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Plan:
    """What every part of the benchmark is told."""

    earlier: Path | None
    """A checkout of the version to measure beside this one."""
    repeats: int
    scratch: Path
    sounds: list[Path]
    """Long files to judge, in place of the examples repeated."""

    @property
    def versions(self) -> list[Path]:
        return [self.earlier, HERE] if self.earlier else [HERE]


@dataclass(frozen=True)
class Run:
    """A program that has ended well."""

    printed: str
    seconds: float
    peak_gb: float


def environment(version: Path) -> dict[str, str]:
    """Python keeps its bytecode, as it does in any installation by pip."""
    variables = os.environ | {"PYTHONPATH": str(version)}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return variables


def run(version: Path, *arguments: str | Path) -> Run:
    """Run Python with these arguments."""
    peak = 0.0
    command = [sys.executable, *map(str, arguments)]
    with TemporaryFile("w+") as printed:
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=version, env=environment(version), stdout=printed) as process:
            while process.poll() is None:
                peak = max(peak, gigabytes(process.pid))
                time.sleep(POLL_SECONDS)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        printed.seek(0)
        return Run(printed.read(), seconds, peak)


def gigabytes(pid: int) -> float:
    """The memory that a process has resident, or 0 once it has ended."""
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).memory_info().rss / 1e9
    return 0.0
