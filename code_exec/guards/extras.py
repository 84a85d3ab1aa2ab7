"""Guards that cost too much for every run. Code gets those that the names in it call for."""

from __future__ import annotations

import logging
import sys
from _thread import allocate_lock
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from .children import adopt
from .guard import Guard
from .patching import Patch, Patches
from .recursion import make_room_for_sorting
from .seat import Seat
from .shield import current_seat
from .waits import slices


def provide(guard: Guard, needs: set[str]) -> None:
    """`needs` are keys of `compiler.NEEDS`."""
    if "stack" in needs:
        make_room_for_sorting(guard)
    if "loggers" in needs and guard.loggers:
        for logger in list(logging.root.manager.loggerDict.values()):
            if isinstance(logger, logging.Logger):
                guard.loggers.remember(logger)
    if "simple queue" in needs:
        guard.hold(_simple_queue())
    if "processes" in needs:
        guard.hold(_processes())


@cache
def _simple_queue() -> Patches:
    import queue

    plain = queue.SimpleQueue

    class StandsIn(type):
        def __instancecheck__(cls, instance: object) -> bool:
            return type.__instancecheck__(plain if cls is SimpleQueue else cls, instance)

    class SimpleQueue(plain, metaclass=StandsIn):  # type: ignore[valid-type,misc]
        """It waits on a lock: before Python 3.13, a short timeout of `get` can last for ever."""

        def __new__(cls, *args: Any, **kwargs: Any) -> Any:
            self: Any = plain.__new__(cls)
            self._bell = allocate_lock()
            return self

        def put(self, item: object, block: bool = True, timeout: float | None = None) -> None:
            plain.put(self, item)
            with suppress(RuntimeError):
                self._bell.release()

        def put_nowait(self, item: object) -> None:
            self.put(item)

        def get(self, block: bool = True, timeout: float | None = None) -> Any:
            if not block or (timeout or 0) < 0 or not (seat := current_seat()):
                return plain.get(self, block, timeout)
            for pause in slices(seat, timeout):
                if self.empty():
                    self._bell.acquire(True, pause)
                with suppress(queue.Empty):
                    return plain.get(self, False)
            raise queue.Empty

    return Patches(_ClassPatch(queue, "SimpleQueue", SimpleQueue))


class _ClassPatch(Patch):
    """Puts a subclass in the place of a class whose methods cannot be replaced."""

    def wrap(self, original: Any) -> None:
        self.original, self.replacement = original, self.handler


@cache
def _processes() -> Patches:
    from multiprocessing.connection import _ConnectionBase
    from multiprocessing.process import BaseProcess

    return Patches(
        Patch(BaseProcess, "start", _start_process),
        Patch(BaseProcess, "join", _join_process),
        Patch(_ConnectionBase, "recv", _receive),
        Patch(_ConnectionBase, "recv_bytes", _receive),
    )


def _start_process(seat: Seat, start: Callable[[Any], None], process: Any) -> None:
    reason = seat.guard.reason
    start(process)
    if seat.guard.is_authors(sys._getframe(2)):
        adopt(seat.guard, process._popen, reason)


def _join_process(
    seat: Seat, join: Callable[..., None], process: Any, timeout: float | None = None
) -> None:
    """A signal could end the wait just after it has read the exit status, which is then lost."""
    for pause in slices(seat, timeout):
        join(process, pause)
        if process.exitcode is not None:
            return


def _receive(seat: Seat, receive: Callable[..., Any], pipe: Any, *args: Any, **kwargs: Any) -> Any:
    with suppress(OSError):  # A pipe that has been closed is for the original to report.
        any(pipe.poll(pause) for pause in slices(seat, None))
    return receive(pipe, *args, **kwargs)
