"""Runs on Windows: a bare Win32 window in Godot's place, the dock, and the built-in host.

Snippets that are sent to that host reach `editor` here, as `win32_editor.editor`.
"""

import ctypes
import sys
import threading
from concurrent.futures import Future
from ctypes import wintypes
from pathlib import Path

from code_exec_godot.dock import Dock
from code_exec_service.loop_host import LoopHost
from code_exec_service.python_language import PythonLanguage

STYLE = 0x16CF0000  # as Godot's: overlapped, visible, and clipping its children and siblings
WM_CHAR, WM_LBUTTONDOWN, GW_CHILD = 0x102, 0x201, 5
user = ctypes.windll.user32
DEFAULT_PROCEDURE = ctypes.cast(user.DefWindowProcW, ctypes.c_void_p)


class PlainClass(ctypes.Structure):
    """WNDCLASSW."""

    _fields_ = (
        ("style", wintypes.UINT),
        ("procedure", ctypes.c_void_p),
        ("unused", ctypes.c_void_p * 6),
        ("name", wintypes.LPCWSTR),
    )


class Editor:
    """Also the link that the dock knows the editor by."""

    def __init__(self):
        self.facts, self.handlers, self.typed, self.statuses = {"display": "Windows"}, {}, "", []
        self._window = Future()
        threading.Thread(target=self._pump, daemon=True).start()

    def notify(self, method, text, **_):
        self.statuses.append(text)

    def place(self, rect):
        placement = {"visible": bool(rect), "rect": rect, "window": self._window.result()}
        self.handlers["placed"](placement)

    def origin(self):
        corner = wintypes.POINT()
        user.ClientToScreen(self._window.result(), ctypes.byref(corner))
        return corner.x, corner.y

    def panel_rect(self):
        panel, rect = user.GetWindow(self._window.result(), GW_CHILD), wintypes.RECT()
        if not (user.IsWindowVisible(panel) and user.GetWindowRect(panel, ctypes.byref(rect))):
            return None
        x, y = self.origin()
        return [rect.left - x, rect.top - y, rect.right - rect.left, rect.bottom - rect.top]

    def _pump(self):
        user.RegisterClassW(ctypes.byref(PlainClass(procedure=DEFAULT_PROCEDURE, name="Editor")))
        window = user.CreateWindowExW(0, "Editor", "Editor", STYLE, 40, 40, 1100, 850, *[None] * 4)
        self._window.set_result(window)
        message = wintypes.MSG()
        while user.GetMessageW(ctypes.byref(message), None, 0, 0) > 0:
            if message.message == WM_LBUTTONDOWN:
                self.handlers["clicked"]({})
            elif message.message == WM_CHAR:
                self.typed += chr(message.wParam)
            user.TranslateMessage(ctypes.byref(message))
            user.DispatchMessageW(ctypes.byref(message))


if __name__ == "__main__":
    sys.modules["win32_editor"] = sys.modules[__name__]
    project, editor = Path(sys.argv[1]), Editor()
    dock, host = Dock(editor, project), LoopHost(project, [PythonLanguage()])
    try:
        host.serve(lambda service: dock.start(separate=False))
    finally:
        dock.close()
