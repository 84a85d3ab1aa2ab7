"""A designer's hands: what the panel's tests do with the mouse and the keys."""

import contextlib
import os
import time

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit, QMenu

from code_exec_service.records import FINAL_STATES
from code_exec_ui.app import create_panel
from code_exec_ui.views.sheet import Sheet
from tests.support import PATIENCE_SECONDS

LEFT = Qt.MouseButton.LeftButton
CTRL = Qt.KeyboardModifier.ControlModifier
NO_KEYS = Qt.KeyboardModifier.NoModifier
Key = Qt.Key


def until(condition):
    """Turn the loop as a host does, and often enough for the benchmarks' clock."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if value := condition():
            return value
        assert time.monotonic() < deadline, "The condition never held."
        time.sleep(0.0005)


def idle(seconds):
    """Only to show that something does not happen."""
    end = time.monotonic() + seconds
    until(lambda: time.monotonic() > end)


def click(widget, point=None, button=LEFT, modifiers=NO_KEYS):
    widget = widget.viewport() if hasattr(widget, "viewport") else widget
    QTest.mouseClick(widget, button, modifiers, point or widget.rect().center())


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


def drag(widget, start, end):
    QTest.mousePress(widget, LEFT, pos=start)
    for step in range(1, 11):
        QTest.mouseMove(widget, start + (end - start) * step / 10)
    QTest.mouseRelease(widget, LEFT, pos=end)


def right_click(widget, point):
    """Through the window, where Qt makes a context menu's event of it."""
    window, place = widget.window(), widget.viewport().mapTo(widget.window(), point)
    QTest.mouseClick(window.windowHandle(), Qt.MouseButton.RightButton, pos=place)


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


@contextlib.contextmanager
def opened_panel(choice, *, wait=True, size=None):
    """Yield a Designer. With `wait`, the panel has connected and loaded what the project stores."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    window, seen = create_panel(str(choice)), []
    window.context.workspace.examples_changed.connect(lambda: seen.append(True))
    try:
        if size:
            window.resize(*size)
        window.show()
        if wait:
            until(lambda: seen and window.context.marks.is_loaded)
        yield Designer(window)
    finally:
        window.close()
        window.deleteLater()
        until(lambda: True)


class Designer:
    def __init__(self, window):
        self.window, self.context = window, window.context
        self.history, self.editor, self.result = window.history, window.editor, window.result
        self._draft_to_send = None

    @property
    def code(self):
        return self.editor.page.view

    @property
    def record(self):
        return self.context.shown.record

    @property
    def drafts(self):
        return self.context.workspace.drafts

    def codes(self):
        return sorted(draft.code for draft in self.drafts)

    def open_file(self, name):
        view = self.window.includes
        view.tree.setCurrentItem(until(lambda: view.items.get(name)))
        keys(view.tree, Key.Key_Return)
        until(lambda: self.context.workspace.current.file == name)

    def add_and_save(self, text):
        keys(self.code, Key.Key_End, CTRL)
        QTest.keyClicks(self.code, text)
        keys(self.code, Key.Key_S, CTRL)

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

    def reverse(self, verb, index=None):
        """Press Undo or Redo for that run, or the one on show. It must go through unasked."""
        if index is not None and self.record["index"] != index:
            self.history.list.scrollTo(self.context.history.index(self.row_of(index)))
            self.select(index)
        warning, undoability = self.window.header.warning, self.context.undoability
        if warning.text():
            press(self.window.header, "Dismiss")
        assert verb == "Redo" or undoability.can_undo, undoability.obstacle

        def is_done():
            return self.record["undone"] == (verb == "Undo")

        def hindrance():
            sheets = [sheet for sheet in self.window.findChildren(Sheet) if sheet.isVisible()]
            is_news = not warning.text().startswith(("Undid", "Redid"))
            return sheets[0].accessibleName() if sheets else warning.text() * is_news

        press(self.result, verb)
        until(lambda: is_done() or hindrance())
        assert is_done(), hindrance()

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

    def send(self, code, language=None, include=(), timeout_ms=0, **fields):
        """Press Run on this code, always in the same tab. `fields` have the request's JSON names.

        Returns a function that waits until the outcome is painted, and gives the record on show.
        """
        workspace, shown, result = self.context.workspace, self.context.shown, self.result
        draft = self._draft_to_send = self._draft_to_send or workspace.new()
        draft.code, draft.language = code, language or next(iter(self.context.link.languages))
        draft.request = {"include": list(include), "timeoutMs": timeout_ms, **fields}
        workspace.touch(draft)
        workspace.set_current(draft)
        self.editor.show_draft()
        before, warning = shown.id, self.window.header.warning
        if warning.text():
            press(self.window.header, "Dismiss")
        click(self.editor.run_button)
        run_id = shown.id
        assert run_id != before, warning.text()

        def has_ended():
            record = shown.record
            return record and record["id"] == run_id and record["state"] in FINAL_STATES

        def is_filled():
            return {"Image": result.image.images, "Plot": result.plot.view}.get(result.page, True)

        def outcome():
            until(lambda: (has_ended() and is_filled()) or (warning.text() and not has_ended()))
            assert has_ended(), warning.text()
            QApplication.processEvents()  # which paints
            return shown.record

        return outcome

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
