"""How much text a response may hold, and how a text says that it was cut."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """Sizes in characters; 0 means no limit."""

    value: int = 20_000
    log: int = 20_000
    log_line: int = 2_000
    error: int = 20_000


def clip(text: str, limit: int, hint: str) -> str:
    """Return `text` itself if it fits, or else its start and a note."""
    if not limit or len(text) <= limit:
        return text
    return mark_cut(text[:limit], f"of {len(text)} characters shown", hint)


def mark_cut(start: str, extent: str, hint: str) -> str:
    """Add the note to a text's start. `extent` says what is known of the whole."""
    return f"{start}... [truncated: {len(start)} {extent}; {hint}]"
