"""The notifications of Windows and macOS, through watchdog. Nothing else here needs a library.

Events arrive in order but late, so `changes` makes a marker file and waits to hear of it.
"""

import contextlib
import os
import sys
import threading
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from .notifier import Notifier

_MARKER_SECONDS = 1.0
_MAX_MISSED_MARKERS = 3
_WANTED: list[type[events.FileSystemEvent]] = [
    *(events.FileCreatedEvent, events.FileDeletedEvent, events.FileMovedEvent),
    *(events.DirCreatedEvent, events.DirDeletedEvent, events.DirMovedEvent),
    *(events.FileModifiedEvent, events.FileAttribEvent, events.EventsLostEvent),
]


def _observer() -> BaseObserver:
    if sys.platform == "win32":  # by default, each file that is merely read is reported too
        from watchdog.observers import read_directory_changes, winapi

        changes = winapi.WATCHDOG_FILE_NOTIFY_FLAGS & ~winapi.FILE_NOTIFY_CHANGE_LAST_ACCESS
        return read_directory_changes.WindowsApiObserver(notify_filter=changes)
    return Observer()


class WatchdogNotifier(Notifier, events.FileSystemEventHandler):
    def __init__(self) -> None:
        self._observer = _observer()
        self._lock = threading.Lock()
        self._names: set[str] = set()
        self._has_lost_events = False
        self._root = self._marker = ""
        self._scratch = Path()
        self._marker_heard = threading.Event()
        self._missed_markers = 0

    @property
    def is_working(self) -> bool:
        return self._observer.is_alive()

    def start(self, root: str, scratch: Path) -> None:
        self._root, self._scratch = root, scratch.resolve()
        if self._scratch.is_relative_to(root):  # elsewhere, no marker would be heard
            with contextlib.suppress(OSError):
                folder = os.path.normpath(root)
                self._observer.schedule(self, folder, recursive=True, event_filter=_WANTED)
                self._observer.start()

    def changes(self) -> set[str] | None:
        has_caught_up = self.is_working and self._pass_marker()
        with self._lock:
            names, self._names = self._names, set()
            has_lost_events, self._has_lost_events = self._has_lost_events, False
        return names if has_caught_up and not has_lost_events else None

    def close(self) -> None:
        if self.is_working:
            self._observer.stop()
            self._observer.join()

    def dispatch(self, event: events.FileSystemEvent) -> None:
        with self._lock:
            self._has_lost_events |= isinstance(event, events.EventsLostEvent)
            for path in map(os.fsdecode, (event.src_path, event.dest_path)):
                if path == self._marker and path:
                    self._marker_heard.set()
                elif name := path[len(self._root) :]:
                    self._names.add(name.replace(os.sep, "/"))

    def _pass_marker(self) -> bool:
        marker = self._scratch / f"marker-{os.urandom(6).hex()}"
        with self._lock:
            self._marker = str(marker)
            self._marker_heard.clear()
        try:
            marker.touch()
            is_heard = self._marker_heard.wait(_MARKER_SECONDS)
            marker.unlink()
        except OSError:
            return False
        self._missed_markers = 0 if is_heard else self._missed_markers + 1
        if self._missed_markers == _MAX_MISSED_MARKERS:
            self.close()
        return is_heard
