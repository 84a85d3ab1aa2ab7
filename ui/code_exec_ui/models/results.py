"""A run's result in the shapes that views show: a tree, records, a plot."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from operator import itemgetter
from typing import Any, NamedTuple

from code_exec_service.records import preview
from code_exec_service.wording import counted

BRANCH = 100
MAX_CELL_CHARS = 300
MAX_SERIES = 6
_CUT = "... [truncated]"


class Node(NamedTuple):
    """A row of a tree. Its children are made when it is opened."""

    cells: tuple[str, ...]
    children: Callable[[], list["Node"]] | None = None
    value: object = None  # what Copy takes
    path: str = ""  # what the editor can select
    tone: str = ""
    file: str = ""  # the one that the row stands for, or that holds its object
    is_code: bool = False


class Series(NamedTuple):
    name: str
    x: Sequence[float]
    y: Sequence[float]
    is_points: bool


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def one_line(value: object) -> str:
    return preview(as_text(value), MAX_CELL_CHARS).replace("\n", " ⏎ ")


def value_nodes(value: dict[str, Any] | list[Any]) -> list[Node]:
    def node(key: Any) -> Node:
        item = value[key]
        if not (item and isinstance(item, dict | list)):
            return Node((one_line(str(key)), one_line(item)), value=item)
        is_flat = len(item) < 9 and not _kinds(_values(item)) & {dict, list}
        text = one_line(item) if is_flat else counted(len(item), "item")
        return Node((one_line(str(key)), text), partial(value_nodes, item), item)

    keys: Sequence[Any] = list(value) if isinstance(value, dict) else range(len(value))
    return branches(keys, node)


def records_of(value: object) -> list[dict[str, Any]]:
    """The rows of a list of records, or none."""
    rows = _uncut(value)
    return rows if _kinds(rows) == {dict} and all(rows) else []


def series_of(value: object) -> list[Series]:
    """Numbers are a line and points are dots, seen along the axis in which they differ least."""
    if isinstance(value, dict):
        lines = []
        for key, item in value.items():
            if not (found := series_of(_uncut(item))):
                return []
            lines.append(found[0]._replace(name=key))
        return lines[:MAX_SERIES]
    if len(items := _uncut(value)) < 2:
        return []
    if _are_numbers(items):
        return [Series("", range(len(items)), items, False)]
    axes = _axes_of(items)
    if len(axes) < 2 or not all(map(_are_numbers, axes.values())):
        return []
    if len(axes) == 3:
        del axes[min("zyx", key=lambda name: max(axes[name]) - min(axes[name]))]
    (across, x), (up, y) = axes.items()
    return [Series(f"{up} against {across}", x, y, True)]


def branches(items: Sequence[Any], make: Callable[[Any], Node], first: int = 0) -> list[Node]:
    """A long list is cut into ranges, so that no branch takes long to open."""
    if len(items) <= BRANCH:
        return [make(item) for item in items]
    step = BRANCH
    while len(items) > step * BRANCH:
        step *= BRANCH
    parts = ((first + at, items[at : at + step]) for at in range(0, len(items), step))
    return [
        Node((f"{at:,} to {at + len(part) - 1:,}",), partial(branches, part, make, at))
        for at, part in parts
    ]


def _values(item: dict[str, Any] | list[Any]) -> list[Any]:
    return list(item.values()) if isinstance(item, dict) else item


def _uncut(value: object) -> list[Any]:
    """A list without the mark that says it was cut, and without the item that the cut fell in."""
    if not isinstance(value, list):
        return []
    items = value[:-1] if value[-1:] == [_CUT] else value
    is_partial = items and isinstance(items[-1], dict | list) and _CUT in _values(items[-1])
    return items[:-1] if is_partial else items


def _axes_of(points: list[Any]) -> dict[str, list[Any]]:
    """The coordinates of points that are all lists or all records, one list an axis."""
    if (kinds := _kinds(points)) == {dict}:
        return {k: [*map(dict.get, points, repeat(k))] for k in "xyz" if k in points[0]}
    if kinds == {list} and set(map(len, points)) in ({2}, {3}):
        return {"xyz"[n]: [*map(itemgetter(n), points)] for n in range(len(points[0]))}
    return {}


def _kinds(items: list[Any]) -> set[type]:
    return set(map(type, items))


def _are_numbers(items: list[Any]) -> bool:
    return _kinds(items) <= {int, float} and max(map(abs, items)) < 1e300
