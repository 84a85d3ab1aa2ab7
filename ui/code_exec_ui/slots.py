"""Every way from Qt into our code goes through here.

Inside Unreal the event loop is the editor's, and a snippet may turn it by saving or by showing a
dialog. So a slot must neither receive that run's stop nor let an exception out to the host.
"""

import inspect
import logging
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from PySide6.QtCore import QObject, QTimer, SignalInstance

from code_exec import shielded

F = TypeVar("F", bound=Callable[..., Any])

_log = logging.getLogger("code_exec.panel")


def guarded(function: F) -> F:
    """For a method that Qt calls. After an exception it returns None."""

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with shielded:
            try:
                return function(*arguments, **keywords)
            except Exception:
                _log.exception("The Code Exec panel met a fault of its own, and goes on.")
                return None

    return cast(F, call)


def on(signal: SignalInstance, slot: Callable[..., object]) -> None:
    """Connect. The slot gets as many of the signal's arguments as it requires."""
    count, call = _required_arguments(slot), guarded(slot)
    signal.connect(lambda *arguments: call(*arguments[:count]))


def timer(parent: QObject, ms: int, slot: Callable[[], object], *, repeat: bool = False) -> QTimer:
    made = QTimer(parent, interval=ms, singleShot=not repeat)
    on(made.timeout, slot)
    return made


class Throttle(QTimer):
    """However often it is poked, the slot runs once in `ms`."""

    def __init__(self, parent: QObject, ms: int, slot: Callable[[], object]) -> None:
        super().__init__(parent, interval=ms, singleShot=True)
        on(self.timeout, slot)

    def poke(self) -> None:
        if not self.isActive():
            self.start()


def _required_arguments(slot: Callable[..., object]) -> int:
    """Qt's own methods have no signature to read, and are given nothing."""
    if inspect.isbuiltin(slot):
        return 0
    parameters = inspect.signature(slot).parameters.values()
    return sum(parameter.default is parameter.empty for parameter in parameters)
