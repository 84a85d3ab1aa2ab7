"""The history file, as one editor holds it.

Runs go on whatever happens to the file: `save` never raises, and `problem` says what is wrong.
The main thread must never wait for a lock, so it only reads `changed`, on a connection that no
search holds up.
"""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..processes import own_birth
from ..records import Page, Record
from ..settings import Settings
from . import change_rows, query, rows, search
from .changed_run import Packed
from .changed_runs import ChangedRuns
from .database import LOCKED_RETRY_SECONDS, Database
from .schema import HistoryUnavailable
from .tasks import Tasks

UPKEEP_BATCH = 25
UPKEEP_DELAY_SECONDS = 0.5
MAX_UNSAVED = 100


class History:
    def __init__(
        self, folder: Path, session: str, settings: Settings, on_evicted: Callable[[], None]
    ) -> None:
        """`on_evicted` hears when runs that needed copies of files have gone."""
        self._session, self._settings = session, settings
        self._database = Database(folder / "history.sqlite", self._on_open)
        self._writing, self._reading = self._database.writing, self._database.reading
        self.changed = ChangedRuns(session, partial(self._reading, is_quick=True))
        self.tasks = Tasks()
        self._on_evicted = on_evicted
        self._copied_bytes: int | None = None  # None: to be counted again
        self._has_index = self._has_dropped_copies = False
        self._unsaved: dict[int, Record] = {}
        self._unsaved_changes: dict[str, Packed] = {}
        self._needs_upkeep, self._closed = threading.Event(), threading.Event()
        threading.Thread(target=self._keep_up, name="code-exec-history", daemon=True).start()

    @property
    def problem(self) -> str | None:
        return self._database.problem

    def save(
        self, record: Record, changes: Packed | None = None, reversal_id: str | None = None
    ) -> int | None:
        """Add the run, or update it if it has an index. Return its index if that worked."""
        index = record["index"]
        try:
            with self._writing() as database:
                if index is None:
                    index = rows.insert(database, record, self._session)
                else:
                    self._unsaved.pop(index, None)
                    rows.update(database, index, record)
                if changes:
                    numbered = changes._replace(run=replace(changes.run, index=index))
                    self._put(database, [numbered], reversal_id)
            if changes:
                self.changed.hold(numbered)
        except HistoryUnavailable:
            if changes:
                self._put_later([changes])
            if record["index"] is not None and len(self._unsaved) < MAX_UNSAVED:
                self._unsaved[record["index"]] = record.copy()
            index = None
        self._needs_upkeep.set()
        return index

    def save_changes(self, runs: Sequence[Packed], reversal_id: str | None = None) -> bool:
        """Store what a reversal made of these runs, all at once. Say whether that worked."""
        try:
            with self._writing() as database:
                kept = self._put(database, runs, reversal_id)
        except HistoryUnavailable:
            self._put_later(runs)
            return False
        finally:
            self._needs_upkeep.set()
        for packed in kept:
            if packed.run.is_this_editors:
                self.changed.hold(packed)
        # Another editor may take an ended editor's runs back too, so the file alone speaks of them.
        self.changed.release(
            lambda run: not (run.is_this_editors or run.id in self._unsaved_changes)
        )
        return True

    def get(self, key: int | str, hidden_too: bool) -> Record | None:
        """By index or by id."""
        with self._reading() as database:
            record = query.read_record(database, key, hidden_too)
        if record and record["index"] is not None:
            return self._unsaved.get(record["index"], record)
        return None

    def page(self, wanted: query.Query) -> Page:
        with self._reading() as database:
            return query.read_page(database, wanted, self._has_index)

    def index_range(self, hidden_too: bool) -> tuple[int, int] | None:
        with self._reading() as database:
            return query.read_range(database, hidden_too)

    def marks(self, after: int, limit: int) -> list[Any]:
        with self._reading() as database:
            return query.read_marks(database, after, limit)

    def check(self) -> str | None:
        """The problem, once opening has at least been tried."""
        return self._database.check()

    def knows(self, run_id: str) -> bool:
        """Asked before every run, so it does not wait behind a search."""
        return self._database.has_row("SELECT 1 FROM runs WHERE id = ?", run_id)

    def recover(self) -> None:
        """End the runs of any other editor that has died since this one started."""
        with contextlib.suppress(HistoryUnavailable), self._writing() as database:
            rows.recover(database)

    def set_pinned(self, index: int, pinned: bool) -> None:
        with self._writing() as database:
            database.execute("UPDATE runs SET pinned = ? WHERE idx = ?", (pinned, index))

    def hide_finished(self) -> int:
        with self._writing() as database:
            count = rows.hide_finished(database, self._session)
        self.changed.hide_held()
        return count

    def erase(self, index: int | None) -> list[int]:
        """Remove that run, or every one that is not pinned, leaving no trace in the files."""
        with self._writing() as database:
            doomed = rows.erasable(database, self._session, index)
            rows.delete(database, doomed, self._has_index)
            if doomed and self._has_index:
                search.purge(database)
        self._forget(doomed)
        self._copied_bytes = None
        if index is None:
            self.changed.release(lambda run: run.index is None)
        self._database.empty_log()
        return [row[0] for row in doomed]

    def close(self) -> None:
        with contextlib.suppress(HistoryUnavailable), self._writing() as database:
            self._save_again(database)
            database.execute("DELETE FROM sessions WHERE session = ?", (self._session,))
        self._closed.set()
        self._database.close()
        self._needs_upkeep.set()

    def _put(
        self, database: sqlite3.Connection, runs: Sequence[Packed], reversal_id: str | None
    ) -> list[Packed]:
        """Return those that have not been erased or evicted meanwhile."""
        kept = []
        for packed in runs:
            self._unsaved_changes.pop(packed.run.id, None)
            if packed.run.index is None or change_rows.put(database, packed):
                kept.append(packed)
            if packed.copies:
                self._copied_bytes = None
        if reversal_id:
            change_rows.note_reversal(database, reversal_id)
        return kept

    def _put_later(self, runs: Sequence[Packed]) -> None:
        for packed in runs:
            self.changed.hold(packed)
            if packed.run.index is not None:
                self._unsaved_changes[packed.run.id] = packed

    def _forget(self, deleted: list[tuple[int]]) -> None:
        if indexes := {row[0] for row in deleted}:
            self.changed.release(lambda run: run.index in indexes)

    def _on_open(self, database: sqlite3.Connection) -> None:
        self._has_index = search.open_index(database)
        rows.recover(database)
        self.tasks.load(database, time.time())
        self.changed.load(database)
        session = (self._session, os.getpid(), own_birth())
        database.execute("INSERT INTO sessions VALUES (?, ?, ?)", session)

    def _keep_up(self) -> None:
        """Open the file, then index and evict in batches too small for a run to notice."""
        while not self._closed.is_set():
            self._needs_upkeep.clear()
            with contextlib.suppress(HistoryUnavailable):
                while self._upkeep_batch():
                    time.sleep(0.001)  # a waiting run takes the lock
            if self._has_dropped_copies:
                self._has_dropped_copies = False
                self._on_evicted()
            is_behind = self._unsaved or self._unsaved_changes
            self._needs_upkeep.wait(LOCKED_RETRY_SECONDS if is_behind else None)
            self._closed.wait(UPKEEP_DELAY_SECONDS)

    def _upkeep_batch(self) -> bool:
        most_runs, most_bytes = self._settings.history_runs, self._settings.history_megabytes << 20
        with self._writing() as database:
            saved, saved_changes = self._save_again(database)
            if (copied := self._copied_bytes) is None or saved_changes:
                copied = self._copied_bytes = change_rows.size_of_copies(database)
            if rows.drop_oldest_images(database, self._session, most_bytes, copied):
                return True
            room = most_bytes - copied
            doomed = rows.evictable(database, self._session, most_runs, room, UPKEEP_BATCH)
            if change_rows.have_copies(database, doomed):
                self._has_dropped_copies, self._copied_bytes = True, None
            rows.delete(database, doomed, self._has_index)
            more = self._has_index and search.index_some(database, UPKEEP_BATCH)
        self._forget(doomed)
        for run_id, packed in saved_changes.items():
            if self._unsaved_changes.get(run_id) is packed:
                self._unsaved_changes.pop(run_id, None)
        for index, record in saved.items():
            if self._unsaved.get(index) is record:
                self._unsaved.pop(index, None)
        return more or bool(doomed)

    def _save_again(
        self, database: sqlite3.Connection
    ) -> tuple[dict[int, Record], dict[str, Packed]]:
        unsaved, changes = self._unsaved.copy(), self._unsaved_changes.copy()
        for index, record in unsaved.items():
            rows.update(database, index, record)
        for packed in changes.values():
            change_rows.put(database, packed)
        return unsaved, changes
