"""A recursion limit that the thread's stack can bear. Overflowing it would end the process."""

from __future__ import annotations

import ctypes
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from .. import settings
from .guard import Guard
from .patching import Patch
from .seat import Seat

# The stack that one level of recursion through C code can take. Sorting takes by far the most,
# 5 kB for each call of a key, which counts as two levels before Python 3.12.
_LEVEL_BYTES = 1_000
_SORTING_LEVEL_BYTES = 2_900 if sys.version_info < (3, 12) else 5_800

_thread = threading.local()


def make_room_for_sorting(guard: Guard) -> None:
    """Lower the limit where even the default is too much, as in python.exe's 2 MB."""
    if settings.max_recursion_limit and (most := _bearable(guard)) < sys.getrecursionlimit():
        with suppress(RecursionError):
            sys.setrecursionlimit(most)


def _set_limit(seat: Seat, set_limit: Callable[[int], None], limit: int) -> None:
    if (cap := settings.max_recursion_limit) and isinstance(limit, int):
        limit = min(limit, cap, max(_bearable(seat.guard), sys.getrecursionlimit()))
    set_limit(limit)


def _bearable(guard: Guard) -> int:
    if not hasattr(_thread, "stack_bytes"):
        _thread.stack_bytes = _stack_bytes() or sys.maxsize
    sorts = any("stack" in unit.needs for unit in list(guard.units.values()))
    return int(_thread.stack_bytes // (_SORTING_LEVEL_BYTES if sorts else _LEVEL_BYTES))


def _stack_bytes() -> int:
    """Return the size of the calling thread's stack."""
    size = ctypes.c_size_t()
    if sys.platform == "win32":
        low = ctypes.c_size_t()
        ctypes.WinDLL("kernel32").GetCurrentThreadStackLimits(ctypes.byref(low), ctypes.byref(size))
        return size.value - low.value
    libc = ctypes.CDLL(None)
    libc.pthread_self.restype = ctypes.c_void_p
    thread = ctypes.c_void_p(libc.pthread_self())
    if sys.platform == "darwin":
        return int(libc.pthread_get_stacksize_np(thread))
    attributes = ctypes.create_string_buffer(256)
    if not libc.pthread_getattr_np(thread, attributes):
        libc.pthread_attr_getstacksize(attributes, ctypes.byref(size))
        libc.pthread_attr_destroy(attributes)
    return size.value


PATCHES = [Patch(sys, "setrecursionlimit", _set_limit)]
