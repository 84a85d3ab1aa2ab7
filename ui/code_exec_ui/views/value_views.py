"""The ways to look at a result: text, a tree, a table, an image."""

import base64
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QItemSelectionModel, QRect, Qt, Signal
from PySide6.QtGui import (
    QAction,
    QImage,
    QImageReader,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QPlainTextEdit, QTableView, QTreeWidget, QTreeWidgetItem, QWidget

from code_exec_service.records import Image

from ..models.context import Context
from ..models.lexing import utf16_length
from ..models.places import Place, links_in
from ..models.results import Node, as_text
from ..models.tables import RecordTable, cell_text, cells_of, for_spreadsheet
from ..slots import guarded, on
from .code_view import marked
from .parts import Placeholder, action, context_menu, copy_text, plain_tip
from .sheet import ask_where_to_save
from .theme import code_font, color

MAX_SHOWN_CHARS = 6_000
_MEASURED_CELLS = 400


class TextView(QPlainTextEdit):
    """In an error, each frame is a link."""

    place_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__(readOnly=True)
        self.setAccessibleName("Result")
        self.setFont(code_font())
        self.setMouseTracking(True)
        self.document().setDocumentMargin(8)
        self.empty = Placeholder(self)
        self.links: list[tuple[QTextCursor, Place]] = []

    def show_text(self, text: str, is_error: bool) -> None:
        if len(text) > MAX_SHOWN_CHARS:
            text = f"{text[:MAX_SHOWN_CHARS]}\n\n... Copy takes all {len(text):,} characters."
        self.setPlainText(text)
        headline, link = QTextCharFormat(), QTextCharFormat()
        headline.setForeground(color("bad"))
        link.setForeground(color("pending"))
        link.setFontUnderline(True)
        span = partial(self._span, text)
        self.links = [(span(a, b), place) for a, b, place in links_in(text) if is_error]
        marks = [marked(span(0, len(text.partition("\n")[0])), headline)] * is_error
        self.setExtraSelections(marks + [marked(cursor, link) for cursor, _ in self.links])

    def _span(self, text: str, start: int, end: int) -> QTextCursor:
        cursor, last = QTextCursor(self.document()), self.document().characterCount() - 1
        cursor.setPosition(min(utf16_length(text[:start]), last))
        cursor.setPosition(min(utf16_length(text[:end]), last), cursor.MoveMode.KeepAnchor)
        return cursor

    def _place_at(self, event: QMouseEvent) -> Place | None:
        at = self.cursorForPosition(event.position().toPoint()).position()
        return next((p for c, p in self.links if c.selectionStart() <= at < c.selectionEnd()), None)

    @guarded
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        shape = Qt.CursorShape
        self.viewport().setCursor(
            shape.PointingHandCursor if self._place_at(event) else shape.IBeamCursor
        )

    @guarded
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if (place := self._place_at(event)) and not self.textCursor().hasSelection():
            self.place_clicked.emit(place)


class _Row(QTreeWidgetItem):
    def __init__(self, node: Node) -> None:
        super().__init__(list(node.cells))
        self.node = node
        if node.children:
            self.setChildIndicatorPolicy(self.ChildIndicatorPolicy.ShowIndicator)
        if node.is_code:
            self.setFont(0, code_font())
        if node.tone:
            self.setForeground(0, color(node.tone))
        for number, cell in enumerate(node.cells):
            self.setToolTip(number, plain_tip(cell if number or not node.path else node.path))


class NodeTree(QTreeWidget):
    """A node with one cell takes the whole width."""

    def __init__(self, titles: list[str]) -> None:
        super().__init__()
        self.setUniformRowHeights(True)
        self.setIndentation(14)
        self.setAccessibleName(", ".join(titles))
        self.setHeaderLabels(titles)
        self.header().setSectionResizeMode(self.header().ResizeMode.Stretch)
        self.empty = Placeholder(self)
        self.menu: list[QAction | None] = [action(self, "Copy", self._copy, "copy", "Ctrl+C")]
        context_menu(self, self.menu)
        on(self.itemExpanded, self._fill)

    @property
    def node(self) -> Node | None:
        item = self.currentItem()
        return item.node if isinstance(item, _Row) else None

    def show_nodes(self, nodes: list[Node], open_rows: int = 0) -> None:
        """Branches are opened from the top until about `open_rows` rows are there."""
        self.clear()
        rows: list[QTreeWidgetItem] = [*map(_Row, nodes)]
        self.addTopLevelItems(rows)
        _span(rows)
        for item in rows:
            if len(rows) < open_rows and isinstance(item, _Row) and item.node.children:
                item.setExpanded(True)
                rows += filter(None, map(item.child, range(item.childCount())))

    def _fill(self, item: _Row) -> None:
        if item.node.children and not item.childCount():
            item.addChildren(rows := [*map(_Row, item.node.children())])
            _span(rows)

    def _copy(self) -> None:
        if node := self.node:
            copy_text(as_text(node.value))


def _span(rows: Sequence[QTreeWidgetItem]) -> None:
    for item in rows:
        if item.columnCount() == 1:
            item.setFirstColumnSpanned(True)


class TableView(QTableView):
    def __init__(self, context: Context) -> None:
        super().__init__(sortingEnabled=True, wordWrap=False)
        self.setAlternatingRowColors(True)
        self._context, self.table = context, RecordTable(self)
        self.setAccessibleName("Table")
        self.setModel(self.table)
        # With the table's selection, each paint of the header would visit every selected row.
        self.horizontalHeader().setSelectionModel(QItemSelectionModel(self.table, self))
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.horizontalHeader().setStretchLastSection(True)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.export = action(self, "Export to CSV...", self._ask_export, "export")
        context_menu(self, [action(self, "Copy", self.copy, "copy", "Ctrl+C"), self.export])

    def show_rows(self, rows: list[dict[str, object]]) -> None:
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.table.set_rows(rows)
        sample = rows[: min(20, _MEASURED_CELLS // self.table.columnCount())]
        for number, key in enumerate(self.table.columns[: self.table.columnCount()]):
            longest = max([key, *(cell_text(row.get(key)) for row in sample)], key=len)
            self.setColumnWidth(number, self.fontMetrics().horizontalAdvance(longest[:40]) + 32)

    def copy(self) -> None:
        """The selected cells, or the whole table."""
        selection = self.selectionModel().selection()
        areas = [
            (range(area.top(), area.bottom() + 1), range(area.left(), area.right() + 1))
            for area in map(selection.at, range(selection.size()))
        ]
        cells = cells_of(self.table.rows, self.table.columns, areas)
        self._context.background.run("load", partial(for_spreadsheet, cells, "\t", "\n"), copy_text)

    def _ask_export(self) -> None:
        def export(path: Path) -> None:
            # Without the BOM, Excel reads the file in the system's code page.
            self._context.runs.write(path, lambda: for_spreadsheet(cells).encode("utf-8-sig"))

        cells = cells_of(self.table.rows, self.table.columns)
        ask_where_to_save(self, self._context.messages, "result.csv", export)


class ImageView(QWidget):
    """Several pictures stand side by side."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.images: list[QImage] = []
        self._background = context.background

    def show_images(self, images: list[Image]) -> None:
        def take(decoded: list[QImage]) -> None:
            self.images = decoded
            self.update()

        take([])
        self._background.run("load", lambda: [*map(_decode, images)], take)

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), color("base"))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for number, image in enumerate(self.images):
                width = self.width() // len(self.images)
                room = QRect(number * width, 0, width, self.height()).adjusted(4, 4, -4, -4)
                target = image.rect()
                target.setSize(image.size().scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
                target.moveCenter(room.center())
                painter.drawImage(target, image)


def _decode(image: Image) -> QImage:
    """Through a reader: `QImage.fromData` keeps the GIL, and so holds the GUI thread too."""
    data = QBuffer()
    data.setData(base64.b64decode(image["data"]))
    return QImageReader(data).read()
