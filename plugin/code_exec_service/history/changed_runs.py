"""The runs that changed something, and their entries in the journal.

This editor's newest are in memory too, and what memory says counts. So they can be undone while
the file cannot be written, or even read.
"""

import contextlib
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from ..journal.entry import Entry
from . import change_rows
from .changed_run import ChangedRun, Packed
from .schema import HistoryUnavailable

MAX_HELD_RUNS = 1_000
MAX_HELD_BYTES = 32 << 20
PAGE_RUNS = 200

Transaction = Callable[[], AbstractContextManager[sqlite3.Connection]]


class ChangedRuns:
    """Safe on any thread. Lists come newest first."""

    def __init__(self, session: str, reading: Transaction) -> None:
        self._session, self._reading = session, reading
        self._held: dict[str, Packed] = {}
        self._held_bytes = 0
        self._last_turn = 0
        self._lock = threading.Lock()

    def next_turn(self) -> int:
        """The time, which two editors can compare, but never one that has gone backwards."""
        with self._lock:
            self._last_turn = max(self._last_turn + 1, time.time_ns())
            return self._last_turn

    def load(self, database: sqlite3.Connection) -> None:
        with self._lock:
            self._last_turn = max(self._last_turn, change_rows.last_turn(database))

    def hold(self, packed: Packed) -> None:
        with self._lock:
            self._release(packed.run.id)
            self._held[packed.run.id] = packed
            self._held_bytes += len(packed.data or b"")
            while len(self._held) > MAX_HELD_RUNS or (
                self._held_bytes > MAX_HELD_BYTES and len(self._held) > 1
            ):
                self._release(next(iter(self._held)))

    def release(self, is_gone: Callable[[ChangedRun], bool]) -> None:
        with self._lock:
            for packed in [*self._held.values()]:
                if is_gone(packed.run):
                    self._release(packed.run.id)

    def hide_held(self) -> None:
        with self._lock:
            for run_id, packed in self._held.items():
                self._held[run_id] = packed._replace(run=replace(packed.run, hidden=True))

    def held(self, run_id: str) -> ChangedRun | None:
        packed = self._held.get(run_id)
        return packed.run if packed else None

    def by_id(self, run_id: str) -> ChangedRun | None:
        return self.held(run_id) or next(iter(self._stored("id = ?", [run_id])), None)

    def by_index(self, index: int) -> ChangedRun | None:
        found = self._in_memory(lambda run: run.index == index) or self._stored("idx = ?", [index])
        return next(iter(found), None)

    def since(self, index: int) -> list[ChangedRun]:
        with self._reading() as database:
            sql = "SELECT started FROM runs WHERE idx <= ? ORDER BY idx DESC LIMIT 1"
            started = (database.execute(sql, (index,)).fetchone() or [0])[0]
        held = self._in_memory(
            lambda run: run.started >= started if run.index is None else run.index >= index
        )
        return _merged(self._stored("idx >= ?", [index]), held)

    def of_task(self, task: str) -> list[ChangedRun]:
        held = self._in_memory(lambda run: run.task == task)
        return _merged(self._stored("task = ?", [task]), held)

    def taken_back(self) -> list[ChangedRun]:
        stored: list[ChangedRun] = []
        with contextlib.suppress(HistoryUnavailable):
            stored = self._stored("undone_turn NOT NULL", [])
        everything = _merged(stored, self._in_memory(lambda run: True))
        return [run for run in everything if run.undoing]

    def newest_first(self) -> Iterator[ChangedRun]:
        held, before = self._in_memory(lambda run: True), 2**63 - 1
        with contextlib.suppress(HistoryUnavailable):
            while page := self._stored("turn < ?", [before], PAGE_RUNS):
                before = page[-1].turn
                yield from _merged(page, [run for run in held if run.turn >= before])
                held = [run for run in held if run.turn < before]
        yield from _merged([], held)

    def touching(self, files: Collection[str], after_turn: int, limit: int) -> list[ChangedRun]:
        held = [
            packed.run
            for packed in self._all_held()
            if packed.run.turn > after_turn and not packed.files.isdisjoint(files)
        ]
        stored: list[ChangedRun] = []
        with contextlib.suppress(HistoryUnavailable), self._reading() as database:
            indexes = ", ".join(map(str, change_rows.touching(database, files, after_turn, limit)))
            stored = change_rows.read(database, self._session, f"idx IN ({indexes})", [])
        return _merged(stored, held)[:limit]

    def entry(self, run: ChangedRun) -> Entry | None:
        if packed := self._held.get(run.id):
            return packed.entry()
        with self._reading() as database:
            return change_rows.read_entry(database, run.index)

    def needed_copies(self) -> set[str]:
        """Raises HistoryUnavailable where that is not known, and then none may be dropped."""
        held = {digest for packed in self._all_held() for digest in packed.copies}
        with self._reading() as database:
            return held | change_rows.needed_copies(database)

    def has_reversal(self, reversal_id: str) -> bool:
        with self._reading() as database:
            return change_rows.has_reversal(database, reversal_id)

    def _stored(self, where: str, values: Sequence[object], limit: int = -1) -> list[ChangedRun]:
        with self._reading() as database:
            return change_rows.read(database, self._session, where, values, limit)

    def _in_memory(self, is_wanted: Callable[[ChangedRun], bool]) -> list[ChangedRun]:
        return [packed.run for packed in self._all_held() if is_wanted(packed.run)]

    def _all_held(self) -> list[Packed]:
        with self._lock:
            return [*self._held.values()]

    def _release(self, run_id: str) -> None:
        if packed := self._held.pop(run_id, None):
            self._held_bytes -= len(packed.data or b"")


def _merged(stored: Iterable[ChangedRun], held: Iterable[ChangedRun]) -> list[ChangedRun]:
    runs = {run.id: run for run in (*stored, *held)}
    return sorted(runs.values(), key=lambda run: run.turn, reverse=True)
