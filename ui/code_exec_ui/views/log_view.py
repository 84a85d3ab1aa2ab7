"""The Log dock."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QTableView, QWidget

from code_exec_service.records import FINAL_STATES

from ..models.context import Context
from ..models.log import LogModel
from ..slots import guarded, on
from .parts import Placeholder, Tool, action, column, context_menu, copy_text, field, make_list, row
from .theme import code_font, color, icon

LEVELS = {"info": "text", "warning": "refused", "error": "bad"}
MAX_LINE_CHARS = 4_000


class _Lines(QTableView):
    def __init__(self, log: LogModel) -> None:
        super().__init__()
        self._log = log
        self.setAccessibleName("Log")
        self.setModel(log)
        self.setFont(code_font())
        make_list(self, self.fontMetrics().height() + 2)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        first, last = self.rowAt(0), self.rowAt(self.viewport().height())
        scrolled, width = self.horizontalScrollBar().value(), self.viewport().width()
        in_sight = (scrolled + width) // max(self.fontMetrics().averageCharWidth() - 1, 1)
        with QPainter(self.viewport()) as painter:
            painter.setFont(self.font())
            for number in range(max(first, 0), len(self._log.lines) if last < 0 else last + 1):
                line = self._log.lines[number]
                area = QRect(0, self.rowViewportPosition(number), width, self.rowHeight(number))
                if self.selectionModel().isSelected(self._log.index(number)):
                    painter.fillRect(area, color("selection"))
                painter.setPen(color(LEVELS[line["level"]]))
                text = line["message"][:in_sight].expandtabs(4)
                painter.drawText(
                    area.adjusted(8 - scrolled, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, text
                )


class LogView(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._log, self._shown = context.log, context.shown
        self.search, self.list = field("Search"), _Lines(context.log)
        self.empty = Placeholder(self.list)
        self.levels = {level: action(self, level, self._filter, toggles=True) for level in LEVELS}
        for level, toggle in self.levels.items():
            toggle.setIcon(icon(level, LEVELS[level]))
            toggle.setToolTip(f"Show {level} lines")
            toggle.setChecked(True)
        copy = action(self.list, "Copy", self._copy, "copy", "Ctrl+C")
        toggles = (Tool(toggle, with_text=True) for toggle in self.levels.values())
        column(self, row(self.search, *toggles, Tool(copy), grow=self.search), self.list)
        context_menu(self.list, [copy])
        action(self, "Search", self.search.setFocus, keys="Ctrl+F")
        self.setFocusProxy(self.list)
        self._was_at_end = True
        bar = self.list.verticalScrollBar()
        on(bar.valueChanged, lambda value: setattr(self, "_was_at_end", value == bar.maximum()))
        on(bar.rangeChanged, lambda: bar.setValue(bar.maximum()) if self._was_at_end else None)
        on(self.search.textChanged, self._filter)
        on(self._log.counted, self._describe)
        self._describe()

    def _filter(self) -> None:
        hidden = {level for level, toggle in self.levels.items() if not toggle.isChecked()}
        self._log.set_filter(self.search.text(), hidden)

    def _copy(self) -> None:
        """The selected lines, or all that pass the filter."""
        selection, lines = self.list.selectionModel().selection(), self._log.lines
        spans = sorted(
            (selection.at(n).top(), selection.at(n).bottom()) for n in range(selection.size())
        )
        chosen = [line for top, bottom in spans for line in lines[top : bottom + 1]]
        copy_text("\n".join(line["message"] for line in chosen or lines))

    def _describe(self) -> None:
        log, record = self._log, self._shown.record
        for level, toggle in self.levels.items():
            toggle.setText(f"{log.counts[level]:,}")
        width = (
            min(log.longest, MAX_LINE_CHARS)
            * self.list.fontMetrics().horizontalAdvance("0" * 10)
            // 10
        )
        is_wide = width + 24 > self.list.viewport().width()
        self.list.horizontalHeader().setStretchLastSection(not is_wide)
        self.list.setColumnWidth(0, width + 24 if is_wide else self.list.viewport().width())
        if log.lines:
            self.empty.put("")
        elif log.counts:
            self.empty.put("No line matches. Change the search, or show more levels.")
        elif record and record["state"] in FINAL_STATES:
            self.empty.put("This run printed nothing.")
        else:
            self.empty.put("What a run prints appears here as it goes.")
