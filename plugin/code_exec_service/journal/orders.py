"""Orders: lists of names, such as an object's children, that many runs change side by side.

What is in an order is decided by other edits. So two changes to one conflict only if both
rearrange the same names.
"""

from collections.abc import Callable

PREFIX = "#"


def is_order(name: str) -> bool:
    return name.startswith(PREFIX)


def merge_order(
    present: list[str],
    source: list[str],
    target: list[str],
    may_move: Callable[[str], bool],
    may_rearrange: bool,
) -> list[str] | None:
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
    arrivals: dict[str | None, list[str]] = {}
    previous = None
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
