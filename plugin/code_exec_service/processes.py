"""Whether a process still lives, asked in a way that cannot harm it."""

import contextlib
import os
import sys

_SCOPE = ""  # where process ids mean what they mean here; a sandbox or a container has its own

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _QUERY_AND_SYNCHRONIZE = 0x1000 | 0x100000
    _STILL_RUNNING = 0x102  # WAIT_TIMEOUT
    _kernel = ctypes.WinDLL("kernel32")
    _kernel.OpenProcess.restype = wintypes.HANDLE

    def _birth(pid: int) -> str | None:
        # os.kill(pid, 0) would send Ctrl+C here.
        handle = wintypes.HANDLE(_kernel.OpenProcess(_QUERY_AND_SYNCHRONIZE, False, pid))
        if not handle:
            return None
        try:
            times = [ctypes.c_uint64() for _ in range(4)]
            _kernel.GetProcessTimes(handle, *map(ctypes.byref, times))
            running = _kernel.WaitForSingleObject(handle, 0) == _STILL_RUNNING
            return str(times[0].value) if running else None
        finally:
            _kernel.CloseHandle(handle)

elif sys.platform == "linux":
    with contextlib.suppress(OSError):
        _SCOPE = f"{os.stat('/proc/self/ns/pid').st_ino}/"

    def _birth(pid: int) -> str | None:
        try:
            with open(f"/proc/{pid}/stat", "rb") as stat:
                fields = stat.read().rpartition(b")")[2].split()
        except OSError:
            return None
        return None if fields[0] in b"ZX" else _SCOPE + fields[19].decode()

else:
    import ctypes
    import struct

    _BSD_INFO, _BSD_INFO_BYTES, _ZOMBIE = 3, 136, 5  # macOS: PROC_PIDTBSDINFO, proc_bsdinfo

    def _birth(pid: int) -> str | None:
        info = ctypes.create_string_buffer(_BSD_INFO_BYTES)
        if ctypes.CDLL(None).proc_pidinfo(pid, _BSD_INFO, ctypes.c_uint64(0), info, len(info)) <= 0:
            return None
        status, seconds, microseconds = struct.unpack("4xI112xQQ", info)
        return None if status == _ZOMBIE else f"{seconds}.{microseconds}"


def own_birth() -> str:
    """When this process started, which tells it from a later one with the same id."""
    return _birth(os.getpid()) or ""


def is_alive(pid: int, birth: str) -> bool:
    return _birth(pid) == birth


def is_in_sight(birth: str) -> bool:
    """Whether `is_alive` can tell at all. From another sandbox, every process looks dead."""
    return birth.startswith(_SCOPE)


def own_name() -> str:
    """This process, in a form that fits into a file's name and has no dot."""
    return f"{os.getpid()}-{own_birth().encode().hex()}"


def is_running(name: str) -> bool:
    """Whether the process with this `own_name` lives. One that is out of sight is taken to."""
    try:
        pid, birth = int(name.partition("-")[0]), bytes.fromhex(name.partition("-")[2]).decode()
    except ValueError:
        return False
    return is_alive(pid, birth) or not is_in_sight(birth)
