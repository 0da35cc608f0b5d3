"""Gives freed memory back to the system. glibc would keep each process at the size of its largest job."""

import ctypes
import sys

_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def trim() -> None:
    if _trim:
        _trim(0)
