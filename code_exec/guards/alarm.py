"""A signal at the deadline, for a run on the main thread.

It is the only thing that reaches a call which holds the GIL but polls for signals, such as a
regular expression. Outside Windows it also breaks every blocking system call.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` spends microseconds on its enums.
import math
import sys
from collections.abc import Callable
from functools import cache
from time import monotonic
from types import FrameType
from typing import Any

from .. import settings

_SOON = 0.001
_SLOWEST_REPEAT = 0.05
_LONGEST = 1_000_000.0


class _Handler:
    """Stands in for the host's handler of one signal until it is cancelled."""

    number: int
    active = True
    _deaf_until = 0.0

    def __init__(self, on_signal: Callable[[FrameType], None]) -> None:
        self._on_signal = on_signal
        self._previous = _signal.signal(self.number, self)

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if not self.active or frame is None:
            return
        # A signal that came while the last one was handled finds the thread where that one did,
        # and would make it look stuck.
        if monotonic() < self._deaf_until:
            self._repeat()
            return
        self._deaf_until = math.inf
        try:
            self._on_signal(frame)
        finally:
            self._deaf_until = monotonic() + _SOON / 2
            self._repeat()

    def _repeat(self) -> None:
        """Make sure that another signal follows."""


if sys.platform == "win32":

    class Alarm(_Handler):
        """A timer thread of Windows calls `PyErr_SetInterruptEx`, which needs no GIL."""

        number = _signal.SIGTERM  # Windows itself never sends this one.
        breaks_waits = False

        def __init__(self, delay: float, on_signal: Callable[[FrameType], None]) -> None:
            super().__init__(on_signal)
            self._timer = _timer_api()[0](round(min(delay, _LONGEST) * 1000) + 1, self.number)

        def hurry(self) -> None:
            """Nothing to do: whoever calls this holds the GIL, so the main thread does not."""

        def cancel(self) -> None:
            self.active = False
            _timer_api()[1](self._timer)
            _signal.signal(self.number, self._previous)

    @cache
    def _timer_api() -> tuple[Callable[[int, int], Any], Callable[[Any], object]]:
        from ctypes import WinDLL, byref, c_ulong, c_void_p, cast, pythonapi

        kernel = WinDLL("kernel32")
        kernel.CreateTimerQueueTimer.argtypes = [c_void_p] * 4 + [c_ulong] * 3
        kernel.DeleteTimerQueueTimer.argtypes = [c_void_p] * 3
        interrupt = cast(pythonapi.PyErr_SetInterruptEx, c_void_p)

        def create(delay_ms: int, number: int) -> c_void_p:
            timer = c_void_p()
            kernel.CreateTimerQueueTimer(byref(timer), None, interrupt, number, delay_ms, 5, 0)
            return timer

        # With -1 it waits for a callback under way, so no signal comes after the handler has gone.
        return create, lambda timer: timer and kernel.DeleteTimerQueueTimer(None, timer, -1)

else:

    class Alarm(_Handler):
        """Borrows the process's interval timer. A timer of the host's goes on afterwards."""

        number = _signal.SIGALRM
        breaks_waits = True
        _pause = _SOON / 2

        def __init__(self, delay: float, on_signal: Callable[[FrameType], None]) -> None:
            super().__init__(on_signal)
            self._began = monotonic()
            delay = 0 if delay == math.inf else min(delay, _LONGEST)
            self._hosts = _signal.setitimer(_signal.ITIMER_REAL, delay)

        def hurry(self) -> None:
            # The snippet may have set a handler of its own, or the default one, which kills.
            if self.active and _signal.getsignal(self.number) is self:
                _signal.setitimer(_signal.ITIMER_REAL, _SOON)

        def cancel(self) -> None:
            self.active = False
            _signal.setitimer(_signal.ITIMER_REAL, 0)
            _signal.signal(self.number, self._previous)
            left, interval = self._hosts
            if left:
                left = max(left - (monotonic() - self._began), _SOON)
                _signal.setitimer(_signal.ITIMER_REAL, left, interval)

        def _repeat(self) -> None:
            self._pause = min(self._pause * 1.5, _SLOWEST_REPEAT)
            _signal.setitimer(_signal.ITIMER_REAL, self._pause)


def set_alarm(deadline: float, on_signal: Callable[[FrameType], None]) -> Alarm | None:
    """Return None where no handler can be set, or the host's could not be put back."""
    if not settings.use_signals or _signal.getsignal(Alarm.number) is None:
        return None
    try:
        return Alarm(max(deadline - monotonic(), _SOON), on_signal)
    except ValueError:  # This is not the main thread.
        return None
