"""Trace, profile and exception hooks that the author sets are in force only during a step.

One that a library sets, as a debugger does when it attaches, belongs to the process and stays.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Container
from functools import partial
from operator import is_, itemgetter
from typing import Any

Hooks = tuple[Any, ...]

_IN_SYS = "excepthook", "displayhook", "unraisablehook", "breakpointhook"
_IN_THREADING = "excepthook", "_trace_hook", "_profile_hook"
_in_sys, _in_threading = itemgetter(*_IN_SYS), itemgetter(*_IN_THREADING)
_SYS, _THREADING = vars(sys), vars(threading)

if sys.version_info >= (3, 12):
    # From this version on, `cProfile` is a monitoring tool and no profile hook.
    _PROFILER = sys.monitoring.PROFILER_ID
    _profiler = partial(sys.monitoring.get_tool, _PROFILER)

    def _set_profiler(name: str | None) -> None:
        if name is None:
            sys.monitoring.set_events(_PROFILER, 0)
            sys.monitoring.free_tool_id(_PROFILER)
else:
    _profiler = type(None)

    def _set_profiler(name: str | None) -> None:
        """`_set_profile` has dealt with it."""


def _set_profile(hook: Any) -> None:
    if hook is None or callable(hook):
        sys.setprofile(hook)
    else:  # A profiler written in C shows only its own object.
        hook.enable()


_SETTERS: tuple[Callable[[Any], None], ...] = (
    sys.settrace,
    _set_profile,
    _set_profiler,
    *(partial(setattr, sys, name) for name in _IN_SYS),
    *(partial(setattr, threading, name) for name in _IN_THREADING),
)


def current() -> Hooks:
    try:
        named: Hooks = _in_sys(_SYS) + _in_threading(_THREADING)
    except KeyError:  # One has been deleted.
        named = *map(_SYS.get, _IN_SYS), *map(_THREADING.get, _IN_THREADING)
    return sys.gettrace(), sys.getprofile(), _profiler(), *named


def take_back(hosts: Hooks, namespaces: Container[int]) -> dict[int, Any]:
    """Put the host's hooks in place of the author's, and return those by their position."""
    hooks = current()
    if all(map(is_, hooks, hosts)):
        return {}
    authors = {
        index: hook
        for index, hook in enumerate(hooks)
        if hook is not hosts[index] and not _is_librarys(hook, namespaces)
    }
    install({index: hosts[index] for index in authors})
    return authors


def install(hooks: dict[int, Any]) -> None:
    for index, hook in hooks.items():
        _SETTERS[index](hook)


def _is_librarys(hook: object, authors_namespaces: Container[int]) -> bool:
    try:
        name = str(getattr(hook, "__module__", None))
        namespace = getattr(hook, "__globals__", getattr(sys.modules.get(name), "__dict__", None))
    except Exception:  # The author's `__getattr__` may raise anything.
        return False
    if name.partition(".")[0] in sys.stdlib_module_names:
        return False
    return namespace is not None and id(namespace) not in authors_namespaces
