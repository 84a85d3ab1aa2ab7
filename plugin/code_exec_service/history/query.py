"""Reading the history."""

import sqlite3
from dataclasses import asdict, dataclass, replace
from typing import Any

from ..records import Page, Record, with_all_lists
from . import search
from .schema import unpack

MAX_COUNTED_MATCHES = 1_000

_CONDITIONS = {
    "before": "idx < :before",
    "author": "author = :author",
    "task": "task = :task",
    "since": "started >= :since",
    "until": "started <= :until",
    "pinned": "pinned = :pinned",
    "hidden": "hidden = :hidden",
}


@dataclass(frozen=True)
class Query:
    """The newest `limit` runs that pass every filter that is set. Times are Unix seconds."""

    limit: int = 10
    before: int | None = None
    search: str = ""
    author: str | None = None
    task: str | None = None
    outcomes: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None
    pinned: bool | None = None
    hidden: bool | None = None


def read_page(database: sqlite3.Connection, query: Query, has_index: bool) -> Page:
    """`total` counts the matches of the whole history, wherever the page starts."""
    whole = replace(query, before=None)
    if query.search:
        most = max(MAX_COUNTED_MATCHES + 1, query.limit)
        matches = _newest(database, replace(whole, limit=most), has_index)
        total, exact = min(len(matches), MAX_COUNTED_MATCHES), len(matches) <= MAX_COUNTED_MATCHES
        indexes = matches[: query.limit] if query == whole else _newest(database, query, has_index)
    else:
        where, values = _filter(whole)
        total = database.execute(f"SELECT count(*) FROM runs WHERE {where}", values).fetchone()[0]
        exact, indexes = True, _newest(database, query, has_index)
    entries = [_read(database, "summary", "idx", index) for index in reversed(indexes)]
    return {"total": total, "totalIsExact": exact, "entries": entries}


def read_record(database: sqlite3.Connection, key: int | str, hidden_too: bool) -> Record | None:
    """By index or by id."""
    record: Record | None = _read(
        database, "record", "idx" if isinstance(key, int) else "id", key, hidden_too
    )
    if record is None:
        return None
    record["changes"] = record["changes"] and with_all_lists(record["changes"])
    for (images,) in database.execute("SELECT images FROM images WHERE idx = ?", [record["index"]]):
        if images:
            record["images"] = unpack(images)
        else:
            record["notes"].append("Its screenshots were dropped to keep the history's size.")
    return record


def read_range(database: sqlite3.Connection, hidden_too: bool) -> tuple[int, int] | None:
    first, last = database.execute(
        "SELECT min(idx), max(idx) FROM runs WHERE hidden <= ?", (hidden_too,)
    ).fetchone()
    return None if first is None else (first, last)


def read_marks(database: sqlite3.Connection, after: int, limit: int) -> list[Any]:
    return database.execute(
        "SELECT idx, started, elapsed_ms, outcome, author FROM runs WHERE idx > ? LIMIT ?",
        (after, limit),
    ).fetchall()


def _read(
    database: sqlite3.Connection, column: str, by: str, key: int | str, hidden_too: bool = True
) -> Any:
    row = database.execute(
        f"SELECT {column}, idx, pinned, undone, redoable, task, task_title"
        " FROM runs JOIN records USING (idx) LEFT JOIN changes USING (idx)"
        f" WHERE {by} = ? AND hidden <= ?",
        (key, hidden_too),
    ).fetchone()
    if row is None:
        return None
    stored, index, pinned, undone, redoable, task, title = row
    flags = {"pinned": bool(pinned), "undone": bool(undone), "redoable": bool(redoable)}
    return unpack(stored) | flags | {"index": index, "task": {"id": task or "", "title": title}}


def _newest(database: sqlite3.Connection, query: Query, has_index: bool) -> list[int]:
    where, values = _filter(query)
    sources = [f"SELECT idx FROM runs WHERE {where} ORDER BY idx DESC"]
    if query.search:
        folded = search.fold(query.search)
        values |= {"pattern": search.glob_pattern(folded), "match": search.trigram_match(folded)}
        where += " AND texts.text GLOB :pattern"
        # CROSS JOIN fixes the order: the table that rules out the most runs comes first.
        if has_index and values["match"]:
            sources = [
                "SELECT idx FROM runs CROSS JOIN texts USING (idx)"
                f" WHERE NOT indexed AND {where} ORDER BY idx DESC",
                "SELECT idx FROM trigrams CROSS JOIN texts ON idx = trigrams.rowid"
                f" CROSS JOIN runs USING (idx) WHERE trigrams MATCH :match AND {where}"
                " ORDER BY trigrams.rowid DESC",
            ]
        else:
            sources = [
                f"SELECT idx FROM texts CROSS JOIN runs USING (idx) WHERE {where} ORDER BY idx DESC"
            ]
    rows = [row for sql in sources for row in database.execute(f"{sql} LIMIT :limit", values)]
    return sorted({row[0] for row in rows}, reverse=True)[: query.limit]


def _filter(query: Query) -> tuple[str, dict[str, Any]]:
    values = asdict(query)
    conditions = [sql for name, sql in _CONDITIONS.items() if values[name] is not None]
    if query.outcomes:
        outcomes = {f"outcome{n}": outcome for n, outcome in enumerate(query.outcomes)}
        conditions.append(f"outcome IN ({', '.join(f':{name}' for name in outcomes)})")
        values |= outcomes
    return " AND ".join(conditions) or "1", values
