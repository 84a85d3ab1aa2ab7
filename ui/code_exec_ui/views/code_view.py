"""Code with colours, line numbers and underlined faults."""

import time
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
    QTextLayout,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QToolTip, QWidget
from shiboken6 import isValid

from ..models.background import SLICE_SECONDS, Background
from ..models.lexing import Span, lexer_for, lines_of_spans
from ..models.places import Place
from ..slots import guarded, on, timer
from .parts import plain_tip
from .theme import code_font, color

_SYNTAX_COLORS = {
    "comment": "#858a94",
    "string": "#7fbf85",
    "number": "#4fc1cf",
    "keyword": "#e0956b",
    "builtin": "#a99df0",
    "function": "#6aa9ff",
    "decorator": "#c9c06a",
}


class CodeView(QPlainTextEdit):
    edited = Signal()

    def __init__(self, background: Background) -> None:
        super().__init__(readOnly=True, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
        self.code = self.language = ""
        self.faults: list[tuple[QTextCursor, str]] = []
        self._background = background
        self._lexer: Any = None
        self._lines: Iterator[tuple[int, list[Span]] | None] = iter(())
        self._colouring = False
        self._next_slice = timer(self, 1, self._colour_some)
        self._gutter = _Gutter(self)
        self.setAccessibleName("Code")
        self.setFont(code_font())
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        on(self.textChanged, self._hear_change)
        on(self.blockCountChanged, self._fit_gutter)
        on(self.updateRequest, self._gutter.update)
        on(self.cursorPositionChanged, self._mark_lines)

    def show_code(self, code: str, language: str) -> None:
        if language != self.language:
            self.language, self._lexer = language, None
            take = partial(self._take_lexer, language)
            self._background.run("load", partial(lexer_for, language), take)
        if code != self.code:
            self.setPlainText(code)

    def underline(self, places: list[Place]) -> None:
        self.faults = []
        for place in places:
            if (block := self.document().findBlockByNumber(place.line - 1)).isValid():
                cursor = self._cursor_at(block, place.column)
                if cursor.atBlockEnd():
                    cursor = self._cursor_at(block, 0)
                cursor.movePosition(cursor.MoveOperation.EndOfBlock, cursor.MoveMode.KeepAnchor)
                self.faults.append((cursor, place.message))
        self._mark_lines()
        self._gutter.update()

    def go_to(self, place: Place) -> None:
        block = self.document().findBlockByNumber(min(place.line, self.blockCount()) - 1)
        self.setTextCursor(self._cursor_at(block, place.column))
        self.centerCursor()
        self.setFocus()

    def _cursor_at(self, block: QTextBlock, column: int) -> QTextCursor:
        """Column 0 is unknown, and stands for the line's first word."""
        text, cursor = block.text(), QTextCursor(block)
        offset = max(column - 1, len(text) - len(text.lstrip()))
        cursor.setPosition(block.position() + min(offset, block.length() - 1))
        return cursor

    def _hear_change(self) -> None:
        # Not toPlainText, which would turn a no-break space in a string into a space.
        if not self._colouring:
            code = self.document().toRawText().replace("\u2029", "\n")
            if code != self.code:
                self.code = code
                self.underline([])
                self.edited.emit()
            self._colour()

    def _take_lexer(self, language: str, lexer: object) -> None:
        if isValid(self) and language == self.language:  # its tab may have been closed meanwhile
            self._lexer = lexer
            self._colour()

    def _colour(self) -> None:
        if self._lexer:
            self._lines = lines_of_spans(self._lexer, self.code)
            self._next_slice.start()

    def _colour_some(self) -> None:
        deadline = time.perf_counter() + SLICE_SECONDS
        for line in self._lines:
            if line:
                self._colour_line(*line)
            if time.perf_counter() > deadline:
                self._next_slice.start()
                return

    def _colour_line(self, number: int, spans: list[Span]) -> None:
        block = self.document().findBlockByNumber(number)
        signature = hash(tuple(spans)) & 0x7FFFFFFF if spans else -1  # as a new block has it
        if block.isValid() and block.userState() != signature:
            block.setUserState(signature)
            block.layout().setFormats([*map(_format_range, spans)])
            self._colouring = True
            self.document().markContentsDirty(block.position(), block.length())
            self._colouring = False

    def _mark_lines(self) -> None:
        line, wave = QTextCharFormat(), QTextCharFormat()
        line.setBackground(QColor("#26282e"))
        line.setProperty(QTextFormat.Property.FullWidthSelection, True)
        wave.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        wave.setUnderlineColor(color("bad"))
        here = self.textCursor()
        here.clearSelection()
        self.setExtraSelections([marked(here, line), *(marked(c, wave) for c, _ in self.faults)])

    def _fit_gutter(self) -> None:
        width = self.fontMetrics().horizontalAdvance(str(max(self.blockCount(), 10))) + 18
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(0, 0, width, self.height())

    @guarded
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_gutter()

    @guarded
    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            block = self.cursorForPosition(event.pos()).block()
            text = "\n".join(message for cursor, message in self.faults if cursor.block() == block)
            QToolTip.showText(event.globalPos(), plain_tip(text), self)
            return True
        return super().viewportEvent(event)

    def paint_numbers(self, painter: QPainter, area: QRect) -> None:
        painter.fillRect(area, color("base"))
        painter.setFont(self.font())
        tones = {self.textCursor().blockNumber(): "text"}
        tones |= {cursor.blockNumber(): "bad" for cursor, _ in self.faults}
        block = self.firstVisibleBlock()
        top = self.blockBoundingGeometry(block).translated(self.contentOffset()).top()
        while block.isValid() and top < area.bottom():
            number, height = block.blockNumber(), self.blockBoundingRect(block).height()
            painter.setPen(color(tones.get(number, "faint")))
            cell = QRect(0, int(top), area.width() - 8, int(height))
            painter.drawText(cell, Qt.AlignmentFlag.AlignRight, str(number + 1))
            block, top = block.next(), top + height


class _Gutter(QWidget):
    def __init__(self, view: CodeView) -> None:
        super().__init__(view)
        self._view = view

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._view.paint_numbers(painter, self.rect())


def marked(cursor: QTextCursor, style: QTextCharFormat) -> QTextEdit.ExtraSelection:
    selection: Any = QTextEdit.ExtraSelection()
    selection.cursor, selection.format = cursor, style
    return selection  # type: ignore[no-any-return]


def _format_range(span: Span) -> Any:
    made: Any = QTextLayout.FormatRange()
    made.start, made.length, made.format = span[0], span[1], _style(span[2])
    return made


@cache
def _style(kind: str) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(QColor(_SYNTAX_COLORS[kind]))
    return style
