"""Memory housekeeping. The calls to glibc, which would hold on to freed memory, do nothing with another C library."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

M_ARENA_MAX = -8  # from malloc.h

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_between_threads() -> None:
    """Give all threads one heap, so that the memory that one run frees is of use to the next."""
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)


def trim() -> None:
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
