"""The connections to the history file. It is opened at first need, and again after a failure."""

import contextlib
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from ..project import prepare_local_folder
from .schema import HistoryUnavailable, connect, transaction

LOCKED_RETRY_SECONDS = 5.0


class _Reader:
    def __init__(self) -> None:
        self.connection: sqlite3.Connection | None = None
        self.lock = threading.Lock()


class Database:
    """Safe on any thread. Every fault is raised as HistoryUnavailable, and kept as `problem`."""

    def __init__(self, path: Path, on_open: Callable[[sqlite3.Connection], None]) -> None:
        """`on_open` runs in the first transaction."""
        self.problem: str | None = None
        self._path, self._on_open = path, on_open
        self._writer: sqlite3.Connection | None = None
        self._write_lock = threading.Lock()
        self._reader, self._quick_reader = _Reader(), _Reader()
        self._retry_at = 0.0
        self._is_closed = False

    def check(self) -> str | None:
        """The problem, once opening has at least been tried."""
        if self._writer is None and self.problem is None:
            with contextlib.suppress(HistoryUnavailable), self.writing():
                pass
        return self.problem

    @contextlib.contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._write_lock:
            if time.monotonic() < self._retry_at:
                raise HistoryUnavailable(self.problem)
            with self._reporting(), transaction(database := self._open()):
                yield database
            self.problem = None

    @contextlib.contextmanager
    def reading(self, is_quick: bool = False) -> Iterator[sqlite3.Connection]:
        """Quick reads have a connection of their own, so that no search holds them up."""
        reader = self._quick_reader if is_quick else self._reader
        if reader.connection is None:
            with self.writing():
                pass
        with reader.lock, self._reporting():
            assert reader.connection is not None
            reader.connection.execute("BEGIN")  # a page and its count come from one moment
            with reader.connection:
                yield reader.connection

    def has_row(self, sql: str, *values: object) -> bool:
        """For the path of every run: it takes no transaction, and a fault counts as no."""
        self.check()
        with self._write_lock, contextlib.suppress(sqlite3.Error):
            if self._writer:
                return self._writer.execute(sql, values).fetchone() is not None
        return False

    def empty_log(self) -> None:
        """Until then the write-ahead log still has the pages of what was deleted."""
        with self._alone(), self._reporting():
            if self._open().execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another program reads it, so erased text remains")

    def close(self) -> None:
        with self._alone():
            self._is_closed = True
            readers = self._reader.connection, self._quick_reader.connection
            for connection in filter(None, (*readers, self._writer)):
                connection.close()

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        with self._write_lock, self._reader.lock, self._quick_reader.lock:
            yield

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
            self.problem = f"The history ({self._path}) is not available: {error}.{advice}"
            raise HistoryUnavailable(self.problem) from None

    def _open(self) -> sqlite3.Connection:
        if self._is_closed:
            raise HistoryUnavailable("the editor is closing")
        if self._writer is None:
            prepare_local_folder(self._path.parent)
            with contextlib.ExitStack() as unless_opened:
                writer, reader, quick_reader = (
                    unless_opened.enter_context(contextlib.closing(connect(self._path)))
                    for _ in range(3)
                )
                with transaction(writer):
                    self._on_open(writer)
                unless_opened.pop_all()
            self._reader.connection, self._quick_reader.connection = reader, quick_reader
            self._writer = writer
        return self._writer
