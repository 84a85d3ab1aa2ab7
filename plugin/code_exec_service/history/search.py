"""Substring search. A trigram index narrows the candidates, and the text itself decides.

Runs are indexed in the background, so a search also scans those that the index lacks. With an
SQLite that has no FTS5 trigrams, that is all of them.
"""

import re
import sqlite3

from ..records import Record

SEARCHED_RESULT_CHARS = 1_000
MAX_QUERY_TRIGRAMS = 24


def searchable_text(record: Record) -> str:
    result = (record["error"] or record["value"] or "")[:SEARCHED_RESULT_CHARS]
    return fold("\n".join((record["purpose"], record["author"], record["code"], result)))


def fold(text: str) -> str:
    return text.casefold().replace("\0", " ")


def open_index(database: sqlite3.Connection) -> bool:
    """Make the index if need be, and say whether this SQLite can use it."""
    try:
        database.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS trigrams USING fts5"
            "(text, content='', detail=none, columnsize=0, tokenize='trigram case_sensitive 1')"
        )
        database.execute("SELECT rowid FROM trigrams WHERE trigrams MATCH 'abc' LIMIT 1")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
            raise
        return False
    return True


def index_some(database: sqlite3.Connection, most: int) -> bool:
    """Index finished runs, and say whether more may be left."""
    rows = database.execute(
        "SELECT idx, text FROM runs JOIN texts USING (idx) WHERE NOT indexed AND finished LIMIT ?",
        (most,),
    ).fetchall()
    database.executemany("INSERT INTO trigrams (rowid, text) VALUES (?, ?)", rows)
    database.executemany("UPDATE runs SET indexed = 1 WHERE idx = ?", [row[:1] for row in rows])
    return len(rows) == most


def forget(database: sqlite3.Connection, indexes: list[tuple[int]]) -> None:
    database.executemany(
        "INSERT INTO trigrams (trigrams, rowid, text) SELECT 'delete', idx, text"
        " FROM runs JOIN texts USING (idx) WHERE idx = ? AND indexed",
        indexes,
    )


def purge(database: sqlite3.Connection) -> None:
    """Rewrite the index, which until then keeps the trigrams of forgotten runs."""
    database.execute("INSERT INTO trigrams (trigrams) VALUES ('optimize')")


def glob_pattern(folded: str) -> str:
    """GLOB scans several times faster than instr() does."""
    return "*" + re.sub(r"[*?[]", r"[\g<0>]", folded) + "*"


def trigram_match(folded: str) -> str:
    """An FTS5 query that every text with this substring matches; empty if it is too short."""
    trigrams = list(dict.fromkeys(folded[start : start + 3] for start in range(len(folded) - 2)))
    spread = trigrams[:: len(trigrams) // MAX_QUERY_TRIGRAMS + 1]
    return " ".join('"' + trigram.replace('"', '""') + '"' for trigram in spread)
