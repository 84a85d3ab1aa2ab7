"""The history file's format, and opening it."""

import contextlib
import json
import sqlite3
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LOCK_WAIT_SECONDS = 2.0

# `runs` is narrow, so that listing and counting never read code or output.
_FORMAT_1 = [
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

# It only adds, and every column has a default: an editor of format 1 may have the file open.
_RUN = "REFERENCES runs ON DELETE CASCADE"
_FORMAT_2 = [
    "ALTER TABLE runs ADD COLUMN designer INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE runs ADD COLUMN task TEXT",
    "ALTER TABLE runs ADD COLUMN task_title TEXT NOT NULL DEFAULT ''",
    "CREATE INDEX runs_of_format_1 ON runs (idx) WHERE task IS NULL",
    # Only a run that changed something has rows in these. `ChangedRun` describes the columns.
    f"""CREATE TABLE changes (
        idx INTEGER PRIMARY KEY {_RUN},
        turn INTEGER NOT NULL,
        title TEXT NOT NULL,
        has_entry INTEGER NOT NULL,
        obstacle TEXT,
        redoable INTEGER NOT NULL,
        undone_by TEXT,
        undone_by_designer INTEGER NOT NULL,
        undone_turn INTEGER
    )""",
    "CREATE INDEX changes_in_turn ON changes (turn)",
    f"CREATE TABLE entries (idx INTEGER PRIMARY KEY {_RUN}, entry BLOB NOT NULL)",
    f"""CREATE TABLE touched (
        file BLOB, turn INTEGER, idx INTEGER {_RUN}, PRIMARY KEY (file, turn, idx)
    ) WITHOUT ROWID""",
    "CREATE INDEX touched_by_run ON touched (idx)",
    f"""CREATE TABLE copies (
        idx INTEGER {_RUN}, digest TEXT, size INTEGER NOT NULL, PRIMARY KEY (idx, digest)
    ) WITHOUT ROWID""",
    "CREATE TABLE reversals (id TEXT NOT NULL)",
]
FORMATS = [_FORMAT_1, _FORMAT_2]
VERSION = len(FORMATS)


class HistoryUnavailable(Exception):
    kind = "NotAvailable"


def connect(path: Path) -> sqlite3.Connection:
    """Open the file, making or upgrading it. One of a later format is not written to at all."""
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
        if version < VERSION:
            _upgrade(database)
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


def _upgrade(database: sqlite3.Connection) -> None:
    with transaction(database):
        first = _version(database)  # a second editor may have been quicker
        for version, statements in enumerate(FORMATS[first:], first + 1):
            for statement in (*statements, f"PRAGMA user_version={version}"):
                database.execute(statement)


def _version(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
