"""Hearing Python's writes, processes and connections, through its audit events.

A hook cannot be removed, so there is one for the process, and it returns at once between runs.
It hears only threads that work for a run, and not the host's code that they call.
"""

import contextlib
import gc
import io
import os
import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from code_exec.guards.shield import current_seat, shielded

from ..active_run import ActiveRun, Effect
from ..records import Untracked
from .lasting import LASTING_EVENTS, describe
from .paths import is_device, real

Write = tuple[str | None, str | None, Effect]
"""A path, where it moves to, and the effect. A path that cannot be told is None."""

MAX_LASTING = 100

_runs: list[ActiveRun] = []
_opened: dict[str, set[str]] = {}  # by the run's id
_lasting: dict[str, list[Untracked]] = {}  # likewise


def start_hearing(run: ActiveRun) -> None:
    if run.language == "python":
        _install()
        _opened[run.id], _lasting[run.id] = set(), []
        _runs.append(run)


def stop_hearing(run: ActiveRun) -> list[Untracked]:
    """Returns what the run did that cannot be taken back."""
    if (opened := _opened.pop(run.id, None)) is not None:
        _runs[:] = [other for other in _runs if other is not run]
        if opened:
            _flush(opened)
    return _lasting.pop(run.id, [])


@cache
def _install() -> None:
    sys.addaudithook(_hook)


def _hook(event: str, arguments: tuple[Any, ...]) -> None:
    if not _runs or event not in _HEARD or (seat := current_seat()) is None or seat.shields:
        return
    run = next((run for run in _runs if run.logs is seat.guard.logs), _runs[-1])
    with shielded:
        if event in LASTING_EVENTS:
            listed, item = _lasting.get(run.id, []), describe(event, arguments, sys._getframe(1))
            if item and item not in listed and len(listed) < MAX_LASTING:
                listed.append(item)
            return
        try:
            writes = [*_EVENTS[event](*arguments)]
        except (OSError, TypeError, ValueError):  # the call itself is about to fail on these
            return
        for path, destination, effect in writes:
            if path is not None and not is_device(path):
                run.before_write(path, destination, effect=effect)
                if event == "open":
                    _opened.get(run.id, set()).add(path)


def _absolute(path: Any, folder: int | None = None) -> str | None:
    if isinstance(path, int):
        return _path_of(path)
    name = os.fsdecode(path)
    if "\0" in name or not name:
        return None
    if os.path.isabs(name):
        return name
    base = os.getcwd() if folder is None or folder < 0 else _path_of(folder)
    return base and os.path.join(base, name)


def _path_of(descriptor: int) -> str | None:
    if sys.platform == "linux":
        path = os.readlink(f"/proc/self/fd/{descriptor}")
        return path if os.path.isabs(path) and not path.endswith(" (deleted)") else None
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return None


def _open(path: Any, mode: str | None, flags: int) -> Iterator[Write]:
    # Python does not tell the `dir_fd` of `os.open`. Such a write is found, but not heard.
    if flags & (os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC) and not isinstance(path, int):
        is_harmless = flags & (os.O_APPEND | os.O_EXCL) and not flags & os.O_TRUNC
        yield _absolute(path), None, "amend" if is_harmless else "overwrite"


def _remove(path: Any, folder: int | None) -> Iterator[Write]:
    name = _absolute(path, folder)
    if name and (os.path.islink(name) or not os.path.isdir(name)):
        yield name, None, "remove"


def _rename(source: Any, target: Any, origin: int | None, folder: int | None) -> Iterator[Write]:
    destination = _absolute(target, folder)
    yield _absolute(source, origin), destination, "remove"


def _create(path: Any, folder: int | None) -> Iterator[Write]:
    """It fails if anything is there, so what is there needs no copy."""
    if (name := _absolute(path, folder)) and not os.path.lexists(name):
        yield name, None, "amend"


def _connect(database: Any) -> Iterator[Write]:
    name = os.fsdecode(database)
    if name.startswith("file:"):
        address = urlsplit(name)
        if parse_qs(address.query).get("mode", [""])[0] in ("ro", "memory"):
            return
        name = unquote(address.path)
        name = name.lstrip("/") if sys.platform == "win32" else name
    if name not in ("", ":memory:"):
        for suffix in ("", "-wal"):
            yield _absolute(name + suffix), None, "amend"


def _one(path: str | None, effect: Effect) -> Iterator[Write]:
    yield path, None, effect


_EVENTS: dict[str, Callable[..., Iterator[Write]]] = {
    "open": _open,
    "os.remove": _remove,
    "os.rename": _rename,
    "os.rmdir": lambda path, folder: _one(_absolute(path, folder), "amend"),
    "os.truncate": lambda path, length: _one(_absolute(path), "overwrite"),
    "os.chmod": lambda path, mode, folder: _one(_absolute(path, folder), "amend"),
    "os.utime": lambda path, times, ns, folder: _one(_absolute(path, folder), "amend"),
    "os.mkdir": lambda path, mode, folder: _create(path, folder),
    "os.symlink": lambda source, path, folder: _create(path, folder),
    "os.link": lambda source, path, origin, folder: _create(path, folder),
    # All of it is copied first, so that a refusal does not come when half of it is gone.
    "shutil.rmtree": lambda path, folder=None: _one(_absolute(path, folder), "remove"),
    "_winapi.CopyFile2": lambda source, path, flags: _one(_absolute(path), "overwrite"),
    "sqlite3.connect": _connect,
}
_HEARD = frozenset((*_EVENTS, *LASTING_EVENTS))


def _flush(paths: set[str]) -> None:
    """Write out what waits in the buffers of files that the run has left open."""
    left_open = _open_files() if sys.platform == "linux" else None
    real_paths = {real(path) for path in paths}
    if left_open is not None and left_open.isdisjoint(real_paths):
        return
    inodes = set()
    for path in real_paths:
        with contextlib.suppress(OSError):
            inodes.add(os.stat(path)[1:3])
    for thing in gc.get_objects():
        if type(thing) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(OSError, ValueError):
                if os.fstat(thing.fileno())[1:3] in inodes:
                    thing.flush()


def _open_files() -> set[str | None] | None:
    paths = set()
    try:
        descriptors = os.listdir("/proc/self/fd")
    except OSError:
        return None
    for descriptor in descriptors:
        with contextlib.suppress(OSError):
            paths.add(_path_of(int(descriptor)))
    return paths
