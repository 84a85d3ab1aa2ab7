"""A list of records as a table, and its cells as a spreadsheet takes them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt

from code_exec_service.records import preview

from ..slots import guarded
from .history import ROOT, Index
from .results import as_text, one_line

MAX_COLUMNS = 200
_NOT_KEPT_AS_TEXT = re.compile(r" *+(?:[-=+@\t\r\n]|(?=.*\d)[-+\d.,:/%$eE ]+$|(?i:true|false)$)")
_PLAIN_NUMBER = re.compile(r"(?!-0$|.{16})-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?", re.ASCII)


class RecordTable(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: list[str] = []
        self.rows: list[dict[str, Any]] = []
        self._as_given = self.rows

    def set_rows(self, rows: list[dict[str, Any]]) -> None:
        self.beginResetModel()
        self.rows = self._as_given = rows
        self.columns = list(dict.fromkeys(chain.from_iterable(rows)))
        self.endResetModel()

    @guarded
    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.rows)

    @guarded
    def columnCount(self, parent: Index = ROOT) -> int:
        return min(len(self.columns), MAX_COLUMNS)

    @guarded
    def data(self, index: Index, role: int = 0) -> str | None:
        if role != 0:
            return None
        value = self.rows[index.row()].get(self.columns[index.column()])
        return cell_text(value)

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


def cell_text(value: object) -> str:
    """An engine's 2.8284270763397217 is noise past a few digits. A copy takes them all."""
    if isinstance(value, float):
        value = round(value, 5) if abs(value) >= 1 else float(f"{value:.6g}")
    return "" if value is None else one_line(value)


def cells_of(
    rows: list[dict[str, Any]], columns: list[str], areas: Sequence[tuple[range, range]] = ()
) -> Iterator[Sequence[object]]:
    """The cells in these ranges of rows and columns, or else all, under their titles."""
    if not areas:
        yield columns
        yield from ([row.get(key) for key in columns] for row in rows)
    for number in sorted({number for down, _ in areas for number in down}):
        chosen = {column for down, across in areas if number in down for column in across}
        yield [rows[number].get(columns[column]) for column in sorted(chosen)]


def for_spreadsheet(
    rows: Iterable[Iterable[object]], delimiter: str = ",", line_end: str = "\r\n"
) -> str:
    """A text that a spreadsheet would run or alter, such as =A1 or 007, gets an apostrophe."""

    def cell(value: object) -> object:
        if value is None or type(value) in (int, float):
            return value
        text = as_text(value)
        is_safe = _PLAIN_NUMBER.fullmatch(text) or not _NOT_KEPT_AS_TEXT.match(text)
        return text if is_safe or not isinstance(value, str) else f"'{text}"

    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=line_end)
    writer.writerows(map(cell, row) for row in rows)
    return text.getvalue()
