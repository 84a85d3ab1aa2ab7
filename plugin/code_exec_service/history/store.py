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
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ..processes import own_birth
from ..project import prepare_local_folder
from ..records import Page, Record
from ..settings import Settings
from . import change_rows, query, rows, search
from .changed_run import Packed
from .changed_runs import ChangedRuns
from .schema import HistoryUnavailable, connect, transaction
from .tasks import Tasks

UPKEEP_BATCH = 25
UPKEEP_DELAY_SECONDS = 0.5
LOCKED_RETRY_SECONDS = 5.0
MAX_UNSAVED = 100


class _Reader:
    def __init__(self) -> None:
        self.connection: sqlite3.Connection | None = None
        self.lock = threading.Lock()


class History:
    def __init__(
        self, folder: Path, session: str, settings: Settings, on_evicted: Callable[[], None]
    ) -> None:
        """`on_evicted` hears when runs that needed copies of files have gone."""
        self.path = folder / "history.sqlite"
        self.problem: str | None = None
        self._session, self._settings = session, settings
        self._writer: sqlite3.Connection | None = None
        self._write_lock = threading.Lock()
        self._readers = _Reader(), _Reader()
        self._reading = partial(self._read_with, self._readers[0])
        self.changed = ChangedRuns(session, partial(self._read_with, self._readers[1]))
        self.tasks = Tasks()
        self._on_evicted = on_evicted
        self._copied_bytes: int | None = None  # None: to be counted again
        self._has_index = self._has_dropped_copies = False
        self._retry_at = 0.0
        self._unsaved: dict[int, Record] = {}
        self._unsaved_changes: dict[str, Packed] = {}
        self._needs_upkeep, self._closed = threading.Event(), threading.Event()
        threading.Thread(target=self._keep_up, name="code-exec-history", daemon=True).start()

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
        if self._writer is None and self.problem is None:
            with contextlib.suppress(HistoryUnavailable), self._writing():
                pass
        return self.problem

    def knows(self, run_id: str) -> bool:
        """Asked before every run, so it does not wait behind a search."""
        self.check()
        with self._write_lock, contextlib.suppress(sqlite3.Error):
            if self._writer:
                sql = "SELECT 1 FROM runs WHERE id = ?"
                return self._writer.execute(sql, (run_id,)).fetchone() is not None
        return False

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
        with self._alone(), self._reporting():
            if self._open().execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another program reads it, so erased text remains")
        return [row[0] for row in doomed]

    def close(self) -> None:
        with contextlib.suppress(HistoryUnavailable), self._writing() as database:
            self._save_again(database)
            database.execute("DELETE FROM sessions WHERE session = ?", (self._session,))
        with self._alone():
            self._closed.set()
            readers = (reader.connection for reader in self._readers)
            for connection in filter(None, (*readers, self._writer)):
                connection.close()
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

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        with self._write_lock, self._readers[0].lock, self._readers[1].lock:
            yield

    @contextlib.contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._write_lock:
            if time.monotonic() < self._retry_at:
                raise HistoryUnavailable(self.problem)
            with self._reporting(), transaction(database := self._open()):
                yield database
            self.problem = None

    @contextlib.contextmanager
    def _read_with(self, reader: _Reader) -> Iterator[sqlite3.Connection]:
        if reader.connection is None:
            with self._writing():
                pass
        with reader.lock, self._reporting():
            assert reader.connection is not None
            reader.connection.execute("BEGIN")  # a page and its count come from one moment
            with reader.connection:
                yield reader.connection

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, HistoryUnavailable, ValueError) as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code == sqlite3.SQLITE_BUSY:  # or every run would wait for the lock, twice
                self._retry_at = time.monotonic() + LOCKED_RETRY_SECONDS
            damaged = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
            advice = " Move the file away to start a new history." if damaged else ""
            self.problem = f"The history ({self.path}) is not available: {error}.{advice}"
            raise HistoryUnavailable(self.problem) from None

    def _open(self) -> sqlite3.Connection:
        if self._closed.is_set():
            raise HistoryUnavailable("the editor is closing")
        if self._writer is None:
            prepare_local_folder(self.path.parent)
            with contextlib.ExitStack() as unless_opened:
                writer, *readers = (
                    unless_opened.enter_context(contextlib.closing(connect(self.path)))
                    for _ in range(1 + len(self._readers))
                )
                with transaction(writer):
                    self._has_index = search.open_index(writer)
                    rows.recover(writer)
                    self.tasks.load(writer, time.time())
                    self.changed.load(writer)
                    session = (self._session, os.getpid(), own_birth())
                    writer.execute("INSERT INTO sessions VALUES (?, ?, ?)", session)
                unless_opened.pop_all()
            for reader, connection in zip(self._readers, readers, strict=True):
                reader.connection = connection
            self._writer = writer
        return self._writer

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
