"""A run's log: lines in order, within the limits at every moment."""

from __future__ import annotations

import sys
from _thread import RLock, get_ident
from collections import deque
from collections.abc import Callable
from itertools import groupby, islice
from typing import Any

from .contract import LogEntry, LogLevel, encodable
from .limits import Limits, mark_cut

ENTRY_COST = 12
_SMALL_ROOM = 140
_BATCH_CHARS = 65_536


class _Line:
    """A line that has no line break yet. Pieces past the limit are only counted."""

    def __init__(self, level: LogLevel) -> None:
        self.level: LogLevel = level
        self.pieces: list[str] = []
        self.length = 0
        self.ends_in_return = False


class LogBuffer:
    """Keeps the first and the last lines of a log. Every method may be called on any thread.

    Writers only append to a queue, which is cut into lines in batches: that keeps `print` cheap.
    A stop is never raised in this package's code, so the lock is always given back.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._lock = RLock()
        # A bare string is output of the printing thread; all else is (thread, level, text).
        self._queue: list[Any] = []
        self._printing_thread = 0
        self._unfinished: dict[int, _Line] = {}
        self._head: list[LogEntry] = []
        self._tail: deque[LogEntry] | None = None
        self._used = 0
        self._tail_room = limits.log
        self._dropped = 0
        self._clipped = False

    def add(self, level: LogLevel, message: str) -> None:
        """Log one or more whole lines."""
        thread = get_ident()
        self._queue += (thread, level, None), (thread, level, message.removesuffix("\n") + "\n")
        self._digest()

    def write(self, level: LogLevel, text: str) -> int:
        """Log a piece of a stream. Each thread's pieces are joined into lines of their own."""
        size = str.__len__(text)
        self._queue.append((get_ident(), level, text))
        self._digest()
        return size

    def printer(self) -> Callable[[str], int]:
        """Return a faster `write("info", ...)`, which only the calling thread may use."""
        if self._queue:
            self._digest()
        self._printing_thread = get_ident()
        queue = self._queue
        waiting = 0

        def write(text: str) -> int:
            nonlocal waiting
            if type(text) is not str:
                if not isinstance(text, str):
                    raise TypeError(f"write() argument must be str, not {type(text).__name__}")
                text = str.__str__(text)
            size = len(text)
            if size:
                queue.append(text)
                waiting += size
                if waiting > _BATCH_CHARS:
                    waiting = 0
                    self._digest()
            return size

        return write

    def finish(self) -> list[LogEntry]:
        """End the lines that have no line break yet, and return all entries."""
        if not (self._queue or self._unfinished or self._used or self._dropped):
            return []
        with self._lock:
            self._digest()
            for thread in list(self._unfinished):
                self._end_line(thread)
            return self.entries()

    def entries(self) -> list[LogEntry]:
        return self.since(0)[0]

    def since(self, cursor: int) -> tuple[list[LogEntry], int]:
        """Return the kept entries after `cursor` (0 at first), and the next cursor."""
        with self._lock:
            self._digest()
            entries = self._head[cursor:]
            tail = self._tail or ()
            tail_start = len(self._head) + self._dropped
            if (missed := tail_start - max(cursor, len(self._head))) > 0:
                lines = "1 log line" if missed == 1 else f"{missed} log lines"
                note = f"... [truncated: {lines} left out; print less or raise maxLogChars]"
                entries.append({"level": "warning", "message": note})
            entries += islice(tail, max(cursor - tail_start, 0), None)
            return entries, tail_start + len(tail)

    @property
    def truncated(self) -> bool:
        if self._queue:
            self._digest()
        return self._clipped or self._dropped > 0

    def _digest(self) -> None:
        with self._lock:
            batch = self._queue[:]
            del self._queue[: len(batch)]
            try:
                batch = ["".join(batch)]
            except TypeError:
                runs = groupby(batch, type)
                batch = [x for kind, run in runs for x in (["".join(run)] if kind is str else run)]
            for item in batch:
                self._take(*((self._printing_thread, "info", item) if type(item) is str else item))

    def _take(self, thread: int, level: LogLevel, text: str | None) -> None:
        """Continue a thread's line. No text, or another level, ends the line first."""
        if thread in self._unfinished and (text is None or self._unfinished[thread].level != level):
            self._end_line(thread)
        if not text:
            return
        text, start = encodable(text), 0
        if thread in self._unfinished and (start := text.find("\n") + 1):
            self._extend_line(thread, level, text[: start - 1])
            self._end_line(thread)
        while self._tail is None and (end := text.find("\n", start)) >= 0:
            self._keep_line(level, text[start:end])
            start = end + 1
        if (end := text.rfind("\n", start)) >= 0:
            self._keep_last_lines(level, text[start:end])
            start = end + 1
        if start < len(text):
            self._extend_line(thread, level, text[start:])

    def _extend_line(self, thread: int, level: LogLevel, piece: str) -> None:
        line = self._unfinished.get(thread) or self._unfinished.setdefault(thread, _Line(level))
        longest = self._limits.log_line or self._limits.log or sys.maxsize
        if line.length < longest:
            line.pieces.append(piece[: longest - line.length])
        if piece:
            line.length, line.ends_in_return = line.length + len(piece), piece[-1] == "\r"

    def _end_line(self, thread: int) -> None:
        line = self._unfinished.pop(thread)
        length = line.length - line.ends_in_return
        self._keep(self._entry(line.level, "".join(line.pieces)[:length], length))

    def _keep_line(self, level: LogLevel, line: str) -> None:
        line = line.removesuffix("\r")
        self._keep(self._entry(level, line, len(line)))

    def _keep_last_lines(self, level: LogLevel, text: str) -> None:
        """Cut out no more lines than would fill the tail if all were empty."""
        most = self._tail_room // ENTRY_COST + 1
        lines = text.rsplit("\n", most)
        if len(lines) > most:
            self._dropped += lines.pop(0).count("\n") + 1
        for line in lines:
            self._keep_line(level, line)

    def _entry(self, level: LogLevel, line: str, length: int) -> LogEntry:
        """`line` may lack its end, which was past the limit; `length` is the whole's."""
        longest, room, hint = self._limits.log_line, self._limits.log, "raise maxLogLineChars"
        if room > _SMALL_ROOM and min(length, longest or length) + ENTRY_COST > room:
            # The whole log has no room for this line, but its start is better than nothing.
            longest, hint = (room - _SMALL_ROOM) * 3 // 4 + 1, "raise maxLogChars"
        if (longest := longest or room) and length > longest:
            self._clipped = True
            line = mark_cut(line[:longest], f"of {length} characters shown", hint)
        return {"level": level, "message": line}

    def _keep(self, entry: LogEntry) -> None:
        room = self._limits.log
        self._used += len(entry["message"]) + ENTRY_COST
        if self._tail is None:
            if not room or self._used * 4 <= room * 3:
                self._head.append(entry)
                self._tail_room = room - self._used
                return
            self._tail = deque()
        self._tail.append(entry)
        while self._used > room:
            self._used -= len(self._tail.popleft()["message"]) + ENTRY_COST
            self._dropped += 1
