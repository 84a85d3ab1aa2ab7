"""Orders: lists of names, such as an object's children, that many runs change side by side.

What is in an order is decided by other edits. So two changes to one conflict only if both
rearrange the same names.
"""

from collections.abc import Callable, Hashable
from typing import TypeVar

Name = TypeVar("Name", bound=Hashable)
PREFIX = "#"


def is_order(name: str) -> bool:
    return name.startswith(PREFIX)


def merge_order(
    present: list[Name],
    source: list[Name],
    target: list[Name],
    may_move: Callable[[Name], bool],
    may_rearrange: bool,
) -> list[Name] | None:
    """`present` with the change from `source` to `target` made to it, or None for a conflict."""
    had, wanted = set(source), set(target)
    merged = [name for name in present if name in wanted or name not in had or not may_move(name)]
    stayed = had.intersection(wanted, merged)
    before, after, now = ([n for n in names if n in stayed] for names in (source, target, merged))
    if may_rearrange and before != after:
        if now not in (before, after):
            return None
        rearranged = iter(after)
        merged = [next(rearranged) if name in stayed else name for name in merged]
    there = set(merged)
    arrivals: dict[Name | None, list[Name]] = {}
    # Where none of the names around it is left, a newcomer goes last, as it did the first time.
    previous = merged[-1] if merged and there.isdisjoint(target) else None
    for name in target:
        if name in there:
            previous = name
        elif name not in had and may_move(name):
            arrivals.setdefault(previous, []).append(name)
    return arrivals.get(None, []) + [n for name in merged for n in (name, *arrivals.get(name, ()))]


def agree(first: list[str], second: list[str]) -> bool:
    """Whether the names that both have stand in the same order."""
    common = set(first).intersection(second)
    return [name for name in first if name in common] == [name for name in second if name in common]
