"""The process's state as a snippet sees it during a stretch, and as the host gets it back."""

from __future__ import annotations

import gc
import os
import signal
import sys
import warnings
from contextlib import suppress
from functools import cache
from sys import setrecursionlimit
from threading import RLock
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import hooks, host_loop, streams
from .guard import Guard
from .patching import Patches
from .seat import Seat

if TYPE_CHECKING:
    from .records import LoggerStates

_State = tuple[Any, ...]

_lock = RLock()
_entered: list[Surroundings] = []


class Surroundings:
    _hosts: _State
    _own: _State | None = None
    _hosts_loop = host_loop.NO_LOOP
    _hosts_hooks: hooks.Hooks
    _sliced = False
    _lingering = False

    def __init__(self, guard: Guard, module: ModuleType) -> None:
        self._guard = guard
        self._module: ModuleType | None = module
        self._own_hooks: dict[int, Any] = {}

    def load(self) -> None:
        """Import what the guards need. The first run does so before its budget starts."""
        self._always, self._sliced_calls, logger_states = _load()
        self._guard.loggers = logger_states()

    def enter(self, seat: Seat) -> None:
        if self._own and self._guard.loggers:
            self._guard.loggers.resume()
        if self._lingering:
            self._lingering = False
            streams.unroute()
        else:
            self._always.hold()
        self._sliced = not (seat.alarm and seat.alarm.breaks_waits)
        if self._sliced:
            self._sliced_calls.hold()
        with _lock:
            self._hosts, self._hosts_hooks = _capture(), hooks.current()
            _entered.append(self)
            if self._own:
                _apply(self._own)
            else:
                sys.modules["__main__"] = self._module  # type: ignore[assignment]
                sys.argv = ["snippet.py"]  # `argparse` and `unittest` would read the host's.
                streams.route()
        if "asyncio" in sys.modules:
            self._hosts_loop = host_loop.hide()
        if self._own_hooks:
            hooks.install(self._own_hooks)

    def take_back_hooks(self) -> None:
        self._own_hooks = hooks.take_back(self._hosts_hooks, self._guard.namespaces)
        for index, hook in self._own_hooks.items():
            # A run that began later on another thread took this hook for the host's.
            for other in _entered[:]:
                if hook is not None and (theirs := other._hosts_hooks)[index] is hook:
                    hosts = self._hosts_hooks[index]
                    other._hosts_hooks = *theirs[:index], hosts, *theirs[index + 1 :]

    def forget_snippet(self) -> None:
        """Drop our references to the snippet's module, so that it can be released."""
        for name in ("__main__", "__mp_main__"):  # Importing `multiprocessing` makes that alias.
            if sys.modules.get(name) is self._module:
                sys.modules[name] = self._hosts[0]
        self._module = self._own = None
        self._own_hooks.clear()
        while self._guard.hosts_handlers:
            signal.signal(*self._guard.hosts_handlers.popitem())
        if self._guard.loggers:
            self._guard.loggers.restore()
            self._guard.loggers = None

    def leave(self, over: bool) -> None:
        guard = self._guard
        if "asyncio" in sys.modules:
            host_loop.restore(self._hosts_loop)
        if guard.loggers:
            guard.loggers.pause()
        with _lock:
            if not over:
                self._own = _capture()
            index = _entered.index(self)
            del _entered[index]
            if index < len(_entered):
                # A run on another thread came later and is still going. It will restore for both.
                _entered[index]._hosts = self._hosts
            else:
                _apply(self._hosts)
            del self._hosts
        if self._sliced:
            self._sliced_calls.release()
        if guard.workers and not over:
            self._lingering = True  # The run's threads go on between its steps.
            streams.route()
            return
        self._always.release()


@cache
def _load() -> tuple[Patches, Patches, type[LoggerStates]]:
    from . import patches, records

    return patches.always, patches.sliced_calls, records.LoggerStates


def _capture() -> _State:
    return (
        sys.modules.get("__main__"),
        (sys.stdin, sys.stdout, sys.stderr),
        _folder(),
        sys.getrecursionlimit(),
        sys.path,
        sys.path[:],
        warnings.filters,
        warnings.filters[:],
        sys.argv,
        gc.isenabled(),
    )


def _apply(state: _State) -> None:
    main, standard, folder, recursion_limit, path, entries, filters, rules, sys.argv, collects = (
        state
    )
    if collects:  # Never the other way: the watchdog turns the collector off for instants.
        gc.enable()
    if sys.getrecursionlimit() != recursion_limit:
        setrecursionlimit(recursion_limit)
    sys.modules["__main__"] = main
    sys.stdin, sys.stdout, sys.stderr = standard
    sys.path = path
    if path != entries:
        path[:] = entries
    warnings.filters = filters
    if filters != rules:
        filters[:] = rules
        warnings._filters_mutated()  # type: ignore[attr-defined]
    if folder is not None and folder != _folder():
        with suppress(OSError):
            os.chdir(folder)


def _folder() -> str | None:
    try:
        return os.getcwd()
    except OSError:  # It has been deleted.
        return None
