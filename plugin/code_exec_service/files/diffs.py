"""The difference between two versions of a text file, at a bounded cost."""

import difflib
import stat
from itertools import takewhile

from .copies import Copies
from .versions import FileEdit, Version

MAX_FILE_BYTES = 2 << 20
MAX_DIFF_CHARS = 20_000
MAX_LINE_CHARS = 500
_CONTEXT = 3
# difflib takes the square of the number of lines, or worse. Past this, it gets them in pieces.
_PIECE_LINES = 300


def unified_diff(edit: FileEdit, copies: Copies) -> str | None:
    """None if either side is not text, is too large or has no copy, or if they are the same."""
    old, new = _lines(edit["old"], copies), _lines(edit["new"], copies)
    if old is None or new is None or old == new:
        return None
    source = f"a/{edit.get('movedFrom', edit['path'])}" if edit["old"] else "/dev/null"
    target = f"b/{edit['path']}" if edit["new"] else "/dev/null"
    text, old_at, new_at = f"--- {source}\n+++ {target}\n", 0, 0
    for _ in range(40):
        alike = sum(takewhile(bool, map(str.__eq__, old[old_at:], new[new_at:])))
        if old_at + alike == len(old) and new_at + alike == len(new):
            return text
        skipped = max(alike - _CONTEXT, 0)
        hunks, old_at, new_at = _next_piece(old, new, old_at + skipped, new_at + skipped)
        if len(text := text + hunks) > MAX_DIFF_CHARS:
            text = text[: text.rindex("\n", 0, MAX_DIFF_CHARS) + 1]
            break
    return f"{text}... (the rest of the diff is left out)\n"


def may_have_diff(version: Version | None) -> bool:
    return bool(version and stat.S_ISREG(version["mode"]) and version["size"] <= MAX_FILE_BYTES)


def _next_piece(old: list[str], new: list[str], old_at: int, new_at: int) -> tuple[str, int, int]:
    """The hunks of the next lines, and how far into each side they reach."""
    before, after = old[old_at : old_at + _PIECE_LINES], new[new_at : new_at + _PIECE_LINES]
    is_last = old_at + len(before) == len(old) and new_at + len(after) == len(new)
    blocks = difflib.SequenceMatcher(None, before, after).get_matching_blocks()
    if not is_last and len(blocks) > 1:  # the next piece begins where both sides last agreed
        last = blocks[-2]
        if len(blocks) > 2 or last.a or last.b:
            before, after = before[: last.a + last.size], after[: last.b + last.size]
    lines = []
    for group in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT):
        old_range = _range(old_at + group[0][1], old_at + group[-1][2])
        new_range = _range(new_at + group[0][3], new_at + group[-1][4])
        lines.append(f"@@ -{old_range} +{new_range} @@\n")
        for kind, old_from, old_to, new_from, new_to in group:
            lines += (_row(" " if kind == "equal" else "-", row) for row in before[old_from:old_to])
            if kind != "equal":
                lines += (_row("+", row) for row in after[new_from:new_to])
    return "".join(lines), old_at + len(before), new_at + len(after)


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


def _row(sign: str, line: str) -> str:
    if len(line) > MAX_LINE_CHARS:
        return f"{sign}{line[:MAX_LINE_CHARS]}...\n"
    return sign + line if line.endswith("\n") else f"{sign}{line}\n\\ No newline at end of file\n"


def _lines(version: Version | None, copies: Copies) -> list[str] | None:
    if version is None:
        return []
    if not (may_have_diff(version) and version["digest"]):
        return None
    try:
        text = copies.read(version["digest"]).decode()
    except (OSError, UnicodeDecodeError):
        return None
    *whole, rest = text.split("\n")
    return None if "\0" in text else [f"{line}\n" for line in whole] + [rest] * bool(rest)
