"""Small widgets that the views share. Any text given to them stays plain text."""

import html
from collections.abc import Callable, Iterable

from PySide6.QtCore import QPoint, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QFont,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractScrollArea,
    QApplication,
    QBoxLayout,
    QComboBox,
    QFrame,
    QLabel,
    QLineEdit,
    QMenu,
    QPushButton,
    QTableView,
    QToolButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)
from shiboken6 import invalidate

from code_exec_service.records import preview

from ..slots import guarded, on
from .theme import icon

Slot = Callable[..., object]
STRETCH = None
READING_MS = 400  # a click this soon after a change was aimed at what was there before


def plain_tip(text: str) -> str:
    """Qt reads a tooltip as HTML whenever it looks like HTML."""
    return text and f'<p style="white-space: pre-wrap">{html.escape(preview(text, 1_000))}</p>'


def main_window(widget: QWidget) -> QWidget:
    """Also from inside a floating dock."""
    while above := widget.parentWidget():
        widget = above
    return widget


def no_mnemonic(text: str) -> str:
    return text.replace("&", "&&")


def copy_text(text: str) -> None:
    QApplication.clipboard().setText(text)


def label(text: str = "", role: str = "") -> QLabel:
    made = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    made.setProperty("role", role)
    made.setText(text)
    return made


class Line(QLabel):
    """One line of text, which is cut short rather than making its dock wider."""

    def __init__(self, role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setMinimumWidth(1)

    def put(self, text: str) -> None:
        self.setText(preview(" ".join(text.split("\n")), 300))
        self.setToolTip(plain_tip(text))

    @guarded
    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


class Button(QPushButton):
    """A double click or a held key is one click: it must not run, or approve, one more thing."""

    def __init__(self, text: str, slot: Slot, role: str = "", glyph: str = "") -> None:
        super().__init__(no_mnemonic(text))
        self.setProperty("role", role)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAutoDefault(True)
        if glyph:
            self.setIcon(icon(glyph))
        on(self.clicked, slot)

    @guarded
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.accept()

    @guarded
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            super().keyPressEvent(event)


class Tool(QToolButton):
    def __init__(self, action: QAction, with_text: bool = False) -> None:
        super().__init__()
        self.setDefaultAction(action)
        self.setIconSize(QSize(16, 16))
        if with_text:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    @guarded
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.isCheckable():
            super().mouseDoubleClickEvent(event)

    def below(self) -> QPoint:
        return self.mapToGlobal(self.rect().bottomLeft())


def action(
    owner: QWidget, text: str, slot: Slot, glyph: str = "", keys: str = "", toggles: bool = False
) -> QAction:
    """Its keys, separated by spaces, work while the focus is inside the owner."""
    made = QAction(text, owner, checkable=toggles)
    if glyph:
        made.setIcon(icon(glyph))
    if keys:
        made.setShortcuts([QKeySequence(key) for key in keys.split()])
        made.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        made.setToolTip(f"{text} ({keys.split()[0].replace('Return', 'Enter')})")
        owner.addAction(made)
    on(made.triggered[bool], slot)  # type: ignore[index]
    return made


def pop_up(owner: QWidget, actions: Iterable[QAction | None], at: QPoint) -> QMenu:
    """None is a separator. A button's own menu would run an event loop, so none has one."""
    menu = QMenu(owner)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for item in actions:
        menu.addAction(item) if item else menu.addSeparator()
    menu.popup(at)
    return menu


def menu_tool(owner: QWidget, text: str, actions: Callable[[], Iterable[QAction | None]]) -> Tool:
    tool: Tool = Tool(
        action(owner, text, lambda: pop_up(owner, actions(), tool.below()), "ellipsis")
    )
    return tool


def context_menu(view: QAbstractScrollArea, actions: Iterable[QAction | None]) -> None:
    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    request = view.customContextMenuRequested
    on(request, lambda at: pop_up(view, actions, view.viewport().mapToGlobal(at)))


def field(hint: str, glyph: str = "") -> QLineEdit:
    made = QLineEdit(placeholderText=hint)
    made.setAccessibleName(hint)
    if glyph:
        made.addAction(icon(glyph, "muted"), QLineEdit.ActionPosition.LeadingPosition)
    return made


class _Combo(QComboBox):
    @guarded
    def wheelEvent(self, event: QWheelEvent) -> None:
        """A wheel that passes over the list must not let paused agents run."""
        event.ignore()


def combo(name: str, slot: Slot, items: Iterable[tuple[str, object]] = ()) -> QComboBox:
    """The slot hears only of the designer's own choices."""
    made = _Combo()
    made.setAccessibleName(name)
    made.setToolTip(name)
    made.setMinimumWidth(60)
    made.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
    for text, data in items:
        made.addItem(text, data)
    on(made.activated, slot)
    return made


def row(
    *widgets: QWidget | None, grow: QWidget | None = None, margin: int = 4, gap: int = 4
) -> QFrame:
    frame = QFrame()
    frame.setObjectName("row")
    layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, frame)
    layout.setContentsMargins(margin * 3 // 2, margin, margin * 3 // 2, margin)
    layout.setSpacing(gap)
    for widget in widgets:
        layout.addWidget(widget, int(widget is grow)) if widget else layout.addStretch(1)
    return frame


def column(
    owner: QWidget, *widgets: QWidget, grow: QWidget | None = None, gap: int = 0
) -> QVBoxLayout:
    layout = QVBoxLayout(owner)
    layout.setContentsMargins(gap, gap, gap, gap)
    layout.setSpacing(gap * 2 // 3)
    for widget in widgets:
        layout.addWidget(widget, int(widget is grow))
    return layout


def root_item(tree: QTreeWidget) -> QTreeWidgetItem:
    """PySide does not notice that this item dies with its tree. It would give the wrapper out for
    whatever Qt next puts at that address, and corrupt the heap."""
    root = QTreeWidget.invisibleRootItem(tree)
    on(tree.destroyed, lambda: invalidate(root))
    return root


def make_list(view: QTableView, row_height: int) -> None:
    """A table of one column, because a list view visits every row when one is added."""
    view.horizontalHeader().hide()
    view.horizontalHeader().setStretchLastSection(True)
    view.verticalHeader().hide()
    view.verticalHeader().setMinimumSectionSize(1)
    view.verticalHeader().setDefaultSectionSize(row_height)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)


class Placeholder:
    """What an empty view says."""

    def __init__(self, view: QAbstractScrollArea) -> None:
        self.label = label(role="empty")
        self.label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.label.setMinimumHeight(1)
        self.label.setFont(QFont(QApplication.font().family()))  # not a code view's
        column(view.viewport(), self.label)
        self.label.hide()

    def put(self, text: str) -> None:
        self.label.setText(text)
        self.label.setVisible(bool(text))
