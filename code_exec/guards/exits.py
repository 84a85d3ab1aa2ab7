"""Calls that would end the host or leave it at a prompt."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

from .patching import Patch
from .seat import Seat
from .shield import seats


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


def end_fork(error: BaseException | None) -> None:
    """End a process that the snippet forked, or it would go on as a second host."""
    status = error.code if isinstance(error, SystemExit) else error
    os._exit(status if isinstance(status, int) else int(status is not None))


if sys.platform != "win32":
    # A forked child is no part of the run. It has to be able to leave through `os._exit`.
    os.register_at_fork(after_in_child=seats.clear)

PATCHES = [
    Patch(os, "_exit", _exit),
    Patch(os, "abort", _abort),
    Patch(sys, "breakpointhook", _breakpoint),
]
