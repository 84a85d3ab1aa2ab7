"""A signal at the deadline, for a run on the main thread.

It is the only thing that reaches a call which holds the GIL but polls for signals, such as a
regular expression. Outside Windows it also breaks every blocking system call.

During such a call no other thread runs, so none could ask for a stop. A pulse of earlier signals
mends that: each one runs a little Python code, in which the GIL changes hands.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` spends microseconds on its enums.
import math
import os
import sys
from collections.abc import Callable
from functools import cache
from threading import get_native_id
from time import monotonic
from types import FrameType
from typing import TYPE_CHECKING, Any

from .. import settings

if TYPE_CHECKING:
    from .seat import Seat

_SOON = 0.001
_SLOWEST_REPEAT = 0.05
_LONGEST = 1_000_000.0
_PULSE_MS = 20


class _Handler:
    """Stands in for the host's handler of one signal until it is cancelled."""

    number: int
    active = True
    _pulsing = False
    _deaf_until = 0.0

    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        self._previous = _signal.signal(self.number, self)

    @property
    def installed(self) -> bool:
        """The snippet may have set a handler of its own, or the default one, which kills."""
        return _signal.getsignal(self.number) is self

    def pulse(self) -> None:
        """Let other threads run now and then, whatever this one is in."""
        if not self._pulsing and self.installed:
            # Each signal is written to a host's wake-up socket, which nobody empties meanwhile.
            hosts = _signal.set_wakeup_fd(-1)
            if hosts == -1:
                self._pulsing = True
                self._start_pulse()
            else:
                _signal.set_wakeup_fd(hosts)

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if not self.active or frame is None or not self._seat.guard.overdue():
            return
        # A signal that came while the last one was handled finds the thread where that one did,
        # and would make it look stuck.
        if monotonic() < self._deaf_until:
            self._repeat()
            return
        self._deaf_until = math.inf
        try:
            self._seat.on_signal(frame)
        finally:
            self._deaf_until = monotonic() + _SOON / 2
            self._repeat()

    def _delay(self) -> float:
        delay = self._seat.guard.deadline - monotonic()
        return _SOON if delay < _SOON else _LONGEST if delay > _LONGEST else delay

    def _repeat(self) -> None:
        """Make sure that another signal follows soon."""

    def _start_pulse(self) -> None:
        raise NotImplementedError


if sys.platform == "win32":

    class Alarm(_Handler):
        """A timer thread of Windows calls `PyErr_SetInterruptEx`, which needs no GIL."""

        number = _signal.SIGTERM  # Windows itself never sends this one.
        breaks_waits = False

        def __init__(self, seat: Seat) -> None:
            super().__init__(seat)
            self._timers: list[object] = []
            self.set()

        def set(self) -> None:
            self._timers.append(_timer_api()[0](round(self._delay() * 1000) + 1, 5))

        def silence(self) -> None:
            self._pulsing = False
            while self._timers:
                _timer_api()[1](self._timers.pop())

        def hurry(self) -> None:
            """Nothing to do: whoever calls this holds the GIL, so the main thread does not."""

        def cancel(self) -> None:
            self.active = False
            self.silence()
            _signal.signal(self.number, self._previous)

        def _start_pulse(self) -> None:
            self._timers.append(_timer_api()[0](_PULSE_MS, _PULSE_MS))

    @cache
    def _timer_api() -> tuple[Callable[[int, int], Any], Callable[[Any], object]]:
        from ctypes import WinDLL, byref, c_ulong, c_void_p, cast, pythonapi

        kernel = WinDLL("kernel32")
        kernel.CreateTimerQueueTimer.argtypes = [c_void_p] * 4 + [c_ulong] * 3
        kernel.DeleteTimerQueueTimer.argtypes = [c_void_p] * 3
        interrupt = cast(pythonapi.PyErr_SetInterruptEx, c_void_p)

        def create(delay_ms: int, period_ms: int) -> c_void_p:
            timer = c_void_p()
            kernel.CreateTimerQueueTimer(
                byref(timer), None, interrupt, Alarm.number, delay_ms, period_ms, 0
            )
            return timer

        # With -1 it waits for a callback under way, so no signal comes after the handler has gone.
        return create, lambda timer: timer and kernel.DeleteTimerQueueTimer(None, timer, -1)

else:

    class Alarm(_Handler):
        """Borrows the process's interval timer. A timer of the host's goes on afterwards."""

        number = _signal.SIGALRM
        breaks_waits = True
        _pause = _SOON / 2

        def __init__(self, seat: Seat) -> None:
            super().__init__(seat)
            self._began = monotonic()
            self._hosts = self.set()

        def set(self) -> Any:
            delay = self._delay()
            # It always repeats: a signal that comes just before a blocking call does not break it.
            return _signal.setitimer(_signal.ITIMER_REAL, delay, _SLOWEST_REPEAT)

        def silence(self) -> None:
            if self._pulsing:
                self._pulsing = False
                _cpu_timer(os.getpid())(0)
            _signal.setitimer(_signal.ITIMER_REAL, 0)

        def hurry(self) -> None:
            if self.active and self.installed:
                _signal.setitimer(_signal.ITIMER_REAL, _SOON, _SLOWEST_REPEAT)

        def cancel(self) -> None:
            self.active = False
            self.silence()
            _signal.signal(self.number, self._previous)
            left, interval = self._hosts
            if left:
                left = max(left - (monotonic() - self._began), _SOON)
                _signal.setitimer(_signal.ITIMER_REAL, left, interval)

        def _repeat(self) -> None:
            self._pause = min(self._pause * 1.5, _SLOWEST_REPEAT)
            _signal.setitimer(_signal.ITIMER_REAL, self._pause, _SLOWEST_REPEAT)

        def _start_pulse(self) -> None:
            _cpu_timer(os.getpid())(_PULSE_MS)

    @cache
    def _cpu_timer(process: int) -> Callable[[int], object]:
        """Return what sets the period of a timer on the calling thread's CPU time; 0 ends it.

        That clock stands still while the thread is blocked, so its signal breaks none of the
        host's system calls. Only Linux has it, and a forked process needs its own.
        """
        from ctypes import CDLL, byref, c_int, c_long, c_void_p

        timer, thread_cpu_time, to_one_thread = c_void_p(), 3, 4
        event = (c_int * 16)(0, 0, Alarm.number, to_one_thread, get_native_id())
        libc = CDLL(None)
        create = getattr(libc, "timer_create", None) if sys.platform == "linux" else None
        if not create or create(thread_cpu_time, event, byref(timer)):
            return lambda ms: None
        periods = {ms: (c_long * 4)(*(0, ms * 10**6) * 2) for ms in (0, _PULSE_MS)}
        return lambda ms: libc.timer_settime(timer, 0, periods[ms], None)


def set_alarm(seat: Seat) -> Alarm | None:
    """Return None where no handler can be set, or the host's could not be put back."""
    if not settings.use_signals or _signal.getsignal(Alarm.number) is None:
        return None
    try:
        return Alarm(seat)
    except ValueError:  # This is not the main thread.
        return None
