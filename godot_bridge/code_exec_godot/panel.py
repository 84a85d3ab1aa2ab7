"""The panel's process: `python -m code_exec_godot.panel EDITOR docked|window`.

Each line of its standard input says where the dock is. The end of that input ends it.
"""

import ctypes
import json
import sys
import threading
from typing import Any

from code_exec_ui.app import create_application, create_panel
from PySide6.QtCore import QEvent, QObject, QRect, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QWindow
from PySide6.QtWidgets import QApplication, QLayout, QMainWindow

SETTLE_MS = 60
_REVERT_TO_PARENT = 2


class Orders(QObject):
    """Reads on a thread, and signals on the main one."""

    placed = Signal(dict)
    ended = Signal()

    def read(self) -> None:
        # Unbuffered, or this thread would hold the buffer's lock while Python shuts down.
        with open(0, "rb", buffering=0, closefd=False) as lines:
            for line in lines:
                self.placed.emit(json.loads(line))
        self.ended.emit()


class Embedding(QObject):
    """Keeps a window inside one of Godot's, over the dock."""

    def __init__(self, window: QMainWindow, application: QApplication) -> None:
        super().__init__()
        self._window = window
        self._placement: dict[str, Any] = {}
        self._frames: dict[int, QWindow] = {}
        self._settling = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settling.timeout.connect(self._apply)
        flags = Qt.WindowType.FramelessWindowHint | Qt.WindowType.BypassWindowManagerHint
        window.setWindowFlags(window.windowFlags() | flags)
        if layout := window.layout():  # the dock's size is not the panel's to choose
            layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        window.setMinimumSize(1, 1)
        window.winId()
        application.installEventFilter(self)

    def place(self, placement: dict[str, Any]) -> None:
        self._placement = placement
        if placement["visible"]:
            self._settling.start()
        else:
            self._apply()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.MouseButtonPress and watched is self._window.windowHandle():
            self._take_keyboard()
        return False

    def _apply(self) -> None:
        # Godot takes the size of a child that moves for its own, so it moves while it is no child.
        window, handle = self._window, self._window.windowHandle()
        window.hide()
        handle.setParent(None)
        if not self._placement["visible"]:
            return
        scale = handle.devicePixelRatio()
        window.setGeometry(QRect(*(round(pixels / scale) for pixels in self._placement["rect"])))
        QGuiApplication.sync()
        frame = self._placement["window"]
        if frame not in self._frames:
            self._frames[frame] = QWindow.fromWinId(frame)
        handle.setParent(self._frames[frame])
        window.show()

    def _take_keyboard(self) -> None:
        """No window manager gives the focus to another program's child."""
        if QGuiApplication.platformName() == "xcb":
            x11 = ctypes.CDLL("libX11.so.6")
            x11.XOpenDisplay.restype = ctypes.c_void_p
            display = ctypes.c_void_p(x11.XOpenDisplay(None))
            x11.XSetInputFocus(display, ctypes.c_ulong(self._window.winId()), _REVERT_TO_PARENT, 0)
            x11.XCloseDisplay(display)
        self._window.windowHandle().requestActivate()


def main(choice: str, mode: str) -> int:
    application = create_application()
    window = create_panel(choice)
    orders = Orders()
    if mode == "docked":
        application.setQuitOnLastWindowClosed(False)
        embedding = Embedding(window, application)
        orders.placed.connect(embedding.place)
    else:
        orders.placed.connect(window.showNormal)
        orders.placed.connect(window.raise_)
    orders.ended.connect(window.close)
    orders.ended.connect(application.quit)
    threading.Thread(target=orders.read, daemon=True).start()
    return application.exec()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
