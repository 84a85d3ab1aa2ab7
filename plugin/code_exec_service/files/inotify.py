"""Linux's notifications, read on the thread that asks.

The kernel queues an event before the write returns, so an empty queue proves that nothing has
changed, at the cost of one system call. watchdog passes events through four threads, and only a
marker file can show that those have caught up, which takes half as long as a whole run. It also
cannot leave out `.git` or our own history.
"""

import ctypes
import errno
import os
import struct
from pathlib import Path

from .notifier import Notifier

# MODIFY, ATTRIB, CLOSE_WRITE, MOVED_FROM, MOVED_TO, CREATE, DELETE; ONLYDIR, EXCL_UNLINK.
_EVENTS = 0x2 | 0x4 | 0x8 | 0x40 | 0x80 | 0x100 | 0x200 | 0x1000000 | 0x4000000
_OVERFLOW, _WATCH_ENDED = 0x4000, 0x8000
_HEADER = struct.Struct("iIII")


class Inotify(Notifier):
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._queue = -1
        self._root = ""
        self._folders: dict[int, str] = {}

    @property
    def is_working(self) -> bool:
        return self._queue >= 0

    def start(self, root: str, scratch: Path) -> None:
        self._root = root
        self._queue = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def watch(self, folder: str) -> None:
        if self.is_working:
            path = os.fsencode(self._root + folder)
            if (watch := self._libc.inotify_add_watch(self._queue, path, _EVENTS)) >= 0:
                self._folders[watch] = f"{folder}/" if folder else ""
            elif ctypes.get_errno() in (errno.ENOSPC, errno.ENOMEM):
                self.close()  # the user's watches are used up, and other programs need them too

    def changes(self) -> set[str] | None:
        names: set[str] = set()
        is_complete = self.is_working
        while self.is_working:
            try:
                is_complete &= self._parse(os.read(self._queue, 1 << 16), names)
            except BlockingIOError:
                break
            except OSError:  # a snippet has closed our descriptor
                self._queue, is_complete = -1, False
        return names if is_complete else None

    def close(self) -> None:
        queue, self._queue = self._queue, -1
        if queue >= 0:
            os.close(queue)

    def _parse(self, events: bytes, names: set[str]) -> bool:
        offset, is_complete = 0, True
        while offset < len(events):
            watch, kind, _, length = _HEADER.unpack_from(events, offset)
            offset += _HEADER.size + length
            if kind & _OVERFLOW:
                is_complete = False
            elif kind & _WATCH_ENDED:
                if self._folders.pop(watch, None) == "":  # the project itself has been replaced
                    is_complete = False
            elif length and watch in self._folders:
                name = os.fsdecode(events[offset - length : offset].rstrip(b"\0"))
                names.add(self._folders[watch] + name)
        return is_complete
