"""Processes that the author's own code starts end when the run is stopped."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import monotonic, sleep
from typing import Any

from .guard import Guard, Reason
from .patching import Patch
from .seat import Seat
from .threads import sliced_calls


def kill(children: list[subprocess.Popen[bytes]]) -> None:
    """Kill those that still run, with their descendants: a shell's child holds the pipes too."""
    running = [child for child in children if child.poll() is None]
    doomed = [child.pid for child in running]
    parents = dict(_parents()) if running else {}
    for pid in doomed:
        doomed += (other for other in parents if parents[other] == pid and other not in doomed)
    for pid in doomed:
        with suppress(OSError):
            os.kill(pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    # Leave no zombie. `wait` could block: this may run in a signal handler inside that very call.
    until = monotonic() + 0.005
    while any(child.poll() is None for child in running) and monotonic() < until:
        sleep(0.0002)


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    class _ProcessEntry(ctypes.Structure):
        _fields_ = (
            ("size", wintypes.DWORD),
            ("usage", wintypes.DWORD),
            ("pid", wintypes.DWORD),
            ("heap", ctypes.c_size_t),
            ("module", wintypes.DWORD),
            ("threads", wintypes.DWORD),
            ("parent", wintypes.DWORD),
            ("priority", wintypes.LONG),
            ("flags", wintypes.DWORD),
            ("program", wintypes.WCHAR * wintypes.MAX_PATH),
        )

    _kernel = ctypes.WinDLL("kernel32")
    _kernel.CreateToolhelp32Snapshot.restype = _kernel.OpenProcess.restype = wintypes.HANDLE

    def _parents() -> Iterator[tuple[int, int]]:
        snapshot = wintypes.HANDLE(_kernel.CreateToolhelp32Snapshot(2, 0))
        entry = _ProcessEntry(ctypes.sizeof(_ProcessEntry))
        more = _kernel.Process32FirstW(snapshot, ctypes.byref(entry))
        while more:
            # Windows reuses the id of a dead parent, but no true child is older than its parent.
            if _created(entry.pid) >= _created(entry.parent) > 0:
                yield entry.pid, entry.parent
            more = _kernel.Process32NextW(snapshot, ctypes.byref(entry))
        _kernel.CloseHandle(snapshot)

    def _created(pid: int) -> int:
        times = [ctypes.c_uint64() for _ in range(4)]
        if process := wintypes.HANDLE(_kernel.OpenProcess(0x1000, False, pid)):
            _kernel.GetProcessTimes(process, *map(ctypes.byref, times))
            _kernel.CloseHandle(process)
        return times[0].value

else:

    def _parents() -> Iterator[tuple[int, int]]:
        """Yield each process with its parent. Without /proc, as on macOS, there are none."""
        for name in os.listdir("/proc") if os.path.isdir("/proc") else ():
            if name.isdigit():
                with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as status:
                    yield int(name), int(status.read().rpartition(b")")[2].split()[1])


def _create(
    seat: Seat, create: Callable[..., None], child: Any, /, *args: Any, **kwargs: Any
) -> None:
    authors = seat.acts_for_author(sys._getframe())
    if authors and len(args) < 4 and kwargs.get("stdin") is None:
        kwargs["stdin"] = subprocess.DEVNULL  # The host's input is not the child's to read.
    reason = seat.guard.reason
    create(child, *args, **kwargs)
    if authors:
        # A signal could end a `wait` just after it has read the exit status, which is then lost.
        seat.guard.hold(sliced_calls)
        adopt(seat.guard, child, reason)


def adopt(guard: Guard, child: Any, earlier_reason: Reason | None) -> None:
    with guard.lock:
        if guard.reason != earlier_reason:  # The stop came while the child was starting.
            kill([child])
        guard.children[:] = *(other for other in guard.children if other.returncode is None), child


def _system(seat: Seat, system: Callable[..., int], command: Any) -> int:
    """Nothing interrupts C's `system`, so the author gets a shell that can be stopped."""
    if not seat.acts_for_author(sys._getframe()):
        return system(command)
    status = subprocess.call(os.fsdecode(command), shell=True)
    if sys.platform == "win32":
        return status
    return status << 8 if status >= 0 else -status


PATCHES = [Patch(subprocess.Popen, "__init__", _create), Patch(os, "system", _system)]
