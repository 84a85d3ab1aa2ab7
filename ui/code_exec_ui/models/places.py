"""The places in the code that a run's error names."""

import re
from typing import NamedTuple

from code_exec_service.records import Record

# A traceback's frame, or a compiler's message.
_PLACE = re.compile(
    r'File "(?P<file>[^"\n]+)", line (?P<line>\d+)'
    r"|^(?P<source>[^\n(]+\.(?:py|gd|cs))\((?P<row>\d+),(?P<column>\d+)\)",
    re.MULTILINE,
)
_SNIPPETS = ("snippet.py", "snippet.gd", "snippet.cs")


class Place(NamedTuple):
    file: str  # empty for the snippet itself
    line: int
    column: int = 0
    message: str = ""


def links_in(text: str) -> list[tuple[int, int, Place]]:
    """Each place that the text names, with where it does."""
    return [
        (*m.span(), _place(m["file"] or m["source"], m["line"] or m["row"], m["column"] or 0))
        for m in _PLACE.finditer(text)
    ]


def faults_of(record: Record) -> list[Place]:
    """What to underline."""
    if record["diagnostics"]:
        return [
            _place(item["file"], item["line"], item["column"], item["message"])
            for item in record["diagnostics"]
        ]
    error = record["error"] or ""
    if record["errorKind"] == "Blocked" and not record["rejected"]:
        return [
            _place(item["file"], item["line"], 0, f"{item['call']} {item['reason']}")
            for item in record["findings"]
        ]
    message = error.partition("\n")[0]
    return [place._replace(message=message) for _, _, place in links_in(error)]


def _place(file: str, line: int | str, column: int | str, message: str = "") -> Place:
    return Place("" if file in _SNIPPETS else file, int(line), int(column), message)
