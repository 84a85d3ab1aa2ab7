"""Which task a run belongs to. A task is the runs of one author for one request."""

import os
import sqlite3
import threading
from dataclasses import dataclass

from ..records import Task

NAMED_QUIET_SECONDS = 3_600
UNNAMED_QUIET_SECONDS = 300

Author = tuple[str, bool]  # a name, and whether it is the designer's


@dataclass
class _Open:
    task: Task
    last_active: float


class Tasks:
    """The tasks that a run can still join. Times are Unix seconds. Safe on any thread."""

    def __init__(self) -> None:
        self._named: dict[tuple[Author, str], _Open] = {}
        self._last: dict[Author, _Open] = {}
        self._lock = threading.Lock()

    def join(self, author: Author, title: str, now: float) -> Task:
        """A task that nobody named has no title: one made from a run would outlive its erasure."""
        with self._lock:
            known = self._named.get((author, title)) if title else self._last.get(author)
            quiet = NAMED_QUIET_SECONDS if title else UNNAMED_QUIET_SECONDS
            if known is None or now - known.last_active > quiet:
                self._forget_before(now - NAMED_QUIET_SECONDS)
                known = _Open({"id": f"t{os.urandom(5).hex()}", "title": title}, now)
            self._remember(author, known, now)
            return known.task

    def touch(self, author: Author, task: Task, now: float) -> None:
        """A run of the task has ended. The quiet counts from here, however long the run took."""
        with self._lock:
            for known in (self._last.get(author), self._named.get((author, task["title"]))):
                if known and known.task["id"] == task["id"]:
                    known.last_active = max(known.last_active, now)

    def load(self, database: sqlite3.Connection, now: float) -> None:
        """Take up the tasks that were open at that moment."""
        rows = database.execute(
            "SELECT author, designer, task, task_title, max(started + elapsed_ms / 1000) FROM runs"
            " WHERE task NOT NULL AND started + elapsed_ms / 1000 > ? AND started <= ?"
            " GROUP BY task ORDER BY max(idx)",
            (now - NAMED_QUIET_SECONDS, now),
        ).fetchall()
        with self._lock:
            for name, is_designer, task_id, title, ended in rows:
                known = _Open({"id": task_id, "title": title}, ended)
                self._remember((name, bool(is_designer)), known, ended)

    def _remember(self, author: Author, known: _Open, now: float) -> None:
        known.last_active = max(known.last_active, now)
        self._last[author] = known
        if title := known.task["title"]:
            self._named[author, title] = known

    def _forget_before(self, moment: float) -> None:
        self._named = {k: v for k, v in self._named.items() if v.last_active >= moment}
        self._last = {k: v for k, v in self._last.items() if v.last_active >= moment}
