"""The event loop of a snippet that awaits. It turns only while the host steps it."""

from __future__ import annotations

import asyncio
import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from time import monotonic
from types import FrameType
from typing import Any

from ..guards.guard import Stop
from ..guards.seat import GRACE, LAST_GRACE
from ..guards.shield import shielded

_STRETCH = 0.005  # Ready callbacks run on for this long before the host gets its thread back.


class Tasks:
    @shielded
    def __init__(
        self, main: Coroutine[Any, Any, object], report: Callable[[BaseException], None]
    ) -> None:
        with _hosts_wakeup_kept():
            self.loop = asyncio.new_event_loop()
        self.loop.set_exception_handler(self._on_error)
        self._report = report
        self._main = self.loop.create_task(main)
        self._waiters: list[asyncio.Future[None]] = []
        self._cancelled_at: float | None = None
        self._generators_closed = False

    @property
    def busy(self) -> bool:
        """Whether another step would do something at once."""
        return bool(self._waiters or self._ready)

    def frame_waiter(self) -> asyncio.Future[None]:
        self._waiters.append(self.loop.create_future())
        return self._waiters[-1]

    def step(self) -> bool:
        """Start a frame and run what is ready. Return whether the snippet has ended."""
        self._turn(self._main.done)
        return self._main.done()

    def result(self) -> object:
        return self._main.result()

    def suspended_frames(self) -> Iterator[FrameType]:
        """Yield the frames of the snippet's `await`, outermost first."""
        waiting: Any = self._main.get_coro()
        while frame := getattr(waiting, "cr_frame", None):
            yield frame
            waiting = waiting.cr_await

    def left_over(self) -> int:
        return len(asyncio.all_tasks(self.loop))

    def wind_down(self) -> bool:
        """Cancel every task and let it clean up, over several steps if it awaits meanwhile."""
        now = monotonic()
        if self._cancelled_at is None or now > self._cancelled_at + GRACE:
            self._cancelled_at = self._cancelled_at or now
            for task in asyncio.all_tasks(self.loop):
                task.cancel()
        with suppress(Stop, SystemExit, KeyboardInterrupt):
            self._turn(lambda: False)
            if not self.left_over() and not self._generators_closed:
                self._generators_closed = True
                self.loop.create_task(self.loop.shutdown_asyncgens())
                self._turn(lambda: False)
        if self.left_over() and now < self._cancelled_at + LAST_GRACE:
            return False
        self._close()
        return True

    @shielded
    def _close(self) -> None:
        for task in asyncio.all_tasks(self.loop):
            task._log_destroy_pending = False  # type: ignore[attr-defined]
        if self._main.done() and not self._main.cancelled():
            self._main.exception()  # It has been reported as the run's outcome.
        del self._main  # Its exception has our frames in its traceback, which makes a cycle.
        with _hosts_wakeup_kept():
            self.loop.close()

    @property
    def _ready(self) -> bool:
        return bool(self.loop._ready)  # type: ignore[attr-defined]

    def _turn(self, finished: Callable[[], bool]) -> None:
        waiters, self._waiters = self._waiters, []
        for waiter in waiters:
            if not waiter.done():
                waiter.set_result(None)
        until = monotonic() + _STRETCH
        # A chain of a few callbacks ends in this step however slow the machine is.
        for turns in range(100_000):
            self.loop.stop()  # Before `run_forever`, this means: poll once, and never block.
            self.loop.run_forever()
            if finished() or not self._ready or (turns > 8 and monotonic() > until):
                return

    def _on_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        error = context.get("exception")
        if error is not None and not isinstance(error, Stop):
            self._report(error)


@contextmanager
def _hosts_wakeup_kept() -> Iterator[None]:
    """On Windows a loop on the main thread takes the process's signal wake-up socket."""
    if sys.platform != "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    hosts = signal.set_wakeup_fd(-1)
    try:
        yield
    finally:
        signal.set_wakeup_fd(hosts)
