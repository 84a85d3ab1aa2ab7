"""The tables of runs that changed something. Each function runs inside its caller's transaction."""

import sqlite3
from collections.abc import Collection, Iterable

from ..journal.entry import Entry
from ..processes import is_alive
from .changed_run import ChangedRun, Packed, Undoing
from .schema import unpack

KEPT_REVERSALS = 100


def put(database: sqlite3.Connection, packed: Packed) -> bool:
    """Say whether the run is still there: it may have been erased or evicted meanwhile."""
    run = packed.run
    index = run.index
    if not database.execute(
        "UPDATE runs SET undone = ? WHERE idx = ?", (run.undone, index)
    ).rowcount:
        return False
    facts = (run.turn, run.title, run.has_entry, run.obstacle, run.redoable)
    database.execute(
        "REPLACE INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (index, *facts, *(run.undoing or (None, False, None))),
    )
    if packed.data is None:
        return True
    database.execute("REPLACE INTO entries VALUES (?, ?)", (index, packed.data))
    database.executemany(
        "INSERT OR IGNORE INTO touched VALUES (?, ?, ?)",
        [(_as_bytes(file), run.turn, index) for file in packed.files],
    )
    # Added to and never replaced: what a reversal overwrote stays for as long as the run does.
    database.executemany(
        "INSERT OR IGNORE INTO copies VALUES (?, ?, ?)",
        [(index, digest, size) for digest, size in packed.copies.items()],
    )
    return True


def note_reversal(database: sqlite3.Connection, reversal_id: str) -> None:
    row = database.execute("INSERT INTO reversals VALUES (?)", (reversal_id,)).lastrowid
    database.execute("DELETE FROM reversals WHERE rowid <= ? - ?", (row, KEPT_REVERSALS))


def has_reversal(database: sqlite3.Connection, reversal_id: str) -> bool:
    found = database.execute("SELECT 1 FROM reversals WHERE id = ?", (reversal_id,))
    return found.fetchone() is not None


def read(
    database: sqlite3.Connection,
    session: str,
    where: str,
    values: Iterable[object],
    limit: int = -1,
) -> list[ChangedRun]:
    """Newest first."""
    rows = database.execute(
        "SELECT id, idx, turn, started, author, designer, task, title, has_entry, obstacle, undone,"
        " redoable, undone_by, undone_by_designer, undone_turn, hidden, session"
        f" FROM changes JOIN runs USING (idx) WHERE {where} ORDER BY turn DESC LIMIT ?",
        (*values, limit),
    ).fetchall()
    others = database.execute("SELECT * FROM sessions WHERE session != ?", (session,))
    living = {other for other, pid, birth in others.fetchall() if is_alive(pid, birth)}
    return [
        ChangedRun(
            id=row[0],
            index=row[1],
            turn=row[2],
            started=row[3],
            author=row[4],
            by_designer=bool(row[5]),
            task=row[6],
            title=row[7],
            has_entry=bool(row[8]),
            obstacle=row[9],
            undone=bool(row[10]),
            redoable=bool(row[11]),
            undoing=None if row[12] is None else Undoing(row[12], bool(row[13]), row[14]),
            hidden=bool(row[15]),
            is_this_editors=row[16] == session,
            is_elsewhere=row[16] in living,
        )
        for row in rows
    ]


def read_entry(database: sqlite3.Connection, index: int | None) -> Entry | None:
    row = database.execute("SELECT entry FROM entries WHERE idx = ?", (index,)).fetchone()
    return unpack(row[0]) if row else None


def touching(
    database: sqlite3.Connection, files: Collection[str], after_turn: int, limit: int
) -> list[int]:
    """The indexes of the newest runs that have to do with any of these files."""
    sql = "SELECT turn, idx FROM touched WHERE file = ? AND turn > ? ORDER BY turn DESC LIMIT ?"
    found = {
        row for file in files for row in database.execute(sql, (_as_bytes(file), after_turn, limit))
    }
    return [index for _, index in sorted(found, reverse=True)[:limit]]


def last_turn(database: sqlite3.Connection) -> int:
    sql = "SELECT max(turn), (SELECT max(undone_turn) FROM changes) FROM changes"
    return max(turn or 0 for turn in database.execute(sql).fetchone())


def needed_copies(database: sqlite3.Connection) -> set[str]:
    return {row[0] for row in database.execute("SELECT DISTINCT digest FROM copies")}


def have_copies(database: sqlite3.Connection, indexes: Iterable[tuple[int]]) -> bool:
    sql = "SELECT 1 FROM copies WHERE idx = ?"
    return any(database.execute(sql, index).fetchone() for index in indexes)


def size_of_copies(database: sqlite3.Connection) -> int:
    sql = "SELECT total(size) FROM (SELECT max(size) AS size FROM copies GROUP BY digest)"
    return int(database.execute(sql).fetchone()[0])


def _as_bytes(file: str) -> bytes:
    """A file's name need not be valid Unicode, which SQLite's text must be."""
    return file.encode(errors="surrogatepass")
