"""The lines of the shown run's log that pass the filter."""

from collections import Counter

from PySide6.QtCore import QAbstractListModel, Signal

from code_exec.contract import LogEntry

from ..slots import guarded, on
from .history import ROOT, Index
from .shown_run import MAX_LIVE_LINES, ShownRun


class LogModel(QAbstractListModel):
    counted = Signal()

    def __init__(self, shown: ShownRun) -> None:
        super().__init__(shown)
        self.lines: list[LogEntry] = []
        self.counts: Counter[str] = Counter()
        self.longest = 0
        self._shown = shown
        self._all: list[LogEntry] = []
        self._hidden_levels: set[str] = set()
        self._search = ""
        on(shown.changed, self._replace)
        on(shown.lines_added, self._append)

    @guarded
    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.lines)

    @guarded
    def data(self, index: Index, role: int = 0) -> str | None:
        return self.lines[index.row()]["message"] if role == 0 else None

    def set_filter(self, search: str, hidden_levels: set[str]) -> None:
        self._search, self._hidden_levels = search.casefold(), hidden_levels
        self._reset()

    def _replace(self) -> None:
        lines = self._shown.record["logs"] if self._shown.record else []
        if lines != self._all or not lines:
            self._all, self.counts, self.longest = [], Counter(), 0
            self._count(lines)
            self._reset()

    def _append(self, lines: list[LogEntry]) -> None:
        self._count(lines)
        if len(self._all) > MAX_LIVE_LINES:
            del self._all[: -MAX_LIVE_LINES // 2]
            self._reset()
            return
        if passed := self._passing(lines):
            self.beginInsertRows(ROOT, len(self.lines), len(self.lines) + len(passed) - 1)
            self.lines += passed
            self.endInsertRows()
        self.counted.emit()

    def _count(self, lines: list[LogEntry]) -> None:
        self._all += lines
        self.counts.update([line["level"] for line in lines])
        self.longest = max([self.longest, *[len(line["message"]) for line in lines]])

    def _reset(self) -> None:
        self.beginResetModel()
        self.lines = self._passing(self._all)
        self.endResetModel()
        self.counted.emit()

    def _passing(self, lines: list[LogEntry]) -> list[LogEntry]:
        hidden, search = self._hidden_levels, self._search
        if not (hidden or search):
            return lines.copy()
        return [e for e in lines if e["level"] not in hidden and search in e["message"].casefold()]
