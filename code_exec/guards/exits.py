"""Calls that would end the host, crash it or leave it at a prompt."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable

from .. import settings
from .patching import Patch
from .seat import Seat
from .shield import seats

# One level of recursion through C, with a sort key as the worst case found, takes up to this much.
_BYTES_PER_LEVEL = 2_700


def _exit(seat: Seat, exit_now: Callable[[int], None], status: int) -> None:
    if seat.shields:
        exit_now(status)
    raise SystemExit(f"os._exit({status}) would have ended the host")


def _abort(seat: Seat, abort: Callable[[], None]) -> None:
    if seat.shields:
        abort()
    raise SystemExit("os.abort() would have ended the host")


def _breakpoint(seat: Seat, hook: object, /, *args: object, **kwargs: object) -> None:
    seat.guard.logs.add("warning", "breakpoint() was skipped: a snippet has no console.")


def _set_recursion_limit(seat: Seat, set_limit: Callable[[int], None], limit: int) -> None:
    cap = settings.max_recursion_limit
    if cap and isinstance(limit, int):
        # The limit is all that keeps C code from overflowing the stack, which ends the process.
        limit = min(limit, cap, max(_stack_bytes() // _BYTES_PER_LEVEL, sys.getrecursionlimit()))
    set_limit(limit)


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


if sys.platform != "win32":
    # A forked child is no part of the run. It has to be able to leave through `os._exit`.
    os.register_at_fork(after_in_child=seats.clear)

PATCHES = [
    Patch(os, "_exit", _exit),
    Patch(os, "abort", _abort),
    Patch(sys, "breakpointhook", _breakpoint),
    Patch(sys, "setrecursionlimit", _set_recursion_limit),
]
