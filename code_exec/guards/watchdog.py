"""The one thread that watches every run's deadline. It starts with the first run."""

from __future__ import annotations

import math
import os
from _thread import allocate_lock, start_new_thread
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .guard import Guard

_LONGEST_SLEEP = 3600.0


class _Watchdog:
    def __init__(self) -> None:
        self._guards: set[Guard] = set()
        self._bell = allocate_lock()
        self._unstarted = allocate_lock()
        self._due = math.inf

    def watch(self, guard: Guard, deadline: float) -> None:
        self._guards.add(guard)
        # The thread keeps an appointment even after that run is over. The runs that follow have
        # later deadlines, and so cost no wake-up.
        if deadline < self._due:
            self._due = deadline
            self.wake()

    def forget(self, guard: Guard) -> None:
        self._guards.discard(guard)

    def wake(self) -> None:
        if self._unstarted.acquire(blocking=False):
            start_new_thread(self._patrol, ())
            if hasattr(os, "register_at_fork"):
                os.register_at_fork(after_in_child=self.__init__)  # type: ignore[misc]
        with suppress(RuntimeError):
            self._bell.release()

    def _patrol(self) -> None:
        while True:
            # A run that begins from here on either is in the copy below, or rings the bell.
            promised, self._due = self._due, math.inf
            due = min(map(self._visit, self._guards.copy()), default=math.inf)
            self._due = due = min(due, promised if promised > monotonic() else math.inf)
            self._bell.acquire(timeout=min(max(due - monotonic(), 0), _LONGEST_SLEEP))

    @staticmethod
    def _visit(guard: Guard) -> float:
        try:
            return guard.patrol()
        except (RecursionError, MemoryError):  # A snippet can cause either in any thread.
            return monotonic() + 0.05


watchdog = _Watchdog()
