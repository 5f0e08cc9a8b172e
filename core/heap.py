"""Memory housekeeping. The calls to glibc, which would hold on to freed memory, do nothing with another C library."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

M_ARENA_MAX = -8  # from malloc.h

_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def share_between_threads() -> None:
    """Each thread would get its own heap, where memory that one run freed is of no use to the next."""
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)


def trim() -> None:
    """Give back the gaps between live blocks. Loading a model leaves hundreds of megabytes of them."""
    if _glibc:
        _glibc.malloc_trim(0)


@contextmanager
def collection_paused() -> Iterator[None]:
    """Importing torch and transformers makes a million lasting objects, which the collector would scan many times."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
