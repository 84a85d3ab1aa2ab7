"""On Windows, holding Esc stops a run that has the main thread, and with it every Stop button."""

import ctypes
import sys
import threading
from collections.abc import Callable

from .features import optional
from .foreground import is_in_front

FEATURE = "Stopping a run with Esc"
POLL_SECONDS = 0.1
HOLD_POLLS = 5  # A tap on Esc means something else in the editor.

if sys.platform == "win32":
    _ESCAPE, _DOWN = 0x1B, 0x8000
    _user = ctypes.WinDLL("user32")

    @optional(FEATURE)
    def is_held() -> bool:
        return bool(_user.GetAsyncKeyState(_ESCAPE) & _DOWN) and is_in_front()

else:

    def is_held() -> bool:
        return False


class EscapeKey:
    def __init__(self) -> None:
        self.stop: Callable[[], None] | None = None
        """Set while a stretch runs."""
        self._closed = threading.Event()
        if sys.platform == "win32":
            threading.Thread(target=self._watch, name="code-exec-escape", daemon=True).start()

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        held = 0
        while not self._closed.wait(POLL_SECONDS):
            stop = self.stop
            held = held + 1 if stop and is_held() else 0
            if stop and held >= HOLD_POLLS:
                stop()
