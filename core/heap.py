"""Keep glibc from holding on to freed memory. With another C library these do nothing."""

import ctypes
import platform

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
