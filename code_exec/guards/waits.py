"""Blocking calls, cut into slices with a look at the guard between them."""

from __future__ import annotations

import math
import select
import selectors
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from time import monotonic
from typing import Any

from .patching import Patch
from .places import module_of
from .pools import notice_pool
from .seat import Seat
from .shield import current_seat

_SLICE = 0.005
_Original = Callable[..., Any]


def slices(seat: Seat, timeout: float | None) -> Iterator[float]:
    """Yield how long to block next: at least once, and then until the timeout is used up."""
    left = math.inf if timeout is None else timeout
    end = monotonic() + left
    # The first slice is free, so a hand-over inside a library is not torn. With no time at all
    # it is a poll, or a value for the original to refuse.
    yield _SLICE if left > _SLICE else left
    while (left := end - monotonic()) > 0:
        seat.check()
        yield min(left, _SLICE)


def _sleep(seat: Seat, sleep: _Original, seconds: float) -> None:
    if not hasattr(seconds, "__float__"):
        sleep(seconds)
    for pause in slices(seat, float(seconds)):
        sleep(pause)


class _SlicedLock:
    def __init__(self, lock: Any) -> None:
        self.__wrapped__ = lock
        self.release = lock.release

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        acquire: Callable[..., bool] = self.__wrapped__.acquire
        seat = current_seat()
        if seat is None or not blocking:
            return acquire(blocking, timeout)
        pauses = slices(seat, None if timeout == -1 else timeout)
        return acquire(False) or any(acquire(True, pause) for pause in pauses)

    __enter__ = acquire

    def __exit__(self, *exception: object) -> None:
        self.release()

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def _authors_lock(seat: Seat, create: _Original) -> Any:
    caller = sys._getframe(2)
    notice_pool(seat, caller)
    if caller.f_code is threading.Condition.__init__.__code__:  # It makes its own lock.
        caller = sys._getframe(3)
    return _SlicedLock(create()) if seat.guard.is_authors(caller) else create()


def _waiter_lock(seat: Seat, create: _Original) -> Any:
    """`Condition.wait` blocks on a new lock; Event, Queue, Semaphore and Future all use that."""
    return _SlicedLock(create())


def _join(seat: Seat, join: _Original, thread: Any, timeout: float | None = None) -> None:
    for pause in slices(seat, timeout):
        join(thread, pause)
        if not thread.is_alive():
            return


def _selector(seat: Seat, poll: _Original, selector: Any, timeout: float | None = None) -> Any:
    return next(filter(None, (poll(selector, pause) for pause in slices(seat, timeout))), [])


def _select(seat: Seat, poll: _Original, *arguments: Any) -> Any:
    timeout = arguments[3] if len(arguments) > 3 else None
    lists = [list(files) for files in arguments[:3]]
    for pause in slices(seat, timeout):
        if any(ready := poll(*lists, pause)):
            break
    return ready


def _completion(seat: Seat, poll: _Original, port: int, milliseconds: int) -> Any:
    """The wait of asyncio's loop on Windows."""
    timeout = None if milliseconds == 0xFFFFFFFF else milliseconds / 1000
    pauses = slices(seat, timeout)
    return next(filter(None, (poll(port, math.ceil(pause * 1000)) for pause in pauses)), None)


def _read(flags_at: int) -> Callable[..., Any]:
    """Return the handler for a socket's method, given where its `flags` argument is."""

    def read(seat: Seat, call: _Original, sock: socket.socket, *args: Any, **kwargs: Any) -> Any:
        flags = args[flags_at] if len(args) > flags_at else kwargs.get("flags", 0)
        timeout = sock.gettimeout()
        if timeout != 0 and sock.fileno() >= 0 and not flags & ~socket.MSG_PEEK:
            with getattr(selectors, "PollSelector", selectors.SelectSelector)() as selector:
                selector.register(sock, selectors.EVENT_READ)
                if not selector.select(timeout):
                    raise TimeoutError("timed out")
        return call(sock, *args, **kwargs)

    return read


def _wait(seat: Seat, wait: _Original, process: Any, timeout: float | None = None) -> Any:
    for pause in slices(seat, timeout):
        with suppress(subprocess.TimeoutExpired):
            return wait(process, pause)
    raise subprocess.TimeoutExpired(process.args, timeout or 0)


def _communicate(
    seat: Seat, communicate: _Original, process: Any, input: Any = None, timeout: Any = None
) -> Any:
    """With a timeout it waits in `select` or `join`, which are sliced, and not in a read."""
    # Only for `subprocess.run`: that way of reading would skip what a caller had buffered.
    if timeout is None and module_of(sys._getframe(2)) == "subprocess":
        timeout = 2_000_000
    return communicate(process, input, timeout)


# A lock or `from time import sleep` may be used later by a thread that no signal reaches. And
# before Python 3.13 an exception inside `join` marks a thread as ended while it still runs.
ALWAYS = [
    Patch(time, "sleep", _sleep),
    Patch(threading, "Lock", _authors_lock),
    Patch(threading, "RLock", _authors_lock),
    Patch(threading, "_allocate_lock", _waiter_lock),
    Patch(threading.Thread, "join", _join),
]
_SELECTORS = {selectors.DefaultSelector, getattr(selectors, "PollSelector", None)} - {None}
WITHOUT_SIGNAL = [
    Patch(select, "select", _select),
    Patch(socket.socket, "accept", _read(0)),
    Patch(socket.socket, "recv", _read(1)),
    Patch(socket.socket, "recvfrom", _read(1)),
    Patch(socket.socket, "recv_into", _read(2)),
    Patch(socket.socket, "recvfrom_into", _read(2)),
    Patch(subprocess.Popen, "wait", _wait),
    Patch(subprocess.Popen, "communicate", _communicate),
    *(Patch(selector, "select", _selector) for selector in _SELECTORS),
]
if sys.platform == "win32":
    _overlapped = import_module("_overlapped")
    WITHOUT_SIGNAL.append(Patch(_overlapped, "GetQueuedCompletionStatus", _completion))
