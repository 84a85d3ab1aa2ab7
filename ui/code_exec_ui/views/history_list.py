"""The rows of the history, each with its replay button."""

from PySide6.QtCore import QEvent, QModelIndex, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QTableView, QToolTip

from code_exec_service.records import FINAL_STATES, Summary, title

from ..models.history import HistoryModel
from ..models.outcomes import OUTCOMES, clock, duration, marks_of, outcome_name, seconds_of
from ..slots import guarded, on, timer
from .parts import READING_MS, make_list, plain_tip
from .theme import color, icon

BUTTON = 30
_MIDDLE = Qt.AlignmentFlag.AlignVCenter


class HistoryList(QTableView):
    replay_clicked = Signal(int)
    picked = Signal(int)
    opened = Signal()
    slipped = Signal()

    def __init__(self, history: HistoryModel) -> None:
        super().__init__()
        self._history = history
        self._hover = QPoint(-1, -1)
        self._armed: int | None = None
        self._aimed: int | None = None
        self._just_moved = timer(self, READING_MS, lambda: None)
        self.setAccessibleName("Runs")
        self.setModel(history)
        make_list(self, 2 * self.fontMetrics().height() + 14)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAutoScroll(False)
        self.setMouseTracking(True)
        on(history.rowsInserted, self._hold_still)
        for signal in (history.rowsInserted, history.rowsRemoved, history.modelReset):
            on(signal, self._check_aim)

    def button_of(self, row: int) -> QRect:
        top = self.rowViewportPosition(row) + (self.rowHeight(row) - BUTTON) // 2
        return QRect(self.viewport().width() - BUTTON - 4, top, BUTTON, BUTTON)

    def _hold_still(self, parent: QModelIndex, first: int, last: int) -> None:
        """New rows must not move the one that is being read, or is about to be clicked."""
        bar = self.verticalScrollBar()
        if first <= bar.value() and (bar.value() or self._button_at(self._hover) is not None):
            self.updateGeometries()
            bar.setValue(bar.value() + last - first + 1)

    def _check_aim(self) -> None:
        """A list that is too short to scroll cannot hold still."""
        aimed, self._aimed = self._aimed, self._button_at(self._hover)
        if aimed is not None and aimed != self._aimed:
            self._just_moved.start()

    def _button_at(self, point: QPoint) -> int | None:
        """The index of the run whose button is there."""
        row = self.rowAt(point.y())
        is_hit = row >= 0 and self.button_of(row).contains(point)
        return self._history.index_at(row) if is_hit else None

    @guarded
    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, is_left = event.position().toPoint(), event.button() == Qt.MouseButton.LeftButton
        self._armed = self._button_at(point) if is_left else None
        if self._armed is not None and self._just_moved.isActive():
            self._armed = None
            self.slipped.emit()
        elif self._armed is None and (row := self.rowAt(point.y())) >= 0:
            self.picked.emit(row)

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        armed, self._armed = self._armed, None
        if armed is not None and self._button_at(event.position().toPoint()) is not None:
            self.replay_clicked.emit(armed)

    @guarded
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Never a replay: the first click may have answered a question that lay on top."""
        if self._button_at(event.position().toPoint()) is None:
            self.opened.emit()

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover = event.position().toPoint()
        self._aimed = self._button_at(self._hover)
        self.viewport().update()

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            row = 0 if event.key() == Qt.Key.Key_Home else self._history.rowCount() - 1
            self.setCurrentIndex(self._history.index(row))
        elif not event.text():  # Qt's search by first letter would visit every row
            super().keyPressEvent(event)
        if (current := self.currentIndex()).row() != before:
            self.scrollTo(current)
            self.picked.emit(current.row())

    @guarded
    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self._hover, self._aimed = QPoint(-1, -1), None
            self.viewport().update()
        if isinstance(event, QHelpEvent):
            run, text = self._history.run_at(self.rowAt(event.pos().y())), ""
            if self._button_at(event.pos()) is not None:
                text = "Replay"
            elif run:
                parts = run["purpose"], run["codePreview"].strip("\n"), run["resultPreview"]
                text = "\n\n".join(filter(None, parts))
            QToolTip.showText(event.globalPos(), plain_tip(text), self)
            return True
        return super().viewportEvent(event)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        first, last = self.rowAt(0), self.rowAt(self.viewport().height())
        selected = [index.row() for index in self.selectedIndexes()]
        with QPainter(self.viewport()) as painter:
            for row in range(max(first, 0), self._history.rowCount() if last < 0 else last + 1):
                area = QRect(
                    0, self.rowViewportPosition(row), self.viewport().width(), self.rowHeight(row)
                )
                if row in selected or area.contains(self._hover):
                    painter.fillRect(area, color("selection" if row in selected else "stripe"))
                painter.fillRect(0, area.bottom(), area.width(), 1, color("chrome"))
                if run := self._history.run_at(row):
                    self._paint_run(painter, area, run, self.button_of(row))

    def _paint_run(self, painter: QPainter, area: QRect, run: Summary, button: QRect) -> None:
        _, tone, glyph = OUTCOMES[run["outcome"]]
        metrics = painter.fontMetrics()
        upper = QRect(32, area.top() + 6, button.left() - 36, metrics.height())
        lower = upper.translated(0, metrics.height() + 2)
        icon(glyph, tone).paint(painter, 8, upper.center().y() - 7, 16, 16)
        if run["pinned"]:
            icon("pinned", "pending").paint(painter, 8, lower.center().y() - 7, 16, 16)
        if run["index"] is not None:
            if button.contains(self._hover):
                painter.fillRect(button.adjusted(2, 2, -2, -2), color("border"))
            icon("debug-rerun", "muted").paint(painter, button.adjusted(7, 7, -7, -7))

        def write(line: QRect, text: str, shade: str, from_right: bool = False) -> None:
            text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, max(line.width(), 0))
            side = Qt.AlignmentFlag.AlignRight if from_right else Qt.AlignmentFlag.AlignLeft
            painter.setPen(color(shade))
            painter.drawText(line, side | _MIDDLE | Qt.TextFlag.TextSingleLine, text)
            taken = metrics.horizontalAdvance(text) + 8
            line.adjust(*((0, 0, -taken, 0) if from_right else (taken, 0, 0, 0)))

        write(upper, clock(seconds_of(run["timestamp"])), "muted", from_right=True)
        for mark in marks_of(run):
            write(upper, mark, "bad" if mark == "safety off" else "refused", from_right=True)
        write(
            upper, title(run["purpose"], run["codePreview"]), "muted" if run["undone"] else "text"
        )
        if run["state"] in FINAL_STATES and run["elapsedMs"]:
            write(lower, duration(run["elapsedMs"]), "muted", from_right=True)
        number = "" if run["index"] is None else f"#{run['index']} "
        write(lower, number + run["author"][:24], "muted")
        if tone != "good":
            write(lower, outcome_name(run), tone)
        if run["changeSummary"]:
            write(lower, run["changeSummary"], "muted" if run["undone"] else "pending")
