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

PROCESSORS = {"this processor": False, "held to AVX2 and float32": True}
AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    "SECOND_OPINION_DTYPE": "float32",
}
# Version 0.3.0 asks the chip itself about bfloat16. It would then emulate it, and seem far slower than it is on AVX2.
WITHOUT_BFLOAT16 = """
import runpy, sys, torch
torch.cpu._is_avx512_bf16_supported = lambda: False
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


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
    """Return the variables that select a version. Python keeps its bytecode, as in any installation by pip."""
    variables = os.environ | {"PYTHONPATH": str(version)}
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return variables


def run(version: Path, *arguments: str | Path, held_to_avx2: bool = False) -> Run:
    """Run a Python file with its arguments."""
    peak = 0.0
    command = [sys.executable, "-c", WITHOUT_BFLOAT16] if held_to_avx2 else [sys.executable]
    command += map(str, arguments)
    variables = environment(version) | (AVX2 if held_to_avx2 else {})
    with TemporaryFile("w+") as printed:
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=version, env=variables, stdout=printed) as process:
            while process.poll() is None:
                peak = max(peak, gigabytes(process.pid))
                time.sleep(POLL_SECONDS)
        seconds = time.perf_counter() - start
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        printed.seek(0)
        return Run(printed.read(), seconds, peak)


def gigabytes(pid: int) -> float:
    """Return the memory that a process has resident, or 0 once it has ended."""
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).memory_info().rss / 1e9
    return 0.0
