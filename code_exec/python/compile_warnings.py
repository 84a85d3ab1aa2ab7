"""The compiler's warnings, kept from the host's console and from the host's filters."""

from __future__ import annotations

import warnings
from threading import get_ident

_MOST_MESSAGES = 5


class Caught:
    """A warning filter for one file on one thread. `catch_warnings` would affect all threads.

    It stands where a filter has its pattern for messages, and so is shown each of them. It ignores
    them all, or else only makes the `fatal` one a SyntaxError.
    """

    def __init__(self, filename: str, fatal: str | None = None) -> None:
        self.messages: list[str] = []
        self._thread = get_ident()
        self._fatal = fatal
        self._module = filename.removesuffix(".py")
        self._filters: list[object] = warnings.filters  # type: ignore[assignment]

    def __enter__(self) -> Caught:
        self._filter = "error" if self._fatal else "ignore", self, Warning, self._module, 0
        self._filters.insert(0, self._filter)
        return self

    def __exit__(self, *exception: object) -> None:
        self._thread = 0  # A run on another thread may put back a copy of the filters.
        if self._filter in self._filters:
            self._filters.remove(self._filter)
        del self._filter

    def match(self, message: str) -> bool:
        if get_ident() != self._thread:
            return False
        if message not in self.messages and len(self.messages) < _MOST_MESSAGES:
            self.messages.append(message)
        return self._fatal in (None, message)
