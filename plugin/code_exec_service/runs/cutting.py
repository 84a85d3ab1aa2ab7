"""Holding a report of changes to a size that can be stored and sent."""

from typing import Any

from code_exec.values import convert_value

from ..records import CHANGE_LISTS, Changes

MAX_LISTED_CHANGES = 500
MAX_CHANGED_VALUE_CHARS = 2_000


def cut_lists(changes: Changes) -> None:
    lists: Any = changes
    for name in CHANGE_LISTS:
        if len(items := lists.get(name, ())) > MAX_LISTED_CHANGES:
            changes.setdefault("counts", {}).setdefault(name, len(items))
            lists[name] = items[:MAX_LISTED_CHANGES]


def cut_values(changes: Changes, most_chars: int = MAX_CHANGED_VALUE_CHARS) -> None:
    """They also become strict JSON."""
    for change in (*changes["changed"], *changes.get("settings", ())):
        change["old"], change["new"] = (
            convert_value(value, most_chars).result for value in (change["old"], change["new"])
        )
