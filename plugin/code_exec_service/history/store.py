"""The history file, as one editor holds it.

Runs go on whatever happens to the file: `save` never raises, and `problem` says what is wrong.
Nothing here is called on the main thread, which must never wait for a disk or a lock.
"""

import contextlib
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from ..processes import own_birth
from ..project import prepare_local_folder
from ..records import Page, Record
from ..settings import Settings
from . import query, rows, search
from .schema import HistoryUnavailable, connect, transaction

UPKEEP_BATCH = 25
UPKEEP_DELAY_SECONDS = 0.5
LOCKED_RETRY_SECONDS = 5.0
MAX_UNSAVED = 100


class History:
    def __init__(self, folder: Path, session: str, settings: Settings) -> None:
        self.path = folder / "history.sqlite"
        self.problem: str | None = None
        self._session, self._settings = session, settings
        self._writer: sqlite3.Connection | None = None
        self._reader: sqlite3.Connection | None = None
        self._write_lock, self._read_lock = threading.Lock(), threading.Lock()
        self._has_index = False
        self._retry_at = 0.0
        self._unsaved: dict[int, Record] = {}
        self._needs_upkeep, self._closed = threading.Event(), threading.Event()
        threading.Thread(target=self._keep_up, name="code-exec-history", daemon=True).start()

    def save(self, record: Record) -> int | None:
        """Add the run, or update it if it has an index. Return its index if that worked."""
        index = record["index"]
        try:
            with self._writing() as database:
                if index is None:
                    index = rows.insert(database, record, self._session)
                else:
                    self._unsaved.pop(index, None)
                    rows.update(database, index, record)
        except HistoryUnavailable:
            if record["index"] is not None and len(self._unsaved) < MAX_UNSAVED:
                self._unsaved[record["index"]] = record.copy()
            index = None
        self._needs_upkeep.set()
        return index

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
        if self._reader is None and self.problem is None:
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

    def set_flag(self, index: int, flag: Literal["pinned", "undone"], value: bool) -> None:
        with self._writing() as database:
            database.execute(f"UPDATE runs SET {flag} = ? WHERE idx = ?", (value, index))

    def hide_finished(self) -> int:
        with self._writing() as database:
            return rows.hide_finished(database, self._session)

    def erase(self, index: int | None) -> list[int]:
        """Remove that run, or every one that is not pinned, leaving no trace in the files."""
        with self._writing() as database:
            doomed = rows.erasable(database, self._session, index)
            rows.delete(database, doomed, self._has_index)
            if doomed and self._has_index:
                search.purge(database)
        with self._write_lock, self._read_lock, self._reporting():
            if self._open().execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another program reads it, so erased text remains")
        return [row[0] for row in doomed]

    def close(self) -> None:
        with contextlib.suppress(HistoryUnavailable), self._writing() as database:
            self._save_again(database)
            database.execute("DELETE FROM sessions WHERE session = ?", (self._session,))
        with self._write_lock, self._read_lock:
            self._closed.set()
            for connection in filter(None, (self._reader, self._writer)):
                connection.close()
        self._needs_upkeep.set()

    @contextlib.contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._write_lock:
            if time.monotonic() < self._retry_at:
                raise HistoryUnavailable(self.problem)
            with self._reporting(), transaction(database := self._open()):
                yield database
            self.problem = None

    @contextlib.contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        if self._reader is None:
            with self._writing():
                pass
        with self._read_lock, self._reporting():
            assert self._reader is not None
            self._reader.execute("BEGIN")  # a page and its count come from one moment
            with self._reader:
                yield self._reader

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
                writer = unless_opened.enter_context(contextlib.closing(connect(self.path)))
                reader = unless_opened.enter_context(contextlib.closing(connect(self.path)))
                with transaction(writer):
                    self._has_index = search.open_index(writer)
                    rows.recover(writer)
                    session = (self._session, os.getpid(), own_birth())
                    writer.execute("INSERT INTO sessions VALUES (?, ?, ?)", session)
                unless_opened.pop_all()
            self._writer, self._reader = writer, reader
        return self._writer

    def _keep_up(self) -> None:
        """Open the file, then index and evict in batches too small for a run to notice."""
        while not self._closed.is_set():
            self._needs_upkeep.clear()
            with contextlib.suppress(HistoryUnavailable):
                while self._upkeep_batch():
                    time.sleep(0.001)  # a waiting run takes the lock
            self._needs_upkeep.wait(LOCKED_RETRY_SECONDS if self._unsaved else None)
            self._closed.wait(UPKEEP_DELAY_SECONDS)

    def _upkeep_batch(self) -> bool:
        most_runs, most_bytes = self._settings.history_runs, self._settings.history_megabytes << 20
        with self._writing() as database:
            saved = self._save_again(database)
            if rows.drop_oldest_images(database, self._session, most_bytes):
                return True
            doomed = rows.evictable(database, self._session, most_runs, most_bytes, UPKEEP_BATCH)
            rows.delete(database, doomed, self._has_index)
            more = self._has_index and search.index_some(database, UPKEEP_BATCH)
        for index, record in saved.items():
            if self._unsaved.get(index) is record:
                self._unsaved.pop(index, None)
        return more or bool(doomed)

    def _save_again(self, database: sqlite3.Connection) -> dict[int, Record]:
        unsaved = self._unsaved.copy()
        for index, record in unsaved.items():
            rows.update(database, index, record)
        return unsaved
