"""A run's deadline, and all that has to stop with the run."""

from __future__ import annotations

import gc
import math
import sys
from _thread import RLock
from collections.abc import Callable, Iterable
from threading import Thread
from time import monotonic, sleep
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any, Literal

from ..errors import Frame
from ..logs import LogBuffer
from .pools import shut_down
from .watchdog import watchdog

if TYPE_CHECKING:
    from subprocess import Popen

    from ..python.compiler import Unit
    from ..python.tasks import Tasks
    from .patching import Patches
    from .records import LoggerStates
    from .seat import Seat

Reason = Literal["Timeout", "Cancelled", "Ended"]

_WORKER_WAIT = 2.0


class Stop(BaseException):
    """Ends a thread's work for a run. `except Exception` lets it pass."""


class Guard:
    reason: Reason | None = None
    deadline = math.inf
    budget_ms = 0
    tripped_at = 0.0
    unwatched_until = 0.0
    tasks: Tasks | None = None
    main: Seat | None = None
    loggers: LoggerStates | None = None
    describe: Callable[[BaseException], str]

    def __init__(self, logs: LogBuffer) -> None:
        self.logs = logs
        # While it is held no thread leaves its seat, so none is aimed at after it has left.
        self.lock = RLock()
        self.seats: list[Seat] = []
        self.namespaces: set[int] = set()  # The `id` of the globals of the author's code.
        self.units: dict[str, Unit] = {}
        self.stood: list[Frame] = []
        self.workers: dict[Seat, Thread | None] = {}
        self.pools: list[object] = []
        self.children: list[Popen[bytes]] = []
        self.hosts_handlers: dict[int, Any] = {}  # Of the signals that the author took over.
        self._held: list[Patches] = []

    def begin(self, main: Seat, budget_ms: int) -> None:
        self.main = main
        if budget_ms:
            self.budget_ms, self.deadline = budget_ms, monotonic() + budget_ms / 1000
        watchdog.watch(self, self.deadline)

    def end(self) -> None:
        with self.lock:
            self.main = None
            while self._held:
                self._held.pop().release()
        self.describe = repr  # It refers back to this guard.
        self.children.clear()
        if not self.workers:
            watchdog.forget(self)

    def hold(self, patches: Patches) -> None:
        """Keep them in place until the run ends, also between its steps."""
        with self.lock:
            if self.main and patches not in self._held:
                self._held.append(patches)
                patches.hold()

    def overdue(self) -> bool:
        """Return whether the run must stop, without relying on the watchdog being on time."""
        if self.reason is None and monotonic() >= self.deadline:
            self.trip("Timeout")
        return self.reason is not None

    def trip(self, reason: Reason) -> None:
        """Begin to stop the run. The first reason stands."""
        with self.lock:
            if self.reason is not None:
                return
            self.tripped_at = monotonic()
            self.reason = reason
            main = self.main
            if main in self.seats:
                # In no variable: that would hold the snippet's objects after the lock is gone.
                self.note_place(_thread_frames().get(main.thread))
            for seat in self.seats:
                if seat.inner:
                    seat.inner.guard.trip("Cancelled" if reason == "Ended" else reason)
            self.aim()
            if main in self.seats and main.alarm:
                main.alarm.hurry()
            if reason != "Ended" and self.children:
                from .children import kill

                kill(self.children)
        if main:
            watchdog.wake()

    def patrol(self) -> float:
        """Do the watchdog's work, and return when to come again."""
        if not self.overdue():
            return self.deadline
        if self.main is None and not self.workers:
            watchdog.forget(self)
        if not self.seats:  # A thread that takes its seat wakes the watchdog.
            return math.inf
        self.aim()
        now = monotonic()
        return now + min(0.01 + (now - self.tripped_at) / 20, 0.25)

    def aim(self) -> None:
        with self.lock:
            if monotonic() < self.unwatched_until:
                return
            frames = _thread_frames()
            for seat in self.seats:
                if not seat.inner and seat.thread in frames:
                    seat.aim(frames.pop(seat.thread))
            frames.clear()  # It holds this very frame, and would pin every thread's variables.

    def dismiss_workers(self, warn: bool) -> None:
        """Stop the run's threads, and wait a moment for them to clean up."""
        while self.pools:
            shut_down(self.pools.pop())
        if not self.workers:
            return
        workers = dict(self.workers)
        self.trip("Ended")
        began = monotonic()
        while self.workers and monotonic() < began + _WORKER_WAIT:
            sleep(0.001)
        for seat, thread in workers.items():
            # A thread lives on for an instant after it has left its seat.
            while thread and seat not in self.workers and thread.is_alive():
                if monotonic() > began + _WORKER_WAIT:
                    break
                sleep(0.0001)
        if warn and (count := sum(seat.stopped for seat in workers)):
            self.warn_of_leftovers(count, "thread", "join")
        if self.workers:
            self.logs.add("warning", "A thread is in a call that cannot be interrupted.")

    def warn_of_leftovers(self, count: int, noun: str, verb: str) -> None:
        what = f"1 {noun} was" if count == 1 else f"{count} {noun}s were"
        self.logs.add(
            "warning", f"{what} stopped when the snippet ended; {verb} to let work finish."
        )

    def report(self, error: BaseException) -> None:
        """Log an exception that ended one of the run's threads or tasks."""
        self.logs.add("error", self.describe(error))

    def note_place(self, frame: FrameType | None) -> None:
        """Record where the snippet stands, unless that is known already."""
        places = []
        while frame is not None and not self.stood:
            places.append((frame, frame.f_lasti))
            frame = frame.f_back
        self.stood = self.stood or self.locate(reversed(places))

    def is_authors(self, frame: FrameType) -> bool:
        return id(frame.f_globals) in self.namespaces

    def locate(self, places: Iterable[tuple[FrameType, int]]) -> list[Frame]:
        """Describe the author's frames among these. Each comes with an instruction's offset."""
        frames = []
        lines: dict[tuple[int, int], int] = {}  # A recursion is at one place a thousand times.
        for frame, offset in places:
            code = frame.f_code
            if self.is_authors(frame) and (unit := self.units.get(code.co_filename)):
                if (place := (id(code), offset)) not in lines:
                    lines[place] = _line(code, offset)
                frames.append(unit.frame(lines[place], code.co_name))
        return frames


def _line(code: CodeType, offset: int) -> int:
    """Some jumps have no line of their own; they get that of the instruction before."""
    found = code.co_firstlineno
    for start, _, line in code.co_lines():
        if start > offset:
            break
        found = line or found
    return found


def _thread_frames() -> dict[int, FrameType]:
    # Before 3.12, a collection inside `_current_frames` can deadlock (CPython's gh-106883).
    if sys.version_info >= (3, 12) or not gc.isenabled():
        return sys._current_frames()
    gc.disable()
    try:
        return sys._current_frames()
    finally:
        gc.enable()
