"""The history file's format, and opening it."""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

VERSION = 1
LOCK_WAIT_SECONDS = 2.0

# `runs` is narrow, so that listing and counting never read code or output.
TABLES = [
    "CREATE TABLE counter (next_index INTEGER NOT NULL)",
    "INSERT INTO counter VALUES (0)",
    "CREATE TABLE sessions (session TEXT PRIMARY KEY, pid INTEGER NOT NULL, birth TEXT NOT NULL)",
    """CREATE TABLE runs (
        idx INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        session TEXT NOT NULL,
        author TEXT NOT NULL,
        started REAL NOT NULL,
        elapsed_ms REAL NOT NULL DEFAULT 0,
        outcome TEXT NOT NULL DEFAULT '',
        finished INTEGER NOT NULL DEFAULT 0,
        pinned INTEGER NOT NULL DEFAULT 0,
        undone INTEGER NOT NULL DEFAULT 0,
        hidden INTEGER NOT NULL DEFAULT 0,
        indexed INTEGER NOT NULL DEFAULT 0
    )""",
    "CREATE INDEX unindexed_runs ON runs (idx) WHERE NOT indexed",
    "CREATE TABLE texts (idx INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, text TEXT)",
    """CREATE TABLE records (
        idx INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, summary BLOB, record BLOB
    )""",
    "CREATE TABLE images (idx INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE, images BLOB)",
]


class HistoryUnavailable(Exception):
    kind = "NotAvailable"


def connect(path: Path) -> sqlite3.Connection:
    """Open the file, making it if it is new. One of a later format is not written to at all."""
    database = sqlite3.connect(
        path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        if (version := _version(database)) > VERSION:
            raise HistoryUnavailable(
                f"it was written by a newer Code Exec (format {version}; this one reads {VERSION})"
                " and is left untouched. Upgrade Code Exec"
            )
        for pragma in ("journal_mode=WAL", "synchronous=NORMAL", "foreign_keys=1"):
            database.execute(f"PRAGMA {pragma}")
        database.execute("PRAGMA secure_delete=1")  # an erased run leaves nothing in free pages
        if version == 0:
            _create(database)
    except BaseException:
        database.close()
        raise
    return database


@contextlib.contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    database.execute("BEGIN IMMEDIATE")
    with database:
        yield


def pack(value: object) -> bytes:
    """Compressed JSON. It about halves the file, so that more runs fit its size."""
    return zlib.compress(json.dumps(value).encode(), level=1)


def unpack(stored: bytes) -> Any:
    try:
        return json.loads(zlib.decompress(stored))
    except (zlib.error, ValueError) as error:
        raise sqlite3.DatabaseError(f"a stored run is damaged ({error})") from None


def _create(database: sqlite3.Connection) -> None:
    with transaction(database):
        if _version(database) == 0:  # a second editor may have been quicker
            for statement in (*TABLES, f"PRAGMA user_version={VERSION}"):
                database.execute(statement)


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
