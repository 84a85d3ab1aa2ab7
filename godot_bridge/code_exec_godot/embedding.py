"""The panel's window, inside Godot's dock or on its own, as the companion orders it."""

import ctypes
import json
import sys
import threading
from typing import Any

from PySide6.QtCore import QEvent, QObject, QRect, Qt, Signal
from PySide6.QtGui import QGuiApplication, QWindow
from PySide6.QtWidgets import QMainWindow
from shiboken6 import delete

from code_exec_ui.app import create_application, create_panel, freeze_imports

from .x11 import Frame


class Orders(QObject):
    """Reads on a thread, and signals on the main one."""

    placed = Signal(dict)
    editor_clicked = Signal()
    came = Signal()
    ended = Signal()

    def read(self) -> None:
        # Unbuffered, or this thread would hold the buffer's lock while Python shuts down.
        with open(0, "rb", buffering=0, closefd=False) as lines:
            for line in lines:
                if (order := json.loads(line)) == "clicked":
                    self.editor_clicked.emit()
                else:
                    self.placed.emit(order)
                    self.came.emit()
        self.ended.emit()


class Embedding(QObject):
    """Keeps a window inside one of Godot's, over the dock."""

    def __init__(self, window: QMainWindow) -> None:
        super().__init__()
        self._window = window
        self._frame = Frame() if QGuiApplication.platformName() == "xcb" else None
        self._parents: dict[int, QWindow] = {}
        flags = Qt.WindowType.FramelessWindowHint | Qt.WindowType.BypassWindowManagerHint
        window.setWindowFlags(window.windowFlags() | flags)
        window.winId()
        window.windowHandle().installEventFilter(self)

    def place(self, placement: dict[str, Any]) -> None:
        if not placement["visible"]:
            # The frame alone, where there is one: the panel then goes on as it was.
            (self._frame or self._window).hide()
            return
        x, y, width, height = map(round, placement["rect"])
        parent = placement["window"]
        if self._frame:
            self._frame.show(parent, x, y, width, height)
            parent, x, y = self._frame.id, 0, 0
        if parent not in self._parents:
            self._parents[parent] = QWindow.fromWinId(parent)
        handle = self._window.windowHandle()
        handle.setParent(self._parents[parent])
        self._window.show()
        scale = handle.devicePixelRatio()
        handle.setGeometry(QRect(*(round(pixels / scale) for pixels in (x, y, width, height))))

    def give_back_keyboard(self) -> None:
        """A click on a window that is active already does not take the focus from its child."""
        if sys.platform == "win32" and (parent := self._window.windowHandle().parent()):
            ctypes.windll.user32.SetFocus(ctypes.c_void_p(parent.winId()))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress:
            if self._frame:
                self._frame.give_keyboard_to(self._window.winId())
            self._window.windowHandle().requestActivate()
        return False


def show_panel(choice: str, mode: str) -> int:
    application = create_application()
    window = create_panel(choice)
    freeze_imports(application)
    orders = Orders()
    if mode == "docked":
        application.setQuitOnLastWindowClosed(False)
        embedding = Embedding(window)
        orders.placed.connect(embedding.place)
        orders.editor_clicked.connect(embedding.give_back_keyboard)
    else:
        for bring_up in (window.showNormal, window.raise_, window.activateWindow):
            orders.came.connect(bring_up)
    orders.ended.connect(window.close)
    orders.ended.connect(application.quit)
    threading.Thread(target=orders.read, daemon=True).start()
    status = application.exec()
    delete(window)  # left to Python's exit, widgets and their wrappers go in any order
    return status
