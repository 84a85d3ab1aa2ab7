"""The shape of a response, which is the same in every language."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, TypedDict

ErrorKind = Literal[
    "None",
    "InvalidRequest",
    "Compile",
    "EntryPointNotFound",
    "Runtime",
    "Timeout",
    "NotAvailable",
    "Blocked",
    "Cancelled",
]
LogLevel = Literal["info", "warning", "error"]


class LogEntry(TypedDict):
    level: LogLevel
    message: str


class Diagnostic(TypedDict):
    """A compiler's message. Lines and columns count from 1; column 0 means unknown."""

    file: str
    line: int
    column: int
    id: str
    severity: str
    message: str


class Response(TypedDict):
    success: bool
    value: str | None
    returnType: str | None
    logs: list[LogEntry]
    errorKind: ErrorKind
    error: str | None
    diagnostics: list[Diagnostic]
    autoImported: list[str]
    compileMs: int
    executeMs: int
    cacheHit: bool
    truncated: list[str]


class Refusal(Exception):
    """A run that ends before it starts."""

    def __init__(self, kind: ErrorKind, message: str, diagnostics: Iterable[Diagnostic] = ()):
        super().__init__(message)
        self.kind: ErrorKind = kind
        self.message = message
        self.diagnostics = tuple(diagnostics)


def failure(kind: ErrorKind, error: str, diagnostics: Iterable[Diagnostic] = ()) -> Response:
    """Return the response of a run in which nothing ran."""
    return {
        "success": False,
        "value": None,
        "returnType": None,
        "logs": [],
        "errorKind": kind,
        "error": encodable(error),
        "diagnostics": list(diagnostics),
        "autoImported": [],
        "compileMs": 0,
        "executeMs": 0,
        "cacheHit": False,
        "truncated": [],
    }


def encodable(text: str) -> str:
    """Spell out lone surrogates, which UTF-8, and so JSON and SQLite, cannot carry."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
