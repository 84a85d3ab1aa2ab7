"""A thread while it works for a run, and the rules for where a stop may be raised in it.

In the author's code: at once, except that cleanup gets a grace period.
In the standard library: in a wait, or in a loop that does not end by itself within moments.
In any other code: only in a call that is still going a second later. A library that hangs looks
just like a host's callback that the snippet set off, but callbacks return.
In shielded code and in ours: never.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from threading import get_ident
from time import monotonic
from types import FrameType
from typing import TYPE_CHECKING, TypeVar

from ..contract import LogLevel
from .alarm import Alarm, set_alarm
from .guard import Guard, Stop
from .places import can_raise, is_ours, is_transparent
from .shield import seats
from .tracing import Tracer
from .watchdog import watchdog

if TYPE_CHECKING:
    from .streams import Output

GRACE = 0.5  # For cleanup, after each stop that is raised.
LAST_GRACE = 1.5  # For all cleanup together.
_LIBRARY_PATIENCE = 0.02
_HOST_PATIENCE = 1.0
_RELEASE_PATIENCE = 0.5
_CLEANUP_FUNCTIONS = {"__exit__", "__aexit__", "__del__"}
_UNWINDING = {"Stop", "CancelledError", "GeneratorExit"}

T = TypeVar("T")


class Seat:
    thread = 0
    inner: Seat | None = None  # That of a run which was started inside this one.
    alarm: Alarm | None = None
    stopped = False
    error_level: LogLevel = "error"
    fast_output: Output | None = None
    _tracer: Tracer
    _grace = _last_grace = math.inf
    _signalled_at: tuple[FrameType, int] | None = None

    def __init__(self, guard: Guard) -> None:
        self.guard = guard
        self.shields: list[FrameType] = []
        self._first_seen: dict[FrameType, float] = {}
        self._targets: dict[FrameType, bool] = {}  # Not the author's; True for "in loops only".

    def call(self, work: Callable[[T], bool], argument: T) -> bool:
        """Do the work in this seat. The frames outside this call are the host's."""
        guard = self.guard
        self.thread = thread = get_ident()
        self._tracer = Tracer(_on_instruction)
        if outer := seats.get(thread):
            self._nest_in(outer)
        seats[thread] = self
        guard.seats.append(self)
        try:
            self.alarm = set_alarm(self)
            if guard.reason:
                guard.aim()
                watchdog.wake()
            return work(argument)
        finally:
            with guard.lock:
                guard.seats.remove(self)
                if self.alarm:
                    self.alarm.cancel()
                    self.alarm = None
                self._tracer.close()
            if self.fast_output:
                self.fast_output.slow_down(self)
            self.forget_frames()
            if outer:
                seats[thread], outer.inner = outer, None
                if outer.guard.overdue():
                    outer.guard.aim()
            else:
                seats.pop(thread, None)

    def stack(self, frame: FrameType | None) -> list[FrameType]:
        """Return the frames of this seat's work, from `frame` outwards."""
        frames = []
        while frame is not None and frame.f_code is not _CALL:
            frames.append(frame)
            frame = frame.f_back
        return frames

    def acts_for_author(self, frame: FrameType | None) -> bool:
        """Whether the author asked for what `frame` does, and not a library or an import."""
        while frame is not None and frame.f_code is not _CALL:
            if self.guard.is_authors(frame):
                return True
            if not is_transparent(frame):
                return False
            frame = frame.f_back
        return True

    def check(self) -> None:
        """Raise a stop that is due. Waits call this between their slices."""
        if self.guard.overdue():
            self._raise_if_allowed(sys._getframe(1))

    def on_signal(self, frame: FrameType) -> None:
        """Raise only where two signals found the thread: there it is inside a call."""
        if monotonic() < self.guard.unwatched_until:
            return
        place = frame, frame.f_lasti
        stuck, self._signalled_at = place == self._signalled_at, place
        for caller in self.stack(frame) if stuck else ():
            if self.guard.is_authors(caller):
                self._raise_if_allowed(frame)
                return
            if is_ours(caller):  # It looks at the guard when that suits it.
                return

    def aim(self, innermost: FrameType) -> None:
        """Choose the frames in which the thread will raise the stop. The guard's lock is held."""
        now, guard = monotonic(), self.guard
        stack = self.stack(innermost)
        self._first_seen = {frame: self._first_seen.get(frame, now) for frame in stack}
        authors, targets = [], {}
        for frame in reversed(stack):
            age = now - self._first_seen[frame]
            if guard.is_authors(frame):
                authors.append(frame)
            elif not is_ours(frame):
                prompt = authors and is_transparent(frame)
                if age >= (_LIBRARY_PATIENCE if prompt else _HOST_PATIENCE):
                    targets[frame] = age < 2 * _HOST_PATIENCE
        self._targets = targets
        codes = [code for unit in list(guard.units.values()) for code in unit.all_codes]
        self._tracer.start(codes, (*authors, *targets))

    def look_away(self) -> None:
        """Take no frame for a moment: one of the release would pin the namespace that it frees.

        A `__del__` that loops is stopped that much later.
        """
        if self.guard.reason:
            self.guard.unwatched_until = monotonic() + _RELEASE_PATIENCE
            self.forget_frames()

    def forget_frames(self) -> None:
        """A frame that has returned still holds its variables."""
        if self.guard.reason:
            with self.guard.lock:
                frames = self._first_seen, self._targets, self._signalled_at
                self._first_seen, self._targets, self._signalled_at = {}, {}, None
            del frames  # Outside the lock, because it can run a `__del__` that has to be stopped.

    def _nest_in(self, outer: Seat) -> None:
        """Take the earlier deadline, or this run would swallow the outer one's stop."""
        if outer.fast_output:
            outer.fast_output.slow_down(outer)
        outer.inner = self
        if outer.guard.deadline < self.guard.deadline:
            self.guard.deadline, self.guard.budget_ms = outer.guard.deadline, outer.guard.budget_ms
        if outer.guard.reason in ("Timeout", "Cancelled"):
            self.guard.trip(outer.guard.reason)

    def _raise_if_allowed(self, frame: FrameType) -> None:
        stack = self.stack(frame)
        now = monotonic()
        if self._is_hosts_turn(stack, now):
            return
        if self._last_grace == math.inf:
            self._grace, self._last_grace = now + GRACE, now + LAST_GRACE
        if now < self._grace and self._is_cleaning_up(stack):
            return
        with self.guard.lock:  # Whoever tripped the guard has to finish with its children first.
            self._grace = min(now + GRACE, self._last_grace)
            self.stopped = True
            if self is self.guard.main:
                self.guard.note_place(frame)
        raise Stop

    def _is_hosts_turn(self, stack: list[FrameType], now: float) -> bool:
        for frame in stack:
            fresh = now - self._first_seen.get(frame, now) < _HOST_PATIENCE
            if self.guard.is_authors(frame):
                # A stop in a callback of the author's would pass through the shielded caller.
                return fresh and any(shield is not frame for shield in self.shields)
            if frame in self.shields or (fresh and not is_transparent(frame)):
                return True
        return bool(self.shields)

    def _is_cleaning_up(self, stack: list[FrameType]) -> bool:
        handled = sys.exc_info()[1]
        for _ in range(10):
            if type(handled).__name__ in _UNWINDING:
                return True
            handled = getattr(handled, "__context__", None)
        for frame in stack:
            code = frame.f_code
            if self.guard.is_authors(frame):
                unit = self.guard.units.get(code.co_filename)
                if unit and frame.f_lineno in unit.cleanup_lines:
                    return True
                if code.co_name in _CLEANUP_FUNCTIONS:
                    return True
        return False


_CALL = Seat.call.__code__


def _on_instruction(frame: FrameType) -> None:
    seat = seats.get(get_ident())
    if seat is None or seat.guard.reason is None:
        return
    if seat.stopped and sys.exc_info()[0] is Stop and monotonic() < seat._grace:
        return  # The usual cleanup, told early so that it is slowed as little as can be.
    if id(frame.f_globals) in seat.guard.namespaces:
        if sys.version_info < (3, 12):
            frame.f_trace_opcodes = True
        loops_only: bool | None = False
    else:
        loops_only = seat._targets.get(frame)
    if loops_only is not None and can_raise(frame, loops_only):
        seat._raise_if_allowed(frame)
