"""What this machine has: a GPU that works, and memory, which is given back to it when a model is freed."""

import ctypes
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

from core.errors import gist

CGROUP_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h
LARGEST_BLOCK = 32 * 2**20  # bytes; the most that glibc lets come from its heap
SPARE_HEAP = 256 * 2**20  # bytes
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def chosen_device() -> str:
    return os.environ.get("SECOND_OPINION_DEVICE", "").strip().lower()


@cache
def gpu_fault() -> str:
    """Return what to tell a user whose GPU is there and does not work, as when it is older than torch's kernels."""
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


def memory_gb() -> float:
    """Return the host's memory, or a container's share of it."""
    return min(psutil.virtual_memory().total / 1e9, _container_gb())


def free_memory_gb() -> float:
    left_in_container = _container_gb() - psutil.Process().memory_info().rss / 1e9
    return min(psutil.virtual_memory().available / 1e9, left_in_container)


def share_heap() -> None:
    """Give all threads one heap, so that the memory that one run frees is of use to the next."""
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)


def keep_heap() -> None:
    """Keep what one layer of a network frees for the next. To map it anew each time takes a fifth of a check."""
    if _glibc:
        _glibc.mallopt(M_MMAP_THRESHOLD, LARGEST_BLOCK)
        _glibc.mallopt(M_TRIM_THRESHOLD, SPARE_HEAP)


def trim_heap() -> None:
    """Give back the gaps between live blocks. Loading a model leaves hundreds of megabytes of them."""
    if _glibc:
        _glibc.malloc_trim(0)


@contextmanager
def collection_paused() -> Iterator[None]:
    """Pause the garbage collector, which would scan again and again the million objects that importing torch makes."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _container_gb() -> float:
    for file in CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # it holds "max" where there is no limit
            return int(file.read_text()) / 1e9
    return float("inf")
