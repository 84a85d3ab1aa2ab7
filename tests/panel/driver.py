"""A designer's hands: what the panel's tests do with the mouse and the keys."""

import time

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QMenu

from code_exec_ui.views.sheet import Sheet
from tests.support import wait_for

LEFT = Qt.MouseButton.LeftButton
CTRL = Qt.KeyboardModifier.ControlModifier
NO_KEYS = Qt.KeyboardModifier.NoModifier
Key = Qt.Key


def until(condition):
    def holds():
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        return condition()

    return wait_for(holds, 30)


def idle(seconds):
    """Only to show that something does not happen."""
    end = time.monotonic() + seconds
    until(lambda: time.monotonic() > end)


def click(widget, point=None, button=LEFT):
    widget = widget.viewport() if hasattr(widget, "viewport") else widget
    QTest.mouseClick(widget, button, pos=point or widget.rect().center())


def button_named(owner, text):
    def find():
        buttons = owner.findChildren(QAbstractButton)
        return next(
            (
                b
                for b in buttons
                if b.text().rstrip(".") == text.rstrip(".") and b.isVisible() and b.isEnabled()
            ),
            None,
        )

    return until(find)


def press(owner, text):
    click(button_named(owner, text))


def turn_wheel(widget, point):
    up, none, phase = QPoint(0, 240), Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(point, QPoint(), QPoint(), up, none, NO_KEYS, phase, False)
    QApplication.sendEvent(widget, wheel)


def keys(widget, key, modifiers=NO_KEYS):
    widget.window().activateWindow()
    until(widget.window().isActiveWindow)
    widget.setFocus()
    QTest.keyClick(widget, key, modifiers)


def fill(field, text):
    field.selectAll()
    QTest.keyClick(field, Key.Key_Delete)
    QTest.keyClicks(field, text)


def choose(box, text):
    until(lambda: box.findText(text) >= 0)
    while (away := box.findText(text) - box.currentIndex()) != 0:
        QTest.keyClick(box, Key.Key_Down if away > 0 else Key.Key_Up)


def pick_from_menu(text):
    menu = until(lambda: isinstance(popup := QApplication.activePopupWidget(), QMenu) and popup)
    item = until(
        lambda: next((a for a in menu.actions() if text in a.text() and a.isEnabled()), None)
    )
    click(menu, menu.actionGeometry(item).center())


class Designer:
    def __init__(self, window):
        self.window, self.context = window, window.context
        self.history, self.editor, self.result = window.history, window.editor, window.result

    @property
    def code(self):
        return self.editor.page.view

    @property
    def record(self):
        return self.context.shown.record

    def rows(self):
        model = self.context.history
        return [model.run_at(row) for row in range(model.rowCount())]

    def row_of(self, index):
        until(
            lambda: (
                self.context.history.row_of(index) is not None
                and self.context.history.cached(index)
            )
        )
        return self.context.history.row_of(index)

    def listed(self):
        model = self.context.history
        return [model.index_at(row) for row in range(model.rowCount())]

    def ended(self, index):
        return until(
            lambda: (r := self.record) and r["index"] == index and r["state"] == "done" and r
        )

    def select(self, index):
        view = self.history.list
        click(view, QPoint(60, view.button_of(self.row_of(index)).center().y()))
        return until(
            lambda: (
                (r := self.record) and r["index"] == index and self.context.shown.is_current and r
            )
        )

    def point_at(self, widget, point=None):
        place = widget.mapTo(self.window, point or widget.rect().center())
        QTest.mouseMove(self.window.windowHandle(), place)

    def click_replay(self, index):
        click(self.history.list, self.history.list.button_of(self.row_of(index)).center())

    def command(self, index, text):
        self.select(index)
        press(self.result, "More")
        pick_from_menu(text)

    def write(self, code):
        """In a new draft, by pasting."""
        self.window.docks.reveal("Editor")
        press(self.editor, "New draft")
        QApplication.clipboard().setText(code)
        keys(self.code, Key.Key_V, CTRL)

    def run(self, code=None):
        if code is not None:
            self.write(code)
        before = self.record and self.record["id"]
        keys(self.code, Key.Key_Return, CTRL)
        return until(
            lambda: (r := self.record) and r["id"] != before and r["state"] == "done" and r
        )

    def page(self, name):
        tabs = self.result.tabs
        names = [tabs.tabText(number) for number in range(tabs.count())]
        click(tabs, tabs.tabRect(names.index(name)).center())

    def field(self, name):
        form = until(lambda: (f := self.editor.page.form.view) and name in f.fields and f)
        return next(iter(form.fields[name].items)).widget

    def sheet(self):
        return until(
            lambda: next((s for s in self.window.findChildren(Sheet) if s.isVisible()), None)
        )

    def answer(self, button, name=None):
        sheet = self.sheet()
        if name is not None:
            fill(sheet.findChild(QLineEdit), name)
        press(sheet, button)

    def save_to(self, path):
        dialog = until(lambda: self.window.findChild(QFileDialog))
        name = dialog.findChild(QLineEdit, "fileNameEdit")
        name.setText(str(path))
        QTest.keyClick(name, Key.Key_Return)
        until(path.exists)

    def warning(self):
        return until(self.window.header.warning.text)
