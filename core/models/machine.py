"""What this machine has: a GPU that works, and the memory that this process may use."""

import os
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path

from core.errors import gist

ZERO_GPU_GB = 48
CGROUP_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def chosen_device() -> str:
    return os.environ.get("SECOND_OPINION_DEVICE", "").strip().lower()


@cache
def gpu_fault() -> str:
    """What to tell a user whose GPU is there and does not work, as when it is older than torch's kernels."""
    import torch

    if chosen_device() or on_zero_gpu():  # ZeroGPU has a GPU only during a request
        return ""
    for kind, is_there in (("cuda", torch.cuda.is_available), ("mps", torch.backends.mps.is_available)):
        if is_there():
            try:
                square = torch.ones(2, 2, device=kind)
                (square @ square).sum().item()
            except (RuntimeError, AssertionError) as error:  # a build without CUDA raises the second
                return f"The GPU failed a trial ({gist(error)}), so the models run on the CPU."
    return ""


@cache
def gpu_gb() -> float:
    """Memory on a CUDA device that works. Without NVIDIA's driver, torch is not even imported."""
    if on_zero_gpu():
        return ZERO_GPU_GB
    if not shutil.which("nvidia-smi"):
        return 0
    import torch

    from core.models.device import device

    if device().type != "cuda":
        return 0
    return float(torch.cuda.get_device_properties(device()).total_memory / 1e9)


def memory_gb() -> float:
    """psutil reports the host's, of which a container has only a share."""
    import psutil

    return min(psutil.virtual_memory().total / 1e9, _container_gb())


def free_memory_gb() -> float:
    import psutil

    left_in_container = _container_gb() - psutil.Process().memory_info().rss / 1e9
    return min(psutil.virtual_memory().available / 1e9, left_in_container)


def _container_gb() -> float:
    for file in CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # it holds "max" where there is no limit
            return int(file.read_text()) / 1e9
    return float("inf")
