"""Signal handlers that are set during a run."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable
from typing import Any

from .patching import Patch
from .seat import Seat
from .threads import sliced_calls


def _set_handler(seat: Seat, set_handler: Callable[..., Any], signalnum: int, handler: Any) -> Any:
    alarm = seat.alarm
    if alarm and signalnum == alarm.number:
        # Our signals would set off the snippet's handler, or the default one, which kills.
        if alarm.installed:
            alarm.silence()
            seat.guard.hold(sliced_calls)
        previous = set_handler(signalnum, handler)
        if handler is alarm:
            alarm.set()
        return previous
    previous = set_handler(signalnum, handler)
    if previous is not None and seat.guard.is_authors(sys._getframe(2)):
        seat.guard.hosts_handlers.setdefault(signalnum, previous)
    return previous


PATCHES = [Patch(signal, "signal", _set_handler)]
