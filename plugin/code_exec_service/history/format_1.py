"""Giving runs of format 1 what format 2 knows of every run.

Their records stay as they are. A run without a task is one that is still to do, so this can be
killed at any point, and also finds what an open editor of the older version has added since.
"""

import sqlite3

from ..records import Summary, title
from . import change_rows
from .changed_run import ChangedRun, Packed
from .schema import unpack
from .tasks import Tasks

NO_ENTRY = "an older Code Exec ran it, which kept a report of its changes but not the old values"


def adopt_runs(database: sqlite3.Connection) -> None:
    rows = database.execute(
        "SELECT idx, started, undone FROM runs WHERE task IS NULL AND finished ORDER BY idx"
    ).fetchall()
    if not rows:
        return
    tasks = Tasks()
    tasks.load(database, rows[0][1])
    for index, started, undone in rows:
        summary = _summary(database, index)
        author = (summary["author"], summary["byDesigner"]) if summary else ("", False)
        task = tasks.join(author, "", started)
        tasks.touch(author, task, started + (summary["elapsedMs"] / 1000 if summary else 0))
        database.execute(
            "UPDATE runs SET task = ?, designer = ? WHERE idx = ?", (task["id"], author[1], index)
        )
        if summary and summary["changeSummary"] and not summary["rollback"]:
            run = ChangedRun(
                summary["id"],
                index,
                round(started * 1e9),
                started,
                *author,
                task["id"],
                title(summary["purpose"], summary["codePreview"]),
                has_entry=False,
                obstacle=NO_ENTRY,
                undone=bool(undone),
            )
            change_rows.put(database, Packed.of(run, None))


def _summary(database: sqlite3.Connection, index: int) -> Summary | None:
    """One damaged run must not close the whole history."""
    row = database.execute("SELECT summary FROM records WHERE idx = ?", (index,)).fetchone()
    try:
        return unpack(row[0]) if row else None
    except sqlite3.DatabaseError:
        return None
