"""Changing the history. Each function runs inside its caller's transaction."""

import sqlite3
from datetime import datetime

from ..processes import is_alive
from ..records import FINAL_STATES, Record, cut_short, summarize
from . import format_1, search
from .schema import pack, unpack

# Another editor may have the same project open. Its runs are its own for as long as it lives.
_NOT_ANOTHER_EDITORS = "session NOT IN (SELECT session FROM sessions WHERE session != :session)"


def insert(database: sqlite3.Connection, record: Record, session: str) -> int:
    index: int = database.execute("SELECT next_index FROM counter").fetchone()[0]
    database.execute("UPDATE counter SET next_index = next_index + 1")
    started = datetime.fromisoformat(record["timestamp"]).timestamp()
    author, task = (record["author"], record["byDesigner"]), record["task"]
    database.execute(
        "INSERT INTO runs (idx, id, session, started, author, designer, task, task_title)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (index, record["id"], session, started, *author, task["id"], task["title"]),
    )
    update(database, index, record)
    return index


def update(database: sqlite3.Connection, index: int, record: Record) -> None:
    summary = summarize(record)
    database.execute(
        "UPDATE runs SET elapsed_ms = ?, outcome = ?, finished = ? WHERE idx = ?",
        (record["elapsedMs"], summary["outcome"], record["state"] in FINAL_STATES, index),
    )
    database.execute("REPLACE INTO texts VALUES (?, ?)", (index, search.searchable_text(record)))
    if images := record["images"]:
        database.execute("REPLACE INTO images VALUES (?, ?)", (index, pack(images)))
        record = {**record, "images": []}
    database.execute("REPLACE INTO records VALUES (?, ?, ?)", (index, pack(summary), pack(record)))


def recover(database: sqlite3.Connection) -> None:
    """End the runs that dead editors left open. None of them is ever run again."""
    drop_dead_sessions(database)
    for index, stored in database.execute(
        "SELECT idx, record FROM runs CROSS JOIN records USING (idx)"
        " WHERE NOT indexed AND NOT finished AND session NOT IN (SELECT session FROM sessions)"
    ).fetchall():
        record: Record = unpack(stored)
        cut_short(record)
        update(database, index, record)
    format_1.adopt_runs(database)


def drop_dead_sessions(database: sqlite3.Connection) -> None:
    for session, pid, birth in database.execute("SELECT * FROM sessions").fetchall():
        if not is_alive(pid, birth):
            database.execute("DELETE FROM sessions WHERE session = ?", (session,))


def hide_finished(database: sqlite3.Connection, session: str) -> int:
    drop_dead_sessions(database)
    return database.execute(
        f"UPDATE runs SET hidden = 1 WHERE finished AND NOT hidden AND {_NOT_ANOTHER_EDITORS}",
        {"session": session},
    ).rowcount


def erasable(database: sqlite3.Connection, session: str, index: int | None) -> list[tuple[int]]:
    """That run, or without an index every one that is not pinned."""
    drop_dead_sessions(database)
    which = "NOT pinned" if index is None else "idx = :index"
    return database.execute(
        f"SELECT idx FROM runs WHERE finished AND {which} AND {_NOT_ANOTHER_EDITORS}",
        {"session": session, "index": index},
    ).fetchall()


def drop_oldest_images(
    database: sqlite3.Connection, session: str, most_bytes: int, copied_bytes: int
) -> bool:
    """In a full history screenshots get half the room, or a few would push out many runs."""
    if _bytes_in_use(database) + copied_bytes <= most_bytes:
        return False
    if database.execute("SELECT total(length(images)) FROM images").fetchone()[0] <= most_bytes / 2:
        return False
    return bool(
        database.execute(
            "UPDATE images SET images = NULL WHERE idx = (SELECT idx FROM images CROSS JOIN runs"
            f" USING (idx) WHERE length(images) AND NOT pinned AND {_NOT_ANOTHER_EDITORS} LIMIT 1)",
            {"session": session},
        ).rowcount
    )


def evictable(
    database: sqlite3.Connection, session: str, most_runs: int, most_bytes: int, batch: int
) -> list[tuple[int]]:
    """The oldest runs that put the history over a limit, `batch` at most.

    The newest stays, and so does the newest that undo could take back, with its copies.
    """
    excess = database.execute("SELECT count(*) FROM runs").fetchone()[0] - most_runs
    if _bytes_in_use(database) > most_bytes:
        excess = max(excess, 1)
    if excess <= 0:
        return []
    drop_dead_sessions(database)
    return database.execute(
        f"SELECT idx FROM runs WHERE finished AND NOT pinned AND {_NOT_ANOTHER_EDITORS}"
        " AND idx < (SELECT max(idx) FROM runs)"
        " AND idx IS NOT (SELECT max(idx) FROM changes WHERE obstacle IS NULL)"
        " ORDER BY idx LIMIT :most",
        {"session": session, "most": min(excess, batch)},
    ).fetchall()


def delete(database: sqlite3.Connection, indexes: list[tuple[int]], has_index: bool) -> None:
    if has_index:
        search.forget(database, indexes)
    database.executemany("DELETE FROM runs WHERE idx = ?", indexes)


def _bytes_in_use(database: sqlite3.Connection) -> int:
    pages, free, page_bytes = (
        int(database.execute(f"PRAGMA {name}").fetchone()[0])
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * page_bytes
