"""A run's result and changes in the shapes that views show: a tree, a table, a plot."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QObject, Qt

from code_exec_service.records import Change, Changes, Item, preview

from ..slots import guarded
from .history import ROOT, Index
from .outcomes import counted

BRANCH = 100
MAX_COLUMNS = 200
MAX_CELL_CHARS = 300
MAX_SERIES = 6
_CUT = "... [truncated]"
_NOT_KEPT_AS_TEXT = re.compile(r" *(?:[-=+@\t\r\n]|(?=.*\d)[-+\d.,:/%$eE ]+$|(?i:true|false)$)")
_PLAIN_NUMBER = re.compile(r"(?!-0$|.{16})-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?", re.ASCII)


class Node(NamedTuple):
    """A row of a tree. Its children are made when it is opened."""

    cells: tuple[str, ...]
    children: Callable[[], list["Node"]] | None = None
    value: object = None  # what Copy takes
    path: str = ""  # what the editor can select
    tone: str = ""


class Series(NamedTuple):
    name: str
    x: list[float]
    y: list[float]
    is_points: bool


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def one_line(value: object) -> str:
    return preview(as_text(value), MAX_CELL_CHARS).replace("\n", " ⏎ ")


def value_nodes(value: dict[str, Any] | list[Any]) -> list[Node]:
    def node(pair: tuple[object, Any]) -> Node:
        key, item = pair
        if not (item and isinstance(item, dict | list)):
            return Node((one_line(str(key)), one_line(item)), value=item)
        is_flat = not any(isinstance(v, dict | list) for v in _values(item)[:9]) and len(item) < 9
        text = one_line(item) if is_flat else counted(len(item), "item")
        return Node((one_line(str(key)), text), partial(value_nodes, item), item)

    return _branches(list(value.items() if isinstance(value, dict) else enumerate(value)), node)


def change_nodes(changes: Changes) -> list[Node]:
    def item_node(tone: str, column: int, item: Item) -> Node:
        cells = [one_line(item.get("label") or item["path"]), "", ""]
        cells[column] = item["type"]
        return Node(tuple(cells), value=item["path"], path=item["path"], tone=tone)

    def property_node(change: Change) -> Node:
        cells = change["property"], one_line(change["old"]), one_line(change["new"])
        return Node(cells, value=change, path=change["path"])

    def object_node(group: list[Change]) -> Node:
        path, children = group[0]["path"], partial(_branches, group, property_node)
        return Node((one_line(group[0].get("label") or path),), children, path, path, "refused")

    by_path: dict[str, list[Change]] = {}
    for change in changes["changed"]:
        by_path.setdefault(change["path"], []).extend(_parts_that_differ(change))
    groups: list[tuple[str, Sequence[Any], Sequence[Any], Callable[[Any], Node]]] = [
        ("added", changes["added"], changes["added"], partial(item_node, "good", 2)),
        ("removed", changes["removed"], changes["removed"], partial(item_node, "bad", 1)),
        ("changed", changes["changed"], list(by_path.values()), object_node),
    ]
    nodes = []
    for name, listed, items, make in groups:
        if total := changes.get("counts", {}).get(name, len(listed)):
            cut = f", first {len(listed):,} listed" if total > len(listed) else ""
            title = f"{name.capitalize()} ({total:,}{cut})"
            nodes.append(Node((title,), partial(_branches, items, make), listed))
    return nodes


def records_of(value: object) -> list[dict[str, Any]]:
    """The rows of a list of records, or none."""
    rows = _uncut(value)
    return rows if all(isinstance(row, dict) and row for row in rows) else []


def series_of(value: object) -> list[Series]:
    """Numbers are a line and points are dots, seen along the axis in which they differ least."""
    items = _uncut(value)
    if len(items) > 1 and all(map(_is_number, items)):
        return [Series("", list(range(len(items))), items, False)]
    if isinstance(value, dict):
        lines = [s._replace(name=key) for key, v in value.items() for s in series_of(_uncut(v))[:1]]
        return lines[:MAX_SERIES] if len(lines) == len(value) else []
    points = [[p.get(k) for k in "xyz" if k in p] if isinstance(p, dict) else p for p in items]
    sizes = {len(p) if isinstance(p, list) and all(map(_is_number, p)) else 0 for p in points}
    if len(points) < 2 or sizes not in ({2}, {3}):
        return []
    axes = dict(zip("xyz", map(list, zip(*points, strict=True)), strict=False))
    if len(axes) == 3:
        del axes[min("zyx", key=lambda name: max(axes[name]) - min(axes[name]))]
    (across, x), (up, y) = axes.items()
    return [Series(f"{up} against {across}", x, y, True)]


class RecordTable(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: list[str] = []
        self.rows: list[dict[str, Any]] = []
        self._as_given = self.rows

    def set_rows(self, rows: list[dict[str, Any]]) -> None:
        self.beginResetModel()
        self.rows = self._as_given = rows
        self.columns = list({key: None for row in rows for key in row})
        self.endResetModel()

    @guarded
    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    @guarded
    def columnCount(self, parent: Index = ROOT) -> int:
        return min(len(self.columns), MAX_COLUMNS)

    def value_at(self, index: Index) -> object:
        return self.rows[index.row()].get(self.columns[index.column()])

    @guarded
    def data(self, index: Index, role: int = 0) -> str | None:
        if role != 0:
            return None
        value = self.value_at(index)
        return "" if value is None else one_line(value)

    @guarded
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_title = role == 0 and orientation == Qt.Orientation.Horizontal
        return preview(self.columns[section], 60) if is_title else None

    @guarded
    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        def key(row: dict[str, Any]) -> tuple[int, Any]:
            value = row.get(self.columns[column])
            if type(value) in (int, float):
                return 0, value
            return (2, "") if value is None else (1, as_text(value).casefold())

        self.beginResetModel()
        self.rows = self._as_given
        if 0 <= column < len(self.columns):
            self.rows = sorted(self.rows, key=key, reverse=order == Qt.SortOrder.DescendingOrder)
        self.endResetModel()

    def whole(self) -> list[list[Any]]:
        return [self.columns, *([row.get(key) for key in self.columns] for row in self.rows)]


def for_spreadsheet(rows: Iterable[Iterable[object]], delimiter: str) -> str:
    """A text that a spreadsheet would run or alter, such as =A1 or 007, gets an apostrophe."""

    def cell(value: object) -> object:
        if value is None or type(value) in (int, float):
            return value
        text = as_text(value)
        is_safe = _PLAIN_NUMBER.fullmatch(text) or not _NOT_KEPT_AS_TEXT.match(text)
        return text if is_safe or not isinstance(value, str) else f"'{text}"

    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, quoting=csv.QUOTE_MINIMAL)
    writer.writerows(map(cell, row) for row in rows)
    return text.getvalue()


def _parts_that_differ(change: Change) -> list[Change]:
    """A move along one axis reads `position.y`, where two whole vectors would not fit."""
    old, new = change["old"], change["new"]
    if not (isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys()):
        return [change]
    parts: list[Change] = [
        {**change, "property": f"{change['property']}.{key}", "old": old[key], "new": new[key]}
        for key in old
        if old[key] != new[key]
    ]
    return [inner for part in parts for inner in _parts_that_differ(part)] or [change]


def _branches(items: Sequence[Any], make: Callable[[Any], Node], first: int = 0) -> list[Node]:
    """A long list is cut into ranges, so that no branch takes long to open."""
    if len(items) <= BRANCH:
        return [make(item) for item in items]
    step = BRANCH
    while len(items) > step * BRANCH:
        step *= BRANCH
    parts = ((first + at, items[at : at + step]) for at in range(0, len(items), step))
    return [
        Node((f"{at:,} to {at + len(part) - 1:,}",), partial(_branches, part, make, at))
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


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300
