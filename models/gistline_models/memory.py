"""Tells glibc what to do with freed memory. Elsewhere this does nothing."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
LARGEST_TENSOR = 2**24
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    """glibc returns each large tensor to the system, and the next step faults it back in."""
    if _GLIBC:
        for setting in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            _GLIBC.mallopt(setting, 2**30)


def reuse_freed_memory() -> None:
    """Spares each call of a graph from faulting its tensors back in, which can triple its time.

    glibc keeps up to twice the largest block that was freed so far. Unlike `mallopt`, this
    overrides no setting of the program that imports gistline.
    """
    bytes(LARGEST_TENSOR)


def return_freed_memory() -> None:
    """Batches of changing shapes, and models that are let go, leave large holes in the heap."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
