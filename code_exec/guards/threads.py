"""Threads and pools that the author's own code creates become part of its run."""

from __future__ import annotations

import _thread
import sys
import threading
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

from .guard import Guard, Stop
from .patching import Patch, Patches
from .places import module_of
from .pools import notice_pool
from .seat import Seat
from .waits import WITHOUT_SIGNAL

sliced_calls = Patches(*WITHOUT_SIGNAL)


def _start(seat: Seat, start: Callable[..., None], thread: threading.Thread) -> None:
    if thread.ident is not None or not _is_runs_own(seat, sys._getframe(2)):
        start(thread)
        return
    own_run = vars(thread).get("run")
    run = thread.run

    def work() -> None:
        del thread.run
        if own_run:
            thread.run = own_run  # type: ignore[method-assign]
        run()

    thread.daemon = True  # One that cannot be stopped must not keep the host from exiting.
    worker = _enlist(seat.guard, thread)
    thread.run = partial(_serve, worker, work)  # type: ignore[method-assign]
    try:
        start(thread)
    except RuntimeError:
        del seat.guard.workers[worker]
        raise


def _start_raw(seat: Seat, start: Callable[..., int], *call: Any) -> int:
    if not seat.guard.is_authors(sys._getframe(2)):
        return start(*call)
    work = partial(call[0], *call[1], **dict(*call[2:]))
    return start(_serve, (_enlist(seat.guard, None), work))


def _is_runs_own(seat: Seat, starter: FrameType) -> bool:
    notice_pool(seat, starter)
    module = module_of(starter)
    if module == "concurrent.futures.thread":  # It starts workers for whoever happens to submit.
        return starter.f_locals.get("self") in seat.guard.pools
    # These threads manage a pool or a queue, and end with it.
    managers = "concurrent.futures.process", "multiprocessing.pool", "multiprocessing.queues"
    return module not in managers and seat.acts_for_author(starter)


def _enlist(guard: Guard, thread: threading.Thread | None) -> Seat:
    with guard.lock:
        guard.hold(sliced_calls)
        worker = Seat(guard)
        guard.workers[worker] = thread
    return worker


def _serve(worker: Seat, work: Callable[[], object]) -> None:
    def attempt(work: Callable[[], object]) -> bool:
        try:
            try:
                work()
            except BaseException as error:
                if not (worker.guard.reason or isinstance(error, SystemExit)):
                    worker.guard.report(error)
        except Stop:
            return False
        return True

    try:
        worker.call(attempt, work)
    finally:
        del worker.guard.workers[worker]


PATCHES = [
    Patch(threading.Thread, "start", _start),
    Patch(_thread, "start_new_thread", _start_raw),
]
