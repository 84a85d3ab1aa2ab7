"""`logging` and `warnings` reach the run's log with their levels, and leave no settings behind."""

from __future__ import annotations

import logging
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from operator import itemgetter
from typing import Any

from ..contract import LogLevel
from .guard import Stop
from .patching import Patch
from .seat import Seat
from .streams import Output

_LOGGING = vars(logging)
# Patching a class empties its attribute cache, which makes the dictionary quicker to read.
_settings = itemgetter("level", "handlers", "filters", "propagate", "disabled")
_MANAGER = logging.root.manager
_OUR_FOLDER = os.path.dirname(os.path.dirname(__file__)) + os.sep


class LoggerStates:
    """How the root logger, and each logger that the author asked for, was set before the run."""

    def __init__(self) -> None:
        self._disabled = _MANAGER.disable
        self._captured = _LOGGING["_warnings_showwarning"]
        self._states: dict[logging.Logger, tuple[Any, ...]] = {logging.root: _state(logging.root)}

    def pause(self) -> None:
        self._paused = {logger: _state(logger) for logger in self._states}

    def resume(self) -> None:
        """What the host changed between two steps is not for `restore` to take back."""
        for logger, (left_level, left_handlers, *_) in self._paused.items():
            level, handlers, *rest = self._states[logger]
            handlers = [h for h in handlers if h in logger.handlers or h not in left_handlers]
            handlers += (h for h in logger.handlers if h not in left_handlers)
            level = level if logger.level == left_level else logger.level
            self._states[logger] = level, handlers, *rest

    def remember(self, logger: logging.Logger) -> None:
        self._states.setdefault(logger, _state(logger))

    def restore(self) -> None:
        if _LOGGING["_warnings_showwarning"] and not self._captured:
            logging.captureWarnings(False)
        if _MANAGER.disable != self._disabled:
            logging.disable(self._disabled)
        for logger, state in self._states.items():
            if state != _settings(vars(logger)):
                added = [handler for handler in logger.handlers if handler not in state[1]]
                level, logger.handlers, logger.filters, logger.propagate, logger.disabled = state
                logger.setLevel(level)
                for handler in added:
                    with suppress(Exception, Stop):
                        handler.close()


def _state(logger: logging.Logger) -> tuple[Any, ...]:
    level, handlers, filters, propagate, disabled = _settings(vars(logger))
    return level, handlers[:], filters[:], propagate, disabled


def _get_logger(seat: Seat, get: Callable[..., logging.Logger], name: Any = None) -> logging.Logger:
    logger = get(name)
    if seat.guard.loggers and seat.acts_for_author(sys._getframe(2)):
        seat.guard.loggers.remember(logger)
    return logger


def _call_handlers(
    seat: Seat, call: Callable[..., None], logger: logging.Logger, record: logging.LogRecord
) -> None:
    if seat.guard.reason and (record.name, record.module) == ("asyncio", "unix_events"):
        return  # It has missed the exit status of a child that the stop killed.
    level: LogLevel = "error"
    if record.levelno < logging.ERROR:
        level = "info" if record.levelno < logging.WARNING else "warning"
    before, seat.error_level = seat.error_level, level
    try:
        call(logger, record)
    finally:
        seat.error_level = before
    if not seat.shields and not _is_printed(logger, record):
        with suppress(Exception):  # The real handlers have reported a bad format string.
            seat.guard.logs.add(level, logging.Formatter().format(record))


def _is_printed(logger: logging.Logger | None, record: logging.LogRecord) -> bool:
    """Whether some handler writes to our streams already. With none, `logging` does so itself."""
    handlers = []
    while logger:
        handlers += logger.handlers
        logger = logger.parent if logger.propagate else None
    if not handlers:
        return record.levelno >= logging.WARNING
    return any(isinstance(getattr(handler, "stream", None), Output) for handler in handlers)


def _show_warning(
    seat: Seat, show: object, message: object, category: type, file: str, line: int, *rest: object
) -> None:
    unit = seat.guard.units.get(file)
    place = "" if file.startswith(_OUR_FOLDER) else f"{unit.name if unit else file}:{line}: "
    seat.guard.logs.add("warning", f"{place}{category.__name__}: {message}")


def _unraisable(seat: Seat, hook: Callable[[Any], None], event: Any) -> None:
    """An exception in a `__del__`. The default hook would print our frames with it."""
    if seat.shields or event.exc_value is None:
        hook(event)
    elif not isinstance(event.exc_value, Stop):
        seat.guard.report(event.exc_value)


PATCHES = [
    Patch(sys, "unraisablehook", _unraisable),
    Patch(logging, "getLogger", _get_logger),
    Patch(logging.Logger, "callHandlers", _call_handlers),
    Patch(warnings, "showwarning", _show_warning),
]
