"""Changes and their undoing in a designer's words, alike in the CLI, MCP and the panel."""

import json
import operator
from collections.abc import Sequence
from itertools import takewhile

from .records import Change, FileChange, Item, Reversed, preview

MAX_VALUE_CHARS = 200
MAX_ITEMS = 12
MAX_NAMED_RUNS = 10
_COMPONENTS = ("xy", "xyz", "xyzw", "rgb", "rgba", ("pitch", "yaw", "roll"))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def old_and_new(old: object, new: object) -> tuple[str, str]:
    """Two values, rounded no further than still tells them apart.

    `{"x": 1.0, "y": 0.30000001}` reads `(1, 0.3)`. Long lists and texts start where they differ.
    """
    if isinstance(old, list) and isinstance(new, list):
        alike = sum(takewhile(bool, map(operator.eq, old, new)))
        if alike > MAX_ITEMS // 2:
            old, new = ([f"{alike:,} unchanged", *items[alike:]] for items in (old, new))
    for digits in (6, 9, 17):
        before, after = _value_text(old, digits), _value_text(new, digits)
        if before != after:
            break
    if before != after and max(len(before), len(after)) > MAX_VALUE_CHARS:
        start = sum(takewhile(bool, map(operator.eq, before, after))) - MAX_VALUE_CHARS // 4
        if start > MAX_VALUE_CHARS // 2:
            before, after = f"...{before[start:]}", f"...{after[start:]}"
    return preview(before, MAX_VALUE_CHARS), preview(after, MAX_VALUE_CHARS)


def object_name(item: Item | Change) -> str:
    return item.get("label") or ("the root" if item["path"] == "." else item["path"])


def file_name(file: FileChange) -> str:
    return f"{file['from']} -> {file['path']}" if "from" in file else file["path"]


def file_caveats(file: FileChange) -> list[str]:
    caveats = {
        "not restorable": not file["restorable"],
        "may be another program's": not file.get("heard", True),
    }
    return [caveat for caveat, holds in caveats.items() if holds]


def name_runs(indexes: Sequence[int | None]) -> str:
    """For example `run 4`, or `3 runs (4, 5, 9)`."""
    known = sorted(index for index in indexes if index is not None)
    if len(indexes) == 1:
        return f"run {known[0]}" if known else "the run"
    named = ", ".join(map(str, known[:MAX_NAMED_RUNS])) + (
        ", ..." if known[MAX_NAMED_RUNS:] else ""
    )
    return counted(len(indexes), "run") + (f" ({named})" if named else "")


def describe_reversal(method: str, reply: Reversed, only: Sequence[str] = ()) -> str:
    """What the reply to `undo` or `redo` says was done. Its `notes` must be shown with this."""
    verb = {"undo": "Undid", "redo": "Redid"}[method]
    skipped = reply["skipped"]
    done = f"{verb} {'part of ' if only or skipped else ''}{name_runs(reply['indexes'])}"
    return f"{done}, and skipped {counted(len(skipped), 'conflict')}." if skipped else f"{done}."


def _value_text(value: object, digits: int) -> str:
    match value:
        case None:
            return "none"
        case bool():
            return str(value).lower()
        case float():
            # The digits before the point are never rounded away.
            whole = len(f"{abs(value):.0f}") if abs(value) < 1e15 else 0
            return f"{value + 0.0:.{max(digits, whole)}g}"
        case str():
            is_plain = value and value == value.strip() and value.isprintable()
            return value if is_plain else json.dumps(value, ensure_ascii=False)
        case list():
            items = [_value_text(item, digits) for item in value[:MAX_ITEMS]]
            more = [f"{len(value) - MAX_ITEMS:,} more"] if len(value) > MAX_ITEMS else []
            return f"[{', '.join(items + more)}]"
        case dict():
            for names in _COMPONENTS:
                if value.keys() == set(names):
                    return f"({', '.join(_value_text(value[name], digits) for name in names)})"
            parts = [f"{name}: {_value_text(item, digits)}" for name, item in value.items()]
            return f"{{{', '.join(parts)}}}"
    return str(value)
